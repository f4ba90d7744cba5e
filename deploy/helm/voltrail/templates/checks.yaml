{{- with .Values }}
{{- if and .watch.namespaces .watch.excludeNamespaces }}
{{- fail "Set watch.namespaces or watch.excludeNamespaces, not both." }}
{{- end }}
{{- if and .rbac.create (not .rbac.clusterScoped) (not .watch.namespaces) }}
{{- fail "With rbac.clusterScoped=false, set watch.namespaces." }}
{{- end }}
{{- if and .watcherOnly (not .cluster) }}
{{- fail "With watcherOnly, set cluster to a name that no other cluster in the database has." }}
{{- end }}
{{- if and .ingress.enabled (not .ingress.host) }}
{{- fail "With ingress.enabled, set ingress.host." }}
{{- end }}
{{- $access := .config.access | default dict }}
{{- if not (or .watcherOnly .auth.existingSecret .auth.allowUnauthenticated $access.tokens $access.issuers) }}
{{- fail "The API needs authentication: set auth.existingSecret, config.access or auth.allowUnauthenticated." }}
{{- end }}
{{- end }}
