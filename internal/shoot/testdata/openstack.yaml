metadata:
  annotations:
    trellis-broker.github.io/instance-id: instance-1
  labels:
    trellis-broker.github.io/instance-id: instance-1
    trellis-broker.github.io/plan: openstack
    trellis-broker.github.io/runtime-id: runtime-1
    trellis-broker.github.io/subaccount: subaccount
    trellis-broker.github.io/tenant: account
  name: c-golden
spec:
  cloudProfile:
    kind: CloudProfile
    name: openstack
  credentialsBindingName: openstack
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
      apiVersion: openstack.provider.extensions.gardener.cloud/v1alpha1
      kind: ControlPlaneConfig
      loadBalancerProvider: octavia
    infrastructureConfig:
      apiVersion: openstack.provider.extensions.gardener.cloud/v1alpha1
      floatingPoolName: public
      kind: InfrastructureConfig
      networks:
        workers: 10.250.0.0/16
    type: openstack
    workers:
    - machine:
        architecture: amd64
        image:
          name: gardenlinux
        type: g_c2_m8
      maxSurge: 3
      maximum: 20
      minimum: 3
      name: cpu-worker-0
      zones:
      - eu-de-1a
      - eu-de-1b
      - eu-de-1d
    workersSettings:
      sshAccess:
        enabled: false
  purpose: production
  region: eu-de-1
status:
  gardener:
    id: ""
    name: ""
    version: ""
  hibernated: false
  technicalID: ""
  uid: ""
