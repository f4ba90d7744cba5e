import { Controller, Get, Query } from '@nestjs/common';
import { z } from 'zod';
import { SEVERITIES } from '#domain/anomalies/anomaly';
import { iso } from '#domain/time';
import { Settings } from '#platform/settings';
import { countOpenAnomalies } from '#read-model/queries/anomalies';
import { countClaims } from '#read-model/queries/claims';
import { countRunningOperations } from '#read-model/queries/operations';
import { CurrentCaller, type Caller } from '../access/caller.js';
import { ruleSchema, severitySchema } from '../anomalies/anomaly.schema.js';
import { time } from '../http/fields.js';
import { listFilters } from '../http/parameters.js';
import { Reader } from '../http/reader.js';
import { Route } from '../http/route.js';

const count = z.int();

const summarySchema = z
  .object({
    demo: z.boolean().describe('The server holds sample data'),
    claims: count.describe('Those that exist'),
    anomalies: z.object({
      open: count,
      bySeverity: z.object({ critical: count, warning: count, info: count }),
      byRule: z
        .array(
          z
            .object({ rule: ruleSchema, severity: severitySchema, count, oldestOpenedAt: time })
            .meta({ id: 'RuleCount' }),
        )
        .describe('Worst first, then the most frequent'),
    }),
    operations: z.object({ inProgress: count, resize: count, modify: count }),
  })
  .meta({ id: 'Summary' });

const summaryQuery = z.strictObject(listFilters);

const total = (rows: { count: number }[]): number => rows.reduce((sum, row) => sum + row.count, 0);

@Controller('v1/summary')
export class SummaryController {
  constructor(
    private readonly reader: Reader,
    private readonly settings: Settings,
  ) {}

  @Get()
  @Route({
    role: 'read',
    summary: 'Counts of claims, open anomalies and operations in flight',
    response: summarySchema,
  })
  async getSummary(
    @Query({ schema: summaryQuery }) query: z.output<typeof summaryQuery>,
    @CurrentCaller() { scope }: Caller,
  ): Promise<z.output<typeof summarySchema>> {
    const filter = { ...query, scope };
    const { claims, open, running } = await this.reader.read(async (manager) => ({
      claims: await countClaims(manager, filter),
      open: await countOpenAnomalies(manager, filter),
      running: await countRunningOperations(manager, filter),
    }));
    const openAt = (level: string): number => total(open.filter(({ severity }) => severity === level));
    const runningOf = (wanted: string): number => total(running.filter(({ kind }) => kind === wanted));
    return {
      demo: this.settings.demo,
      claims,
      anomalies: {
        open: total(open),
        bySeverity: { critical: openAt('critical'), warning: openAt('warning'), info: openAt('info') },
        byRule: open
          .map((row) => ({ ...row, oldestOpenedAt: iso(row.oldestOpenedAt) }))
          .sort(
            (a, b) =>
              SEVERITIES.indexOf(b.severity) - SEVERITIES.indexOf(a.severity) ||
              b.count - a.count ||
              a.rule.localeCompare(b.rule),
          ),
      },
      operations: { inProgress: total(running), resize: runningOf('resize'), modify: runningOf('modify') },
    };
  }
}
