import { Processor, WorkerHost } from '@nestjs/bullmq';
import { Module } from '@nestjs/common';
import type { Job } from 'bullmq';
import { DataSource } from 'typeorm';
import { afterAll, beforeAll, expect, test } from 'vitest';
import { createApplication } from '#platform/application';
import { FOLD_QUEUE, FoldSignal, type FoldJob } from '#platform/queues/fold-signal';
import { createDatabase, type TestDatabase } from '../support/database.js';

let database: TestDatabase;
beforeAll(async () => (database = await createDatabase()));
afterAll(() => database.close());

async function startFold(fold: (cluster: string) => Promise<unknown>) {
  @Processor(FOLD_QUEUE)
  class Fold extends WorkerHost {
    process(job: Job<FoldJob>) {
      return fold(job.data.cluster);
    }
  }
  @Module({ providers: [Fold] })
  class Feature {}
  return (await createApplication(Feature, database.settings())).init();
}

test('a signal that arrives during a fold brings another fold', async () => {
  const folds: string[] = [];
  const app = await startFold(async (cluster) => {
    if (folds.push(cluster) === 1) app.get(FoldSignal).wake(cluster);
  });
  app.get(FoldSignal).wake('prod');
  await expect.poll(() => folds).toEqual(['prod', 'prod']);
  await app.close();
});

test('closing waits for the job in hand, which still has its database', async () => {
  let began = false;
  let result: unknown;
  const app = await startFold(async () => {
    began = true;
    await new Promise((resolve) => setTimeout(resolve, 500));
    result = await dataSource.query('SELECT 1 AS one');
  });
  const dataSource = app.get(DataSource);
  app.get(FoldSignal).wake('prod');
  await expect.poll(() => began).toBe(true);
  await app.close();
  expect(result).toEqual([{ one: 1 }]);
  expect(dataSource.isInitialized).toBe(false);
});
