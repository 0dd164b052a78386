{{- define "trellis-garden.labels" -}}
app.kubernetes.io/name: trellis-garden
app.kubernetes.io/instance: {{ .Release.Name | quote }}
app.kubernetes.io/managed-by: {{ .Release.Service }}
{{- end }}
