import type { RemedyStep } from '../anomalies/anomaly.js';
import { allowExpansion, clearResizeStatus, recreateStatefulSet, retainVolume } from '../anomalies/remedies.js';
import { CLASS_FORBIDS_EXPANSION, NODE_STATUS_LEFT } from '../anomalies/upstream.js';
import { STORAGE_CLASS } from '../kubernetes/objects.js';
import { exceeds, sameSize } from '../kubernetes/quantity.js';
import { causeOf, parseError } from '../operations/errors.js';
import { hasStaleNodeStatus } from '../operations/reading.js';
import { budgetObstacle } from './budget.js';
import {
  driverOf,
  emptyForecast,
  unfinished,
  type Expectation,
  type Forecast,
  type Obstacle,
  type Plan,
} from './plan.js';

export function forecastResize(plan: Plan, size: string): Forecast {
  const { request = '0', capacity = '0', allocated } = plan.claim;
  const forecast = emptyForecast();
  const { obstacles, expectations, notChecked } = forecast;
  if (sameSize(size, request)) {
    expectations.push({ code: 'no-change', message: `The claim already requests ${request}.`, steps: [] });
    return forecast;
  }
  const isLowered = exceeds(request, size);
  if (isLowered && !exceeds(size, capacity)) {
    const message = `A claim cannot shrink: a request can be lowered only to a size above its capacity of ${capacity}.`;
    obstacles.push({
      code: 'shrink',
      rejected: true,
      message,
      remedy: [{ description: 'Copy the data to a new, smaller claim.' }],
    });
    return forecast;
  }
  if (isLowered && allocated === undefined) {
    notChecked.push(
      'Whether the API server has RecoverVolumeExpansionFailure, on by default from 1.32. Without it, lowering a request is rejected.',
    );
  }
  if (!isLowered) obstacles.push(...classObstacles(plan));
  if (!exceeds(size, capacity)) {
    expectations.push({
      code: 'already-met',
      message: `The capacity of ${capacity} already covers ${size}, so nothing will be resized.`,
      steps: [],
    });
    return forecast;
  }
  const running = unfinished(plan, 'resize');
  const isRecovery = isLowered && running?.steps.findLast(({ type }) => type === 'refused')?.lane === 'controller';
  if (isRecovery) {
    expectations.push({
      code: 'recovery',
      message: `The resizer drops the refused ${request} and tries ${size}.`,
      steps: [],
    });
  }
  obstacles.push(
    ...[isRecovery ? undefined : inTheWay(plan), noResizer(plan), budgetObstacle(plan, 'resize')].filter(
      (found) => !!found,
    ),
  );
  expectations.push(
    ...[needsDetach(plan, size), needsPod(plan), needsAnnotation(plan), setSteps(plan, size)].filter(
      (found) => !!found,
    ),
  );
  notChecked.push("Whether the driver can expand, and the provider's largest size for this disk type.");
  return forecast;
}

function classObstacles({ claim, volume, storageClass, kubectl, coverageOf }: Plan): Obstacle[] {
  const name = claim.storageClass;
  if (name === undefined) {
    const remedy = [{ description: 'Grow the storage at its source, or copy the data to a claim that has a class.' }];
    return [
      {
        code: 'class-unset',
        rejected: true,
        message: 'The claim has no StorageClass, and only a class can allow expansion.',
        remedy,
      },
    ];
  }
  if (coverageOf(STORAGE_CLASS, null) !== 'covered' || storageClass?.allowsExpansion) return [];
  if (!storageClass) {
    const provisioner = volume?.provisionedBy ?? claim.provisioner;
    const description = `Create a class named ${name} with ${provisioner ? `provisioner ${provisioner} and ` : ''}allowVolumeExpansion: true.`;
    return [
      { code: 'class-missing', rejected: true, message: `Class ${name} does not exist.`, remedy: [{ description }] },
    ];
  }
  const allow: RemedyStep = {
    description:
      'If the driver can expand, allow it in the class. Edit it in place: deleting and recreating a class is not needed, and its reclaim policy does not reach existing volumes.',
    command: allowExpansion(kubectl, name),
  };
  const message = `Class ${name} does not allow expansion. The server's refusal leaves no trace on the claim.`;
  return [
    { code: 'class-forbids-expansion', rejected: true, message, remedy: [allow], upstream: CLASS_FORBIDS_EXPANSION },
  ];
}

