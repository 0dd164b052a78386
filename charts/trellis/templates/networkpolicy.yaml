{{- $policy := .Values.networkPolicy }}
{{- if $policy.enabled }}
apiVersion: networking.k8s.io/v1
kind: NetworkPolicy
metadata:
  {{- include "trellis.metadata" . | nindent 2 }}
spec:
  podSelector:
    matchLabels:
      {{- include "trellis.selector" . | nindent 6 }}
  policyTypes: [Ingress, Egress]
  ingress:
    - ports: [{port: broker}]
      {{- with $policy.brokerFrom }}
      from: {{ toJson . }}
      {{- end }}
    {{- with $policy.adminFrom }}
    - ports: [{port: admin}]
      from: {{ toJson . }}
    {{- end }}
  # One empty rule allows everything, also in a namespace that denies by default.
  egress: {{ $policy.egress | default (list dict) | toJson }}
{{- end }}
