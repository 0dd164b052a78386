# Plans that bring a team's own conventions, with no change to Trellis. They all work on the local garden:
#   TRELLIS_CATALOG=examples/conventions-catalog.yaml make run
#   trellis catalog render examples/conventions-catalog.yaml --plan policy -c '{"costCentre": "4711"}'

x-policy: &policy
  parameters:
    costCentre:
      schema: {type: string, pattern: "^[0-9]{4}$", title: Cost centre, description: Who pays for the cluster.}
      required: true
      example: "4711"
  shoot:
    - patch:
        metadata: {labels: {cost-centre: "${parameters.costCentre}"}}
        spec:
          kubernetes: {kubelet: {podPidsLimit: 4096}}
          maintenance: {autoUpdate: {kubernetesVersion: false, machineImageVersion: false}}

x-aws: &aws
  provider: aws
  cloudProfile: aws
  account: {credentialsBinding: aws}
  volumeType: gp3
  defaults: {region: eu-central-1, machineType: m6i.large}

services:
  - id: 4be0c7d1-93a5-4f62-8d07-51c2e9a8b634
    name: kubernetes
    description: A Kubernetes cluster that follows the company's conventions.
    plans:
      - <<: [*aws, *policy]
        id: 17d5f0a2-6c38-4b91-a4e7-02b9c8d3f511
        name: policy
        description: A cluster with a cost centre, a limit on processes, and no automatic updates.

      - <<: *policy
        id: 28e6a1b3-7d49-4ca2-b5f8-13cad9e40622
        name: policy-azure
        description: The same on Microsoft Azure.
        provider: azure
        cloudProfile: azure
        account: {credentialsBinding: azure}
        defaults: {region: westeurope, machineType: Standard_D2s_v5}

      - <<: *policy
        id: 39f7b2c4-8e5a-4db3-86a9-24dbeaf51733
        name: policy-openstack
        description: The same on OpenStack.
        provider: openstack
        cloudProfile: openstack
        account: {credentialsBinding: openstack}
        openstack: {floatingPool: public, loadBalancerProvider: octavia}
        defaults: {region: eu-de-1, machineType: g_c2_m8}

      - <<: *aws
        id: 4a08c3d5-9f6b-4ec4-97ba-35ecfb062844
        name: own-vpc
        description: A cluster in a VPC that exists. The node range must be free in it.
        parameters:
          networking.vpcID:
            schema: {type: string, pattern: "^vpc-[0-9a-f]{8,17}$", description: The id of the VPC.}
            required: true
            updatable: false
            example: vpc-0a1b2c3d
        shoot:
          - patch:
              spec:
                provider:
                  infrastructureConfig: {networks: {vpc: {id: "${parameters.networking.vpcID}", cidr: null}}}

      - <<: *aws
        id: 5b19d4e6-a07c-4fd5-a8cb-46fd0c173955
        name: options
        description: A cluster that can have IPv6, and pools whose pods can run in gVisor.
        parameters:
          networking.dualStack:
            schema: {type: boolean, description: Whether pods and services get IPv6 addresses too.}
            default: false
            updatable: false
          additionalWorkerNodePools[].sandbox:
            schema: {type: boolean, description: Whether the pool offers the runtime class gvisor.}
            default: false
        shoot:
          - if: parameters.networking.dualStack
            patch: {spec: {networking: {ipFamilies: [IPv4, IPv6]}}}
          - if: pool.sandbox
            eachWorker: {cri: {name: containerd, containerRuntimes: [{type: gvisor}]}}

      # Trellis has no code for this provider, so the patch states its two configs.
      - id: 6c2ae5f7-b18d-40e6-b9dc-570e1d284a66
        name: alicloud
        description: A cluster across three zones on Alibaba Cloud.
        provider: alicloud
        cloudProfile: alicloud
        account: {credentialsBinding: alicloud}
        volumeType: cloud_essd
        defaults: {region: eu-central-1, machineType: ecs.g7.large}
        shoot:
          - patch:
              spec:
                provider:
                  controlPlaneConfig:
                    apiVersion: alicloud.provider.extensions.gardener.cloud/v1alpha1
                    kind: ControlPlaneConfig
                  infrastructureConfig:
                    apiVersion: alicloud.provider.extensions.gardener.cloud/v1alpha1
                    kind: InfrastructureConfig
                    networks:
                      vpc: {cidr: "${parameters.networking.nodes}"}
                      zones: >-
                        ${zones.transformList(i, zone,
                        {"name": zone, "workers": cidrSubnet(parameters.networking.nodes, 3, i)})}
