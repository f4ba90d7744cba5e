import { CLAIM } from '#domain/kubernetes/objects';
import { iso, MINUTE } from '#domain/time';
import type { Alert } from '../alert.js';
import { alertMessage, type Setting } from './alert-message.js';
import { compose, plain, type SlackMessage } from './markup.js';

/** An alert about a claim that does not exist, marked as a test. */
export function sampleMessage(webhook: string, setting: Setting): SlackMessage {
  const since = iso(setting.now - 12 * MINUTE);
  const alert: Alert = {
    anomalyId: 'sample',
    facets: {
      cluster: 'sample',
      namespace: 'example',
      claims: ['data-db-0'],
      labels: {},
      storageClass: null,
      driver: 'csi.example.com',
      rule: 'resize-stalled',
      severity: 'critical',
    },
    details: {
      subject: { kind: CLAIM, namespace: 'example', name: 'data-db-0', uid: 'sample' },
      claims: ['example/data-db-0'],
      since,
      openedAt: iso(setting.now),
      resolvedAt: null,
      summary: 'The resize from 100Gi to 200Gi began, and the driver keeps failing.',
      driverMessage: 'rpc error: code = Internal desc = the storage service is unavailable',
      remedy: [{ description: "Read the claim's Events.", command: 'kubectl -n example describe pvc data-db-0' }],
    },
  };
  const { blocks } = alertMessage({ kind: 'opened', severity: 'critical', count: 1, named: [alert] }, setting);
  return compose([
    `*Test* of the voltrail webhook "${plain(webhook, 70)}". Nothing is wrong. An alert looks like this:`,
    ...blocks.map(({ text }) => text.text),
  ]);
}
