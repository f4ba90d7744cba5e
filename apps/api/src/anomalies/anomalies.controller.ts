import { Controller, Get, NotFoundException, Param, Query } from '@nestjs/common';
import { z } from 'zod';
import type { Anomaly } from '#domain/anomalies/anomaly';
import { listAnomalies } from '#read-model/queries/anomalies';
import { CurrentCaller, type Caller } from '../access/caller.js';
import { keyset, keyText, pageOf, type Page } from '../http/paging.js';
import { instant, noParameters, textParameter } from '../http/parameters.js';
import { Reader } from '../http/reader.js';
import { Route } from '../http/route.js';
import { anomalyFilters, anomalySchema } from './anomaly.schema.js';

const paging = keyset('anomalies', z.tuple([instant, keyText]));
const listQuery = z.strictObject({ ...anomalyFilters, ...paging.parameters });

@Controller('v1/anomalies')
export class AnomaliesController {
  constructor(private readonly reader: Reader) {}

  @Get()
  @Route({ role: 'read', summary: 'Anomalies, newest first', response: pageOf(anomalySchema, 'AnomalyPage') })
  async listAnomalies(
    @Query({ schema: listQuery }) query: z.output<typeof listQuery>,
    @CurrentCaller() { scope }: Caller,
  ): Promise<Page<Anomaly>> {
    const found = await this.reader.read((manager) => listAnomalies(manager, { ...query, scope }));
    return paging.page(found, query.limit, ({ openedAt, id }) => [Date.parse(openedAt), id]);
  }

  @Get(':id')
  @Route({ role: 'read', summary: 'One anomaly', response: anomalySchema })
  async getAnomaly(
    @Param('id', { schema: textParameter }) id: string,
    @Query({ schema: noParameters }) _query: unknown,
    @CurrentCaller() { scope }: Caller,
  ): Promise<Anomaly> {
    const [anomaly] = await this.reader.read((manager) => listAnomalies(manager, { id, scope, limit: 1 }));
    if (!anomaly) throw new NotFoundException(`No anomaly has the id ${id}`);
    return anomaly;
  }
}
