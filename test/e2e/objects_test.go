//go:build e2e

package e2e

import (
	"strings"
	"testing"

	kstatus "github.com/fluxcd/cli-utils/pkg/kstatus/status"
	"github.com/stretchr/testify/assert"
	"github.com/stretchr/testify/require"
	"k8s.io/apimachinery/pkg/api/meta"
	metav1 "k8s.io/apimachinery/pkg/apis/meta/v1"

	"github.com/telo-operator/telo-operator/api/v1alpha1"
)

// administer creates the application "shop", which may do anything in the cluster. NS stands for the tenant's namespace.
func (t tenant) administer(objects string) {
	t.Helper()
	t.kubectl("create", "clusterrolebinding", t.namespace, "--clusterrole=cluster-admin", "--serviceaccount="+t.namespace+":default")
	cluster.AwaitAccess(t, t.user(), t.namespace, "get", true)
	require.NoError(t, cluster.Client.Create(t.Context(), &v1alpha1.TeloApplication{
		ObjectMeta: metav1.ObjectMeta{Namespace: t.namespace, Name: "shop"},
		Spec: v1alpha1.TeloApplicationSpec{
			Manifest: "kind: Telo.Application\nmetadata: { name: Shop }\nimports: { Kube: builtin:kube }\n---" + strings.ReplaceAll(objects, "NS", t.namespace),
		},
	}))
}

func TestARetainedSecretKeepsItsNamespace(t *testing.T) {
	cluster.StartManager(t)
	team := newTenant(t)
	team.administer(`
kind: Kube.Object
metadata: { name: home }
object: { apiVersion: v1, kind: Namespace, metadata: { name: NS-db } }
---
kind: Kube.Object
metadata: { name: precious }
retain: true
object: { apiVersion: v1, kind: Secret, metadata: { name: precious, namespace: !cel resources.home.object.metadata.name }, stringData: { k: v } }`)
	team.await("shop", v1alpha1.ReadyCondition)
	team.kubectl("delete", "telo", "shop", "--timeout=2m")
	assert.Equal(t, "Active", team.kubectl("get", "namespace", team.namespace+"-db", "-o", "jsonpath={.status.phase}"))
	assert.Equal(t, "dg==", cluster.Kubectl(t, "get", "secret", "precious", "-n", team.namespace+"-db", "-o", "jsonpath={.data.k}"))
}

func TestAFightWithTheAggregatorReadsAsUnhealthyToEveryTool(t *testing.T) {
	cluster.StartManager(t)
	team := newTenant(t)
	team.administer(`
kind: Kube.Object
metadata: { name: part }
object:
  apiVersion: rbac.authorization.k8s.io/v1
  kind: ClusterRole
  metadata: { name: NS-part, labels: { aggregate: NS } }
  rules: [{ apiGroups: [""], resources: [configmaps], verbs: [get] }]
---
kind: Kube.Object
metadata: { name: whole }
object:
  apiVersion: rbac.authorization.k8s.io/v1
  kind: ClusterRole
  metadata: { name: NS-whole }
  aggregationRule: { clusterRoleSelectors: [{ matchLabels: { aggregate: NS } }] }
  rules: []`)
	team.until("it is ready and unhealthy", func() bool {
		conditions := team.application("shop").Status.Conditions
		return meta.IsStatusConditionTrue(conditions, v1alpha1.ReadyCondition) && meta.IsStatusConditionFalse(conditions, v1alpha1.HealthyCondition)
	})
	team.judged("shop", "Degraded", kstatus.InProgressStatus, "clusterrole-aggregation-controller has changed it at rules")
	assert.Regexp(t, `READY +HEALTHY.*\nshop +True +False`, team.kubectl("get", "telo"))
}
