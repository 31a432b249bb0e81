apiVersion: v2
name: telo-operator
description: Runs Telo applications, backends written as YAML manifests, from TeloApplication objects.
type: application
version: 0.2.0
appVersion: latest
kubeVersion: ">=1.30.0-0"
