import { GIBIBYTE } from '#domain/kubernetes/quantity';
import type { Filter } from '#read-model/queries/filter';
import type { OperationFilter } from '#read-model/queries/operations';
import { readCapacity, type CapacityRow } from '#read-model/reports/capacity';
import { durationsQuery, type DurationRow } from '#read-model/reports/durations';
import type { Report } from './report.js';

export const growthOf = ({ bytesAtStart, bytesAtEnd }: CapacityRow): bigint => bytesAtEnd - bytesAtStart;

const gibibytes = (size: bigint): number => Number((size * 1000n) / GIBIBYTE) / 1000;

export const capacityReport = (filter: Filter): Report<CapacityRow> => ({
  name: 'capacity',
  columns: {
    cluster: (row) => row.cluster,
    namespace: (row) => row.namespace,
    storage_class: (row) => row.storageClass,
    claims_at_start: (row) => row.claimsAtStart,
    claims_at_end: (row) => row.claimsAtEnd,
    bytes_at_start: (row) => row.bytesAtStart,
    bytes_at_end: (row) => row.bytesAtEnd,
    growth_bytes: growthOf,
    gib_at_start: (row) => gibibytes(row.bytesAtStart),
    gib_at_end: (row) => gibibytes(row.bytesAtEnd),
    growth_gib: (row) => gibibytes(growthOf(row)),
  },
  filter,
  read: readCapacity(filter),
});

export const durationsReport = (filter: OperationFilter): Report<DurationRow> => ({
  name: 'durations',
  columns: {
    driver: (row) => row.driver,
    storage_class: (row) => row.storageClass,
    kind: (row) => row.kind,
    count: (row) => row.count,
    in_progress: (row) => row.inProgress,
    succeeded: (row) => row.succeeded,
    failed: (row) => row.failed,
    failure_rate: (row) => row.failureRate,
    median_seconds: (row) => row.medianSeconds,
    p95_seconds: (row) => row.p95Seconds,
    max_seconds: (row) => row.maxSeconds,
  },
  filter,
  read: (snapshot) => snapshot.hold(durationsQuery(filter)),
});
