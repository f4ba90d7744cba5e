import { Injectable, Logger } from '@nestjs/common';
import { Gauge, Registry, type Metric } from 'prom-client';
import { isDatabaseAway } from '#platform/database/connection';
import { messageOf } from '#platform/errors';
import { rows } from '#read-model/queries/sql';
import { Reader } from '../http/reader.js';
import { STORED_METRICS, type StoredMetric } from './stored-metrics.js';

type Sample = Record<string, string | null>;
type Reading = Map<StoredMetric, Sample[]>;

/** Puts the stored metrics into the registry. Where the database cannot be read, a scrape still gives all others. */
@Injectable()
export class MetricsReader {
  private reading?: Promise<Reading | undefined>;

  constructor(
    private readonly reader: Reader,
    registry: Registry,
  ) {
    // prom-client's own histogram can only be fed one observation at a time, but the registry takes any collector.
    for (const metric of STORED_METRICS) {
      registry.registerMetric({ ...metric, get: () => this.collect(metric), reset() {} } as unknown as Metric);
    }
    const readable = new Gauge({
      name: 'voltrail_database_readable',
      help: 'Whether this scrape could read the metrics that are kept in the database',
      registers: [registry],
      collect: async (): Promise<void> => readable.set((await this.read()) ? 1 : 0),
    });
  }

  private async collect(metric: StoredMetric): Promise<object> {
    const { name, help, type } = metric;
    const values = ((await this.read())?.get(metric) ?? []).map(({ value, suffix, ...labels }) => ({
      metricName: `${name}${suffix ?? ''}`,
      labels: Object.fromEntries(Object.entries(labels).filter(([, label]) => label !== null)),
      value: Number(value),
    }));
    return { name, help, type, values };
  }

  /** The registry asks all collectors at once, and they share one snapshot. */
  private read(): Promise<Reading | undefined> {
    this.reading ??= this.reader
      .read(async (manager) => {
        const reading: Reading = new Map();
        for (const metric of STORED_METRICS) reading.set(metric, await rows(manager, metric.query));
        return reading;
      })
      .catch((error: unknown) => {
        if (!isDatabaseAway(error)) new Logger('Metrics').error(`Cannot read the metrics: ${messageOf(error)}`);
        return undefined;
      })
      .finally(() => (this.reading = undefined));
    return this.reading;
  }
}
