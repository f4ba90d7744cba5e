import type { MigrationInterface, QueryRunner } from 'typeorm';

const TABLES = `
  CREATE TABLE clusters (
    name text COLLATE "C" PRIMARY KEY,
    uid text,
    source text NOT NULL CHECK (source IN ('watch', 'import')),
    context text,
    head_seq bigint NOT NULL DEFAULT 0,
    head_hash text NOT NULL DEFAULT repeat('0', 64),
    head_at timestamptz(3),
    watermark timestamptz(3),
    imported_through bigint NOT NULL DEFAULT 0,
    live_through bigint NOT NULL DEFAULT 0,
    status text,
    last_error text,
    retired_at timestamptz(3)
  ) WITH (fillfactor = 50);

  CREATE TABLE leases (
    cluster text COLLATE "C" NOT NULL REFERENCES clusters,
    role text NOT NULL,
    epoch bigint NOT NULL DEFAULT 0,
    holder text,
    expires_at timestamptz NOT NULL DEFAULT 'epoch',
    PRIMARY KEY (cluster, role)
  ) WITH (fillfactor = 50);

  CREATE TABLE watch_cursors (
    cluster text COLLATE "C" NOT NULL,
    kind text NOT NULL,
    namespace text NOT NULL,
    resource_version text,
    state json,
    PRIMARY KEY (cluster, kind, namespace)
  ) WITH (fillfactor = 50);
  COMMENT ON COLUMN watch_cursors.namespace IS 'Empty for a watch of all namespaces';

  CREATE TABLE standbys (
    cluster text NOT NULL,
    holder text NOT NULL,
    load integer NOT NULL,
    seen_at timestamptz NOT NULL,
    PRIMARY KEY (cluster, holder)
  );

  CREATE TABLE event_log (
    seq bigint NOT NULL,
    observed_at timestamptz(3) NOT NULL,
    watermark timestamptz(3),
    cluster text COLLATE "C" NOT NULL,
    type text COLLATE "C" NOT NULL,
    origin text COLLATE "C" NOT NULL,
    kind text COLLATE "C" NOT NULL,
    namespace text COLLATE "C",
    name text COLLATE "C" NOT NULL,
    uid text COLLATE "C" NOT NULL,
    resource_version text COLLATE "C" NOT NULL,
    hash bytea NOT NULL,
    object json NOT NULL,
    PRIMARY KEY (cluster, seq)
  );
  -- Without seq, PostgreSQL stores a uid once for all of an object's versions.
  CREATE INDEX event_log_uid ON event_log (uid);
  CREATE INDEX event_log_statements ON event_log (cluster, type, seq)
    WHERE type IN ('COVERAGE', 'INTERRUPTION', 'REPLACED', 'RETIRED', 'PRUNED');
  CREATE INDEX event_log_audit ON event_log (name, (object ->> 'at') COLLATE "C") WHERE type = 'AUDIT';
  CREATE INDEX event_log_audit_actor ON event_log
    USING gin ((ARRAY[object ->> 'user', object ->> 'impersonatedBy', split_part(object ->> 'userAgent', '/', 1)]))
    WHERE type = 'AUDIT';

  CREATE TABLE pruned_ranges (
    cluster text COLLATE "C" NOT NULL,
    first_seq bigint NOT NULL,
    last_seq bigint NOT NULL,
    previous_hash bytea NOT NULL,
    last_hash bytea NOT NULL,
    PRIMARY KEY (cluster, first_seq)
  );

  CREATE TABLE live_objects (
    cluster text COLLATE "C" NOT NULL,
    kind text COLLATE "C" NOT NULL,
    uid text COLLATE "C" NOT NULL,
    namespace text COLLATE "C",
    name text COLLATE "C" NOT NULL,
    PRIMARY KEY (cluster, kind, uid)
  );
  COMMENT ON TABLE live_objects IS 'Derived from event_log on demand, up to clusters.live_through';

  CREATE TABLE audit_inbox (
    id bigint GENERATED ALWAYS AS IDENTITY,
    cluster text COLLATE "C" NOT NULL,
    record json NOT NULL,
    PRIMARY KEY (cluster, id)
  );`;

const PREFER_LZ4 = `
  DO $$ BEGIN
    IF EXISTS (SELECT FROM pg_settings WHERE name = 'default_toast_compression' AND 'lz4' = ANY (enumvals)) THEN
      EXECUTE 'ALTER TABLE event_log ALTER COLUMN object SET COMPRESSION lz4';
    END IF;
  END $$`;

