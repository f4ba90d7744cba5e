import { isBound } from '../../kubernetes/claim.js';
import { CLAIM, STORAGE_CLASS } from '../../kubernetes/objects.js';
import { MINUTE } from '../../time.js';
import type { ClaimContext } from '../context.js';
import { fields } from '../evidence.js';
import type { Rule } from '../rule.js';

export const storageClassMissing: Rule<ClaimContext> = {
  name: 'storage-class-missing',
  severity: 'info',
  grace: 10 * MINUTE,
  holdsWhen: "A bound claim's class is gone, so it cannot be expanded",
  needs: [CLAIM, STORAGE_CLASS],
  test(context) {
    const { claim, volume, around } = context;
    if (!isBound(claim) || claim.deletionRequestedAt !== undefined) return undefined;
    const lookup = around.classNamed(STORAGE_CLASS, claim.storageClass);
    if (!lookup || lookup.found) return undefined;
    // Volumes made by hand are often paired with their claims through the name of a class that never existed.
    const provisioner = volume ? volume.provisionedBy : claim.provisioner;
    if (provisioner === undefined && lookup.deletedAt === undefined && !claim.volumeName?.startsWith('pvc-'))
      return undefined;
    return {
      since: lookup.deletedAt,
      explain: () => ({
        summary: `Class ${claim.storageClass} is gone. The volume works, but the API server will refuse to expand the claim.`,
        evidence: fields({ 'spec.storageClassName': claim.storageClass, 'made by': provisioner }),
        remedy: [
          { description: 'See which classes exist.', command: around.kubectl(null, 'get', 'storageclasses') },
          {
            description: `Create a class named ${claim.storageClass} again, with ${provisioner ? `provisioner ${provisioner} and ` : ''}allowVolumeExpansion: true. A claim's class cannot be changed.`,
          },
        ],
      }),
    };
  },
};
