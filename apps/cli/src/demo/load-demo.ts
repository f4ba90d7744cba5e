import type { DataSource } from 'typeorm';
import { importRecording } from '#event-log/import-recording';
import { catchUp } from '#worker/fold/catch-up';
import { sampleFleet } from './fleet/fleet.js';

/** Fills an empty database with the sample fleet, whose history ends at `now`. */
export async function loadDemo(dataSource: DataSource, now: number): Promise<void> {
  for (const cluster of sampleFleet(now)) {
    await importRecording(dataSource.manager, cluster.options.name, cluster.entries());
    await catchUp(dataSource, cluster.options.name);
  }
}
