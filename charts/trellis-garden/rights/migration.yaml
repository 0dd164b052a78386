# Optional: lets an operator move a control plane to another seed. A project member lacks this,
# so only the landscape's administrator can grant it.
apiVersion: rbac.authorization.k8s.io/v1
kind: Role
metadata:
  name: trellis-migration
rules:
  - apiGroups: [core.gardener.cloud]
    resources: [shoots/binding]
    verbs: [update]