function inTheWay(plan: Plan): Obstacle | undefined {
  const { claim, kubectl } = plan;
  if (hasStaleNodeStatus(claim)) {
    const message = `${claim.resizeStatus} was left behind by the resize to ${claim.allocated}. The resizer will ignore a new request.`;
    return {
      code: 'stale-status',
      rejected: false,
      message,
      remedy: [clearResizeStatus(kubectl, claim, [])],
      upstream: NODE_STATUS_LEFT,
    };
  }
  const running = unfinished(plan, 'resize');
  if (!running) return undefined;
  const state =
    running.outcome === 'infeasible'
      ? 'was refused, and is still being retried'
      : 'is still under way, and is finished first';
  return {
    code: 'operation-in-flight',
    rejected: false,
    message: `The resize to ${running.to} ${state}.`,
    remedy: [{ description: "See the claim's timeline for where it stands." }],
  };
}

const UNEXPANDABLE = /\/(nfs|host-path|local-volume|iscsi|fc|cephfs)$/;

function noResizer({ volume }: Plan): Obstacle | undefined {
  if (!UNEXPANDABLE.test(volume?.inTreePlugin ?? '')) return undefined;
  const message = `No controller expands a plain ${volume?.inTreePlugin} volume, so the request would stay unanswered.`;
  return { code: 'no-resizer', rejected: false, message, remedy: [{ description: 'Grow the storage at its source.' }] };
}

const AZURE_ONLINE_LIMIT = '4Ti';

function needsDetach(plan: Plan, size: string): Expectation | undefined {
  const { claim, storageClass, precedents, pods } = plan;
  if (pods.length === 0) return undefined;
  const hasNeededIt = precedents.resize.some(
    ({ lastError: message }) => message && causeOf({ ...parseError(message), message }) === 'detach',
  );
  const crossesLimit =
    driverOf(plan) === 'disk.csi.azure.com' &&
    !Object.values(storageClass?.parameters ?? {}).some((value) => /^(PremiumV2|UltraSSD)_/.test(value)) &&
    exceeds(size, AZURE_ONLINE_LIMIT) &&
    !exceeds(claim.capacity ?? '0', AZURE_ONLINE_LIMIT);
  if (!hasNeededIt && !crossesLimit) return undefined;
  return {
    code: 'needs-detach',
    message: crossesLimit
      ? 'Azure grows this disk type past 4Ti only while it is detached.'
      : 'Earlier resizes in this class had to wait until the volume was detached.',
    steps: [
      {
        description: 'Plan to scale the workload to zero until the controller has grown the disk.',
        warning: 'The workload is down meanwhile.',
      },
    ],
  };
}

function needsPod({ claim, pods, precedents, coverageOf }: Plan): Expectation | undefined {
  if (coverageOf('Pod', claim.namespace) !== 'covered' || pods.some(({ phase }) => phase === 'Running'))
    return undefined;
  const done = precedents.resize.filter(({ outcome, startInferred }) => outcome === 'succeeded' && !startInferred);
  if (done.length > 0 && done.every(({ steps }) => steps.every(({ lane }) => lane !== 'node'))) return undefined;
  return {
    code: 'needs-pod',
    message:
      'No running pod uses the claim. If the driver has a node step, the disk grows now and the file system once a pod mounts it.',
    steps: [],
  };
}

function needsAnnotation({ volume, storageClass }: Plan): Expectation | undefined {
  if (!volume?.migratedTo || !storageClass || storageClass.driver === volume.inTreePlugin) return undefined;
  return {
    code: 'needs-annotation',
    message:
      'The volume is migrated and its class was recreated. A controller manager older than 1.19.4 may never hand the claim to the resizer.',
    steps: [],
  };
}

function setSteps({ claim, volume, statefulSet, kubectl }: Plan, size: string): Expectation | undefined {
  if (statefulSet === undefined) return undefined;
  const retain =
    volume?.reclaimPolicy === 'Delete'
      ? [retainVolume(kubectl, volume.name, 'To be safe from a slip, set each volume to Retain first.')]
      : [];
  return {
    code: 'statefulset',
    message: `The claim belongs to StatefulSet ${statefulSet}. Its template cannot be edited and never changes existing claims, so new replicas would get the old size.`,
    steps: [
      ...retain,
      { description: `Request ${size} on every claim of the set, and wait until all are reported complete.` },
      recreateStatefulSet(kubectl, { namespace: claim.namespace, name: statefulSet }, size),
    ],
  };
}
