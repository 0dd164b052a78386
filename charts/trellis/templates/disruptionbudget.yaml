apiVersion: policy/v1
kind: PodDisruptionBudget
metadata:
  {{- include "trellis.metadata" . | nindent 2 }}
spec:
  maxUnavailable: 1
  # A pod that cannot start serves nobody, and must not hold up a node's drain.
  unhealthyPodEvictionPolicy: AlwaysAllow
  selector:
    matchLabels:
      {{- include "trellis.selector" . | nindent 6 }}
