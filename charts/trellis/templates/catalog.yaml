{{- if .Values.catalog }}
apiVersion: v1
kind: ConfigMap
metadata:
  {{- include "trellis.metadata" . | nindent 2 }}
data:
  catalog.yaml: {{ include "trellis.catalog" . | toJson }}
{{- end }}
