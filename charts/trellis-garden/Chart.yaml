apiVersion: v2
name: trellis-garden
description: The account and rights of Trellis in a Gardener project's namespace
type: application
# `make dist` sets both versions.
version: 0.0.0
appVersion: dev
