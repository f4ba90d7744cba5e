import { setImmediate as nextTurn } from 'node:timers/promises';
import { beforeEach, expect, test, vi } from 'vitest';
import { append } from '#event-log/append';
import { LogWriter } from './log-writer.js';

vi.mock('#event-log/append');

/** The commits that the database has begun, each with the means to end it. */
let commits;
let writer;
beforeEach(() => {
  commits = [];
  vi.mocked(append).mockImplementation(
    (_manager, _lease, batch) =>
      new Promise((resolve, fail) => commits.push({ ...batch, fail, finish: () => resolve({ count: 0, head: {} }) })),
  );
  const target = { metrics: { appended() {}, currentTo() {} }, wakeFold() {} };
  writer = new LogWriter(target, {}, [cursor('0', null)]);
});

const cursor = (resourceVersion, currentTo) => ({
  kind: 'PersistentVolumeClaim',
  namespace: null,
  resourceVersion,
  state: { coverage: 'covered', currentTo },
});

test('the first entry goes at once, and those that arrive meanwhile go together with their cursor and watermark', async () => {
  await writer.write(['a'], cursor('1', 10));
  await nextTurn();
  await writer.write(['b'], cursor('2', 20));
  await writer.write(['c'], cursor('3', 30));
  commits[0].finish();
  await nextTurn();
  expect(commits).toMatchObject([
    { drafts: ['a'], cursors: [{ resourceVersion: '1' }], watermark: 10 },
    { drafts: ['b', 'c'], cursors: [{ resourceVersion: '3' }], watermark: 30 },
  ]);
});

test('a slow database stops the reader', async () => {
  await writer.write(['first']);
  await nextTurn();
  let read = 0;
  void (async () => {
    while (++read < 5000) await writer.write([read]);
  })();
  await nextTurn();
  expect(read).toBe(1000);
});

test('nothing is appended after a failed commit, since it would leave a hole', async () => {
  await writer.write(['a']);
  await nextTurn();
  await writer.write(['b']);
  commits[0].fail(new Error('connection lost'));
  await expect(writer.flush()).rejects.toThrow('connection lost');
  await writer.write(['c']);
  await expect(writer.flush()).rejects.toThrow('connection lost');
  expect(commits).toHaveLength(1);
});
