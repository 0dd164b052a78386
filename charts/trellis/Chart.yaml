apiVersion: v2
name: trellis
description: An Open Service Broker that sells Kubernetes clusters, run by Gardener
type: application
# `make dist` sets both versions.
version: 0.0.0
appVersion: dev
