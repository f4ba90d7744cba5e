import {
  Body,
  ConflictException,
  Controller,
  Delete,
  ForbiddenException,
  Get,
  NotFoundException,
  Param,
  Post,
  Query,
} from '@nestjs/common';
import sql, { type Sql } from 'sql-template-tag';
import { DataSource, type EntityManager } from 'typeorm';
import { z } from 'zod';
import { createSilence, endSilence, findSilences, MAX_SILENCES, SILENCE_STATES, type Silence } from '#alerts/silences';
import { allows, type Scope } from '#domain/access/scope';
import { DAY } from '#domain/time';
import { inPeriod, inScope } from '#read-model/queries/filter';
import { all, among, given } from '#read-model/queries/sql';
import { CurrentCaller, type Caller } from '../access/caller.js';
import { pageOf, type Page } from '../http/paging.js';
import { oneOrMore, periodFilters, textParameter } from '../http/parameters.js';
import { BadParameters } from '../http/problem.js';
import { Reader } from '../http/reader.js';
import { Route } from '../http/route.js';
import { afterId, hasId, pagingById } from './serial-id.js';
import { newSilenceSchema, silenceSchema } from './silence.schema.js';

const LONGEST = 366 * DAY;

const paging = pagingById('silences');
const listQuery = z.strictObject({
  state: oneOrMore(SILENCE_STATES),
  cluster: textParameter.optional().describe('Those that name this cluster, or none'),
  namespace: textParameter.optional().describe('Those that name this namespace, or none'),
  ...periodFilters,
  ...paging.parameters,
});

const CLUSTER = sql`(matchers ->> 'cluster')`;
const NAMESPACE = sql`(matchers ->> 'namespace')`;

/** Whether all that a silence could match lies within the scope. One that names no cluster needs them all. */
export const liesWithin = (scope: Scope, { cluster = '', namespace }: Silence['matchers']): boolean =>
  allows(scope, cluster, namespace ?? null);

const reaches = (column: Sql) => (value: string) => sql`coalesce(${column} = ${value}, true)`;

async function requireSilence(manager: EntityManager, id: string, scope: Scope): Promise<Silence> {
  const [silence] = await findSilences(manager, Date.now(), all([hasId(id)]), 1);
  if (!silence || !liesWithin(scope, silence.matchers)) throw new NotFoundException(`No silence has the id ${id}`);
  return silence;
}

@Controller('v1/silences')
export class SilencesController {
  constructor(
    private readonly reader: Reader,
    private readonly dataSource: DataSource,
  ) {}

  @Get()
  @Route({ role: 'read', summary: 'Silences, newest first', response: pageOf(silenceSchema, 'SilencePage') })
  async listSilences(
    @Query({ schema: listQuery }) query: z.output<typeof listQuery>,
    @CurrentCaller() { scope }: Caller,
  ): Promise<Page<Silence>> {
    const where = all([
      inScope(scope, CLUSTER, NAMESPACE),
      given(query.cluster, reaches(CLUSTER)),
      given(query.namespace, reaches(NAMESPACE)),
      among(sql`state`, query.state),
      inPeriod(query, sql`starts_at`, sql`expires_at`),
      afterId(query.cursor),
    ]);
    const found = await this.reader.read((manager) => findSilences(manager, Date.now(), where, query.limit + 1));
    return paging.page(found, query.limit, ({ id }) => id);
  }

  @Post()
  @Route({ role: 'operate', summary: 'Hold back matching alerts for a time', response: silenceSchema, status: 201 })
  async createSilence(
    @Body({ schema: newSilenceSchema }) body: z.output<typeof newSilenceSchema>,
    @CurrentCaller() { name: author, scope }: Caller,
  ): Promise<Silence> {
    const now = Date.now();
    const start = Math.max(now, body.startsAt ? Date.parse(body.startsAt) : now);
    const end = body.expiresAt ? Date.parse(body.expiresAt) : start + (body.duration ?? 0);
    if (end <= start || end > now + LONGEST) {
      const parameter = body.expiresAt ? 'expiresAt' : 'duration';
      throw new BadParameters([
        { parameter, detail: 'must end the silence after its start, and within a year from now' },
      ]);
    }
    if (!liesWithin(scope, body.matchers)) {
      throw new ForbiddenException('The matchers must name a cluster and a namespace in which you may operate');
    }
    const { manager } = this.dataSource;
    const id = await createSilence(
      manager,
      { ...body, author, startsAt: new Date(start), expiresAt: new Date(end) },
      now,
    );
    if (id === undefined) throw new ConflictException(`There are ${MAX_SILENCES} silences already. End some first`);
    return requireSilence(manager, id, scope);
  }

  @Get(':id')
  @Route({ role: 'read', summary: 'One silence', response: silenceSchema })
  getSilence(@Param('id', { schema: textParameter }) id: string, @CurrentCaller() { scope }: Caller): Promise<Silence> {
    return this.reader.read((manager) => requireSilence(manager, id, scope));
  }

  @Delete(':id')
  @Route({ role: 'operate', summary: 'End a silence now; it stays on record', response: silenceSchema })
  endSilence(
    @Param('id', { schema: textParameter }) id: string,
    @CurrentCaller() { name, scope }: Caller,
  ): Promise<Silence> {
    return this.dataSource.transaction(async (manager) => {
      await endSilence(manager, await requireSilence(manager, id, scope), name, Date.now());
      return requireSilence(manager, id, scope);
    });
  }
}
