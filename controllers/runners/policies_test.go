package runners_test

import (
	"testing"

	"github.com/stretchr/testify/assert"
	"github.com/stretchr/testify/require"
	appsv1 "k8s.io/api/apps/v1"
	corev1 "k8s.io/api/core/v1"
	networkingv1 "k8s.io/api/networking/v1"
	policyv1 "k8s.io/api/policy/v1"
	metav1 "k8s.io/apimachinery/pkg/apis/meta/v1"
	"k8s.io/apimachinery/pkg/labels"
	"sigs.k8s.io/yaml"
)

func (f *fixture) policy(name, spec string) {
	f.Helper()
	f.apply("apiVersion: networking.k8s.io/v1\nkind: NetworkPolicy\nmetadata: { name: " + name + " }\nspec: " + spec)
}

func selects(t *testing.T, selector *metav1.LabelSelector, pod *corev1.Pod) bool {
	parsed, err := metav1.LabelSelectorAsSelector(selector)
	require.NoError(t, err)
	return parsed.Matches(labels.Set(pod.Labels))
}

func TestTheManagerIsAdmittedOnlyWhereAPolicyIsolatesTheRunner(t *testing.T) {
	f := newFixture(t)
	f.policy("outgoing", "{ podSelector: {}, policyTypes: [Egress] }")
	f.policy("others", "{ podSelector: { matchLabels: { tier: closed } } }")
	f.use("shop", f.shared("default"), nil)
	first := f.deployment(defaultName)
	open := f.pod(first, serving())
	f.briefly(func() bool { return !f.exists(f.ns, defaultName, &networkingv1.NetworkPolicy{}) })

	// The pod that still serves is not isolated, and must not come to be.
	f.teloRunner("default", "{ podTemplate: { metadata: { labels: { tier: closed } } } }")
	closed := f.pod(f.deployment(defaultName, func(d *appsv1.Deployment) bool { return d.Generation > first.Generation }), serving())
	access := await[networkingv1.NetworkPolicy](f, f.ns, defaultName)
	assert.True(t, selects(t, &access.Spec.PodSelector, closed))
	assert.False(t, selects(t, &access.Spec.PodSelector, open))
	rules, err := yaml.Marshal(access.Spec.Ingress)
	require.NoError(t, err)
	assert.YAMLEq(t, `
- ports: [{ port: 9465, protocol: TCP }]
  from:
    - namespaceSelector: { matchLabels: { kubernetes.io/metadata.name: `+f.options.StateNamespace+` } }
      podSelector: { matchLabels: { app.kubernetes.io/name: telo-operator } }
`, string(rules))
	assert.Equal(t, []networkingv1.PolicyType{networkingv1.PolicyTypeIngress}, access.Spec.PolicyTypes)
	require.Len(t, access.OwnerReferences, 1)
	assert.Equal(t, "others", access.OwnerReferences[0].Name)

	f.policy("all", "{ podSelector: {} }")
	await(f, f.ns, defaultName, func(p *networkingv1.NetworkPolicy) bool { return selects(t, &p.Spec.PodSelector, open) })
	f.kubectl("delete", "networkpolicy", "all", "others")
	f.awaitGone(f.ns, defaultName, &networkingv1.NetworkPolicy{})
}

func TestSeveralReplicasHaveExactlyOneDisruptionBudget(t *testing.T) {
	f := newFixture(t)
	f.use("shop", f.shared("default"), nil)
	pod := f.pod(f.deployment(defaultName), serving())
	assert.False(t, f.exists(f.ns, defaultName, &policyv1.PodDisruptionBudget{}))

	f.teloRunner("default", "{ replicas: 3 }")
	assert.True(t, selects(t, await[policyv1.PodDisruptionBudget](f, f.ns, defaultName).Spec.Selector, pod))
	f.kubectl("create", "poddisruptionbudget", "theirs", "--selector=telo.run/runner=default", "--min-available=2")
	f.awaitGone(f.ns, defaultName, &policyv1.PodDisruptionBudget{})
	f.kubectl("delete", "poddisruptionbudget", "theirs")
	await[policyv1.PodDisruptionBudget](f, f.ns, defaultName)
	f.teloRunner("default", "{ replicas: 1 }")
	f.awaitGone(f.ns, defaultName, &policyv1.PodDisruptionBudget{})
}
