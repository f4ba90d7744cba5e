import { CLAIM, STORAGE_CLASS } from '../../kubernetes/objects.js';
import { MINUTE } from '../../time.js';
import type { ClaimContext } from '../context.js';
import { fields, NONE, resizeEvidence } from '../evidence.js';
import { driverOf } from '../remedies.js';
import type { Explanation, Rule } from '../rule.js';

export const expandSecretMissing: Rule<ClaimContext> = {
  name: 'expand-secret-missing',
  severity: 'critical',
  grace: 2 * MINUTE,
  holdsWhen: 'The driver needs a secret that the volume does not name, or that is gone',
  needs: [CLAIM, 'Event'],
  refines: 'resize-stalled',
  test(context) {
    const { resize } = context;
    return resize?.cause === 'secret' ? { since: resize.causeSince, explain: () => explain(context) } : undefined;
  },
};

function explain(context: ClaimContext): Explanation {
  const { claim, volume, resize, around } = context;
  const field = resize?.failure?.lane === 'node' ? 'nodeExpandSecretRef' : 'controllerExpandSecretRef';
  const isController = field === 'controllerExpandSecretRef';
  const isUnnamed = isController && volume?.hasExpandSecret === false;
  const ofClass = isController ? around.classNamed(STORAGE_CLASS, claim.storageClass)?.found?.expandSecret : undefined;
  // A class can name its secret by a template, which only the provisioner fills in.
  const patch =
    isUnnamed && ofClass && !JSON.stringify(ofClass).includes('$')
      ? { spec: { csi: { [field]: ofClass } } }
      : undefined;
  return {
    summary: `The resize from ${claim.capacity} to ${claim.request} fails because ${driverOf(context)} needs a secret ${isUnnamed ? 'that the volume does not name. A volume gets that from its class only when it is made' : 'that it cannot get'}.`,
    evidence: [
      ...resizeEvidence(claim, resize?.failure),
      ...fields({
        [`the volume's spec.csi.${field}`]: isUnnamed ? NONE : undefined,
        "the class's expand secret": ofClass?.name,
      }),
    ],
    driverMessage: resize?.failure?.message,
    remedy: [
      {
        description: `See which secret the volume names in spec.csi.${field}. If that secret is gone, create it again.`,
        command: claim.volumeName && around.kubectl(null, 'get', `pv/${claim.volumeName}`, '-o', 'yaml'),
      },
      {
        description: `If it names none, add ${patch ? 'the one that its class names' : 'the one that the driver documents'}. The resizer retries by itself.`,
        command:
          patch && around.kubectl(null, 'patch', `pv/${claim.volumeName}`, '--type=merge', '-p', JSON.stringify(patch)),
      },
    ],
  };
}
