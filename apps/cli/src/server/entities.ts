import { ENTITIES as LOG_ENTITIES } from '#event-log/entities';

export const ALL_ENTITIES = [...LOG_ENTITIES];
