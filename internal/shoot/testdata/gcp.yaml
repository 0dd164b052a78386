metadata:
  annotations:
    trellis-broker.github.io/instance-id: instance-1
  labels:
    trellis-broker.github.io/instance-id: instance-1
    trellis-broker.github.io/plan: gcp
    trellis-broker.github.io/runtime-id: runtime-1
    trellis-broker.github.io/subaccount: subaccount
    trellis-broker.github.io/tenant: account
  name: c-golden
spec:
  cloudProfile:
    kind: CloudProfile
    name: gcp
  credentialsBindingName: gcp
  extensions:
  - disabled: false
    type: shoot-networking-filter
  - disabled: true
    type: shoot-dns-service
  - disabled: true
    type: shoot-cert-service
  kubernetes:
    version: 1.36.5
  maintenance:
    autoUpdate:
      kubernetesVersion: true
      machineImageVersion: true
  networking:
    nodes: 10.250.0.0/16
    pods: 10.96.0.0/13
    services: 10.104.0.0/13
    type: calico
  provider:
    controlPlaneConfig:
      apiVersion: gcp.provider.extensions.gardener.cloud/v1alpha1
      kind: ControlPlaneConfig
      zone: europe-west3-a
    infrastructureConfig:
      apiVersion: gcp.provider.extensions.gardener.cloud/v1alpha1
      kind: InfrastructureConfig
      networks:
        workers: 10.250.0.0/16
    type: gcp
    workers:
    - machine:
        architecture: amd64
        image:
          name: gardenlinux
        type: n2-standard-2
      maxSurge: 3
      maximum: 20
      minimum: 3
      name: cpu-worker-0
      volume:
        size: 80Gi
        type: pd-balanced
      zones:
      - europe-west3-a
      - europe-west3-b
      - europe-west3-c
    workersSettings:
      sshAccess:
        enabled: false
  purpose: production
  region: europe-west3
status:
  gardener:
    id: ""
    name: ""
    version: ""
  hibernated: false
  technicalID: ""
  uid: ""
