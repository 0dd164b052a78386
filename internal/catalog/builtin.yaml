# Trellis's built-in catalog. It fits the local garden as it is. For a real landscape, copy it with
# `trellis catalog default > catalog.yaml`, and check your changes with `trellis catalog check`.

# Keys that begin with x- are yours, to hold anchors.
x-common: &common
  extensions:
    - {type: shoot-networking-filter, enabled: true, switchable: true}
    - {type: shoot-dns-service, enabled: false, switchable: true}
    - {type: shoot-cert-service, enabled: false, switchable: true}
  bindings: {defaultSeconds: 3600, minSeconds: 600, maxSeconds: 2592000}
  maintenanceInfo:
    version: 1.0.0
    description: The first version of this plan.

# The addresses from which the broker and the management cluster reach the clusters. Customers are
# offered accessControlList only once these are set.
# egressRanges: [192.0.2.0/28]

services:
  - id: 6f1e0c52-8a3d-4b7e-9c41-2d5b7a90e3f8
    name: kubernetes
    displayName: Kubernetes
    description: A Kubernetes cluster of your own, run by Gardener.
    tags: [kubernetes, gardener]
    plans:
      - <<: *common
        id: 0b9d4a61-53c7-4e28-a1f6-7c3e8d2b5a01
        name: aws
        displayName: Amazon Web Services
        description: A cluster across three zones on Amazon Web Services.
        provider: aws
        cloudProfile: aws
        account: {credentialsBinding: aws}
        volumeType: gp3
        defaults: {region: eu-central-1, machineType: m6i.large}

      - <<: *common
        id: 3c7a1f84-9e02-4d6b-b5c8-41f0a6d97e02
        name: azure
        displayName: Microsoft Azure
        description: A cluster across three zones on Microsoft Azure.
        provider: azure
        cloudProfile: azure
        account: {credentialsBinding: azure}
        volumeType: StandardSSD_LRS
        defaults: {region: westeurope, machineType: Standard_D2s_v5}

      - <<: *common
        id: 8e25b6d0-17fa-4c93-8d4e-b9a3c05f6203
        name: gcp
        displayName: Google Cloud
        description: A cluster across three zones on Google Cloud.
        provider: gcp
        cloudProfile: gcp
        account: {credentialsBinding: gcp}
        volumeType: pd-balanced
        defaults: {region: europe-west3, machineType: n2-standard-2}

      - <<: *common
        id: d41f8c39-6b5e-47a0-92d7-e0c8f3a1b404
        name: openstack
        displayName: OpenStack
        description: A cluster across three zones on OpenStack.
        provider: openstack
        cloudProfile: openstack
        account: {credentialsBinding: openstack}
        openstack: {floatingPool: public, loadBalancerProvider: octavia}
        defaults: {region: eu-de-1, machineType: g_c2_m8}

      - <<: *common
        id: 5a60e7f2-c4b8-4195-bf3a-68d2e9c4d705
        name: trial
        displayName: Trial
        description: One node in one zone on Amazon Web Services, to try things out for 14 days.
        free: true
        quota: 1
        trial: {duration: 14d, gracePeriod: 7d}
        provider: aws
        cloudProfile: aws
        account: {credentialsBinding: aws}
        purpose: evaluation
        volumeType: gp3
        zoneCount: 1
        defaults: {region: eu-central-1, machineType: m6i.large, autoScalerMin: 1, autoScalerMax: 1}
        fixed: [machineType, zones, autoScalerMin, autoScalerMax, volumeSizeGi, additionalWorkerNodePools, highAvailability, deletionProtection]
        extensions:
          - {type: shoot-networking-filter, enabled: true}
        upgrades: [aws]
