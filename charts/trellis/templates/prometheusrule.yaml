{{- $rule := .Values.prometheusRule | default dict }}
{{- if $rule.enabled }}
{{- $margin := $rule.kubeconfigMarginSeconds | default 7200 | int | toString }}
{{- $runbook := $rule.runbookURL | default "https://github.com/trellis-broker/trellis/blob/main/docs/reference/alerts.md" }}
{{- $rules := .Files.Get "monitoring/alerts.yaml" | fromYaml | toJson }}
apiVersion: monitoring.coreos.com/v1
kind: PrometheusRule
metadata:
  {{- include "trellis.metadata" . | nindent 2 }}
    {{- with $rule.labels }}
    {{- toYaml . | nindent 4 }}
    {{- end }}
spec:
  {{- $rules | replace "$SCOPE" (include "trellis.scope" .) | replace "$MARGIN" $margin | replace "$RUNBOOK" $runbook | fromJson | toYaml | nindent 2 }}
{{- end }}
