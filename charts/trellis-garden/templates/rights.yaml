{{- $subjects := .Values.subjects | default list }}
{{- with .Values.serviceAccount.name }}
{{- $subjects = prepend $subjects (dict "kind" "ServiceAccount" "name" . "namespace" $.Release.Namespace) }}
{{- end }}
{{- if not $subjects }}
{{- fail "nobody would get the rights; set serviceAccount.name or subjects" }}
{{- end }}

{{- range $file, $wanted := .Values.rights }}
{{- if $wanted }}
{{- $role := $.Files.Get (printf "rights/%s.yaml" $file) | fromYaml }}

{{- /* Some roles live outside the project, beside those of other projects' brokers. */}}
{{- $name := join ":" (list $role.metadata.name $.Release.Namespace $.Release.Name) }}
{{- $metadata := dict "name" $name "labels" (include "trellis-garden.labels" $ | fromYaml) }}
{{- if eq $role.kind "Role" }}
{{- $_ := set $metadata "namespace" ($role.metadata.namespace | default $.Release.Namespace) }}
{{- end }}

{{- /* A project member may read only the project's own namespace, and cannot grant more than that. */}}
{{- range $role.rules }}
{{- if has "namespaces" .resources }}
{{- $_ := set . "resourceNames" (list $.Release.Namespace) }}
{{- end }}
{{- if has "projects" .resources }}
{{- $_ := set . "resourceNames" (list ($.Values.project | default (trimPrefix "garden-" $.Release.Namespace))) }}
{{- end }}
{{- end }}
---
apiVersion: rbac.authorization.k8s.io/v1
kind: {{ $role.kind }}
metadata:
  {{- toYaml $metadata | nindent 2 }}
rules:
  {{- toYaml $role.rules | nindent 2 }}
---
apiVersion: rbac.authorization.k8s.io/v1
kind: {{ $role.kind }}Binding
metadata:
  {{- toYaml $metadata | nindent 2 }}
roleRef:
  apiGroup: rbac.authorization.k8s.io
  kind: {{ $role.kind }}
  name: {{ $name }}
subjects:
  {{- toYaml $subjects | nindent 2 }}
{{- end }}
{{- end }}
