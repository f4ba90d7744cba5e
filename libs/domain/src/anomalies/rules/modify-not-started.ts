import { ATTRIBUTES_CLASS, CLAIM } from '../../kubernetes/objects.js';
import { MINUTE } from '../../time.js';
import type { ClaimContext } from '../context.js';
import { fields, modifyEvidence } from '../evidence.js';
import { describeClaim, driverOf, findResizer, RESTORE_FROM_SNAPSHOT } from '../remedies.js';
import type { Explanation, Rule } from '../rule.js';
import { queueing } from '../stages.js';

export const modifyNotStarted: Rule<ClaimContext> = {
  name: 'modify-not-started',
  severity: 'warning',
  grace: 10 * MINUTE,
  holdsWhen: 'No controller has reacted to the request',
  needs: [CLAIM],
  test(context) {
    const { modify } = context;
    if (!modify || modify.stage) return undefined;
    return { ...queueing('modify', context, modify), explain: () => explain(context) };
  },
};

function explain(context: ClaimContext): Explanation {
  const { claim, volume, around } = context;
  const plugin = volume?.inTreePlugin ?? (claim.migratedTo && 'in-tree');
  const classDriver = around.classNamed(ATTRIBUTES_CLASS, claim.wantedClass)?.found?.driver;
  const why = plugin
    ? `The volume is declared as ${plugin}, and the resizer modifies only volumes declared as CSI, migrated or not.`
    : `Probably no resizer with the VolumeAttributesClass feature is running for ${driverOf(context)}.`;
  return {
    summary: `No controller has reacted to the request for class ${claim.wantedClass}. ${why}`,
    evidence: [
      ...modifyEvidence(claim),
      ...fields({ "the volume's driver": volume?.driver, "the class's driverName": classDriver }),
    ],
    remedy: [
      describeClaim(around.kubectl, claim),
      ...(plugin
        ? [{ description: "Change the disk with the provider's own tools instead." }, RESTORE_FROM_SNAPSHOT]
        : [
            findResizer(
              context,
              'and check that it runs. Before v2.0.0 it needs --feature-gates=VolumeAttributesClass=true.',
            ),
          ]),
    ],
  };
}
