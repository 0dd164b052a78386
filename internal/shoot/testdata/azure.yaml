metadata:
  annotations:
    trellis-broker.github.io/instance-id: instance-1
  labels:
    trellis-broker.github.io/instance-id: instance-1
    trellis-broker.github.io/plan: azure
    trellis-broker.github.io/runtime-id: runtime-1
    trellis-broker.github.io/subaccount: subaccount
    trellis-broker.github.io/tenant: account
  name: c-golden
spec:
  cloudProfile:
    kind: CloudProfile
    name: azure
  credentialsBindingName: azure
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
      apiVersion: azure.provider.extensions.gardener.cloud/v1alpha1
      kind: ControlPlaneConfig
    infrastructureConfig:
      apiVersion: azure.provider.extensions.gardener.cloud/v1alpha1
      kind: InfrastructureConfig
      networks:
        vnet:
          cidr: 10.250.0.0/16
        zones:
        - cidr: 10.250.0.0/19
          name: 1
          natGateway:
            enabled: true
        - cidr: 10.250.32.0/19
          name: 2
          natGateway:
            enabled: true
        - cidr: 10.250.64.0/19
          name: 3
          natGateway:
            enabled: true
      zoned: true
    type: azure
    workers:
    - machine:
        architecture: amd64
        image:
          name: gardenlinux
        type: Standard_D2s_v5
      maxSurge: 3
      maximum: 20
      minimum: 3
      name: cpu-worker-0
      volume:
        size: 80Gi
        type: StandardSSD_LRS
      zones:
      - "1"
      - "2"
      - "3"
    workersSettings:
      sshAccess:
        enabled: false
  purpose: production
  region: westeurope
status:
  gardener:
    id: ""
    name: ""
    version: ""
  hibernated: false
  technicalID: ""
  uid: ""
