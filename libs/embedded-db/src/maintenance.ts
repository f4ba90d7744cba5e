import type { Session } from './session.js';

export function scheduleMaintenance(session: Session): () => void {
  const timer = setInterval(() => void session.run('CHECKPOINT'), 60_000);
  return () => clearInterval(timer);
}
