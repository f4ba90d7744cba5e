import { Controller, Get, NotFoundException, Param, Query } from '@nestjs/common';
import { z } from 'zod';
import { listOperations } from '#read-model/queries/operations';
import { given } from '#read-model/queries/sql';
import { CurrentCaller, type Caller } from '../access/caller.js';
import { byActor } from '../history/actors.js';
import { batchOf, keyset, keyText, pageOf, type Page } from '../http/paging.js';
import { instant, noParameters, textParameter } from '../http/parameters.js';
import { Reader } from '../http/reader.js';
import { Route } from '../http/route.js';
import { attribute, mayBeRequestedBy } from './attribute.js';
import { operationFilters, operationSchema, type OperationItem } from './operation.schema.js';

const paging = keyset('operations', z.tuple([instant, keyText]));
const listQuery = z.strictObject({ ...operationFilters, ...paging.parameters });

const keyOf = ({ startedAt, id }: OperationItem): [number, string] => [Date.parse(startedAt), id];

@Controller('v1/operations')
export class OperationsController {
  constructor(private readonly reader: Reader) {}

  @Get()
  @Route({
    role: 'read',
    summary: 'Resizes and modifies, newest first',
    response: pageOf(operationSchema, 'OperationPage'),
  })
  listOperations(
    @Query({ schema: listQuery }) query: z.output<typeof listQuery>,
    @CurrentCaller() { scope }: Caller,
  ): Promise<Page<OperationItem>> {
    return this.reader.read((manager) =>
      paging.collect<OperationItem>(query, byActor(query.actor), async (request) => {
        const found = await listOperations(
          manager,
          { ...query, ...request, scope },
          given(query.actor, mayBeRequestedBy),
        );
        return batchOf(await attribute(manager, found), request, keyOf);
      }),
    );
  }

  @Get(':id')
  @Route({ role: 'read', summary: 'One operation', response: operationSchema })
  async getOperation(
    @Param('id', { schema: textParameter }) id: string,
    @Query({ schema: noParameters }) _query: unknown,
    @CurrentCaller() { scope }: Caller,
  ): Promise<OperationItem> {
    const [operation] = await this.reader.read(async (manager) =>
      attribute(manager, await listOperations(manager, { id, scope, limit: 1 })),
    );
    if (!operation) throw new NotFoundException(`No operation has the id ${id}`);
    return operation;
  }
}
