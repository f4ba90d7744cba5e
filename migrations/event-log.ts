import type { MigrationInterface, QueryRunner } from 'typeorm';

export class EventLog1798000000001 implements MigrationInterface {
  async up(_runner: QueryRunner): Promise<void> {}

  async down(_runner: QueryRunner): Promise<void> {}
}
