metadata:
  annotations:
    trellis-broker.github.io/instance-id: instance-1
    trellis-broker.github.io/name: Everything
    trellis-broker.github.io/pools: batch
  labels:
    trellis-broker.github.io/instance-id: instance-1
    trellis-broker.github.io/plan: aws
    trellis-broker.github.io/runtime-id: runtime-1
  name: c-golden
spec:
  cloudProfile:
    kind: CloudProfile
    name: aws
  controlPlane:
    highAvailability:
      failureTolerance:
        type: zone
  credentialsBindingName: aws
  extensions:
  - disabled: false
    providerConfig:
      rule:
        action: ALLOW
        cidrs:
        - 192.0.2.0/28
        - 203.0.113.0/24
        type: remote_ip
    type: acl
  - disabled: false
    providerConfig:
      egressFilter:
        blackholingEnabled: true
    type: shoot-networking-filter
  - disabled: false
    type: shoot-dns-service
  - disabled: true
    type: shoot-cert-service
  kubernetes:
    kubeAPIServer:
      structuredAuthentication:
        configMapName: c-golden-oidc
    version: 1.35.4
  maintenance:
    autoUpdate:
      kubernetesVersion: true
      machineImageVersion: true
    timeWindow:
      begin: 230000+0100
      end: 013000+0100
  networking:
    nodes: 10.180.0.0/20
    pods: 100.64.0.0/12
    services: 100.104.0.0/13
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
          cidr: 10.180.0.0/20
        zones:
        - internal: 10.180.3.0/24
          name: us-east-1d
          public: 10.180.2.0/24
          workers: 10.180.0.0/23
        - internal: 10.180.7.0/24
          name: us-east-1a
          public: 10.180.6.0/24
          workers: 10.180.4.0/23
    type: aws
    workers:
    - machine:
        architecture: amd64
        image:
          name: gardenlinux
        type: m6i.xlarge
      maxSurge: 2
      maximum: 8
      minimum: 2
      name: cpu-worker-0
      volume:
        size: 120Gi
        type: gp3
      zones:
      - us-east-1d
      - us-east-1a
    - annotations:
        note: for jobs
      labels:
        example.com/kind: batch
      machine:
        architecture: amd64
        image:
          name: gardenlinux
        type: c7i.xlarge
      maximum: 4
      minimum: 0
      name: batch
      taints:
      - effect: NoSchedule
        key: batch
        value: only
      volume:
        size: 120Gi
        type: gp3
      zones:
      - us-east-1d
    workersSettings:
      sshAccess:
        enabled: false
  purpose: production
  region: us-east-1
status:
  gardener:
    id: ""
    name: ""
    version: ""
  hibernated: false
  technicalID: ""
  uid: ""
