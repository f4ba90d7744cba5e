import { Controller, Get, Query } from '@nestjs/common';
import { z } from 'zod';
import { isEntryVisible } from '#read-model/queries/entries';
import { CurrentCaller, type Caller } from '../access/caller.js';
import { byActor } from '../history/actors.js';
import { keyset, keyText, pageOf, type Page } from '../http/paging.js';
import { Reader } from '../http/reader.js';
import { Route } from '../http/route.js';
import { entryFilters, entrySchema, type EntryItem } from './event.schema.js';
import { LogWalk } from './log-walk.js';

const paging = keyset('events', z.tuple([keyText, z.int().nonnegative()]));
const listQuery = z.strictObject({ ...entryFilters, ...paging.parameters });

@Controller('v1/events')
export class EventsController {
  constructor(private readonly reader: Reader) {}

  @Get()
  @Route({ role: 'read', summary: 'The log itself, by cluster and seq', response: pageOf(entrySchema, 'LogEntryPage') })
  listEvents(
    @Query({ schema: listQuery }) query: z.output<typeof listQuery>,
    @CurrentCaller() { scope }: Caller,
  ): Promise<Page<EntryItem>> {
    const filter = { ...query, scope };
    const keep = (entry: EntryItem): boolean => isEntryVisible(filter, entry) && byActor(query.actor)(entry);
    return this.reader.read((manager) => {
      const walk = new LogWalk(manager, filter);
      return paging.collect(query, keep, (request) => walk.read(request));
    });
  }
}
