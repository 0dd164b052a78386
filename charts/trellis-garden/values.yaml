# Install this chart in the garden, with --namespace set to the project's namespace.

serviceAccount:
  create: true
  # Who gets the rights, whether or not this release creates it. Empty leaves them to `subjects`.
  name: trellis
# Further holders of the rights, such as {kind: User, name: trellis}.
subjects: []

# A switch for each file in rights/.
rights:
  project: true
  # Gardener gives these two to whoever is signed in, and a project member cannot create them.
  landscape: false
  identity: false
  # Only the landscape's administrator can grant this.
  migration: false
