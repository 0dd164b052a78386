# Lets the broker tell one garden from another. Every project member has this already.
apiVersion: rbac.authorization.k8s.io/v1
kind: Role
metadata:
  name: trellis-identity
  namespace: kube-system
rules:
  - apiGroups: [""]
    resources: [configmaps]
    resourceNames: [cluster-identity]
    verbs: [get]
