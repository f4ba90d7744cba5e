import type { MigrationInterface, QueryRunner } from 'typeorm';

// Every row belongs to a generation: one fold of one cluster's log. Readers use the `current_` views, which show each
// cluster's active generation, so a rebuild can fill another and then switch over in one statement.
const TABLES = [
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

const OWNER = `generation integer NOT NULL, cluster text COLLATE "C" NOT NULL`;

const TRACKED = `
  ${OWNER},
  uid text COLLATE "C" NOT NULL,
  name text COLLATE "C" NOT NULL,
  view json NOT NULL,
  first_seq bigint NOT NULL,
  first_seen_at timestamptz NOT NULL,
  last_seq bigint NOT NULL,
  last_seen_at timestamptz NOT NULL,
  gone_at timestamptz,
  ending text,
  PRIMARY KEY (uid, generation)`;

// Every look-up in a GIN index reads its whole list of pending rows, which is 4 MB by default.
const SHORT_PENDING_LIST = 'WITH (gin_pending_list_limit = 64)';

export class ReadModel1798000000002 implements MigrationInterface {
  async up(runner: QueryRunner): Promise<void> {
    await runner.query(`
      CREATE TABLE generations (
        generation integer GENERATED ALWAYS AS IDENTITY PRIMARY KEY,
        cluster text COLLATE "C" NOT NULL,
        active boolean NOT NULL,
        checkpoint bigint NOT NULL DEFAULT 0,
        watermark timestamptz,
        next_due timestamptz,
        sweeps json NOT NULL DEFAULT '[]',
        settings text NOT NULL DEFAULT ''
      );
      CREATE UNIQUE INDEX generations_active ON generations (cluster) WHERE active;

      CREATE TABLE fold_state (
        ${OWNER},
        key text COLLATE "C" NOT NULL,
        state text NOT NULL,
        reads jsonb,
        due timestamptz,
        idle_since timestamptz,
        PRIMARY KEY (generation, key)
      ) WITH (fillfactor = 80);
      CREATE INDEX fold_state_due ON fold_state (generation, due) WHERE due IS NOT NULL;

      CREATE TABLE claims (
        ${TRACKED},
        namespace text COLLATE "C" NOT NULL,
        labels jsonb NOT NULL,
        storage_class text COLLATE "C",
        volume_name text COLLATE "C",
        family text COLLATE "C",
        phase text
      ) WITH (fillfactor = 80);
      CREATE INDEX claims_name ON claims (cluster, namespace, name, uid);
      CREATE INDEX claims_volume ON claims (volume_name);
      CREATE INDEX claims_family ON claims (family) WHERE family IS NOT NULL;
      CREATE INDEX claims_labels ON claims USING gin (labels jsonb_path_ops) ${SHORT_PENDING_LIST};

      CREATE TABLE volumes (
        ${TRACKED},
        claim_namespace text COLLATE "C",
        claim_name text COLLATE "C",
        claim_uid text COLLATE "C",
        storage_class text COLLATE "C",
        driver text,
        disk_id text,
        short_disk_id text COLLATE "C",
        phase text
      ) WITH (fillfactor = 80);
      CREATE INDEX volumes_name ON volumes (cluster, name, uid);
      CREATE INDEX volumes_claim ON volumes (claim_namespace, claim_name);
      CREATE INDEX volumes_disk ON volumes USING hash (short_disk_id);

      CREATE TABLE classes (${TRACKED}, kind text NOT NULL);
      CREATE INDEX classes_name ON classes (cluster, name);

      CREATE TABLE stateful_sets (${TRACKED}, namespace text COLLATE "C" NOT NULL, families jsonb NOT NULL);
      CREATE INDEX stateful_sets_name ON stateful_sets (name, namespace, cluster);
      CREATE INDEX stateful_sets_families ON stateful_sets USING gin (families) WITH (fastupdate = off);

      CREATE TABLE pods (${TRACKED}, namespace text COLLATE "C" NOT NULL, claims jsonb NOT NULL);
      CREATE INDEX pods_name ON pods (cluster, namespace, name);
      CREATE INDEX pods_claims ON pods USING gin (claims jsonb_path_ops) ${SHORT_PENDING_LIST};

      CREATE TABLE events (
        ${OWNER},
        uid text COLLATE "C" NOT NULL,
        about text COLLATE "C" NOT NULL,
        view json NOT NULL,
        seq bigint NOT NULL,
        observed_at timestamptz NOT NULL,
        PRIMARY KEY (uid, generation)
      );
      COMMENT ON COLUMN events.about IS
        'kind/namespace/name of the object; for the Event of a pod that names a volume, PersistentVolume//name';
      CREATE INDEX events_about ON events (about);

      CREATE TABLE operations (
        ${OWNER},
        id text COLLATE "C" NOT NULL,
        namespace text COLLATE "C" NOT NULL,
        name text COLLATE "C" NOT NULL,
        claim_uid text COLLATE "C" NOT NULL,
        kind text NOT NULL,
        outcome text NOT NULL,
        storage_class text COLLATE "C",
        driver text,
        started_at timestamptz NOT NULL,
        start_inferred boolean NOT NULL,
        ended_at timestamptz,
        body json NOT NULL,
        PRIMARY KEY (id, generation)
      );
      CREATE INDEX operations_time ON operations (started_at, id);
      CREATE INDEX operations_claim ON operations (claim_uid);
      CREATE INDEX operations_namespace ON operations (namespace, started_at, id);
      CREATE INDEX operations_unusual ON operations (outcome, started_at, id) WHERE outcome <> 'succeeded';

      CREATE TABLE anomalies (
        ${OWNER},
        id text COLLATE "C" NOT NULL,
        namespace text COLLATE "C",
        subject_kind text NOT NULL,
        subject_name text COLLATE "C" NOT NULL,
        subject_uid text COLLATE "C" NOT NULL,
        claim_uid text COLLATE "C",
        claims jsonb NOT NULL,
        labels jsonb NOT NULL,
        storage_class text COLLATE "C",
        driver text,
        rule text NOT NULL,
        severity text NOT NULL,
        opened_at timestamptz NOT NULL,
        resolved_at timestamptz,
        body json NOT NULL,
        PRIMARY KEY (id, generation)
      );
      CREATE INDEX anomalies_time ON anomalies (opened_at, id);
      CREATE INDEX anomalies_namespace ON anomalies (namespace, opened_at, id);
      CREATE INDEX anomalies_open ON anomalies (opened_at, id) WHERE resolved_at IS NULL;
      CREATE INDEX anomalies_claims ON anomalies USING gin (claims jsonb_path_ops) WITH (fastupdate = off);

      CREATE TABLE problems (
        ${OWNER},
        seq bigint NOT NULL,
        observed_at timestamptz NOT NULL,
        kind text NOT NULL,
        namespace text COLLATE "C",
        name text NOT NULL,
        uid text NOT NULL,
        message text NOT NULL,
        PRIMARY KEY (generation, seq)
      );
    `);
    for (const table of TABLES) {
      await runner.query(`
        CREATE VIEW current_${table} AS
        SELECT * FROM ${table} WHERE generation = ANY (ARRAY(SELECT generation FROM generations WHERE active))`);
    }
  }

  async down(runner: QueryRunner): Promise<void> {
    await runner.query(`DROP TABLE ${TABLES.join(', ')}, fold_state, generations CASCADE`);
  }
}
