# What the broker may do in its Gardener project's namespace: less than a project member may.
# It cannot read Secrets, so cloud credentials stay out of its reach.
apiVersion: rbac.authorization.k8s.io/v1
kind: Role
metadata:
  name: trellis-project
rules:
  - apiGroups: [core.gardener.cloud]
    resources: [shoots]
    verbs: [get, list, watch, create, patch, delete]
  - apiGroups: [core.gardener.cloud]
    resources: [shoots/adminkubeconfig]
    verbs: [create]
  # The accounts of a pool are found by their labels. A CredentialsBinding only names its Secret.
  - apiGroups: [security.gardener.cloud]
    resources: [credentialsbindings]
    verbs: [list, watch]
  # A Shoot's OIDC settings live in a ConfigMap beside it. A drift report lists those.
  - apiGroups: [""]
    resources: [configmaps]
    verbs: [get, list, create, update, delete]
  # In a Role this covers only the project's own namespace. The broker reads it to report a wrong --project at
  # start.
  - apiGroups: [""]
    resources: [namespaces]
    verbs: [get]
