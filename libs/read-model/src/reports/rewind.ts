import sql, { raw, type Sql } from 'sql-template-tag';
import { viewOf } from '#domain/history/version';
import type { Metadata } from '#domain/kubernetes/metadata';
import type { KubeObject } from '#domain/kubernetes/objects';
import type { ObjectEntry } from '#domain/log/entry';
import { iso } from '#domain/time';
import { rows, timestamp } from '../queries/sql.js';
import type { Stored } from '../queries/stored.js';
import type { Snapshot } from './snapshot.js';

/** Whether the object was there at that time or, with none, still is. */
export const aliveAt = (alias: 'c' | 'v' | 'k', at: number | undefined): Sql =>
  at === undefined
    ? sql`${raw(alias)}.gone_at IS NULL`
    : sql`${timestamp(at)} >= ${raw(alias)}.first_seen_at AND ${timestamp(at)} < coalesce(${raw(alias)}.gone_at, 'infinity')`;

/** An object, and the time at which it is wanted: by default the present. */
export type Moment<View> = [stored: Stored<View> | null | undefined, at: number | undefined];

/** Takes objects of the read model back in time through the log, where they have changed since. */
export class Rewinder {
  private readonly clusters = new Set<string>();

  constructor(private readonly snapshot: Snapshot) {}

  /** In the same order. Undefined where the log holds no readable version from then. */
  async views<View extends Metadata>(
    moments: Moment<View>[],
    read: (object: KubeObject) => View,
  ): Promise<(View | undefined)[]> {
    const views = moments.map(([stored]) => stored?.view);
    const wanted = moments.flatMap(([stored, at = Infinity], index) =>
      stored && at < stored.lastSeenAt ? { index, cluster: stored.cluster, uid: stored.view.uid, at: iso(at) } : [],
    );
    if (wanted.length === 0) return views;
    for (const { cluster } of wanted) this.clusters.add(cluster);
    // The index is on the uid alone; `|| ''` keeps the planner from walking the cluster's log backwards instead.
    const versions = await rows<ObjectEntry & { index: number }>(
      this.snapshot.manager,
      sql`
        SELECT w.index, (
          SELECT object FROM event_log WHERE uid = w.uid AND cluster || '' = w.cluster AND observed_at <= w.at
            AND type IN ('ADDED', 'MODIFIED') ORDER BY seq + 0 DESC LIMIT 1) AS object
        FROM json_to_recordset(${JSON.stringify(wanted)}) AS w (index integer, cluster text, uid text, at timestamptz)`,
    );
    for (const version of versions) views[version.index] = version.object ? viewOf(read, version) : undefined;
    return views;
  }

  finish(): Promise<void> {
    return this.snapshot.assertUnpruned(this.clusters);
  }
}
