import { fileURLToPath } from 'node:url';
import { byTime, traceDrafts } from './histories.js';

export const RELEASES = fileURLToPath(new URL('../fixtures/releases/', import.meta.url));
export const CLUSTER = 'kept';

const TRACES = ['resize-status-left', 'modify-ok', 'resize-transient-errors', 'claim-recreated'];

/** The kept log ends in the middle of a resize, so that the fold's stored state matters to the rest. */
export function keptHistory() {
  const drafts = byTime(TRACES.flatMap((trace) => traceDrafts(`${trace}.jsonl`)));
  const cut = drafts.findLastIndex(({ object }) => JSON.stringify(object).includes('"ControllerResizeInProgress"')) + 1;
  return { kept: drafts.slice(0, cut), rest: drafts.slice(cut) };
}
