{{/* Short enough for a Service's name once "-admin" is added. */}}
{{- define "trellis.name" -}}
{{ ternary .Release.Name (print .Release.Name "-trellis") (contains "trellis" .Release.Name) | trunc 57 | trimSuffix "-" }}
{{- end }}

{{- define "trellis.selector" -}}
app.kubernetes.io/name: trellis
app.kubernetes.io/instance: {{ .Release.Name | quote }}
{{- end }}

{{- define "trellis.labels" -}}
{{ include "trellis.selector" . }}
app.kubernetes.io/managed-by: {{ .Release.Service }}
{{- end }}

{{/* The metadata of an object that is named after the release. */}}
{{- define "trellis.metadata" -}}
name: {{ include "trellis.name" . }}
namespace: {{ .Release.Namespace | quote }}
labels:
  {{- include "trellis.labels" . | nindent 2 }}
{{- end }}

{{- define "trellis.catalog" -}}
{{ if kindIs "string" .Values.catalog }}{{ .Values.catalog }}{{ else }}{{ toYaml .Values.catalog }}{{ end }}
{{- end }}

{{/* The label matchers of this release's series, escaped to stand inside a JSON string. */}}
{{- define "trellis.scope" -}}
{{- $own := printf "namespace=%q, job=\"%s-admin\"" .Release.Namespace (include "trellis.name" .) -}}
{{ .Values.metricsSelector | default $own | toJson | trimPrefix "\"" | trimSuffix "\"" }}
{{- end }}
