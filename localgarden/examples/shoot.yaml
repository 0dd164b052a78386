# The smallest Shoot with workers that the local garden admits.
apiVersion: core.gardener.cloud/v1beta1
kind: Shoot
metadata:
  name: demo
  namespace: garden-dev
  annotations:
    # Gardener refuses to delete a Shoot without this.
    confirmation.gardener.cloud/deletion: "true"
spec:
  cloudProfile: {name: aws}
  credentialsBindingName: aws
  region: eu-central-1
  kubernetes: {version: "1.36"}
  networking: {type: calico, nodes: 10.250.0.0/16, pods: 10.96.0.0/13, services: 10.104.0.0/13}
  provider:
    type: aws
    workers:
      - name: cpu-worker-0
        machine: {type: m6i.large}
        minimum: 1
        maximum: 3
        zones: [eu-central-1a]
        volume: {type: gp3, size: 80Gi}
