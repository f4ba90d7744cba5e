import type { EntityManager } from 'typeorm';

/** A walk over the subjects that read any of these shared slots, or over all of them for `*`. */
export interface Sweep {
  keys: string[];
  after: string;
}

/** One fold of one cluster's log, and how far it has come. */
export interface Generation {
  id: number;
  cluster: string;
  checkpoint: number;
  watermark: number | null;
  /** The earliest deadline of any of its subjects. */
  nextDue: number | null;
  sweeps: Sweep[];
  /** What the rules were applied with, as JSON. */
  settings: string;
}

const TABLES = [
  'fold_state',
  'claims',
  'volumes',
  'classes',
  'stateful_sets',
  'pods',
  'events',
  'operations',
  'anomalies',
  'problems',
];

const COLUMNS = `
  generation AS id, cluster, checkpoint::float8, round(date_part('epoch', watermark) * 1000) AS watermark,
  round(date_part('epoch', next_due) * 1000) AS "nextDue", sweeps, settings`;

export async function activeGeneration(manager: EntityManager, cluster: string): Promise<Generation | undefined> {
  const [found] = await manager.query<Generation[]>(
    `SELECT ${COLUMNS} FROM generations WHERE cluster = $1 AND active`,
    [cluster],
  );
  return found;
}

export const activeGenerations = (manager: EntityManager): Promise<Generation[]> =>
  manager.query(`SELECT ${COLUMNS} FROM generations WHERE active`);

/** Undefined once it has been discarded. */
export async function lockGeneration(manager: EntityManager, id: number): Promise<Generation | undefined> {
  const [found] = await manager.query<Generation[]>(
    `SELECT ${COLUMNS} FROM generations WHERE generation = $1 FOR UPDATE`,
    [id],
  );
  return found;
}

export async function createGeneration(manager: EntityManager, cluster: string, active: boolean): Promise<Generation> {
  const [created] = await manager.query<[Generation]>(
    `INSERT INTO generations (cluster, active) VALUES ($1, $2) RETURNING ${COLUMNS}`,
    [cluster, active],
  );
  return created;
}

/** Returns it with its next deadline. */
export async function saveGeneration(manager: EntityManager, generation: Generation): Promise<Generation> {
  const { id, checkpoint, watermark, sweeps, settings } = generation;
  const [[saved]] = await manager.query<[[Generation]]>(
    `UPDATE generations
     SET checkpoint = $2, watermark = to_timestamp($3::float8 / 1000), sweeps = $4, settings = $5,
       next_due = (SELECT min(due) FROM fold_state WHERE generation = $1)
     WHERE generation = $1 RETURNING ${COLUMNS}`,
    [id, checkpoint, watermark, JSON.stringify(sweeps), settings],
  );
  return saved;
}

export async function activateGeneration(manager: EntityManager, { id, cluster }: Generation): Promise<void> {
  await manager.query(`UPDATE generations SET active = false WHERE cluster = $1 AND active`, [cluster]);
  await manager.query(`UPDATE generations SET active = true WHERE generation = $1`, [id]);
}

/** Removes what earlier rebuilds replaced or abandoned. A rebuild of this cluster that is still running then fails. */
export async function discardInactiveGenerations(manager: EntityManager, cluster: string): Promise<void> {
  const [discarded] = await manager.query<[{ generation: number }[]]>(
    `DELETE FROM generations WHERE cluster = $1 AND NOT active RETURNING generation`,
    [cluster],
  );
  for (const { generation } of discarded) {
    for (const table of TABLES) await manager.query(`DELETE FROM ${table} WHERE generation = $1`, [generation]);
  }
}
