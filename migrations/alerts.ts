import type { MigrationInterface, QueryRunner } from 'typeorm';

export class Alerts1798000000003 implements MigrationInterface {
  async up(runner: QueryRunner): Promise<void> {
    await runner.query(`
      CREATE TABLE alerts (
        key text COLLATE "C" PRIMARY KEY,
        group_key text COLLATE "C" NOT NULL,
        cluster text COLLATE "C" NOT NULL,
        anomaly_id text COLLATE "C",
        facets jsonb NOT NULL,
        details json NOT NULL,
        firing boolean NOT NULL,
        changed_at timestamptz NOT NULL,
        due_at timestamptz,
        told jsonb NOT NULL DEFAULT '{}',
        announced boolean NOT NULL DEFAULT false,
        flapping boolean NOT NULL DEFAULT false,
        acknowledged boolean NOT NULL DEFAULT false
      );
      COMMENT ON TABLE alerts IS 'The outbox: a row for each rule and subject, and what each webhook was told of it';
      CREATE INDEX alerts_due ON alerts (due_at) WHERE due_at IS NOT NULL;
      CREATE INDEX alerts_group ON alerts (group_key, key);
      CREATE INDEX alerts_anomaly ON alerts (anomaly_id);

      CREATE TABLE deliveries (
        id bigint GENERATED ALWAYS AS IDENTITY PRIMARY KEY,
        webhook text NOT NULL,
        kind text NOT NULL,
        group_key text COLLATE "C" NOT NULL,
        cluster text COLLATE "C",
        namespaces text[] COLLATE "C",
        rule text,
        anomalies text[] NOT NULL,
        follows timestamptz[] NOT NULL,
        message json NOT NULL,
        state text NOT NULL DEFAULT 'pending',
        created_at timestamptz NOT NULL,
        queued_at timestamptz NOT NULL DEFAULT now(),
        next_attempt_at timestamptz DEFAULT now(),
        ended_at timestamptz,
        tries integer NOT NULL DEFAULT 0,
        attempts jsonb NOT NULL DEFAULT '[]',
        error text
      );
      COMMENT ON COLUMN deliveries.namespaces IS 'Null where the message tells of anything outside a namespace';
      COMMENT ON COLUMN deliveries.follows IS 'For a resolution, created_at of the deliveries that announced it';
      CREATE INDEX deliveries_pending ON deliveries (webhook, group_key, id) WHERE state = 'pending';
      CREATE INDEX deliveries_group ON deliveries (group_key, created_at);

      CREATE TABLE webhook_turns (
        destination text PRIMARY KEY,
        free_at timestamptz NOT NULL
      );
      COMMENT ON TABLE webhook_turns IS 'When any worker may next post to a URL, which is known here by a hash';

      CREATE TABLE silences (
        id bigint GENERATED ALWAYS AS IDENTITY PRIMARY KEY,
        matchers jsonb NOT NULL,
        reason text NOT NULL,
        author text NOT NULL,
        created_at timestamptz NOT NULL,
        starts_at timestamptz NOT NULL,
        expires_at timestamptz NOT NULL,
        ended_by text
      );

      CREATE TABLE acknowledgements (
        anomaly_id text COLLATE "C" PRIMARY KEY,
        cluster text COLLATE "C" NOT NULL,
        namespace text COLLATE "C",
        author text NOT NULL,
        comment text,
        created_at timestamptz NOT NULL
      );
    `);
  }

  async down(runner: QueryRunner): Promise<void> {
    await runner.query('DROP TABLE alerts, deliveries, webhook_turns, silences, acknowledgements');
  }
}
