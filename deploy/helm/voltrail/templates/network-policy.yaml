{{- $policy := .Values.networkPolicy }}
{{- if $policy.enabled }}
{{- range $role := splitList " " (include "voltrail.roles" .) }}
{{- $peers := concat $policy.metricsFrom (ternary $policy.apiFrom (list) (eq $role "api")) }}
---
apiVersion: networking.k8s.io/v1
kind: NetworkPolicy
metadata: {{- include "voltrail.roleMetadata" (list $ $role) | nindent 2 }}
spec:
  podSelector:
    matchLabels: {{- include "voltrail.roleSelector" (list $ $role) | nindent 6 }}
  policyTypes: [Ingress{{ if $policy.egress }}, Egress{{ end }}]
  {{- /* A rule with an empty `from` would admit everyone. */}}
  {{- with $peers }}
  ingress:
    - ports: [{ port: http }]
      from: {{- toYaml . | nindent 8 }}
  {{- end }}
  {{- with $policy.egress }}
  egress:
    - ports: [{ port: 53, protocol: UDP }, { port: 53, protocol: TCP }]
    {{- toYaml . | nindent 4 }}
  {{- end }}
{{- end }}
{{- end }}
