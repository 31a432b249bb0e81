package kube_test

import (
	"testing"

	"github.com/stretchr/testify/require"

	"github.com/telo-operator/telo-operator/internal/modules/kube"
	"github.com/telo-operator/telo-operator/kernel/kerneltest"
)

// What an object does in a cluster is tested with the reconciler, on a real API server.
func TestAnObjectRefusesOutsideACluster(t *testing.T) {
	f := kerneltest.New(t, `
kind: Telo.Application
metadata: { name: Test }
imports: { Kube: builtin:kube }
---
kind: Kube.Object
metadata: { name: settings }
object: { apiVersion: v1, kind: ConfigMap, metadata: { name: settings } }`, kube.Module)
	require.ErrorContains(t, f.Run(), "a Kube.Object runs only in a TeloApplication")
}
