//go:build e2e

package e2e

import (
	"testing"

	"github.com/stretchr/testify/assert"
	"github.com/stretchr/testify/require"
	appsv1 "k8s.io/api/apps/v1"
	corev1 "k8s.io/api/core/v1"
	metav1 "k8s.io/apimachinery/pkg/apis/meta/v1"
	"sigs.k8s.io/controller-runtime/pkg/client"

	"github.com/telo-operator/telo-operator/api/v1alpha1"
	"github.com/telo-operator/telo-operator/internal/ledger"
	"github.com/telo-operator/telo-operator/internal/objects"
	"github.com/telo-operator/telo-operator/internal/owned"
	"github.com/telo-operator/telo-operator/internal/runner"
	"github.com/telo-operator/telo-operator/internal/services"
	"github.com/telo-operator/telo-operator/internal/testenv"
)

func (t tenant) awaitCollector(name string) {
	t.Helper()
	t.until("the garbage collector is done with "+name, func() bool { return len(t.application(name).Finalizers) == 1 })
}

func TestCascadeOrphanLeavesTheEffects(t *testing.T) {
	manager := cluster.StartManager(t, reachProvider)
	team, remote := newTenant(t), newProvider(t)
	team.mayEdit(team)
	names := []string{"seen", "missed"}
	for _, name := range names {
		team.put(name, remote, objectDocument(name, "a"), actionDocument(name+"Hook", "a"))
		team.await(name, v1alpha1.ReadyCondition)
	}
	team.kubectl("delete", "telo", "seen", "--cascade=orphan", "--timeout=2m")
	manager.Stop()
	team.kubectl("delete", "telo", "missed", "--cascade=orphan", "--wait=false")
	team.awaitCollector("missed")
	cluster.StartManager(t, reachProvider)
	team.until("it is gone", func() bool { return !team.exists("missed", &v1alpha1.TeloApplication{}) })

	hooks, _ := remote.state()
	assert.Len(t, hooks, len(names))
	for _, name := range names {
		left := &corev1.ConfigMap{}
		require.True(t, team.exists(name, left))
		assert.NotContains(t, left.Annotations, objects.OwnerAnnotation)
		assert.False(t, team.exists(name+"-validators", &corev1.ConfigMap{}))
	}
	team.until("the ledgers are cleared", func() bool {
		return cluster.Kubectl(t, "get", "secrets", "-n", testenv.StateNamespace, "-l", ledger.NamespaceLabel+"="+team.namespace, "-o", "name") == ""
	})
}

// No pod runs here, so the test publishes the Service as the manager would for one that serves.
func TestCascadeForegroundSparesWhatADependentStillNeeds(t *testing.T) {
	manager := cluster.StartManager(t, "--runtime-image=example.com/telo:test")
	team := newTenant(t)
	const idle = "kind: Telo.Application\nmetadata: { name: Idle }"
	registry := &v1alpha1.TeloApplication{
		ObjectMeta: metav1.ObjectMeta{Namespace: team.namespace, Name: "registry"},
		Spec:       v1alpha1.TeloApplicationSpec{Manifest: idle, Dedicated: &v1alpha1.Dedicated{}},
	}
	require.NoError(t, cluster.Client.Create(t.Context(), registry))
	cluster.Apply(t, team.namespace, `
apiVersion: telo.run/v1alpha1
kind: TeloApplication
metadata: { name: shop }
spec: { manifest: "kind: Telo.Application", dependsOn: [{ name: registry }] }`)
	deployment := &appsv1.Deployment{}
	team.until("its Deployment is anchored", func() bool { return team.exists("registry", deployment) && owned.IsAnchored(deployment) })
	namespace := &corev1.Namespace{}
	require.NoError(t, cluster.Client.Get(t.Context(), client.ObjectKey{Name: team.namespace}, namespace))
	clients := owned.Clients{Cached: cluster.Client, Live: cluster.Client}
	require.NoError(t, services.Publish(t.Context(), clients, registry, namespace.UID, nil, []runner.Port{{Name: "http", Port: 80, Target: 80}}))
	team.awaitReason("shop", v1alpha1.DependencyNotReadyReason)
	uids := func() string {
		return team.kubectl("get", "service,deployment", "registry", "-o", "jsonpath={.items[*].metadata.uid}")
	}
	before := uids()

	// Without a manager the dependent stays, and whatever goes is the garbage collector's doing.
	manager.Stop()
	team.kubectl("delete", "telo", "shop", "registry", "--cascade=foreground", "--wait=false")
	team.awaitCollector("registry")
	assert.Equal(t, before, uids())
	assert.NotContains(t, team.kubectl("get", "service,deployment", "registry", "-o", "yaml"), "deletionTimestamp")

	cluster.StartManager(t, "--runtime-image=example.com/telo:test")
	team.until("all is gone", func() bool { return team.kubectl("get", "telo,services,deployments", "-o", "name") == "" })
}
