# oapi-codegen's settings for server/routes.gen.go: the handlers' interface and the routes.
package: server
generate:
  std-http-server: true
output-options:
  name-normalizer: ToCamelCaseWithInitialisms
  user-templates:
    imports.tmpl: codegen/imports.tmpl
    server-interface.tmpl: codegen/server.tmpl
    server-middleware.tmpl: &nothing "{{print}}\n"
    server-handler.tmpl: *nothing
