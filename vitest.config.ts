import { availableParallelism } from 'node:os';
import { defineConfig } from 'vitest/config';

const suite = (name: string, fileParallelism: boolean) => ({
  extends: true as const,
  test: { name, include: [`test/${name}/**/*.test.ts`], fileParallelism },
});

export default defineConfig({
  ssr: { resolve: { conditions: ['source', 'node'] } },
  test: {
    // Most tests wait for a process of their own, so two cores have room for two.
    maxWorkers: Math.max(2, availableParallelism() - 1),
    testTimeout: 120_000,
    hookTimeout: 180_000,
    expect: { poll: { timeout: 60_000, interval: 100 } },
    projects: [
      { extends: true, test: { name: 'unit', include: ['{apps,libs}/**/*.test.ts', 'test/unit/**/*.test.ts'] } },
      suite('database', true),
      suite('cluster', false),
      suite('faults', false),
      suite('browser', false),
      suite('deploy', false),
    ],
  },
});
