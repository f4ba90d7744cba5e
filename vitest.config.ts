import { defineConfig } from 'vitest/config';

const suite = (name: string, fileParallelism: boolean) => ({
  extends: true as const,
  test: { name, include: [`test/${name}/**/*.test.ts`], fileParallelism },
});

export default defineConfig({
  ssr: { resolve: { conditions: ['source', 'node'] } },
  test: {
    // Concurrent tests share one database, and more watchers than this starve each other on a small machine.
    maxConcurrency: 3,
    testTimeout: 240_000,
    hookTimeout: 180_000,
    expect: { poll: { timeout: 120_000, interval: 100 } },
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
