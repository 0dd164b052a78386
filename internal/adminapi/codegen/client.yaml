# oapi-codegen's settings for api.gen.go: the types and the client.
package: adminapi
generate:
  models: true
  client: true
compatibility:
  schema-merging-behavior: v1 # allOf embeds a struct instead of copying its fields
output-options:
  name-normalizer: ToCamelCaseWithInitialisms
  additional-initialisms: [OIDC]
  prefer-skip-optional-pointer: true
  prefer-skip-optional-pointer-with-omitzero: true
  skip-enum-validate: true
  user-templates:
    imports.tmpl: codegen/imports.tmpl
    client.tmpl: codegen/client.tmpl
    client-with-responses.tmpl: &nothing "{{print}}\n"
    request-bodies.tmpl: *nothing
