apiVersion: v1
kind: Service
metadata:
  {{- include "trellis.metadata" . | nindent 2 }}
  {{- with .Values.service.annotations }}
  annotations: {{ toJson . }}
  {{- end }}
spec:
  type: {{ .Values.service.type }}
  selector:
    {{- include "trellis.selector" . | nindent 4 }}
  ports:
    - name: broker
      port: {{ .Values.service.port }}
      targetPort: broker
      appProtocol: {{ if .Values.tls.existingSecret }}https{{ else }}http{{ end }}
---
# The admin port has its own Service, so that a load balancer for the broker port never exposes it.
apiVersion: v1
kind: Service
metadata:
  name: {{ include "trellis.name" . }}-admin
  namespace: {{ .Release.Namespace | quote }}
  labels:
    {{- include "trellis.labels" . | nindent 4 }}
    app.kubernetes.io/component: admin
spec:
  selector:
    {{- include "trellis.selector" . | nindent 4 }}
  ports:
    - {name: admin, port: 8081, targetPort: admin, appProtocol: http}
