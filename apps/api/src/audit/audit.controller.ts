import {
  Body,
  ConflictException,
  Controller,
  ForbiddenException,
  NotFoundException,
  Param,
  Post,
} from '@nestjs/common';
import { DataSource } from 'typeorm';
import { z } from 'zod';
import { allows, seesCluster } from '#domain/access/scope';
import { postToInbox } from '#event-log/audit-inbox';
import { findCluster } from '#event-log/clusters';
import { auditRecords } from '#kube/audit/audit-event';
import { CurrentCaller, type Caller } from '../access/caller.js';
import { textParameter } from '../http/parameters.js';
import { Route } from '../http/route.js';

const eventListSchema = z
  .object({
    kind: z.literal('EventList', 'must be EventList, as the audit webhook of an API server sends it'),
    items: z.array(z.looseObject({ auditID: z.string('is missing, so this is no audit event') })).nullish(),
  })
  .meta({ id: 'AuditEventList', description: 'An `audit.k8s.io/v1` EventList' });

const receiptSchema = z
  .object({
    received: z.int().describe('Events in the request'),
    accepted: z.int().describe('Writes to storage objects among them. Repeats count here, and are dropped later'),
    outOfScope: z.int().describe("Such writes that were dropped, since they lie outside the caller's namespaces"),
  })
  .meta({ id: 'AuditReceipt' });

@Controller('v1/clusters/:cluster/audit')
export class AuditController {
  constructor(private readonly dataSource: DataSource) {}

  @Post()
  @Route({
    role: 'ingest',
    summary: "Receive the API server's audit events",
    description:
      'They are stored before the answer, and reach the log through the watcher. A retry adds nothing twice.',
    response: receiptSchema,
  })
  async receiveAuditEvents(
    @Param('cluster', { schema: textParameter }) name: string,
    @Body({ schema: eventListSchema }) { items }: z.output<typeof eventListSchema>,
    @CurrentCaller() { scope }: Caller,
  ): Promise<z.output<typeof receiptSchema>> {
    if (!seesCluster(scope, name)) throw new ForbiddenException(`This token may not send events of cluster ${name}`);
    const { manager } = this.dataSource;
    const cluster = await findCluster(manager, name);
    if (!cluster)
      throw new NotFoundException(`There is no cluster ${name}. Start its watcher, or correct the webhook's URL`);
    if (cluster.retiredAt !== null) throw new ConflictException(`Cluster ${name} is retired. Remove its audit webhook`);

    const records = (items ?? []).flatMap((event) => auditRecords(event));
    const accepted = records.filter((record) => allows(scope, name, record.namespace));
    await postToInbox(manager, name, accepted);
    return { received: items?.length ?? 0, accepted: accepted.length, outOfScope: records.length - accepted.length };
  }
}
