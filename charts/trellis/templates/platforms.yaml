{{- if .Values.platforms }}
{{- $metadata := include "trellis.metadata" . | fromYaml }}
apiVersion: v1
kind: ConfigMap
metadata: {{ set $metadata "name" (print $metadata.name "-platforms") | toJson }}
data:
  platforms.yaml: {{ dict "platforms" .Values.platforms | toYaml | toJson }}
{{- end }}
