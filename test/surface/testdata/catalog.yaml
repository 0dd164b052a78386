# A catalog that turns on every optional field of the OSB catalog and every parameter.
egressRanges: [192.0.2.0/28]
services:
  - id: service
    name: kubernetes
    description: A cluster.
    tags: [kubernetes]
    displayName: Kubernetes
    longDescription: A Kubernetes cluster.
    providerDisplayName: Example
    imageUrl: https://trellis.example/icon.svg
    documentationUrl: https://trellis.example/docs
    supportUrl: https://trellis.example/support
    plans:
      - id: trial
        name: aws
        description: A trial on Amazon Web Services.
        displayName: Trial
        bullets: [Three zones]
        costs: [{amount: {eur: 1}, unit: MONTHLY}]
        maintenanceInfo: {version: 1.0.0, description: The first version.}
        trial: {duration: 14d, gracePeriod: 7d}
        provider: aws
        cloudProfile: aws
        account: {credentialsBinding: aws}
        volumeType: gp3
        defaults: {region: eu-central-1, machineType: m6i.large}
        extensions:
          - {type: shoot-networking-filter, enabled: true, switchable: true}
          - {type: shoot-dns-service, enabled: false, switchable: true, providerConfigSchema: {type: object}}
      - id: azure
        name: azure
        description: A cluster on Microsoft Azure.
        provider: azure
        cloudProfile: azure
        account: {credentialsBinding: azure}
        volumeType: StandardSSD_LRS
        defaults: {region: westeurope, machineType: Standard_D2s_v5}
        kyma: {channel: regular, modules: [{name: istio}]}
      - id: gcp
        name: gcp
        description: A cluster on Google Cloud.
        provider: gcp
        cloudProfile: gcp
        account: {credentialsBinding: gcp}
        volumeType: pd-balanced
        defaults: {region: europe-west3, machineType: n2-standard-2}
      - id: openstack
        name: openstack
        description: A cluster on OpenStack.
        provider: openstack
        cloudProfile: openstack
        account: {credentialsBinding: openstack}
        openstack: {floatingPool: public, loadBalancerProvider: octavia}
        defaults: {region: eu-de-1, machineType: g_c2_m8}
