{{- $dashboard := .Values.grafanaDashboard | default dict }}
{{- if $dashboard.enabled }}
{{- /* One Grafana may show several releases, and its sidecar puts all their files in one directory. */}}
{{- $release := print .Release.Namespace "/" .Release.Name }}
{{- $uid := print "trellis-" (sha256sum $release | trunc 12) }}
apiVersion: v1
kind: ConfigMap
metadata:
  name: {{ include "trellis.name" . }}-dashboard
  namespace: {{ .Release.Namespace | quote }}
  labels:
    {{- include "trellis.labels" . | nindent 4 }}
    {{- $dashboard.labels | default (dict "grafana_dashboard" "1") | toYaml | nindent 4 }}
data:
  {{ $uid }}.json: |
    {{- .Files.Get "monitoring/dashboard.json" | replace "$SCOPE" (include "trellis.scope" .) | replace "$UID" $uid | replace "$RELEASE" $release | nindent 4 }}
{{- end }}
