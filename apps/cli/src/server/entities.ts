import type { Entities } from '#platform/database/data-source';

export const ALL_ENTITIES: Entities = [];
