import pg from 'pg';

// A server that ends a connection just as it opens makes the client emit `error` before TypeORM or BullMQ listen for
// it, which would end the process. The next query fails anyway, and that is where the loss is reported. BullMQ makes
// its own clients, so the listener can only be added here.
// oxlint-disable-next-line typescript/unbound-method
const { connect } = pg.Client.prototype;
pg.Client.prototype.connect = function (this: pg.Client, ...parameters: unknown[]): never {
  this.on('error', () => {});
  return Reflect.apply(connect, this, parameters) as never;
};

export const { Client } = pg;
export type Client = pg.Client;
