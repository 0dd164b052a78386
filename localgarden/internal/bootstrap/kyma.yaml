# Enough of Kyma's resource for the broker to write one. Nothing acts on it.
apiVersion: apiextensions.k8s.io/v1
kind: CustomResourceDefinition
metadata:
  name: kymas.operator.kyma-project.io
spec:
  group: operator.kyma-project.io
  scope: Namespaced
  names: {kind: Kyma, listKind: KymaList, plural: kymas, singular: kyma}
  versions:
    - name: v1beta2
      served: true
      storage: true
      subresources: {status: {}}
      additionalPrinterColumns:
        - {name: Channel, type: string, jsonPath: .spec.channel}
        - {name: Age, type: date, jsonPath: .metadata.creationTimestamp}
      schema:
        openAPIV3Schema:
          type: object
          properties:
            spec:
              type: object
              x-kubernetes-preserve-unknown-fields: true
              properties:
                channel: {type: string}
                modules:
                  type: array
                  items:
                    type: object
                    x-kubernetes-preserve-unknown-fields: true
                    required: [name]
                    properties:
                      name: {type: string}
                      channel: {type: string}
                      customResourcePolicy: {type: string, enum: [CreateAndDelete, Ignore]}
            status:
              type: object
              x-kubernetes-preserve-unknown-fields: true
