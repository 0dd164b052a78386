# What the broker reads outside its project. Every project member has this already.
apiVersion: rbac.authorization.k8s.io/v1
kind: ClusterRole
metadata:
  name: trellis-landscape
rules:
  - apiGroups: [core.gardener.cloud]
    resources: [cloudprofiles]
    verbs: [get, list, watch]
