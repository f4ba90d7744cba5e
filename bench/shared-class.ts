import { setTimeout as sleep } from 'node:timers/promises';
import { restingObjects, SHARED_CLASS } from './fleet.js';
import { FLEET } from './ingest.js';
import type { Install } from './install.js';
import { report, timed } from './measure.js';

/** How long one claim's updates take to be folded while the class of all claims is edited, and then recreated. */
export async function reportSharedClass(install: Install) {
  await install.start('worker');
  const line = (type: string, object: object) => JSON.stringify({ observedAt: new Date().toISOString(), type, object });
  const [{ object }] = await install.dataSource.query(`SELECT object FROM event_log WHERE seq < 100 AND name = $1`, [
    SHARED_CLASS,
  ]);
  const claim = restingObjects(1)[1];
  const isSweeping = () => install.value(`SELECT json_array_length(sweeps) FROM generations WHERE active`);
  for (const [what, lines] of Object.entries({
    edited: [line('MODIFIED', { ...object, allowVolumeExpansion: false })],
    'deleted and recreated': [
      line('DELETED', object),
      line('ADDED', { ...object, metadata: { ...object.metadata, uid: 'recreated' } }),
    ],
  })) {
    await install.append(FLEET, lines);
    const delays: number[] = [];
    do {
      delays.push(await timed(() => install.append(FLEET, [line('MODIFIED', claim)]).then(install.folded)));
      await sleep(100);
    } while (delays.length < 3 || (await isSweeping()));
    report(`Longest wait of another update when the shared class is ${what}`, Math.max(...delays) / 1000, 's', {
      atMost: 3,
    });
  }
  await install.stopAll();
}
