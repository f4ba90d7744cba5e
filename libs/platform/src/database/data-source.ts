import { Logger } from '@nestjs/common';
import { DataSource, type DataSourceOptions } from 'typeorm';
import { messageOf } from '../errors.js';
import './driver.js';

export type Entities = DataSourceOptions['entities'];

const CONNECT_TIMEOUT = 10_000;

/** A frozen process would otherwise keep its row locks for ever. */
const IDLE_IN_TRANSACTION_TIMEOUT = 60_000;

export async function openDataSource(url: string, entities: Entities = []): Promise<DataSource> {
  const dataSource = new DataSource({
    type: 'postgres',
    url,
    entities,
    applicationName: 'voltrail',
    installExtensions: false,
    connectTimeoutMS: CONNECT_TIMEOUT,
    poolErrorHandler: (error) => new Logger('Database').debug(`An idle connection was lost: ${messageOf(error)}`),
    extra: {
      keepAlive: true,
      keepAliveInitialDelayMillis: 10_000,
      idle_in_transaction_session_timeout: IDLE_IN_TRANSACTION_TIMEOUT,
    },
  });
  return dataSource.initialize();
}
