import { Alerts1798000000003 } from './alerts.js';
import { EventLog1798000000001 } from './event-log.js';
import { ReadModel1798000000002 } from './read-model.js';

export const MIGRATIONS = [EventLog1798000000001, ReadModel1798000000002, Alerts1798000000003];
