import { Column, Entity, PrimaryColumn, type ValueTransformer } from 'typeorm';

const asNumber: ValueTransformer = { from: Number, to: (value: unknown) => value };
const asMilliseconds: ValueTransformer = {
  from: (value: Date | null) => value?.getTime() ?? null,
  to: (value: unknown) => (typeof value === 'number' ? new Date(value) : value),
};

/** One row holds the head and the watermark, so one read gives a pair that belongs together. */
@Entity('clusters')
export class Cluster {
  @PrimaryColumn('text')
  name!: string;

  /** The uid of `kube-system`, where that may be read. */
  @Column('text', { nullable: true })
  uid!: string | null;

  @Column('text')
  source!: 'watch' | 'import';

  @Column('text', { nullable: true })
  context!: string | null;

  @Column('bigint', { name: 'head_seq', transformer: asNumber })
  headSeq!: number;

  @Column('text', { name: 'head_hash' })
  headHash!: string;

  @Column('timestamptz', { name: 'head_at', nullable: true, transformer: asMilliseconds })
  headAt!: number | null;

  @Column('timestamptz', { nullable: true, transformer: asMilliseconds })
  watermark!: number | null;

  /** Entries up to this one were imported. They are history, and raise no alert. */
  @Column('bigint', { name: 'imported_through', transformer: asNumber })
  importedThrough!: number;

  /** What the watcher last said of itself. */
  @Column('text', { nullable: true })
  status!: string | null;

  @Column('text', { name: 'last_error', nullable: true })
  lastError!: string | null;

  @Column('timestamptz', { name: 'retired_at', nullable: true, transformer: asMilliseconds })
  retiredAt!: number | null;
}

export const ENTITIES = [Cluster];
