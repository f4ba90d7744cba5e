import type { Role } from '#platform/service/serve';
import { checkApiSettings, startApi } from './start.js';

export const api: Role = { checkSettings: checkApiSettings, start: startApi };
