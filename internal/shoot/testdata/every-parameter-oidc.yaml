data:
  config.yaml: |
    apiVersion: apiserver.config.k8s.io/v1beta1
    jwt:
    - claimMappings:
        groups:
          claim: teams
          prefix: 'oidc:'
        username:
          claim: email
          prefix: ""
      claimValidationRules:
      - claim: tenant
        requiredValue: a=b
      issuer:
        audiences:
        - cluster
        url: https://login.example.com
    kind: AuthenticationConfiguration
metadata:
  labels:
    trellis-broker.github.io/instance-id: instance-1
    trellis-broker.github.io/plan: aws
    trellis-broker.github.io/runtime-id: runtime-1
  name: c-golden-oidc
