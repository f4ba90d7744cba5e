import type { SampleCluster } from '../builders/sample-cluster.js';
import { legacy } from './legacy.js';
import { prodEu } from './prod-eu.js';
import { prodUs } from './prod-us.js';

/** The demo's invented clusters, whose recordings end at `now`. */
export const sampleFleet = (now: number): SampleCluster[] => [prodEu(now), prodUs(now), legacy(now)];
