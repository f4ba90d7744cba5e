{{- if and .Values.ingress.enabled (not .Values.watcherOnly) }}
{{- $ingress := .Values.ingress }}
apiVersion: networking.k8s.io/v1
kind: Ingress
metadata:
  {{- include "voltrail.roleMetadata" (list . "api") | nindent 2 }}
  annotations: {{ toJson $ingress.annotations }}
spec:
  {{- with $ingress.className }}
  ingressClassName: {{ quote . }}
  {{- end }}
  {{- with $ingress.tlsSecret }}
  tls: [{ hosts: [{{ quote $ingress.host }}], secretName: {{ quote . }} }]
  {{- end }}
  rules:
    - host: {{ quote $ingress.host }}
      http:
        paths:
          - path: /
            pathType: Prefix
            backend:
              service: { name: {{ include "voltrail.name" . }}-api, port: { name: http } }
{{- end }}
