# A catalog whose one plan also gets a Kyma resource in the management cluster, from which Kyma's
# lifecycle manager installs modules. Try it with: TRELLIS_CATALOG=examples/kyma-catalog.yaml make run
services:
  - id: 91c3b7e4-2f68-4a0d-8b15-c7e0d4a9f362
    name: kyma
    description: A Kubernetes cluster with Kyma's modules.
    plans:
      - id: e7a4d2c8-5b91-4f37-a6e0-38c1f9b5d470
        name: kyma-aws
        description: Kyma across three zones on Amazon Web Services.
        provider: aws
        cloudProfile: aws
        account: {credentialsBinding: aws}
        volumeType: gp3
        defaults: {region: eu-central-1, machineType: m6i.xlarge}
        extensions:
          - {type: shoot-networking-filter, enabled: true}
        kyma:
          channel: regular
          modules:
            - {name: istio}
            - {name: api-gateway}
            - {name: btp-operator, customResourcePolicy: CreateAndDelete}
