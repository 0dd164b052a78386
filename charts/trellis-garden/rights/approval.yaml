# Optional: lets the broker see whether its Project requires dual approval for deletions, so that `trellis doctor`
# can warn. A Project is in no namespace, so only the landscape's administrator can grant it.
apiVersion: rbac.authorization.k8s.io/v1
kind: ClusterRole
metadata:
  name: trellis-approval
rules:
  - apiGroups: [core.gardener.cloud]
    resources: [projects]
    verbs: [get]
