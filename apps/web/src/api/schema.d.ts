// Generated from docs/openapi.json. To refresh: npx vitest run apps/web/src/api --update

export interface paths {
  '/v1/session': {
    parameters: {
      query?: never;
      header?: never;
      path?: never;
      cookie?: never;
    };
    get: operations['getSession'];
    put?: never;
    post?: never;
    delete?: never;
    options?: never;
    head?: never;
    patch?: never;
    trace?: never;
  };
  '/v1/clusters': {
    parameters: {
      query?: never;
      header?: never;
      path?: never;
      cookie?: never;
    };
    get: operations['listClusters'];
    put?: never;
    post?: never;
    delete?: never;
    options?: never;
    head?: never;
    patch?: never;
    trace?: never;
  };
  '/v1/summary': {
    parameters: {
      query?: never;
      header?: never;
      path?: never;
      cookie?: never;
    };
    get: operations['getSummary'];
    put?: never;
    post?: never;
    delete?: never;
    options?: never;
    head?: never;
    patch?: never;
    trace?: never;
  };
  '/v1/claims': {
    parameters: {
      query?: never;
      header?: never;
      path?: never;
      cookie?: never;
    };
    get: operations['listClaims'];
    put?: never;
    post?: never;
    delete?: never;
    options?: never;
    head?: never;
    patch?: never;
    trace?: never;
  };
  '/v1/clusters/{cluster}/namespaces/{namespace}/claims/{name}': {
    parameters: {
      query?: never;
      header?: never;
      path?: never;
      cookie?: never;
    };
    get: operations['getClaim'];
    put?: never;
    post?: never;
    delete?: never;
    options?: never;
    head?: never;
    patch?: never;
    trace?: never;
  };
  '/v1/clusters/{cluster}/namespaces/{namespace}/claims/{name}/history': {
    parameters: {
      query?: never;
      header?: never;
      path?: never;
      cookie?: never;
    };
    get: operations['getClaimHistory'];
    put?: never;
    post?: never;
    delete?: never;
    options?: never;
    head?: never;
    patch?: never;
    trace?: never;
  };
  '/v1/clusters/{cluster}/namespaces/{namespace}/claims/{name}/timeline': {
    parameters: {
      query?: never;
      header?: never;
      path?: never;
      cookie?: never;
    };
    get: operations['getClaimTimeline'];
    put?: never;
    post?: never;
    delete?: never;
    options?: never;
    head?: never;
    patch?: never;
    trace?: never;
  };
  '/v1/volumes': {
    parameters: {
      query?: never;
      header?: never;
      path?: never;
      cookie?: never;
    };
    get: operations['listVolumes'];
    put?: never;
    post?: never;
    delete?: never;
    options?: never;
    head?: never;
    patch?: never;
    trace?: never;
  };
  '/v1/storageclasses': {
    parameters: {
      query?: never;
      header?: never;
      path?: never;
      cookie?: never;
    };
    get: operations['listStorageClasses'];
    put?: never;
    post?: never;
    delete?: never;
    options?: never;
    head?: never;
    patch?: never;
    trace?: never;
  };
  '/v1/operations': {
    parameters: {
      query?: never;
      header?: never;
      path?: never;
      cookie?: never;
    };
    get: operations['listOperations'];
    put?: never;
    post?: never;
    delete?: never;
    options?: never;
    head?: never;
    patch?: never;
    trace?: never;
  };
  '/v1/operations/{id}': {
    parameters: {
      query?: never;
      header?: never;
      path?: never;
      cookie?: never;
    };
    get: operations['getOperation'];
    put?: never;
    post?: never;
    delete?: never;
    options?: never;
    head?: never;
    patch?: never;
    trace?: never;
  };
  '/v1/anomalies': {
    parameters: {
      query?: never;
      header?: never;
      path?: never;
      cookie?: never;
    };
    get: operations['listAnomalies'];
    put?: never;
    post?: never;
    delete?: never;
    options?: never;
    head?: never;
    patch?: never;
    trace?: never;
  };
  '/v1/anomalies/{id}': {
    parameters: {
      query?: never;
      header?: never;
      path?: never;
      cookie?: never;
    };
    get: operations['getAnomaly'];
    put?: never;
    post?: never;
    delete?: never;
    options?: never;
    head?: never;
    patch?: never;
    trace?: never;
  };
  '/v1/events': {
    parameters: {
      query?: never;
      header?: never;
      path?: never;
      cookie?: never;
    };
    get: operations['listEvents'];
    put?: never;
    post?: never;
    delete?: never;
    options?: never;
    head?: never;
    patch?: never;
    trace?: never;
  };
  '/v1/clusters/{cluster}/namespaces/{namespace}/claims/{name}/preflight': {
    parameters: {
      query?: never;
      header?: never;
      path?: never;
      cookie?: never;
    };
    get: operations['getPreflight'];
    put?: never;
    post?: never;
    delete?: never;
    options?: never;
    head?: never;
    patch?: never;
    trace?: never;
  };
  '/v1/preflight': {
    parameters: {
      query?: never;
      header?: never;
      path?: never;
      cookie?: never;
    };
    get: operations['listPreflights'];
    put?: never;
    post?: never;
    delete?: never;
    options?: never;
    head?: never;
    patch?: never;
    trace?: never;
  };
  '/v1/rollout': {
    parameters: {
      query?: never;
      header?: never;
      path?: never;
      cookie?: never;
    };
    get: operations['getRollout'];
    put?: never;
    post?: never;
    delete?: never;
    options?: never;
    head?: never;
    patch?: never;
    trace?: never;
  };
  '/v1/reports/operations.csv': {
    parameters: {
      query?: never;
      header?: never;
      path?: never;
      cookie?: never;
    };
    get: operations['reportOperations'];
    put?: never;
    post?: never;
    delete?: never;
    options?: never;
    head?: never;
    patch?: never;
    trace?: never;
  };
  '/v1/reports/anomalies.csv': {
    parameters: {
      query?: never;
      header?: never;
      path?: never;
      cookie?: never;
    };
    get: operations['reportAnomalies'];
    put?: never;
    post?: never;
    delete?: never;
    options?: never;
    head?: never;
    patch?: never;
    trace?: never;
  };
  '/v1/reports/changes.csv': {
    parameters: {
      query?: never;
      header?: never;
      path?: never;
      cookie?: never;
    };
    get: operations['reportChanges'];
    put?: never;
    post?: never;
    delete?: never;
    options?: never;
    head?: never;
    patch?: never;
    trace?: never;
  };
  '/v1/reports/inventory.csv': {
    parameters: {
      query?: never;
      header?: never;
      path?: never;
      cookie?: never;
    };
    get: operations['reportInventory'];
    put?: never;
    post?: never;
    delete?: never;
    options?: never;
    head?: never;
    patch?: never;
    trace?: never;
  };
  '/v1/reports/capacity.csv': {
    parameters: {
      query?: never;
      header?: never;
      path?: never;
      cookie?: never;
    };
    get: operations['reportCapacity'];
    put?: never;
    post?: never;
    delete?: never;
    options?: never;
    head?: never;
    patch?: never;
    trace?: never;
  };
  '/v1/reports/durations.csv': {
    parameters: {
      query?: never;
      header?: never;
      path?: never;
      cookie?: never;
    };
    get: operations['reportDurations'];
    put?: never;
    post?: never;
    delete?: never;
    options?: never;
    head?: never;
    patch?: never;
    trace?: never;
  };
  '/v1/stats': {
    parameters: {
      query?: never;
      header?: never;
      path?: never;
      cookie?: never;
    };
    get: operations['getDurationStats'];
    put?: never;
    post?: never;
    delete?: never;
    options?: never;
    head?: never;
    patch?: never;
    trace?: never;
  };
  '/v1/stats/capacity': {
    parameters: {
      query?: never;
      header?: never;
      path?: never;
      cookie?: never;
    };
    get: operations['getCapacityStats'];
    put?: never;
    post?: never;
    delete?: never;
    options?: never;
    head?: never;
    patch?: never;
    trace?: never;
  };
  '/v1/silences': {
    parameters: {
      query?: never;
      header?: never;
      path?: never;
      cookie?: never;
    };
    get: operations['listSilences'];
    put?: never;
    post: operations['createSilence'];
    delete?: never;
    options?: never;
    head?: never;
    patch?: never;
    trace?: never;
  };
  '/v1/silences/{id}': {
    parameters: {
      query?: never;
      header?: never;
      path?: never;
      cookie?: never;
    };
    get: operations['getSilence'];
    put?: never;
    post?: never;
    delete: operations['endSilence'];
    options?: never;
    head?: never;
    patch?: never;
    trace?: never;
  };
  '/v1/acknowledgements': {
    parameters: {
      query?: never;
      header?: never;
      path?: never;
      cookie?: never;
    };
    get: operations['listAcknowledgements'];
    put?: never;
    post?: never;
    delete?: never;
    options?: never;
    head?: never;
    patch?: never;
    trace?: never;
  };
  '/v1/anomalies/{id}/acknowledgement': {
    parameters: {
      query?: never;
      header?: never;
      path?: never;
      cookie?: never;
    };
    get?: never;
    put: operations['acknowledgeAnomaly'];
    post?: never;
    delete: operations['withdrawAcknowledgement'];
    options?: never;
    head?: never;
    patch?: never;
    trace?: never;
  };
  '/v1/alerts/status': {
    parameters: {
      query?: never;
      header?: never;
      path?: never;
      cookie?: never;
    };
    get: operations['listAlertStatus'];
    put?: never;
    post?: never;
    delete?: never;
    options?: never;
    head?: never;
    patch?: never;
    trace?: never;
  };
  '/v1/deliveries': {
    parameters: {
      query?: never;
      header?: never;
      path?: never;
      cookie?: never;
    };
    get: operations['listDeliveries'];
    put?: never;
    post?: never;
    delete?: never;
    options?: never;
    head?: never;
    patch?: never;
    trace?: never;
  };
  '/v1/deliveries/{id}': {
    parameters: {
      query?: never;
      header?: never;
      path?: never;
      cookie?: never;
    };
    get: operations['getDelivery'];
    put?: never;
    post?: never;
    delete?: never;
    options?: never;
    head?: never;
    patch?: never;
    trace?: never;
  };
  '/v1/deliveries/{id}/retry': {
    parameters: {
      query?: never;
      header?: never;
      path?: never;
      cookie?: never;
    };
    get?: never;
    put?: never;
    post: operations['retryDelivery'];
    delete?: never;
    options?: never;
    head?: never;
    patch?: never;
    trace?: never;
  };
  '/v1/clusters/{cluster}/audit': {
    parameters: {
      query?: never;
      header?: never;
      path?: never;
      cookie?: never;
    };
    get?: never;
    put?: never;
    post: operations['receiveAuditEvents'];
    delete?: never;
    options?: never;
    head?: never;
    patch?: never;
    trace?: never;
  };
}
export type webhooks = Record<string, never>;
export interface components {
  schemas: {
    Problem: {
      type: string;
      title: string;
      status: number;
      detail: string;
      errors?: {
        parameter: string;
        detail: string;
      }[];
    };
    Session: {
      name: string;
      authenticated: boolean;
      roles: components['schemas']['Role'][];
      grants: components['schemas']['Grant'][];
      demo: boolean;
      version: string;
    };
    Role: 'read' | 'operate' | 'ingest';
    Grant: {
      role: components['schemas']['Role'];
      clusters?: string[];
      namespaces?: string[];
    };
    ClusterPage: {
      items: components['schemas']['Cluster'][];
      next: string | null;
    };
    Cluster: {
      name: string;
      uid: string | null;
      source: 'watch' | 'import';
      demo: boolean;
      status: string;
      lastError: string | null;
      watermark: string | null;
      lagSeconds: number | null;
      retiredAt: string | null;
      headSeq: number;
      headHash: string;
      foldedSeq: number;
      kinds: components['schemas']['Kind'][];
      coverage: components['schemas']['Coverage'][];
      interruptions: components['schemas']['Interruption'][];
      unreadableCount: number;
      unreadable: components['schemas']['Unreadable'][];
    };
    Kind:
      | 'PersistentVolumeClaim'
      | 'PersistentVolume'
      | 'StorageClass'
      | 'VolumeAttributesClass'
      | 'Pod'
      | 'StatefulSet'
      | 'Event';
    Coverage: {
      kind: components['schemas']['Kind'];
      namespace: string | null;
      status: 'covered' | 'missing' | 'forbidden' | 'unwatched';
      since: string;
    };
    Interruption: {
      seq: number;
      kind: components['schemas']['Kind'];
      namespace: string | null;
      mode: 'delayed' | 'lossy';
      from: string;
      to: string;
      reason: string;
    };
    Unreadable: {
      seq: number;
      observedAt: string;
      subject: components['schemas']['ObjectRef'];
      message: string;
    };
    ObjectRef: {
      kind: string;
      namespace: string | null;
      name: string;
      uid: string;
    };
    Summary: {
      demo: boolean;
      claims: number;
      anomalies: {
        open: number;
        bySeverity: {
          critical: number;
          warning: number;
          info: number;
        };
        byRule: components['schemas']['RuleCount'][];
      };
      operations: {
        inProgress: number;
        resize: number;
        modify: number;
      };
    };
    RuleCount: {
      rule: components['schemas']['Rule'];
      severity: components['schemas']['Severity'];
      count: number;
      oldestOpenedAt: string;
    };
    Rule:
      | 'resize-status-not-cleared'
      | 'modify-status-not-cleared'
      | 'resize-blocked-by-stale-status'
      | 'resizer-annotation-missing'
      | 'resize-not-started'
      | 'modify-not-started'
      | 'resize-stalled'
      | 'modify-stalled'
      | 'resize-awaiting-pod'
      | 'resize-awaiting-detach'
      | 'resize-infeasible'
      | 'modify-infeasible'
      | 'resize-rate-limited'
      | 'expand-secret-missing'
      | 'modify-class-missing'
      | 'capacity-mismatch'
      | 'storage-class-replaced'
      | 'storage-class-missing'
      | 'zone-ambiguous'
      | 'zone-conflict'
      | 'statefulset-size-drift'
      | 'reclaim-policy-drift'
      | 'volume-released'
      | 'volume-failed'
      | 'claim-lost'
      | 'claim-pending'
      | 'volume-not-mounting'
      | 'deletion-stuck'
      | 'volume-deleted-while-bound'
      | 'duplicate-volume-handle'
      | 'resize-request-runaway';
    Severity: 'info' | 'warning' | 'critical';
    ClaimPage: {
      items: components['schemas']['Claim'][];
      next: string | null;
    };
    Claim: {
      cluster: string;
      namespace: string;
      name: string;
      labels: {
        [key: string]: string;
      };
      phase: string | null;
      request: string | null;
      capacity: string | null;
      requestBytes: number | null;
      capacityBytes: number | null;
      storageClass: string | null;
      volumeAttributesClass: string | null;
      currentVolumeAttributesClass: string | null;
      accessModes: string[];
      volumeMode: string | null;
      volumeName: string | null;
      statefulSet: string | null;
      resizeStatus: string | null;
      modifyStatus: string | null;
      conditions: string[];
      driver: string | null;
      migrated: boolean;
      diskId: string | null;
      reclaimPolicy: string | null;
      zones: string[];
      regions: string[];
      hosts: string[];
      locationExact: boolean;
      uid: string;
      createdAt: string | null;
      firstSeenAt: string;
      lastChangedAt: string;
      deletionRequestedAt: string | null;
      deletedAt: string | null;
      ending: 'deleted' | 'inferred' | 'replaced' | null;
      openAnomalies: components['schemas']['AnomalySummary'][];
      runningOperations: components['schemas']['OperationSummary'][];
    };
    AnomalySummary: {
      id: string;
      rule: components['schemas']['Rule'];
      severity: components['schemas']['Severity'];
      summary: string;
    };
    OperationSummary: {
      id: string;
      kind: 'resize' | 'modify';
      from: string | null;
      to: string | null;
      startedAt: string;
      step: components['schemas']['StepType'];
    };
    StepType:
      | 'requested'
      | 'waiting-for-class'
      | 'controller-working'
      | 'waiting-for-node'
      | 'node-working'
      | 'error'
      | 'refused'
      | 'done'
      | 'superseded'
      | 'cancelled';
    ClaimDetail: {
      cluster: string;
      namespace: string;
      name: string;
      labels: {
        [key: string]: string;
      };
      phase: string | null;
      request: string | null;
      capacity: string | null;
      requestBytes: number | null;
      capacityBytes: number | null;
      storageClass: string | null;
      volumeAttributesClass: string | null;
      currentVolumeAttributesClass: string | null;
      accessModes: string[];
      volumeMode: string | null;
      volumeName: string | null;
      statefulSet: string | null;
      resizeStatus: string | null;
      modifyStatus: string | null;
      conditions: string[];
      driver: string | null;
      migrated: boolean;
      diskId: string | null;
      reclaimPolicy: string | null;
      zones: string[];
      regions: string[];
      hosts: string[];
      locationExact: boolean;
      uid: string;
      createdAt: string | null;
      firstSeenAt: string;
      lastChangedAt: string;
      deletionRequestedAt: string | null;
      deletedAt: string | null;
      ending: 'deleted' | 'inferred' | 'replaced' | null;
      openAnomalies: components['schemas']['AnomalySummary'][];
      runningOperations: components['schemas']['OperationSummary'][];
      at: string | null;
      object: {
        [key: string]: unknown;
      };
      volume: components['schemas']['VolumeDetail'] | null;
      class: components['schemas']['ClassDetail'] | null;
      attributesClass: components['schemas']['ClassDetail'] | null;
      pods: components['schemas']['Pod'][];
      incarnations: components['schemas']['Lifetime'][];
    };
    VolumeDetail: {
      cluster: string;
      name: string;
      phase: string | null;
      capacity: string | null;
      storageClass: string | null;
      volumeAttributesClass: string | null;
      claim: string | null;
      claimUid: string | null;
      statefulSet: string | null;
      inTreePlugin: string | null;
      provisionedBy: string | null;
      driver: string | null;
      migrated: boolean;
      diskId: string | null;
      reclaimPolicy: string | null;
      zones: string[];
      regions: string[];
      hosts: string[];
      locationExact: boolean;
      uid: string;
      createdAt: string | null;
      firstSeenAt: string;
      lastChangedAt: string;
      deletionRequestedAt: string | null;
      deletedAt: string | null;
      ending: 'deleted' | 'inferred' | 'replaced' | null;
      object: {
        [key: string]: unknown;
      };
    };
    ClassDetail: {
      cluster: string;
      name: string;
      provisioner: string | null;
      parameters: {
        [key: string]: string;
      };
      allowVolumeExpansion: boolean | null;
      reclaimPolicy: string | null;
      volumeBindingMode: string | null;
      isDefault: boolean;
      uid: string;
      createdAt: string | null;
      firstSeenAt: string;
      lastChangedAt: string;
      deletionRequestedAt: string | null;
      deletedAt: string | null;
      ending: 'deleted' | 'inferred' | 'replaced' | null;
      object: {
        [key: string]: unknown;
      };
    };
    Pod: {
      name: string;
      uid: string;
      node: string | null;
      phase: string | null;
    };
    Lifetime: {
      uid: string;
      createdAt: string | null;
      firstSeenAt: string;
      lastChangedAt: string;
      deletionRequestedAt: string | null;
      deletedAt: string | null;
      ending: 'deleted' | 'inferred' | 'replaced' | null;
    };
    VersionPage: {
      items: components['schemas']['Version'][];
      next: string | null;
    };
    Version: {
      seq: number;
      observedAt: string;
      type: 'ADDED' | 'MODIFIED' | 'DELETED';
      origin: components['schemas']['Origin'];
      uid: string;
      resourceVersion: string;
      object: {
        [key: string]: unknown;
      };
      changes: components['schemas']['Change'][];
      actor: components['schemas']['Actor'] | null;
    };
    Origin: 'watch' | 'list' | 'inferred' | 'recording' | 'audit' | 'voltrail';
    Change: {
      path: string;
      op: 'add' | 'remove' | 'replace';
      from: unknown;
      to: unknown;
    };
    Actor: {
      name: string;
      user: string | null;
      impersonatedBy: string | null;
      tool: string | null;
      source: 'audit' | 'managed-fields';
      exact: boolean;
      auditSeq: number | null;
    };
    Timeline: {
      cluster: string;
      namespace: string;
      name: string;
      watermark: string | null;
      incarnations: components['schemas']['Lifetime'][];
      operations: components['schemas']['Operation'][];
      anomalies: components['schemas']['Anomaly'][];
      entries: components['schemas']['TimelineEntry'][];
      interruptions: components['schemas']['Interruption'][];
      sizes: components['schemas']['SizePoint'][];
      completeSince: string | null;
    };
    Operation: {
      id: string;
      cluster: string;
      claim: string;
      claimUid: string;
      kind: 'resize' | 'modify';
      from: string | null;
      to: string | null;
      outcome: components['schemas']['Outcome'];
      startedAt: string;
      startInferred: boolean;
      endedAt: string | null;
      storageClass: string | null;
      driver: string | null;
      lastError: string | null;
      actor: components['schemas']['Actor'] | null;
      steps: components['schemas']['Step'][];
    };
    Outcome: 'in-progress' | 'succeeded' | 'infeasible' | 'superseded' | 'cancelled';
    Step: {
      type: components['schemas']['StepType'];
      lane: 'user' | 'controller' | 'node';
      at: string;
      seq: number;
      resourceVersion: string | null;
      tool: string | null;
      message: string;
      code?: string;
      count?: number;
      lastAt?: string;
      actor: components['schemas']['Actor'] | null;
    };
    Anomaly: {
      id: string;
      cluster: string;
      rule: components['schemas']['Rule'];
      severity: components['schemas']['Severity'];
      state: 'open' | 'resolved';
      subject: components['schemas']['ObjectRef'];
      claims: string[];
      driver: string | null;
      since: string | null;
      openedAt: string;
      resolvedAt: string | null;
      summary: string;
      evidence: components['schemas']['Evidence'][];
      driverMessage: string | null;
      upstream: {
        reference: string;
        url: string;
        fixedIn: string;
      } | null;
      remedy: components['schemas']['RemedyStep'][];
      runbook: string;
    };
    Evidence: {
      field: string;
      value: string;
    };
    RemedyStep: {
      description: string;
      command?: string;
      warning?: string;
    };
    TimelineEntry: {
      type: 'claim-change' | 'volume-change' | 'class-change' | 'request' | 'refused' | 'event' | 'interruption';
      at: string;
      until: string | null;
      seq: number;
      subject: components['schemas']['ObjectRef'] | null;
      summary: string;
      reason: string;
      warning: boolean;
      count: number;
      changes: components['schemas']['Change'][];
      actor: components['schemas']['Actor'] | null;
    };
    SizePoint: {
      at: string;
      uid: string;
      request: string | null;
      capacity: string | null;
      requestBytes: number | null;
      capacityBytes: number | null;
    };
    VolumePage: {
      items: components['schemas']['Volume'][];
      next: string | null;
    };
    Volume: {
      cluster: string;
      name: string;
      phase: string | null;
      capacity: string | null;
      storageClass: string | null;
      volumeAttributesClass: string | null;
      claim: string | null;
      claimUid: string | null;
      statefulSet: string | null;
      inTreePlugin: string | null;
      provisionedBy: string | null;
      driver: string | null;
      migrated: boolean;
      diskId: string | null;
      reclaimPolicy: string | null;
      zones: string[];
      regions: string[];
      hosts: string[];
      locationExact: boolean;
      uid: string;
      createdAt: string | null;
      firstSeenAt: string;
      lastChangedAt: string;
      deletionRequestedAt: string | null;
      deletedAt: string | null;
      ending: 'deleted' | 'inferred' | 'replaced' | null;
    };
    StorageClassPage: {
      items: components['schemas']['StorageClass'][];
      next: string | null;
    };
    StorageClass: {
      cluster: string;
      name: string;
      provisioner: string | null;
      parameters: {
        [key: string]: string;
      };
      allowVolumeExpansion: boolean | null;
      reclaimPolicy: string | null;
      volumeBindingMode: string | null;
      isDefault: boolean;
      uid: string;
      createdAt: string | null;
      firstSeenAt: string;
      lastChangedAt: string;
      deletionRequestedAt: string | null;
      deletedAt: string | null;
      ending: 'deleted' | 'inferred' | 'replaced' | null;
      history: components['schemas']['Version'][];
      historyTruncated: boolean;
    };
    OperationPage: {
      items: components['schemas']['Operation'][];
      next: string | null;
    };
    AnomalyPage: {
      items: components['schemas']['Anomaly'][];
      next: string | null;
    };
    LogEntryPage: {
      items: components['schemas']['LogEntry'][];
      next: string | null;
    };
    LogEntry: {
      cluster: string;
      seq: number;
      observedAt: string;
      watermark: string | null;
      type:
        'ADDED' | 'MODIFIED' | 'DELETED' | 'AUDIT' | 'COVERAGE' | 'INTERRUPTION' | 'REPLACED' | 'RETIRED' | 'PRUNED';
      origin: components['schemas']['Origin'];
      kind: string;
      namespace: string | null;
      name: string;
      uid: string;
      resourceVersion: string;
      hash: string;
      object: {
        [key: string]: unknown;
      };
      actor: components['schemas']['Actor'] | null;
    };
    Preflight: {
      cluster: string;
      claim: string;
      ok: boolean;
      verdict: 'no-known-obstacle' | 'blocked' | 'rejected';
      obstacles: components['schemas']['Obstacle'][];
      expectations: components['schemas']['Expectation'][];
      precedents: {
        kind: 'resize' | 'modify';
        succeeded: number;
        infeasible: number;
        medianSeconds: number | null;
        longestSeconds: number | null;
      }[];
      notChecked: string[];
      command: string;
    };
    Obstacle: {
      code:
        | 'not-bound'
        | 'shrink'
        | 'class-unset'
        | 'class-missing'
        | 'class-forbids-expansion'
        | 'claim-terminating'
        | 'stale-status'
        | 'operation-in-flight'
        | 'no-resizer'
        | 'attributes-classes-unsupported'
        | 'attributes-class-missing'
        | 'attributes-class-of-other-driver'
        | 'not-modifiable'
        | 'modification-budget';
      rejected: boolean;
      message: string;
      remedy: components['schemas']['RemedyStep'][];
      upstream?: {
        reference: string;
        url: string;
        fixedIn: string;
      };
    };
    Expectation: {
      code:
        'no-change' | 'already-met' | 'recovery' | 'needs-pod' | 'needs-detach' | 'needs-annotation' | 'statefulset';
      message: string;
      steps: components['schemas']['RemedyStep'][];
    };
    PreflightPage: {
      items: components['schemas']['Preflight'][];
      next: string | null;
    };
    Rollout: {
      kind: 'resize' | 'modify';
      target: string | null;
      total: number;
      done: number;
      underWay: number;
      refused: number;
      neverRequested: number;
      stuck: number;
      examples: {
        underWay: components['schemas']['ClaimExample'][];
        refused: components['schemas']['ClaimExample'][];
        neverRequested: components['schemas']['ClaimExample'][];
        stuck: components['schemas']['ClaimExample'][];
      };
    };
    ClaimExample: {
      cluster: string;
      claim: string;
    };
    DurationStatsPage: {
      items: components['schemas']['DurationStats'][];
      next: string | null;
    };
    DurationStats: {
      kind: 'resize' | 'modify';
      driver: string | null;
      storageClass: string | null;
      count: number;
      inProgress: number;
      succeeded: number;
      failed: number;
      failureRate: number | null;
      medianSeconds: number | null;
      p95Seconds: number | null;
      maxSeconds: number | null;
    };
    CapacityStatsPage: {
      items: components['schemas']['CapacityStats'][];
      next: string | null;
    };
    CapacityStats: {
      cluster: string;
      namespace: string;
      storageClass: string | null;
      claimsAtStart: number;
      claimsAtEnd: number;
      bytesAtStart: number;
      bytesAtEnd: number;
      growthBytes: number;
    };
    SilencePage: {
      items: components['schemas']['Silence'][];
      next: string | null;
    };
    Silence: {
      id: string;
      state: 'pending' | 'active' | 'expired';
      matchers: {
        cluster?: string;
        namespace?: string;
        claim?: string;
        storageClass?: string;
        driver?: string;
        labelSelector?: string;
        rule?:
          | 'resize-status-not-cleared'
          | 'modify-status-not-cleared'
          | 'resize-blocked-by-stale-status'
          | 'resizer-annotation-missing'
          | 'resize-not-started'
          | 'modify-not-started'
          | 'resize-stalled'
          | 'modify-stalled'
          | 'resize-awaiting-pod'
          | 'resize-awaiting-detach'
          | 'resize-infeasible'
          | 'modify-infeasible'
          | 'resize-rate-limited'
          | 'expand-secret-missing'
          | 'modify-class-missing'
          | 'capacity-mismatch'
          | 'storage-class-replaced'
          | 'storage-class-missing'
          | 'zone-ambiguous'
          | 'zone-conflict'
          | 'statefulset-size-drift'
          | 'reclaim-policy-drift'
          | 'volume-released'
          | 'volume-failed'
          | 'claim-lost'
          | 'claim-pending'
          | 'volume-not-mounting'
          | 'deletion-stuck'
          | 'volume-deleted-while-bound'
          | 'duplicate-volume-handle'
          | 'resize-request-runaway'
          | 'cluster-not-heard-from';
        severity?: 'info' | 'warning' | 'critical';
      };
      reason: string;
      author: string;
      createdAt: string;
      startsAt: string;
      expiresAt: string;
      endedBy: string | null;
    };
    AcknowledgementPage: {
      items: components['schemas']['Acknowledgement'][];
      next: string | null;
    };
    Acknowledgement: {
      anomaly: string;
      cluster: string;
      namespace: string | null;
      author: string;
      comment: string | null;
      createdAt: string;
    };
    AlertStatusPage: {
      items: components['schemas']['AlertStatus'][];
      next: string | null;
    };
    AlertStatus: {
      anomaly: string;
      acknowledgement: components['schemas']['Acknowledgement'] | null;
      silencedUntil: string | null;
      silences: components['schemas']['Silence'][];
    };
    DeliveryPage: {
      items: components['schemas']['Delivery'][];
      next: string | null;
    };
    Delivery: {
      id: string;
      webhook: string;
      kind: 'opened' | 'reopened' | 'reminder' | 'resolved' | 'digest';
      state: 'pending' | 'delivered' | 'failed' | 'skipped';
      cluster: string | null;
      rule: string | null;
      anomalies: string[];
      anomalyCount: number;
      text: string;
      createdAt: string;
      nextAttemptAt: string | null;
      endedAt: string | null;
      error: string | null;
      attempts: {
        at: string;
        outcome: 'delivered' | 'rate-limited' | 'refused' | 'error' | 'unknown';
        status: number | null;
        error: string | null;
      }[];
    };
    AuditEventList: {
      kind: 'EventList';
      items?:
        | ({
            auditID: string;
          } & {
            [key: string]: unknown;
          })[]
        | null;
    };
    AuditReceipt: {
      received: number;
      accepted: number;
      outOfScope: number;
    };
  };
  responses: never;
  parameters: never;
  requestBodies: never;
  headers: never;
  pathItems: never;
}
export type $defs = Record<string, never>;
export interface operations {
  getSession: {
    parameters: {
      query?: never;
      header?: never;
      path?: never;
      cookie?: never;
    };
    requestBody?: never;
    responses: {
      200: {
        headers: {
          [name: string]: unknown;
        };
        content: {
          'application/json': components['schemas']['Session'];
        };
      };
      default: {
        headers: {
          [name: string]: unknown;
        };
        content: {
          'application/problem+json': components['schemas']['Problem'];
        };
      };
    };
  };
  listClusters: {
    parameters: {
      query?: {
        cluster?: string;
        namespace?: string;
        labelSelector?: string;
        statefulSet?: string;
        storageClass?: string;
        since?: string;
        until?: string;
        limit?: number;
        cursor?: string;
      };
      header?: never;
      path?: never;
      cookie?: never;
    };
    requestBody?: never;
    responses: {
      200: {
        headers: {
          [name: string]: unknown;
        };
        content: {
          'application/json': components['schemas']['ClusterPage'];
        };
      };
      default: {
        headers: {
          [name: string]: unknown;
        };
        content: {
          'application/problem+json': components['schemas']['Problem'];
        };
      };
    };
  };
  getSummary: {
    parameters: {
      query?: {
        cluster?: string;
        namespace?: string;
        labelSelector?: string;
        statefulSet?: string;
        storageClass?: string;
        since?: string;
        until?: string;
      };
      header?: never;
      path?: never;
      cookie?: never;
    };
    requestBody?: never;
    responses: {
      200: {
        headers: {
          [name: string]: unknown;
        };
        content: {
          'application/json': components['schemas']['Summary'];
        };
      };
      default: {
        headers: {
          [name: string]: unknown;
        };
        content: {
          'application/problem+json': components['schemas']['Problem'];
        };
      };
    };
  };
  listClaims: {
    parameters: {
      query?: {
        cluster?: string;
        namespace?: string;
        labelSelector?: string;
        statefulSet?: string;
        storageClass?: string;
        since?: string;
        until?: string;
        deleted?: 'false' | 'true' | 'only';
        search?: string;
        name?: string;
        uid?: string;
        diskId?: string;
        driver?: string;
        phase?: string;
        limit?: number;
        cursor?: string;
      };
      header?: never;
      path?: never;
      cookie?: never;
    };
    requestBody?: never;
    responses: {
      200: {
        headers: {
          [name: string]: unknown;
        };
        content: {
          'application/json': components['schemas']['ClaimPage'];
        };
      };
      default: {
        headers: {
          [name: string]: unknown;
        };
        content: {
          'application/problem+json': components['schemas']['Problem'];
        };
      };
    };
  };
  getClaim: {
    parameters: {
      query?: {
        uid?: string;
        at?: string;
      };
      header?: never;
      path: {
        cluster: string;
        namespace: string;
        name: string;
      };
      cookie?: never;
    };
    requestBody?: never;
    responses: {
      200: {
        headers: {
          [name: string]: unknown;
        };
        content: {
          'application/json': components['schemas']['ClaimDetail'];
        };
      };
      default: {
        headers: {
          [name: string]: unknown;
        };
        content: {
          'application/problem+json': components['schemas']['Problem'];
        };
      };
    };
  };
  getClaimHistory: {
    parameters: {
      query?: {
        uid?: string;
        order?: 'asc' | 'desc';
        actor?: string;
        since?: string;
        until?: string;
        limit?: number;
        cursor?: string;
      };
      header?: never;
      path: {
        cluster: string;
        namespace: string;
        name: string;
      };
      cookie?: never;
    };
    requestBody?: never;
    responses: {
      200: {
        headers: {
          [name: string]: unknown;
        };
        content: {
          'application/json': components['schemas']['VersionPage'];
        };
      };
      default: {
        headers: {
          [name: string]: unknown;
        };
        content: {
          'application/problem+json': components['schemas']['Problem'];
        };
      };
    };
  };
  getClaimTimeline: {
    parameters: {
      query?: {
        uid?: string;
        since?: string;
        until?: string;
      };
      header?: never;
      path: {
        cluster: string;
        namespace: string;
        name: string;
      };
      cookie?: never;
    };
    requestBody?: never;
    responses: {
      200: {
        headers: {
          [name: string]: unknown;
        };
        content: {
          'application/json': components['schemas']['Timeline'];
        };
      };
      default: {
        headers: {
          [name: string]: unknown;
        };
        content: {
          'application/problem+json': components['schemas']['Problem'];
        };
      };
    };
  };
  listVolumes: {
    parameters: {
      query?: {
        cluster?: string;
        namespace?: string;
        labelSelector?: string;
        statefulSet?: string;
        storageClass?: string;
        since?: string;
        until?: string;
        deleted?: 'false' | 'true' | 'only';
        search?: string;
        name?: string;
        diskId?: string;
        driver?: string;
        phase?: string;
        reclaimPolicy?: string;
        limit?: number;
        cursor?: string;
      };
      header?: never;
      path?: never;
      cookie?: never;
    };
    requestBody?: never;
    responses: {
      200: {
        headers: {
          [name: string]: unknown;
        };
        content: {
          'application/json': components['schemas']['VolumePage'];
        };
      };
      default: {
        headers: {
          [name: string]: unknown;
        };
        content: {
          'application/problem+json': components['schemas']['Problem'];
        };
      };
    };
  };
  listStorageClasses: {
    parameters: {
      query?: {
        cluster?: string;
        namespace?: string;
        labelSelector?: string;
        statefulSet?: string;
        storageClass?: string;
        since?: string;
        until?: string;
        deleted?: 'false' | 'true' | 'only';
        provisioner?: string;
        limit?: number;
        cursor?: string;
      };
      header?: never;
      path?: never;
      cookie?: never;
    };
    requestBody?: never;
    responses: {
      200: {
        headers: {
          [name: string]: unknown;
        };
        content: {
          'application/json': components['schemas']['StorageClassPage'];
        };
      };
      default: {
        headers: {
          [name: string]: unknown;
        };
        content: {
          'application/problem+json': components['schemas']['Problem'];
        };
      };
    };
  };
  listOperations: {
    parameters: {
      query?: {
        cluster?: string;
        namespace?: string;
        labelSelector?: string;
        statefulSet?: string;
        storageClass?: string;
        since?: string;
        until?: string;
        kind?: 'resize' | 'modify';
        outcome?: ('in-progress' | 'succeeded' | 'infeasible' | 'superseded' | 'cancelled')[];
        driver?: string;
        claim?: string;
        actor?: string;
        limit?: number;
        cursor?: string;
      };
      header?: never;
      path?: never;
      cookie?: never;
    };
    requestBody?: never;
    responses: {
      200: {
        headers: {
          [name: string]: unknown;
        };
        content: {
          'application/json': components['schemas']['OperationPage'];
        };
      };
      default: {
        headers: {
          [name: string]: unknown;
        };
        content: {
          'application/problem+json': components['schemas']['Problem'];
        };
      };
    };
  };
  getOperation: {
    parameters: {
      query?: never;
      header?: never;
      path: {
        id: string;
      };
      cookie?: never;
    };
    requestBody?: never;
    responses: {
      200: {
        headers: {
          [name: string]: unknown;
        };
        content: {
          'application/json': components['schemas']['Operation'];
        };
      };
      default: {
        headers: {
          [name: string]: unknown;
        };
        content: {
          'application/problem+json': components['schemas']['Problem'];
        };
      };
    };
  };
  listAnomalies: {
    parameters: {
      query?: {
        cluster?: string;
        namespace?: string;
        labelSelector?: string;
        statefulSet?: string;
        storageClass?: string;
        since?: string;
        until?: string;
        state?: 'open' | 'resolved';
        rule?: (
          | 'resize-status-not-cleared'
          | 'modify-status-not-cleared'
          | 'resize-blocked-by-stale-status'
          | 'resizer-annotation-missing'
          | 'resize-not-started'
          | 'modify-not-started'
          | 'resize-stalled'
          | 'modify-stalled'
          | 'resize-awaiting-pod'
          | 'resize-awaiting-detach'
          | 'resize-infeasible'
          | 'modify-infeasible'
          | 'resize-rate-limited'
          | 'expand-secret-missing'
          | 'modify-class-missing'
          | 'capacity-mismatch'
          | 'storage-class-replaced'
          | 'storage-class-missing'
          | 'zone-ambiguous'
          | 'zone-conflict'
          | 'statefulset-size-drift'
          | 'reclaim-policy-drift'
          | 'volume-released'
          | 'volume-failed'
          | 'claim-lost'
          | 'claim-pending'
          | 'volume-not-mounting'
          | 'deletion-stuck'
          | 'volume-deleted-while-bound'
          | 'duplicate-volume-handle'
          | 'resize-request-runaway'
        )[];
        severity?: ('info' | 'warning' | 'critical')[];
        driver?: string;
        claim?: string;
        limit?: number;
        cursor?: string;
      };
      header?: never;
      path?: never;
      cookie?: never;
    };
    requestBody?: never;
    responses: {
      200: {
        headers: {
          [name: string]: unknown;
        };
        content: {
          'application/json': components['schemas']['AnomalyPage'];
        };
      };
      default: {
        headers: {
          [name: string]: unknown;
        };
        content: {
          'application/problem+json': components['schemas']['Problem'];
        };
      };
    };
  };
  getAnomaly: {
    parameters: {
      query?: never;
      header?: never;
      path: {
        id: string;
      };
      cookie?: never;
    };
    requestBody?: never;
    responses: {
      200: {
        headers: {
          [name: string]: unknown;
        };
        content: {
          'application/json': components['schemas']['Anomaly'];
        };
      };
      default: {
        headers: {
          [name: string]: unknown;
        };
        content: {
          'application/problem+json': components['schemas']['Problem'];
        };
      };
    };
  };
  listEvents: {
    parameters: {
      query?: {
        cluster?: string;
        namespace?: string;
        labelSelector?: string;
        statefulSet?: string;
        storageClass?: string;
        since?: string;
        until?: string;
        kind?: (
          | 'PersistentVolumeClaim'
          | 'PersistentVolume'
          | 'StorageClass'
          | 'VolumeAttributesClass'
          | 'Pod'
          | 'StatefulSet'
          | 'Event'
        )[];
        type?: (
          'ADDED' | 'MODIFIED' | 'DELETED' | 'AUDIT' | 'COVERAGE' | 'INTERRUPTION' | 'REPLACED' | 'RETIRED' | 'PRUNED'
        )[];
        name?: string;
        uid?: string;
        actor?: string;
        order?: 'asc' | 'desc';
        limit?: number;
        cursor?: string;
      };
      header?: never;
      path?: never;
      cookie?: never;
    };
    requestBody?: never;
    responses: {
      200: {
        headers: {
          [name: string]: unknown;
        };
        content: {
          'application/json': components['schemas']['LogEntryPage'];
        };
      };
      default: {
        headers: {
          [name: string]: unknown;
        };
        content: {
          'application/problem+json': components['schemas']['Problem'];
        };
      };
    };
  };
  getPreflight: {
    parameters: {
      query?: {
        size?: string;
        volumeAttributesClass?: string;
      };
      header?: never;
      path: {
        cluster: string;
        namespace: string;
        name: string;
      };
      cookie?: never;
    };
    requestBody?: never;
    responses: {
      200: {
        headers: {
          [name: string]: unknown;
        };
        content: {
          'application/json': components['schemas']['Preflight'];
        };
      };
      default: {
        headers: {
          [name: string]: unknown;
        };
        content: {
          'application/problem+json': components['schemas']['Problem'];
        };
      };
    };
  };
  listPreflights: {
    parameters: {
      query?: {
        size?: string;
        volumeAttributesClass?: string;
        cluster?: string;
        namespace?: string;
        labelSelector?: string;
        statefulSet?: string;
        storageClass?: string;
        since?: string;
        until?: string;
        limit?: number;
        cursor?: string;
      };
      header?: never;
      path?: never;
      cookie?: never;
    };
    requestBody?: never;
    responses: {
      200: {
        headers: {
          [name: string]: unknown;
        };
        content: {
          'application/json': components['schemas']['PreflightPage'];
        };
      };
      default: {
        headers: {
          [name: string]: unknown;
        };
        content: {
          'application/problem+json': components['schemas']['Problem'];
        };
      };
    };
  };
  getRollout: {
    parameters: {
      query?: {
        cluster?: string;
        namespace?: string;
        labelSelector?: string;
        statefulSet?: string;
        storageClass?: string;
        since?: string;
        until?: string;
        size?: string;
        volumeAttributesClass?: string;
        kind?: 'resize' | 'modify';
      };
      header?: never;
      path?: never;
      cookie?: never;
    };
    requestBody?: never;
    responses: {
      200: {
        headers: {
          [name: string]: unknown;
        };
        content: {
          'application/json': components['schemas']['Rollout'];
        };
      };
      default: {
        headers: {
          [name: string]: unknown;
        };
        content: {
          'application/problem+json': components['schemas']['Problem'];
        };
      };
    };
  };
  reportOperations: {
    parameters: {
      query?: {
        cluster?: string;
        namespace?: string;
        labelSelector?: string;
        statefulSet?: string;
        storageClass?: string;
        since?: string;
        until?: string;
        kind?: 'resize' | 'modify';
        outcome?: ('in-progress' | 'succeeded' | 'infeasible' | 'superseded' | 'cancelled')[];
        driver?: string;
        claim?: string;
        actor?: string;
        bom?: 'true' | 'false';
      };
      header?: never;
      path?: never;
      cookie?: never;
    };
    requestBody?: never;
    responses: {
      200: {
        headers: {
          [name: string]: unknown;
        };
        content: {
          'text/csv': string;
        };
      };
      default: {
        headers: {
          [name: string]: unknown;
        };
        content: {
          'application/problem+json': components['schemas']['Problem'];
        };
      };
    };
  };
  reportAnomalies: {
    parameters: {
      query?: {
        cluster?: string;
        namespace?: string;
        labelSelector?: string;
        statefulSet?: string;
        storageClass?: string;
        since?: string;
        until?: string;
        state?: 'open' | 'resolved';
        rule?: (
          | 'resize-status-not-cleared'
          | 'modify-status-not-cleared'
          | 'resize-blocked-by-stale-status'
          | 'resizer-annotation-missing'
          | 'resize-not-started'
          | 'modify-not-started'
          | 'resize-stalled'
          | 'modify-stalled'
          | 'resize-awaiting-pod'
          | 'resize-awaiting-detach'
          | 'resize-infeasible'
          | 'modify-infeasible'
          | 'resize-rate-limited'
          | 'expand-secret-missing'
          | 'modify-class-missing'
          | 'capacity-mismatch'
          | 'storage-class-replaced'
          | 'storage-class-missing'
          | 'zone-ambiguous'
          | 'zone-conflict'
          | 'statefulset-size-drift'
          | 'reclaim-policy-drift'
          | 'volume-released'
          | 'volume-failed'
          | 'claim-lost'
          | 'claim-pending'
          | 'volume-not-mounting'
          | 'deletion-stuck'
          | 'volume-deleted-while-bound'
          | 'duplicate-volume-handle'
          | 'resize-request-runaway'
        )[];
        severity?: ('info' | 'warning' | 'critical')[];
        driver?: string;
        claim?: string;
        bom?: 'true' | 'false';
      };
      header?: never;
      path?: never;
      cookie?: never;
    };
    requestBody?: never;
    responses: {
      200: {
        headers: {
          [name: string]: unknown;
        };
        content: {
          'text/csv': string;
        };
      };
      default: {
        headers: {
          [name: string]: unknown;
        };
        content: {
          'application/problem+json': components['schemas']['Problem'];
        };
      };
    };
  };
  reportChanges: {
    parameters: {
      query?: {
        cluster?: string;
        namespace?: string;
        labelSelector?: string;
        statefulSet?: string;
        storageClass?: string;
        since?: string;
        until?: string;
        kind?: (
          | 'PersistentVolumeClaim'
          | 'PersistentVolume'
          | 'StorageClass'
          | 'VolumeAttributesClass'
          | 'StatefulSet'
          | 'Pod'
        )[];
        type?: ('ADDED' | 'MODIFIED' | 'DELETED')[];
        name?: string;
        uid?: string;
        actor?: string;
        bom?: 'true' | 'false';
      };
      header?: never;
      path?: never;
      cookie?: never;
    };
    requestBody?: never;
    responses: {
      200: {
        headers: {
          [name: string]: unknown;
        };
        content: {
          'text/csv': string;
        };
      };
      default: {
        headers: {
          [name: string]: unknown;
        };
        content: {
          'application/problem+json': components['schemas']['Problem'];
        };
      };
    };
  };
  reportInventory: {
    parameters: {
      query?: {
        cluster?: string;
        namespace?: string;
        labelSelector?: string;
        statefulSet?: string;
        storageClass?: string;
        since?: string;
        until?: string;
        search?: string;
        name?: string;
        uid?: string;
        diskId?: string;
        driver?: string;
        phase?: string;
        at?: string;
        bom?: 'true' | 'false';
      };
      header?: never;
      path?: never;
      cookie?: never;
    };
    requestBody?: never;
    responses: {
      200: {
        headers: {
          [name: string]: unknown;
        };
        content: {
          'text/csv': string;
        };
      };
      default: {
        headers: {
          [name: string]: unknown;
        };
        content: {
          'application/problem+json': components['schemas']['Problem'];
        };
      };
    };
  };
  reportCapacity: {
    parameters: {
      query?: {
        cluster?: string;
        namespace?: string;
        labelSelector?: string;
        statefulSet?: string;
        storageClass?: string;
        since?: string;
        until?: string;
        bom?: 'true' | 'false';
      };
      header?: never;
      path?: never;
      cookie?: never;
    };
    requestBody?: never;
    responses: {
      200: {
        headers: {
          [name: string]: unknown;
        };
        content: {
          'text/csv': string;
        };
      };
      default: {
        headers: {
          [name: string]: unknown;
        };
        content: {
          'application/problem+json': components['schemas']['Problem'];
        };
      };
    };
  };
  reportDurations: {
    parameters: {
      query?: {
        cluster?: string;
        namespace?: string;
        labelSelector?: string;
        statefulSet?: string;
        storageClass?: string;
        since?: string;
        until?: string;
        kind?: 'resize' | 'modify';
        outcome?: ('in-progress' | 'succeeded' | 'infeasible' | 'superseded' | 'cancelled')[];
        driver?: string;
        claim?: string;
        bom?: 'true' | 'false';
      };
      header?: never;
      path?: never;
      cookie?: never;
    };
    requestBody?: never;
    responses: {
      200: {
        headers: {
          [name: string]: unknown;
        };
        content: {
          'text/csv': string;
        };
      };
      default: {
        headers: {
          [name: string]: unknown;
        };
        content: {
          'application/problem+json': components['schemas']['Problem'];
        };
      };
    };
  };
  getDurationStats: {
    parameters: {
      query?: {
        cluster?: string;
        namespace?: string;
        labelSelector?: string;
        statefulSet?: string;
        storageClass?: string;
        since?: string;
        until?: string;
        kind?: 'resize' | 'modify';
        outcome?: ('in-progress' | 'succeeded' | 'infeasible' | 'superseded' | 'cancelled')[];
        driver?: string;
        claim?: string;
      };
      header?: never;
      path?: never;
      cookie?: never;
    };
    requestBody?: never;
    responses: {
      200: {
        headers: {
          [name: string]: unknown;
        };
        content: {
          'application/json': components['schemas']['DurationStatsPage'];
        };
      };
      default: {
        headers: {
          [name: string]: unknown;
        };
        content: {
          'application/problem+json': components['schemas']['Problem'];
        };
      };
    };
  };
  getCapacityStats: {
    parameters: {
      query?: {
        cluster?: string;
        namespace?: string;
        labelSelector?: string;
        statefulSet?: string;
        storageClass?: string;
        since?: string;
        until?: string;
      };
      header?: never;
      path?: never;
      cookie?: never;
    };
    requestBody?: never;
    responses: {
      200: {
        headers: {
          [name: string]: unknown;
        };
        content: {
          'application/json': components['schemas']['CapacityStatsPage'];
        };
      };
      default: {
        headers: {
          [name: string]: unknown;
        };
        content: {
          'application/problem+json': components['schemas']['Problem'];
        };
      };
    };
  };
  listSilences: {
    parameters: {
      query?: {
        state?: ('pending' | 'active' | 'expired')[];
        cluster?: string;
        namespace?: string;
        since?: string;
        until?: string;
        limit?: number;
        cursor?: string;
      };
      header?: never;
      path?: never;
      cookie?: never;
    };
    requestBody?: never;
    responses: {
      200: {
        headers: {
          [name: string]: unknown;
        };
        content: {
          'application/json': components['schemas']['SilencePage'];
        };
      };
      default: {
        headers: {
          [name: string]: unknown;
        };
        content: {
          'application/problem+json': components['schemas']['Problem'];
        };
      };
    };
  };
  createSilence: {
    parameters: {
      query?: never;
      header?: never;
      path?: never;
      cookie?: never;
    };
    requestBody: {
      content: {
        'application/json': {
          matchers: {
            cluster?: string;
            namespace?: string;
            claim?: string;
            storageClass?: string;
            driver?: string;
            labelSelector?: string;
            rule?:
              | 'resize-status-not-cleared'
              | 'modify-status-not-cleared'
              | 'resize-blocked-by-stale-status'
              | 'resizer-annotation-missing'
              | 'resize-not-started'
              | 'modify-not-started'
              | 'resize-stalled'
              | 'modify-stalled'
              | 'resize-awaiting-pod'
              | 'resize-awaiting-detach'
              | 'resize-infeasible'
              | 'modify-infeasible'
              | 'resize-rate-limited'
              | 'expand-secret-missing'
              | 'modify-class-missing'
              | 'capacity-mismatch'
              | 'storage-class-replaced'
              | 'storage-class-missing'
              | 'zone-ambiguous'
              | 'zone-conflict'
              | 'statefulset-size-drift'
              | 'reclaim-policy-drift'
              | 'volume-released'
              | 'volume-failed'
              | 'claim-lost'
              | 'claim-pending'
              | 'volume-not-mounting'
              | 'deletion-stuck'
              | 'volume-deleted-while-bound'
              | 'duplicate-volume-handle'
              | 'resize-request-runaway'
              | 'cluster-not-heard-from';
            severity?: 'info' | 'warning' | 'critical';
          };
          reason: string;
          startsAt?: string;
          duration?: string | 0;
          expiresAt?: string;
        };
      };
    };
    responses: {
      201: {
        headers: {
          [name: string]: unknown;
        };
        content: {
          'application/json': components['schemas']['Silence'];
        };
      };
      default: {
        headers: {
          [name: string]: unknown;
        };
        content: {
          'application/problem+json': components['schemas']['Problem'];
        };
      };
    };
  };
  getSilence: {
    parameters: {
      query?: never;
      header?: never;
      path: {
        id: string;
      };
      cookie?: never;
    };
    requestBody?: never;
    responses: {
      200: {
        headers: {
          [name: string]: unknown;
        };
        content: {
          'application/json': components['schemas']['Silence'];
        };
      };
      default: {
        headers: {
          [name: string]: unknown;
        };
        content: {
          'application/problem+json': components['schemas']['Problem'];
        };
      };
    };
  };
  endSilence: {
    parameters: {
      query?: never;
      header?: never;
      path: {
        id: string;
      };
      cookie?: never;
    };
    requestBody?: never;
    responses: {
      200: {
        headers: {
          [name: string]: unknown;
        };
        content: {
          'application/json': components['schemas']['Silence'];
        };
      };
      default: {
        headers: {
          [name: string]: unknown;
        };
        content: {
          'application/problem+json': components['schemas']['Problem'];
        };
      };
    };
  };
  listAcknowledgements: {
    parameters: {
      query?: {
        cluster?: string;
        namespace?: string;
        since?: string;
        until?: string;
        limit?: number;
        cursor?: string;
      };
      header?: never;
      path?: never;
      cookie?: never;
    };
    requestBody?: never;
    responses: {
      200: {
        headers: {
          [name: string]: unknown;
        };
        content: {
          'application/json': components['schemas']['AcknowledgementPage'];
        };
      };
      default: {
        headers: {
          [name: string]: unknown;
        };
        content: {
          'application/problem+json': components['schemas']['Problem'];
        };
      };
    };
  };
  acknowledgeAnomaly: {
    parameters: {
      query?: never;
      header?: never;
      path: {
        id: string;
      };
      cookie?: never;
    };
    requestBody: {
      content: {
        'application/json': {
          comment?: string;
        };
      };
    };
    responses: {
      200: {
        headers: {
          [name: string]: unknown;
        };
        content: {
          'application/json': components['schemas']['Acknowledgement'];
        };
      };
      default: {
        headers: {
          [name: string]: unknown;
        };
        content: {
          'application/problem+json': components['schemas']['Problem'];
        };
      };
    };
  };
  withdrawAcknowledgement: {
    parameters: {
      query?: never;
      header?: never;
      path: {
        id: string;
      };
      cookie?: never;
    };
    requestBody?: never;
    responses: {
      204: {
        headers: {
          [name: string]: unknown;
        };
        content?: never;
      };
      default: {
        headers: {
          [name: string]: unknown;
        };
        content: {
          'application/problem+json': components['schemas']['Problem'];
        };
      };
    };
  };
  listAlertStatus: {
    parameters: {
      query: {
        anomaly: string[];
      };
      header?: never;
      path?: never;
      cookie?: never;
    };
    requestBody?: never;
    responses: {
      200: {
        headers: {
          [name: string]: unknown;
        };
        content: {
          'application/json': components['schemas']['AlertStatusPage'];
        };
      };
      default: {
        headers: {
          [name: string]: unknown;
        };
        content: {
          'application/problem+json': components['schemas']['Problem'];
        };
      };
    };
  };
  listDeliveries: {
    parameters: {
      query?: {
        state?: ('pending' | 'delivered' | 'failed' | 'skipped')[];
        kind?: ('opened' | 'reopened' | 'reminder' | 'resolved' | 'digest')[];
        webhook?: string;
        anomaly?: string;
        cluster?: string;
        namespace?: string;
        since?: string;
        until?: string;
        limit?: number;
        cursor?: string;
      };
      header?: never;
      path?: never;
      cookie?: never;
    };
    requestBody?: never;
    responses: {
      200: {
        headers: {
          [name: string]: unknown;
        };
        content: {
          'application/json': components['schemas']['DeliveryPage'];
        };
      };
      default: {
        headers: {
          [name: string]: unknown;
        };
        content: {
          'application/problem+json': components['schemas']['Problem'];
        };
      };
    };
  };
  getDelivery: {
    parameters: {
      query?: never;
      header?: never;
      path: {
        id: string;
      };
      cookie?: never;
    };
    requestBody?: never;
    responses: {
      200: {
        headers: {
          [name: string]: unknown;
        };
        content: {
          'application/json': components['schemas']['Delivery'];
        };
      };
      default: {
        headers: {
          [name: string]: unknown;
        };
        content: {
          'application/problem+json': components['schemas']['Problem'];
        };
      };
    };
  };
  retryDelivery: {
    parameters: {
      query?: never;
      header?: never;
      path: {
        id: string;
      };
      cookie?: never;
    };
    requestBody?: never;
    responses: {
      202: {
        headers: {
          [name: string]: unknown;
        };
        content: {
          'application/json': components['schemas']['Delivery'];
        };
      };
      default: {
        headers: {
          [name: string]: unknown;
        };
        content: {
          'application/problem+json': components['schemas']['Problem'];
        };
      };
    };
  };
  receiveAuditEvents: {
    parameters: {
      query?: never;
      header?: never;
      path: {
        cluster: string;
      };
      cookie?: never;
    };
    requestBody: {
      content: {
        'application/json': components['schemas']['AuditEventList'];
      };
    };
    responses: {
      200: {
        headers: {
          [name: string]: unknown;
        };
        content: {
          'application/json': components['schemas']['AuditReceipt'];
        };
      };
      default: {
        headers: {
          [name: string]: unknown;
        };
        content: {
          'application/problem+json': components['schemas']['Problem'];
        };
      };
    };
  };
}
