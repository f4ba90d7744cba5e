import { expect, test } from 'vitest';
import { ConfigFile } from '#platform/config-file';
import { Settings } from '#platform/settings';
import { watchOptions } from './watch-options.js';

test.each([
  [undefined, {}, 30],
  [2000, {}, 1],
  [0, {}, 1],
  [3_600_000, { 'claim-pending': { grace: '8s' } }, 30],
  [undefined, { 'claim-pending': { grace: '20s' }, 'claim-lost': { grace: 0 }, 'zone-conflict': {} }, 5],
])('with --grace %s and the rules %j, a watch lasts %i s', (grace, rules, seconds) => {
  expect(watchOptions(new Settings({ grace, config: new ConfigFile({ rules }) })).watchSeconds).toBe(seconds);
});
