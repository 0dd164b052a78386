metadata:
  annotations:
    trellis-broker.github.io/instance-id: instance-1
  labels:
    trellis-broker.github.io/instance-id: instance-1
    trellis-broker.github.io/plan: aws
    trellis-broker.github.io/runtime-id: runtime-1
    trellis-broker.github.io/subaccount: subaccount
    trellis-broker.github.io/tenant: account
  name: c-golden
spec:
  cloudProfile:
    kind: CloudProfile
    name: aws
  credentialsBindingName: aws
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
      apiVersion: aws.provider.extensions.gardener.cloud/v1alpha1
      kind: ControlPlaneConfig
    infrastructureConfig:
      apiVersion: aws.provider.extensions.gardener.cloud/v1alpha1
      kind: InfrastructureConfig
      networks:
        vpc:
          cidr: 10.250.0.0/16
        zones:
        - internal: 10.250.48.0/20
          name: eu-central-1a
          public: 10.250.32.0/20
          workers: 10.250.0.0/19
        - internal: 10.250.112.0/20
          name: eu-central-1b
          public: 10.250.96.0/20
          workers: 10.250.64.0/19
        - internal: 10.250.176.0/20
          name: eu-central-1c
          public: 10.250.160.0/20
          workers: 10.250.128.0/19
    type: aws
    workers:
    - machine:
        architecture: amd64
        image:
          name: gardenlinux
        type: m6i.large
      maxSurge: 3
      maximum: 20
      minimum: 3
      name: cpu-worker-0
      volume:
        size: 80Gi
        type: gp3
      zones:
      - eu-central-1a
      - eu-central-1b
      - eu-central-1c
    workersSettings:
      sshAccess:
        enabled: false
  purpose: production
  region: eu-central-1
status:
  gardener:
    id: ""
    name: ""
    version: ""
  hibernated: false
  technicalID: ""
  uid: ""
