import type { Claim } from '../kubernetes/claim.js';
import { readMetadata, uidFits } from '../kubernetes/metadata.js';
import { STORAGE_CLASS } from '../kubernetes/objects.js';
import { readVolume, type Volume } from '../kubernetes/volume.js';
import type { ObjectEntry } from '../log/entry.js';
import { changesBetween, type Change } from './changes.js';
import { describeChanges, describeLife } from './describe.js';
import { versionMoment, type Moment } from './moment.js';
import { changesOf, viewOf, type Version } from './version.js';

export const namesClaim = ({ claimRef }: Volume, claim: Claim): boolean =>
  claimRef?.namespace === claim.namespace && claimRef.name === claim.name && uidFits(claimRef.uid, claim.uid);

function ownerOf(entry: ObjectEntry | undefined, claims: readonly Claim[]): 'ours' | 'nobody' | 'other' {
  const volume = viewOf(readVolume, entry);
  if (entry && !volume) return 'other';
  if (!volume?.claimRef) return 'nobody';
  return claims.some((claim) => namesClaim(volume, claim)) ? 'ours' : 'other';
}

/** The time of a volume's version with which it ceased to be another claim's. */
export const takeoverTime = ({ entry, previous }: Version, claims: readonly Claim[]): number | undefined =>
  ownerOf(previous, claims) === 'other' && ownerOf(entry, claims) !== 'other' ? entry.observedAt : undefined;

/** The changes of a volume while it was these claims'. What it held for another claim, before or after, stays out. */
export function volumeMoments(versions: readonly Version[], claims: readonly Claim[]): Moment[] {
  return versions.flatMap((version) => {
    const [before, after] = [ownerOf(version.previous, claims), ownerOf(version.entry, claims)];
    const noun = `Volume ${version.entry.name}`;
    if (after === 'other' || (before !== 'ours' && after !== 'ours')) return [];
    if (before === 'other') return [versionMoment('volume-change', version, `${noun} passed to this claim`, [])];
    const changes = changesOf(version);
    const summary = describeLife(noun, version) ?? (changes.length > 0 && `${noun}: ${describeChanges(changes)}`);
    return summary ? [versionMoment('volume-change', version, summary, changes)] : [];
  });
}

/** For a class that was created again, how it differs from the one that had its name. */
export function classChanges(version: Version, namesake: ObjectEntry | undefined): Change[] {
  if (version.previous || !namesake) return changesOf(version);
  return changesBetween(namesake.object, version.entry.object).filter(({ path }) => !path.startsWith('metadata.'));
}

/** Each version with the one before it of the same name, which for a class that was created again is another object's. */
export function withNamesakes(versions: readonly Version[]): [Version, ObjectEntry | undefined][] {
  const latest = new Map<string, ObjectEntry>();
  return versions.map((version) => {
    const key = `${version.entry.kind}/${version.entry.name}`;
    const namesake = latest.get(key);
    latest.set(key, version.entry);
    return [version, namesake];
  });
}

/** The changes of StorageClasses and VolumeAttributesClasses after `since`, when the claim came to be. */
export function classMoments(versions: readonly Version[], since: number): Moment[] {
  return withNamesakes(versions).flatMap(([version, namesake]) => {
    const { entry, previous } = version;
    const isFirstSight = !previous && !namesake && (readMetadata(entry.object).createdAt ?? 0) <= since;
    if (entry.observedAt < since || isFirstSight) return [];
    const noun = `${entry.kind === STORAGE_CLASS ? 'Class' : 'Attributes class'} ${entry.name}`;
    const changes = classChanges(version, namesake);
    const details = changes.length > 0 ? `: ${describeChanges(changes)}` : '';
    const summary =
      !previous && namesake
        ? `${noun} created again${details}`
        : (describeLife(noun, version) ?? (details && noun + details));
    return summary ? [versionMoment('class-change', version, summary, changes)] : [];
  });
}
