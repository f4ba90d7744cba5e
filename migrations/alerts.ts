import type { MigrationInterface, QueryRunner } from 'typeorm';

export class Alerts1798000000003 implements MigrationInterface {
  async up(_runner: QueryRunner): Promise<void> {}

  async down(_runner: QueryRunner): Promise<void> {}
}
