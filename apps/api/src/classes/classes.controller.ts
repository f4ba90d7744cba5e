import { Controller, Get, Query } from '@nestjs/common';
import type { EntityManager } from 'typeorm';
import { z } from 'zod';
import { classChanges, withNamesakes } from '#domain/history/related-moments';
import type { VolumeClass } from '#domain/kubernetes/classes';
import { listStorageClasses } from '#read-model/queries/classes';
import type { Stored } from '#read-model/queries/stored';
import { CurrentCaller, type Caller } from '../access/caller.js';
import { withActors } from '../history/actors.js';
import { readStretch } from '../history/read-versions.js';
import { toVersion, versionSchema } from '../history/version.schema.js';
import { keyset, keyText, pageOf, type Page } from '../http/paging.js';
import { deletedParameter, listFilters, textParameter } from '../http/parameters.js';
import { Reader } from '../http/reader.js';
import { Route } from '../http/route.js';
import { classSchema, toClass } from './class.schema.js';

const MAX_HISTORY = 100;

const storageClassSchema = classSchema
  .extend({
    history: z.array(versionSchema).describe('Of all classes that have borne the name, oldest first'),
    historyTruncated: z.boolean().describe('Older versions are left out; /v1/events has them all'),
  })
  .meta({ id: 'StorageClass' });
type StorageClassItem = z.output<typeof storageClassSchema>;

const paging = keyset('storageclasses', z.tuple([keyText, keyText]));
const listQuery = z.strictObject({
  ...listFilters,
  deleted: deletedParameter.default('true'),
  provisioner: textParameter.optional(),
  ...paging.parameters,
});

async function withHistory(
  manager: EntityManager,
  latest: Stored<VolumeClass>,
  uids: string[],
): Promise<StorageClassItem> {
  const versions = await readStretch(manager, latest.cluster, uids, { newestFirst: true, limit: MAX_HISTORY + 1 });
  const history = withNamesakes(versions)
    .slice(-MAX_HISTORY)
    .map(([version, namesake]) => toVersion(version.entry, classChanges(version, namesake)));
  return {
    ...toClass(latest),
    history: await withActors(manager, latest.cluster, history),
    historyTruncated: versions.length > MAX_HISTORY,
  };
}

@Controller('v1/storageclasses')
export class ClassesController {
  constructor(private readonly reader: Reader) {}

  @Get()
  @Route({
    role: 'read',
    summary: 'StorageClasses with their history, deletion and recreation included',
    response: pageOf(storageClassSchema, 'StorageClassPage'),
  })
  listStorageClasses(
    @Query({ schema: listQuery }) query: z.output<typeof listQuery>,
    @CurrentCaller() { scope }: Caller,
  ): Promise<Page<StorageClassItem>> {
    return this.reader.read(async (manager) => {
      const found = await listStorageClasses(manager, { ...query, scope });
      const page = paging.page(found, query.limit, ({ latest }) => [latest.cluster, latest.view.name]);
      const items: StorageClassItem[] = [];
      for (const { latest, uids } of page.items) items.push(await withHistory(manager, latest, uids));
      return { items, next: page.next };
    });
  }
}
