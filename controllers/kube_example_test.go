package controllers_test

import (
	"fmt"
	"testing"

	"github.com/stretchr/testify/assert"
	"github.com/stretchr/testify/require"
	appsv1 "k8s.io/api/apps/v1"
	corev1 "k8s.io/api/core/v1"
	networkingv1 "k8s.io/api/networking/v1"
	"sigs.k8s.io/controller-runtime/pkg/client"
)

// rollOut reports a Deployment as available once its containers have a limit on memory, as its controller would.
func (f *fixture) rollOut(name, memory string) {
	f.Helper()
	var web *appsv1.Deployment
	f.until(name+" may have "+memory, func() bool {
		web = f.deployment(name)
		return web != nil && web.Spec.Template.Spec.Containers[0].Resources.Limits.Memory().String() == memory
	})
	patch, count := client.MergeFrom(web.DeepCopy()), *web.Spec.Replicas
	web.Status = appsv1.DeploymentStatus{
		ObservedGeneration: web.Generation, Replicas: count, UpdatedReplicas: count, ReadyReplicas: count, AvailableReplicas: count,
		Conditions: []appsv1.DeploymentCondition{
			{Type: appsv1.DeploymentAvailable, Status: corev1.ConditionTrue},
			{Type: appsv1.DeploymentProgressing, Status: corev1.ConditionTrue, Reason: rolledOut},
		},
	}
	require.NoError(f, cluster.Client.Status().Patch(f.Context(), web, patch))
}

func TestTheWebAppExample(t *testing.T) {
	const example = "../examples/webapp"
	f := newFixture(t)
	cluster.Kubectl(t, "apply", "-f", example+"/platform/defaults.yaml")
	f.kubectl("apply", "-f", example+"/platform/rights.yaml")
	forecast, _ := f.telo("", "plan", "-k", example)
	assert.Contains(t, forecast, "Plan: 7 to create, 1 to publish.")
	assert.Contains(t, forecast, "+    deployments:\n      +    - storefront-stable\n      +    - storefront-canary\n      +    url: (known after apply)\n")
	f.kubectl("apply", "-k", example)
	expect := func(memory string, host func() string) {
		t.Helper()
		f.rollOut("storefront-stable", memory)
		f.rollOut("storefront-canary", memory)
		f.await("shop", isReady, isHealthy, has("Validated", "Succeeded"), func(a *app) bool {
			return shows(fmt.Sprintf(`{"storefront": {"url": "http://%s", "deployments": ["storefront-stable", "storefront-canary"]}}`, host()))(a)
		})
	}
	expect("128Mi", func() string { return f.service("storefront").Spec.ClusterIP })
	assert.EqualValues(t, 2, *f.deployment("storefront-stable").Spec.Replicas)
	assert.Nil(t, get[networkingv1.Ingress](f, "storefront"))
	session := f.secret("storefront-session")

	forecast, code := f.telo("", "plan", "-k", example)
	assert.Zero(t, code, forecast)

	f.edit("shop", setEnv("PUBLIC", "true"))
	expect("128Mi", func() string { return "storefront.apps.example.com" })
	cluster.Kubectl(t, "patch", "-n", "platform", "configmap/web-defaults", "-p", `{"data": {"domain": "example.org", "memory": "256Mi"}}`)
	expect("256Mi", func() string { return "storefront.example.org" })
	assert.Equal(t, session, f.secret("storefront-session"))

	f.delete("shop")
	f.awaitGone("shop")
	assert.Empty(t, f.kubectl("get", "deployments,services,ingresses,secrets", "-l", "telo.run/application=shop", "-o", "name"))
}
