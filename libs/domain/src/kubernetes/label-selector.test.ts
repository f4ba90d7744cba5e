import { expect, test } from 'vitest';
import { BadSelector, matchesSelector, parseSelector } from './label-selector.js';

const labels = { app: 'db', 'example.com/tier': 'gold', shard: '7', empty: '', in: 'in' };

test.each([
  ['', true],
  ['app=db', true],
  [' app == db ', true],
  ['app=web', false],
  ['app!=web', true],
  ['other!=web', true],
  ['app in (web, db),example.com/tier notin (silver,bronze)', true],
  ['app in(web)', false],
  ['other notin (a)', true],
  ['app,!other', true],
  ['! app', false],
  ['empty=', true],
  ['other=', false],
  ['empty in ()', true],
  ['shard>6,shard<10', true],
  ['shard>7', false],
  ['app>1', false],
  ['in in (in)', true],
  ['constructor', false],
])('%j gives %s', (selector, matches) => {
  expect(matchesSelector(parseSelector(selector), labels)).toBe(matches);
});

test.each([
  ['app=db,', 'no requirement'],
  ['=db', 'no requirement'],
  ['!app=db', 'no requirement'],
  ['app db', 'no requirement'],
  ['app in db', 'no requirement'],
  ['app in (db', 'no requirement'],
  ['app=a b', '"a b" is no label value'],
  ['app="db"', 'is no label value'],
  [`app=${'x'.repeat(64)}`, 'is no label value'],
  ['a/b/c', 'is no label key'],
  ['Example.com/app', 'is no label key'],
  ['shard>=1', 'whole number'],
])('%j is refused', (selector, message) => {
  expect(() => parseSelector(selector)).toThrow(BadSelector);
  expect(() => parseSelector(selector)).toThrow(message);
});
