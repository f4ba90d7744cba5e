import sql from 'sql-template-tag';
import { readClaim, type Claim } from '#domain/kubernetes/claim';
import { readClass, type VolumeClass } from '#domain/kubernetes/classes';
import { uidFits } from '#domain/kubernetes/metadata';
import { ATTRIBUTES_CLASS, STORAGE_CLASS } from '#domain/kubernetes/objects';
import { readVolume, type Volume } from '#domain/kubernetes/volume';
import { matchingClaims, type ClaimFilter } from '../queries/claims.js';
import { all, among, rows } from '../queries/sql.js';
import { stored, type Stored } from '../queries/stored.js';
import { STATEFUL_SET_OF_CLAIM } from '../queries/volumes.js';
import { aliveAt, Rewinder } from './rewind.js';
import type { Batches, Reading } from './snapshot.js';

export interface InventoryRow {
  cluster: string;
  /** The latest version, for what never changes. */
  identity: Claim;
  /** Absent where the log has no version from then. */
  claim?: Claim;
  volume?: Volume;
  storageClass?: VolumeClass;
  attributesClass?: VolumeClass;
  statefulSet: string | null;
}

interface Latest {
  claim: Stored<Claim>;
  volume: Stored<Volume> | null;
  statefulSet: string | null;
}

/** Anybody can write a volume's name into a claim, so the volume must name the claim too. */
const areBound = (claim: Claim, { name, claimRef }: Volume): boolean =>
  claim.volumeName === name &&
  claimRef?.namespace === claim.namespace &&
  claimRef.name === claim.name &&
  uidFits(claimRef.uid, claim.uid);

/** Every claim that there was at `at`, with its volume and classes as they were then. */
export const readInventory =
  ({ at, phase, ...filter }: ClaimFilter & { at?: number }): Reading<InventoryRow> =>
  async (snapshot) => {
    const rewinder = new Rewinder(snapshot);
    const latestClasses = await rows<{ stored: Stored<VolumeClass> }>(
      snapshot.manager,
      sql`SELECT ${stored('k')} AS stored FROM current_classes k
          WHERE ${all([aliveAt('k', at), among(sql`k.cluster`, filter.cluster)])} ORDER BY k.first_seq`,
    );
    const batches = await snapshot.hold<Latest>(sql`
      SELECT ${stored('c')} AS claim, ${STATEFUL_SET_OF_CLAIM} AS "statefulSet", (
        SELECT ${stored('v')} FROM volumes v
        WHERE (v.cluster, v.name, v.generation) = (c.cluster, c.volume_name, c.generation) AND ${aliveAt('v', at)}
        ORDER BY v.first_seq DESC LIMIT 1) AS volume
      FROM current_claims c WHERE ${all([matchingClaims({ ...filter, deleted: 'true' }), aliveAt('c', at)])}
      ORDER BY c.cluster, c.namespace, c.name, c.uid`);

    return (async function* (): Batches<InventoryRow> {
      const classViews = await rewinder.views(
        latestClasses.map((row) => [row.stored, at]),
        readClass,
      );
      const classes = new Map(
        latestClasses.map(({ stored: { cluster, view } }, index) => [
          `${cluster}/${view.kind}/${view.name}`,
          classViews[index],
        ]),
      );
      for await (const batch of batches) {
        const claims = await rewinder.views(
          batch.map(({ claim }) => [claim, at]),
          readClaim,
        );
        const volumes = await rewinder.views(
          batch.map(({ volume }) => [volume, at]),
          readVolume,
        );
        const inventory = batch.map(({ claim: { cluster, view }, statefulSet }, index): InventoryRow => {
          const [claim, volume] = [claims[index], volumes[index]];
          return {
            cluster,
            identity: view,
            claim,
            statefulSet,
            volume: claim && volume && areBound(claim, volume) ? volume : undefined,
            storageClass: classes.get(`${cluster}/${STORAGE_CLASS}/${claim?.storageClass ?? ''}`),
            attributesClass: classes.get(`${cluster}/${ATTRIBUTES_CLASS}/${claim?.currentClass ?? ''}`),
          };
        });
        yield inventory.filter(({ claim }) => phase === undefined || claim?.phase === phase);
      }
      await rewinder.finish();
    })();
  };
