import { Controller, Get, Param, Query } from '@nestjs/common';
import { z } from 'zod';
import { listClaims } from '#read-model/queries/claims';
import { CurrentCaller, type Caller } from '../access/caller.js';
import { keyset, keyText, pageOf, type Page } from '../http/paging.js';
import { CLAIM_ROUTE, claimPath, timeParameter, uidParameter, type ClaimPath } from '../http/parameters.js';
import { Reader } from '../http/reader.js';
import { Route } from '../http/route.js';
import { readClaimDetail } from './claim-detail.js';
import {
  claimDetailSchema,
  claimFilters,
  claimSchema,
  toClaim,
  type ClaimDetail,
  type ClaimItem,
} from './claim.schema.js';
import { requireInScope } from './find-claim.js';

const paging = keyset('claims', z.tuple([keyText, keyText, keyText, keyText]));
const listQuery = z.strictObject({ ...claimFilters, ...paging.parameters });
const claimQuery = z.strictObject({
  uid: uidParameter,
  at: timeParameter.optional().describe('The claim as it was at this time'),
});

@Controller()
export class ClaimsController {
  constructor(private readonly reader: Reader) {}

  @Get('v1/claims')
  @Route({
    role: 'read',
    summary: 'Claims, by cluster, namespace and name',
    response: pageOf(claimSchema, 'ClaimPage'),
  })
  async listClaims(
    @Query({ schema: listQuery }) query: z.output<typeof listQuery>,
    @CurrentCaller() { scope }: Caller,
  ): Promise<Page<ClaimItem>> {
    const found = await this.reader.read((manager) => listClaims(manager, { ...query, scope }));
    return paging.page(found.map(toClaim), query.limit, (claim) => [
      claim.cluster,
      claim.namespace,
      claim.name,
      claim.uid,
    ]);
  }

  @Get(CLAIM_ROUTE)
  @Route({ role: 'read', summary: 'A claim with its volume, class and pods, now or then', response: claimDetailSchema })
  getClaim(
    @Param({ schema: claimPath }) path: ClaimPath,
    @Query({ schema: claimQuery }) query: z.output<typeof claimQuery>,
    @CurrentCaller() { scope }: Caller,
  ): Promise<ClaimDetail> {
    requireInScope(path, scope);
    return this.reader.read((manager) => readClaimDetail(manager, path, query));
  }
}