const APPEND_ONLY = `
  CREATE FUNCTION event_log_refuse() RETURNS trigger LANGUAGE plpgsql AS $$
  BEGIN
    IF TG_OP = 'DELETE' AND current_setting('voltrail.pruning', true) = 'on' THEN RETURN NULL; END IF;
    RAISE EXCEPTION '% is append-only: % is refused', TG_TABLE_NAME, TG_OP USING ERRCODE = 'insufficient_privilege';
  END $$;
  CREATE TRIGGER append_only BEFORE UPDATE OR DELETE OR TRUNCATE ON event_log
    FOR EACH STATEMENT EXECUTE FUNCTION event_log_refuse();
  CREATE TRIGGER append_only BEFORE UPDATE OR DELETE OR TRUNCATE ON pruned_ranges
    FOR EACH STATEMENT EXECUTE FUNCTION event_log_refuse();`;

// The one way to delete. Neighbouring ranges merge, so there are never more of them than entries that remain.
const PRUNE = `
  CREATE FUNCTION event_log_prune(of_cluster text, seqs bigint[]) RETURNS bigint
  LANGUAGE plpgsql SECURITY DEFINER STRICT SET plan_cache_mode = force_custom_plan AS $$
  DECLARE
    merged pruned_ranges[];
    total bigint;
  BEGIN
    PERFORM set_config('voltrail.pruning', 'on', true);
    WITH removed AS (
      DELETE FROM event_log WHERE cluster = of_cluster AND seq = ANY (seqs) RETURNING seq, hash
    ), neighbours AS (
      DELETE FROM pruned_ranges
      WHERE cluster = of_cluster
        AND (first_seq - 1 IN (SELECT seq FROM removed) OR last_seq + 1 IN (SELECT seq FROM removed))
      RETURNING first_seq, last_seq, previous_hash, last_hash
    ), pieces AS (
      SELECT *, last_seq - sum(last_seq - first_seq + 1) OVER (ORDER BY first_seq) AS island
      FROM (SELECT * FROM neighbours UNION ALL SELECT seq, seq, NULL, hash FROM removed) AS both_kinds
    ), islands AS (
      SELECT min(first_seq) AS first_seq, max(last_seq) AS last_seq,
             (array_agg(previous_hash ORDER BY first_seq))[1] AS previous_hash,
             (array_agg(last_hash ORDER BY first_seq DESC))[1] AS last_hash
      FROM pieces GROUP BY island
    )
    SELECT (SELECT count(*) FROM removed), array_agg(ROW(of_cluster, first_seq, last_seq, coalesce(
             previous_hash,
             (SELECT hash FROM event_log WHERE cluster = of_cluster AND seq = first_seq - 1),
             decode(repeat('0', 64), 'hex')), last_hash)::pruned_ranges)
    INTO total, merged FROM islands;
    INSERT INTO pruned_ranges SELECT * FROM unnest(merged);
    PERFORM set_config('voltrail.pruning', 'off', true);
    RETURN total;
  END $$;
  REVOKE EXECUTE ON FUNCTION event_log_prune FROM PUBLIC;
  DO $$ BEGIN
    EXECUTE format('ALTER FUNCTION event_log_prune SET search_path = %I, pg_temp', current_schema());
  END $$`;

// Times never fall within a cluster, so a binary search of the primary key stands in for an index on them.
const SEQ_AT = `
  CREATE FUNCTION event_log_seq_at(of_cluster text, moment timestamptz) RETURNS bigint LANGUAGE plpgsql STABLE STRICT AS $$
  DECLARE
    low bigint := 0;
    high bigint := (SELECT head_seq FROM clusters WHERE name = of_cluster);
    middle bigint;
  BEGIN
    WHILE low < high LOOP
      middle := (low + high + 1) / 2;
      IF (SELECT observed_at FROM event_log WHERE cluster = of_cluster AND seq >= middle ORDER BY seq LIMIT 1) <= moment
      THEN low := middle;
      ELSE high := middle - 1;
      END IF;
    END LOOP;
    RETURN low;
  END $$`;

export class EventLog1798000000001 implements MigrationInterface {
  async up(runner: QueryRunner): Promise<void> {
    for (const statements of [TABLES, PREFER_LZ4, APPEND_ONLY, PRUNE, SEQ_AT]) await runner.query(statements);
  }

  async down(runner: QueryRunner): Promise<void> {
    await runner.query(`
      DROP FUNCTION event_log_prune;
      DROP TABLE audit_inbox, live_objects, pruned_ranges, event_log, standbys, watch_cursors, leases, clusters;
      DROP FUNCTION event_log_refuse, event_log_seq_at`);
  }
}
