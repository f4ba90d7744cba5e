import { Controller, Get, Param, Query } from '@nestjs/common';
import type { EntityManager } from 'typeorm';
import { z } from 'zod';
import { claimKey } from '#domain/kubernetes/claim';
import type { Budgets, Wish } from '#domain/preflight/plan';
import { preflight } from '#domain/preflight/preflight';
import { Settings } from '#platform/settings';
import { listClaims, type ClaimRow } from '#read-model/queries/claims';
import type { Filter } from '#read-model/queries/filter';
import { CurrentCaller, type Caller } from '../access/caller.js';
import { noSuchClaim, requireInScope } from '../claims/find-claim.js';
import { keyset, keyText, pageOf, type Page } from '../http/paging.js';
import { CLAIM_ROUTE, claimPath, listFilters, type ClaimPath } from '../http/parameters.js';
import { BadParameters } from '../http/problem.js';
import { Reader } from '../http/reader.js';
import { Route } from '../http/route.js';
import { readPlans } from './plans.js';
import { preflightSchema, providersSchema, wishParameters, type PreflightItem } from './preflight.schema.js';

const paging = keyset('preflight', z.tuple([keyText, keyText, keyText, keyText]));
const claimQuery = z.strictObject(wishParameters);
const listQuery = z.strictObject({ ...wishParameters, ...listFilters, ...paging.parameters });

function requireWish({ size, volumeAttributesClass }: Wish): void {
  if (size !== undefined || volumeAttributesClass !== undefined) return;
  throw new BadParameters([{ parameter: 'size', detail: 'is required, unless volumeAttributesClass is given' }]);
}

@Controller()
export class PreflightController {
  private readonly budgets: Budgets;

  constructor(
    private readonly reader: Reader,
    settings: Settings,
  ) {
    this.budgets = settings.config.section('providers', providersSchema);
  }

  @Get(`${CLAIM_ROUTE}/preflight`)
  @Route({ role: 'read', summary: 'Whether a resize or a modify of the claim will work', response: preflightSchema })
  getPreflight(
    @Param({ schema: claimPath }) path: ClaimPath,
    @Query({ schema: claimQuery }) wish: z.output<typeof claimQuery>,
    @CurrentCaller() { scope }: Caller,
  ): Promise<PreflightItem> {
    requireWish(wish);
    requireInScope(path, scope);
    return this.reader.read(async (manager) => {
      const rows = await listClaims(manager, { ...path, scope, limit: 1 });
      const [answer] = await this.answer(manager, rows, { ...wish, scope });
      if (!answer) throw noSuchClaim(path);
      return answer;
    });
  }

  @Get('v1/preflight')
  @Route({
    role: 'read',
    summary: 'Preflight for each claim of a StatefulSet, a label selector or any other filter',
    response: pageOf(preflightSchema, 'PreflightPage'),
  })
  listPreflights(
    @Query({ schema: listQuery }) query: z.output<typeof listQuery>,
    @CurrentCaller() { scope }: Caller,
  ): Promise<Page<PreflightItem>> {
    requireWish(query);
    return this.reader.read(async (manager) => {
      const rows = await listClaims(manager, { ...query, scope });
      const { items, next } = paging.page(rows, query.limit, ({ claim: { cluster, view } }) => [
        cluster,
        view.namespace,
        view.name,
        view.uid,
      ]);
      return { items: await this.answer(manager, items, { ...query, scope }), next };
    });
  }

  private async answer(manager: EntityManager, rows: ClaimRow[], request: Filter & Wish): Promise<PreflightItem[]> {
    const answers: PreflightItem[] = [];
    for (const cluster of new Set(rows.map(({ claim }) => claim.cluster))) {
      const own = rows.filter(({ claim }) => claim.cluster === cluster);
      for (const plan of await readPlans(manager, cluster, own, { ...request, budgets: this.budgets })) {
        const answer = preflight(plan, request);
        answers.push({ cluster, claim: claimKey(plan.claim), ok: answer.obstacles.length === 0, ...answer });
      }
    }
    return answers;
  }
}
