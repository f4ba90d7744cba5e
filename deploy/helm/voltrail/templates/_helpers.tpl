{{- define "voltrail.name" -}}
{{- ternary .Release.Name (printf "%s-voltrail" .Release.Name) (contains "voltrail" .Release.Name) | trunc 54 | trimSuffix "-" -}}
{{- end }}

{{- define "voltrail.roles" -}}
{{- ternary "watcher" "watcher worker api" .Values.watcherOnly -}}
{{- end }}

{{- define "voltrail.selector" -}}
app.kubernetes.io/name: voltrail
app.kubernetes.io/instance: {{ .Release.Name | quote }}
{{- end }}

{{- define "voltrail.labels" -}}
{{ include "voltrail.selector" . }}
app.kubernetes.io/version: {{ .Chart.AppVersion | quote }}
app.kubernetes.io/managed-by: {{ .Release.Service }}
{{- end }}

{{/* The next three take (list $ role). */}}
{{- define "voltrail.roleSelector" -}}
{{ include "voltrail.selector" (first .) }}
app.kubernetes.io/component: {{ last . }}
{{- end }}

{{- define "voltrail.roleMetadata" -}}
{{- $root := first . -}}
name: {{ include "voltrail.name" $root }}-{{ last . }}
namespace: {{ $root.Release.Namespace | quote }}
labels:
  {{- include "voltrail.labels" $root | nindent 2 }}
  app.kubernetes.io/component: {{ last . }}
{{- end }}

{{- define "voltrail.pod" -}}
{{- $root := first . }}
{{- $role := last . }}
{{- $own := get $root.Values $role }}
{{- $serves := ne $role "migrate" -}}
metadata:
  labels:
    {{- include "voltrail.roleSelector" . | nindent 4 }}
    {{- with $own.podLabels }}{{ toYaml . | nindent 4 }}{{ end }}
  annotations:
    checksum/config: {{ toYaml $root.Values.config | sha256sum | quote }}
    {{- with $own.podAnnotations }}{{ toYaml . | nindent 4 }}{{ end }}
spec:
  {{- if $serves }}
  serviceAccountName: {{ include "voltrail.name" $root }}-{{ $role }}
  topologySpreadConstraints:
    - maxSkew: 1
      topologyKey: kubernetes.io/hostname
      whenUnsatisfiable: ScheduleAnyway
      labelSelector:
        matchLabels: {{- include "voltrail.roleSelector" . | nindent 10 }}
  {{- else }}
  restartPolicy: Never
  {{- end }}
  automountServiceAccountToken: {{ or (eq $role "watcher") (not (empty $own.automountServiceAccountToken)) }}
  enableServiceLinks: false
  securityContext: {{- toYaml $root.Values.podSecurityContext | nindent 4 }}
  {{- with $root.Values.image.pullSecrets }}
  imagePullSecrets: {{- toYaml . | nindent 4 }}
  {{- end }}
  {{- with pick $own "nodeSelector" "tolerations" "affinity" "priorityClassName" }}{{ toYaml . | nindent 2 }}{{ end }}
  containers:
    - name: {{ $role }}
      image: {{ printf "%s:%s" $root.Values.image.repository ($root.Values.image.tag | default $root.Chart.AppVersion) | quote }}
      imagePullPolicy: {{ $root.Values.image.pullPolicy }}
      args: [{{ $role }}]
      env:
        {{- include "voltrail.environment" . | trim | nindent 8 }}
        {{- with $own.env }}{{ toYaml . | nindent 8 }}{{ end }}
      {{- with pick $own "envFrom" "resources" }}{{ toYaml . | nindent 6 }}{{ end }}
      securityContext:
        allowPrivilegeEscalation: false
        readOnlyRootFilesystem: true
        capabilities: { drop: [ALL] }
      {{- if $serves }}
      ports: [{ name: http, containerPort: 8080 }]
      startupProbe: { httpGet: { path: /healthz, port: http }, periodSeconds: 2, failureThreshold: 60 }
      livenessProbe: { httpGet: { path: /healthz, port: http }, timeoutSeconds: 5, failureThreshold: 6 }
      readinessProbe: { httpGet: { path: /readyz, port: http }, periodSeconds: 5, timeoutSeconds: 5 }
      {{- end }}
      volumeMounts:
        - { name: tmp, mountPath: /tmp }
        {{- if $serves }}
        - { name: config, mountPath: /etc/voltrail, readOnly: true }
        {{- end }}
        {{- with $own.volumeMounts }}{{ toYaml . | nindent 8 }}{{ end }}
  volumes:
    - { name: tmp, emptyDir: {} }
    {{- if $serves }}
    - { name: config, configMap: { name: {{ include "voltrail.name" $root }}-config } }
    {{- end }}
    {{- with $own.volumes }}{{ toYaml . | nindent 4 }}{{ end }}
{{- end }}
