import { createWriteStream, readFileSync } from 'node:fs';
import { pipeline } from 'node:stream/promises';
import { ROOT } from '../test/support/voltrail.js';

// A fleet is many copies of the recorded traces, each with names, uids and times of its own. A third of the claims go
// through a whole trace, one in fifty of those a faulty one; the others are there already, with volume and pod.

const HEALTHY = [
  'resize-online',
  'resize-online-legacy',
  'resize-controller-only',
  'resize-transient-errors',
  'modify-ok',
  'resize-and-modify-together',
  'resize-second-request-in-flight',
  'resize-rounded-up-online',
  'resize-infeasible-then-lowered',
  'resize-request-within-capacity',
];
const FAULTY = ['resize-status-left', 'resize-driver-keeps-failing', 'modify-status-left', 'resize-awaiting-pod'];
const NAMESPACES = 200;
const TOGETHER = 150;
const PAUSE = 180_000;
export const FLEET_START = Date.parse('2026-01-01T00:00:00Z');
export const SHARED_CLASS = 'standard';

const VARYING =
  /("namespace":"[\w-]+"|\b(?:data|app)\b(?=["./])|(?<=[\da-f]{4}-[\da-f]{4}-)[\da-f]{8}(?=[\da-f]{4})|(?<="vol-)[\da-f]{8}|\d{4}-\d\d-\d\dT[\d:.]+Z)/;

interface Line {
  offset: number;
  kind: string;
  parts: string[];
}

function template(trace: string) {
  const text = readFileSync(`${ROOT}test/fixtures/traces/${trace}.jsonl`, 'utf8');
  const lines = text.replaceAll(`${trace}-sc`, SHARED_CLASS).trim().split('\n');
  const start = Date.parse(JSON.parse(lines[0]).observedAt);
  const parsed = lines.map((line): Line => {
    const { observedAt, object } = JSON.parse(line);
    return { offset: Date.parse(observedAt) - start, kind: object.kind, parts: line.split(VARYING) };
  });
  return {
    start,
    classes: parsed.filter(({ kind }) => kind.endsWith('Class')),
    lines: parsed.filter(({ kind }) => !kind.endsWith('Class')),
  };
}

const TEMPLATES = [...HEALTHY, ...FAULTY].map(template);
const lastOf = (kind: string) => ({ ...TEMPLATES[0].lines.findLast((line) => line.kind === kind)! });
const AT_REST = { ...TEMPLATES[0], lines: ['PersistentVolume', 'PersistentVolumeClaim', 'Pod'].map(lastOf) };

function render({ parts }: Line, copy: number, shift: number) {
  const vary = (part: string) => {
    if (part.startsWith('"')) return `"namespace":"team-${copy % NAMESPACES}"`;
    if (part.endsWith('Z')) return new Date(Date.parse(part) + shift).toISOString().replace('.000', '');
    return part.length === 8 ? copy.toString(16).padStart(8, '0') : `${part}${copy}`;
  };
  return parts.map((part, index) => (index % 2 ? vary(part) : part)).join('');
}

function templateOf(copy: number) {
  if (copy % 3 !== 0) return AT_REST;
  const turn = copy / 3;
  return turn % 50 === 49
    ? TEMPLATES[HEALTHY.length + (((turn + 1) / 50) % FAULTY.length)]
    : TEMPLATES[turn % HEALTHY.length];
}

/** The lines of a recording, in the order of time. */
export function* fleetLines(claims: number, first = 0, start = FLEET_START) {
  if (first === 0) {
    const classes = TEMPLATES.flatMap((trace) =>
      trace.classes.map((line) => render(line, 0, start - PAUSE - trace.start - line.offset)),
    );
    yield* new Map(classes.map((line) => [JSON.parse(line).object.metadata.name, line])).values();
  }
  for (let wave = 0; wave * TOGETHER < claims; wave += 1) {
    const lines: [number, string][] = [];
    for (let index = wave * TOGETHER; index < Math.min(claims, (wave + 1) * TOGETHER); index += 1) {
      const trace = templateOf(first + index);
      const shift = Math.ceil((start + wave * PAUSE - trace.start) / 1000 + (index % 60)) * 1000;
      for (const line of trace.lines)
        lines.push([trace.start + line.offset + shift, render(line, first + index, shift)]);
    }
    yield* lines.sort((a, b) => a[0] - b[0]).map(([, line]) => line);
  }
}

/** A healthy claim as a list shows it, with its volume and pod. */
export const restingObjects = (copy: number) =>
  AT_REST.lines.map((line) => JSON.parse(render(line, copy, FLEET_START - AT_REST.start)).object);

export const claimOf = (copy: number) => ({ namespace: `team-${copy % NAMESPACES}`, name: `data${copy}` });

/** Gives the number of lines. */
export async function writeFleet(file: string, claims: number) {
  let count = 0;
  await pipeline(function* () {
    for (const line of fleetLines(claims)) {
      count += 1;
      yield `${line}\n`;
    }
  }, createWriteStream(file));
  return count;
}
