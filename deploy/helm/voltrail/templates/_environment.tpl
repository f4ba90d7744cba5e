{{- define "voltrail.publicUrl" -}}
{{- if .Values.publicUrl }}{{ .Values.publicUrl }}
{{- else if .Values.ingress.enabled }}http{{ if .Values.ingress.tlsSecret }}s{{ end }}://{{ .Values.ingress.host }}
{{- end }}
{{- end }}

{{/* A role's variables, given (list $ role). Each role gets only the secrets that it uses. */}}
{{- define "voltrail.environment" -}}
{{- $values := (first .).Values }}
{{- $role := last . }}
{{- $plain := dict "VOLTRAIL_LOG_LEVEL" $values.logLevel "VOLTRAIL_LOG_FORMAT" $values.logFormat }}
{{- $secrets := dict "DATABASE_URL" (merge (dict) ((get $values $role).database | default dict) $values.database) }}
{{- if ne $role "migrate" }}
  {{- $_ := set $plain "VOLTRAIL_PORT" "8080" }}
  {{- $_ := set $plain "VOLTRAIL_CONFIG" "/etc/voltrail/voltrail.yaml" }}
  {{- $_ := set $plain "VOLTRAIL_PUBLIC_URL" (include "voltrail.publicUrl" (first .)) }}
  {{- $_ := set $secrets "REDIS_URL" $values.redis }}
{{- end }}
{{- if eq $role "watcher" }}
  {{- $_ := set $plain "VOLTRAIL_CLUSTER" $values.cluster }}
  {{- $_ := set $plain "VOLTRAIL_NAMESPACES" (join "," $values.watch.namespaces) }}
  {{- $_ := set $plain "VOLTRAIL_EXCLUDE_NAMESPACES" (join "," $values.watch.excludeNamespaces) }}
{{- else if eq $role "worker" }}
  {{- $_ := set $secrets "SLACK_WEBHOOK_URL" $values.slack }}
{{- else if eq $role "api" }}
  {{- $_ := set $plain "VOLTRAIL_ALLOW_UNAUTHENTICATED" $values.auth.allowUnauthenticated }}
  {{- $_ := set $secrets "VOLTRAIL_API_TOKEN" $values.auth }}
{{- end }}
{{- range $name, $value := $plain }}
{{- if $value }}
- { name: {{ $name }}, value: {{ $value | quote }} }
{{- end }}
{{- end }}
{{- range $name, $secret := $secrets }}
{{- if $secret.existingSecret }}
- name: {{ $name }}
  valueFrom:
    secretKeyRef: { name: {{ $secret.existingSecret | quote }}, key: {{ $secret.key | quote }} }
{{- end }}
{{- end }}
{{- end }}
