import { Body, ConflictException, Controller, Delete, Get, NotFoundException, Param, Put, Query } from '@nestjs/common';
import sql from 'sql-template-tag';
import { DataSource, type EntityManager } from 'typeorm';
import { z } from 'zod';
import {
  acknowledge,
  findAcknowledgements,
  withdrawAcknowledgement,
  type Acknowledgement,
} from '#alerts/acknowledgements';
import { alertOf } from '#alerts/alert';
import { lastExpiry, loadSilences, type Silence } from '#alerts/silences';
import type { Scope } from '#domain/access/scope';
import type { AnomalyFact } from '#domain/fold/facts';
import { isoOrNull } from '#domain/time';
import { anomalyConditions, inPeriod, inPlace } from '#read-model/queries/filter';
import { all, among, given, rows, timestamp } from '#read-model/queries/sql';
import { CurrentCaller, type Caller } from '../access/caller.js';
import { maybeText, time } from '../http/fields.js';
import { keyset, keyText, pageOf, type Page } from '../http/paging.js';
import { instant, periodFilters, textParameter } from '../http/parameters.js';
import { Reader } from '../http/reader.js';
import { Route } from '../http/route.js';
import { remark, silenceSchema } from './silence.schema.js';
import { liesWithin } from './silences.controller.js';

const acknowledgementSchema = z
  .object({
    anomaly: z.string(),
    cluster: z.string(),
    namespace: maybeText,
    author: z.string().describe('The caller who made it'),
    comment: maybeText,
    createdAt: time,
  })
  .meta({ id: 'Acknowledgement' });

const statusSchema = z
  .object({
    anomaly: z.string(),
    acknowledgement: acknowledgementSchema.nullable(),
    silencedUntil: time.nullable().describe("By any silence, even one that is wider than the caller's scope"),
    silences: z.array(silenceSchema),
  })
  .meta({ id: 'AlertStatus' });

interface Status {
  anomaly: string;
  acknowledgement: Acknowledgement | null;
  silencedUntil: string | null;
  silences: Silence[];
}

const paging = keyset('acknowledgements', z.tuple([instant, keyText]));
const listQuery = z.strictObject({
  cluster: textParameter.optional(),
  namespace: textParameter.optional(),
  ...periodFilters,
  ...paging.parameters,
});
const statusQuery = z.strictObject({
  anomaly: z
    .preprocess((ids) => [ids].flat().join(',').split(','), z.array(textParameter).max(100))
    .describe('Up to 100 ids, separated by commas'),
});
const commentBody = z.strictObject({ comment: remark.optional() }).optional();

const findAnomalies = (manager: EntityManager, ids: string[], scope: Scope): Promise<AnomalyFact[]> =>
  rows(
    manager,
    sql`SELECT a.body AS anomaly, a.namespace, a.claim_uid AS "claimUid", a.labels, a.storage_class AS "storageClass"
        FROM current_anomalies a WHERE ${all([among(sql`a.id`, ids), anomalyConditions({ scope })])} ORDER BY a.id`,
  );

@Controller('v1')
export class AcknowledgementsController {
  constructor(
    private readonly reader: Reader,
    private readonly dataSource: DataSource,
  ) {}

  @Get('acknowledgements')
  @Route({
    role: 'read',
    summary: 'Acknowledgements, newest first',
    response: pageOf(acknowledgementSchema, 'AcknowledgementPage'),
  })
  async listAcknowledgements(
    @Query({ schema: listQuery }) query: z.output<typeof listQuery>,
    @CurrentCaller() { scope }: Caller,
  ): Promise<Page<Acknowledgement>> {
    const where = all([
      inPlace({ ...query, scope }, sql`cluster`, sql`namespace`),
      inPeriod(query, sql`created_at`),
      given(query.cursor, ([at, id]) => sql`(created_at, anomaly_id) < (${timestamp(at)}, ${id})`),
    ]);
    const found = await this.reader.read((manager) => findAcknowledgements(manager, where, query.limit + 1));
    return paging.page(found, query.limit, ({ createdAt, anomaly }) => [createdAt.getTime(), anomaly]);
  }

  @Put('anomalies/:id/acknowledgement')
  @Route({ role: 'operate', summary: 'Take an anomaly on, which ends its reminders', response: acknowledgementSchema })
  async acknowledgeAnomaly(
    @Param('id', { schema: textParameter }) id: string,
    @Body({ schema: commentBody }) body: z.output<typeof commentBody>,
    @CurrentCaller() { name: author, scope }: Caller,
  ): Promise<Acknowledgement> {
    const { anomaly, namespace } = await this.requireAnomaly(id, scope);
    if (anomaly.state !== 'open') throw new ConflictException(`The anomaly ${id} is resolved already`);
    const comment = body?.comment || null;
    const made = { anomaly: id, cluster: anomaly.cluster, namespace, author, comment, createdAt: new Date() };
    await acknowledge(this.dataSource.manager, made);
    return made;
  }

  @Delete('anomalies/:id/acknowledgement')
  @Route({ role: 'operate', summary: 'Withdraw an acknowledgement, so that reminders resume', status: 204 })
  async withdrawAcknowledgement(
    @Param('id', { schema: textParameter }) id: string,
    @CurrentCaller() { scope }: Caller,
  ): Promise<void> {
    await this.requireAnomaly(id, scope);
    await withdrawAcknowledgement(this.dataSource.manager, id, Date.now());
  }

  @Get('alerts/status')
  @Route({
    role: 'read',
    summary: 'Whether anomalies are acknowledged or silenced',
    response: pageOf(statusSchema, 'AlertStatusPage'),
  })
  listAlertStatus(
    @Query({ schema: statusQuery }) { anomaly: ids }: z.output<typeof statusQuery>,
    @CurrentCaller() { scope }: Caller,
  ): Promise<Page<Status>> {
    return this.reader.read(async (manager) => {
      const silencesOf = await loadSilences(manager, Date.now());
      const acknowledgements = await findAcknowledgements(manager, all([among(sql`anomaly_id`, ids)]), ids.length);
      const items = (await findAnomalies(manager, ids, scope)).map((fact): Status => {
        const silences = silencesOf(alertOf(fact).facets);
        return {
          anomaly: fact.anomaly.id,
          acknowledgement: acknowledgements.find(({ anomaly }) => anomaly === fact.anomaly.id) ?? null,
          silencedUntil: isoOrNull(lastExpiry(silences)),
          silences: silences.filter(({ matchers }) => liesWithin(scope, matchers)),
        };
      });
      return { items, next: null };
    });
  }

  private async requireAnomaly(id: string, scope: Scope): Promise<AnomalyFact> {
    const [fact] = await this.reader.read((manager) => findAnomalies(manager, [id], scope));
    if (!fact) throw new NotFoundException(`No anomaly has the id ${id}`);
    return fact;
  }
}
