import { CLAIM_RULES, POD_RULES, SET_RULES, VOLUME_RULES } from '../anomalies/catalogue.js';
import type { Surroundings } from '../anomalies/context.js';
import type { RuleChains } from '../anomalies/rule.js';
import type { About, Held } from '../anomalies/watches.js';
import type { Claim } from '../kubernetes/claim.js';
import type { Metadata } from '../kubernetes/metadata.js';
import { driverOfClaim } from '../kubernetes/volume.js';
import { claimContext, podContext, setContext, volumeContext } from './contexts.js';
import { alive, typeOf, type Key, type SubjectKey } from './slots.js';
import type { State } from './state.js';

export interface Judgement {
  held: Held[];
  about: () => About;
}

/** Applies the rules to a subject that exists. */
export function judge(state: State, around: Surroundings, key: SubjectKey): Judgement | undefined {
  switch (typeOf(key)) {
    case 'claim': {
      const slot = state.read(key as Key<'claim'>);
      const claim = alive(slot);
      if (!slot || !claim) return undefined;
      const context = claimContext(state, around, slot, claim);
      const driver = driverOfClaim(claim, context.volume);
      return { held: apply(CLAIM_RULES, context), about: () => ({ ...about(claim, [claim], context.volume), driver }) };
    }
    case 'volume': {
      const slot = state.read(key as Key<'volume'>);
      const volume = alive(slot);
      if (!slot || !volume) return undefined;
      const context = volumeContext(state, around, slot, volume);
      const { claimRef, storageClass, driver } = volume;
      return {
        held: apply(VOLUME_RULES, context),
        about: () => ({
          ...about(volume, [], context.claim),
          claims: claimRef ? [claimRef] : [],
          claim: context.claim ?? (claimRef?.uid ? { uid: claimRef.uid, labels: {} } : undefined),
          storageClass,
          driver,
        }),
      };
    }
    case 'pod': {
      const pod = alive(state.read(key as Key<'pod'>));
      const context = pod && podContext(state, around, pod);
      return (
        context && {
          held: apply(POD_RULES, context),
          about: () =>
            about(
              pod,
              context.mounts.map(({ claim }) => claim),
            ),
        }
      );
    }
    case 'set': {
      const set = alive(state.read(key as Key<'set'>));
      const context = set && setContext(state, around, set);
      const claims = (): Claim[] =>
        context?.templates.flatMap(({ members }) => members.map(({ claim }) => claim)) ?? [];
      return context && { held: apply(SET_RULES, context), about: () => about(set, claims()) };
    }
  }
}

/** An exemption on a claim holds for its volume too, and the other way round. */
const about = (subject: Metadata, claims: Claim[], partner?: Metadata): About => ({
  subject,
  claims,
  claim: claims[0],
  storageClass: claims[0]?.storageClass,
  exemptions: [...(subject.exemptions ?? []), ...(partner?.exemptions ?? [])],
});

function apply<Context>(chains: RuleChains<Context>, context: Context): Held[] {
  const held: Held[] = [];
  for (const chain of chains) {
    for (const rule of chain) {
      const finding = rule.test(context);
      if (!finding) continue;
      const general = rule.refines && chain.find(({ name }) => name === rule.refines);
      const generalFinding = general?.test(context);
      held.push({ rule, finding, refined: general && generalFinding && { rule: general, finding: generalFinding } });
      break;
    }
  }
  return held;
}
