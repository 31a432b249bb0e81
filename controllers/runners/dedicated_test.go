package runners_test

import (
	"testing"

	"github.com/stretchr/testify/assert"
	"github.com/stretchr/testify/require"
	appsv1 "k8s.io/api/apps/v1"
	corev1 "k8s.io/api/core/v1"
	metav1 "k8s.io/apimachinery/pkg/apis/meta/v1"

	"github.com/telo-operator/telo-operator/controllers/runners"
	"github.com/telo-operator/telo-operator/internal/fleet"
)

func (f *fixture) dedicated(app string) (fleet.Key, *fleet.Dedicated) {
	owner := cluster.Application(f, f.ns, app)
	return fleet.Key{Namespace: f.ns, Name: app, Dedicated: true},
		&fleet.Dedicated{Owner: owner.ObjectMeta, ServiceAccount: "default", Settings: "first", Replicas: new(int32(1))}
}

// changed returns a copy, since the fleet's must stay as it is.
func changed(dedicated *fleet.Dedicated, change func(*fleet.Dedicated)) *fleet.Dedicated {
	other := *dedicated
	change(&other)
	return &other
}

func TestADedicatedRunnerIsAsItsApplicationSays(t *testing.T) {
	f := newFixture(t, func(o *runners.Options) { o.MayWrite = true })
	f.kubectl("label", "namespace", f.ns, "pod-security.kubernetes.io/enforce=restricted")
	key, dedicated := f.dedicated("shop")
	dedicated.Replicas = new(int32(2))
	dedicated.Pods.NodeSelector, dedicated.Pods.VolumeClaimName = map[string]string{"pool": "a"}, "mine"
	f.use("shop", key, dedicated)
	d := f.deployment("shop", hasReplicas(2))
	assert.True(t, metav1.IsControlledBy(d, &dedicated.Owner))
	assert.Equal(t, map[string]string{"pool": "a"}, d.Spec.Template.Spec.NodeSelector)
	assert.Empty(t, d.Spec.Template.Spec.Containers[0].Resources)
	assert.Subset(t, d.Spec.Template.Spec.Containers[0].Args, []string{"--dedicated=shop", "--files=/data", "--location=pvc/mine"})
	assert.Empty(t, f.kubectl("get", "pvc", "-o", "name"))
	f.pod(d, serving())

	f.use("shop", key, changed(dedicated, func(d *fleet.Dedicated) { d.Settings, d.Replicas = "second", nil }))
	f.seen("shop", func(c *assert.CollectT, seen fleet.Observation) {
		require.Len(c, seen.Places, 1)
		assert.Equal(c, "first", seen.Places[0].Settings)
		assert.False(c, seen.Places[0].Current)
		assert.EqualValues(c, 2, seen.Wanted)
	})

	// An application that moves away says nothing more of its pods.
	generation := f.deployment("shop").Generation
	f.use("shop", key, nil)
	f.kubectl("delete", "secret", "telo-dedicated-shop.tls")
	await[corev1.Secret](f, f.ns, "telo-dedicated-shop.tls")
	assert.Equal(t, generation, f.deployment("shop").Generation)
}

func TestTheKeptRevisionChangesWithItsTagAndRestartsNothing(t *testing.T) {
	f := newFixture(t)
	key, dedicated := f.dedicated("shop")
	keep := func(tag string, kept []byte) {
		f.use("shop", key, changed(dedicated, func(d *fleet.Dedicated) { d.Kept, d.KeptTag = kept, tag }))
	}
	const name = "telo-dedicated-shop.kept"
	holds := func(text string) func(*corev1.Secret) bool {
		return func(s *corev1.Secret) bool { return string(s.Data["revision"]) == text }
	}
	keep("", nil)
	before := f.deployment("shop")
	keep("1", []byte("one"))
	await(f, f.ns, name, holds("one"))
	keep("1", []byte("one, packed again"))
	f.briefly(func() bool { return holds("one")(await[corev1.Secret](f, f.ns, name)) })
	keep("2", nil)
	f.briefly(func() bool { return holds("one")(await[corev1.Secret](f, f.ns, name)) })
	keep("2", []byte("two"))
	await(f, f.ns, name, holds("two"))
	f.kubectl("patch", "secret", name, "-p", `{"stringData":{"revision":"edited"}}`)
	await(f, f.ns, name, holds("two"))
	keep("3", []byte{})
	await(f, f.ns, name, func(s *corev1.Secret) bool { return len(s.Data) == 0 })
	keep("4", []byte("four"))
	await(f, f.ns, name, holds("four"))
	keep("5", make([]byte, 2<<20))
	await(f, f.ns, name, holds(""))
	assert.Equal(t, before.Generation, f.deployment("shop").Generation)
}

func TestARetryReplacesOnlyFailingPods(t *testing.T) {
	f := newFixture(t)
	key, dedicated := f.dedicated("shop")
	f.use("shop", key, dedicated)
	d := f.deployment("shop")
	good, bad := f.pod(d, serving()), f.pod(d, waiting("ImagePullBackOff"))
	f.troubled("shop", "cannot pull")
	f.use("shop", key, changed(dedicated, func(d *fleet.Dedicated) { d.Retry = "now" }))
	require.Eventually(t, func() bool { return f.isEnding(bad) }, patience, tick)
	next := f.pod(d, waiting("ImagePullBackOff"))
	f.briefly(func() bool { return !f.isEnding(good) && !f.isEnding(next) })
}

// earlier is what the release before runners made for a dedicated application.
const earlier = `
apiVersion: apps/v1
kind: Deployment
metadata: { name: shop, labels: { telo.run/generated-for: shop } }
spec:
  selector: { matchLabels: { telo.run/generated-for: shop } }
  template:
    metadata: { labels: { telo.run/generated-for: shop, telo.run/bundle: 0123456789abcdef } }
    spec: { containers: [{ name: telo, image: earlier, args: [run] }] }
---
apiVersion: v1
kind: ConfigMap
metadata: { name: shop-0123456789abcdef, labels: { telo.run/generated-for: shop, telo.run/bundle: 0123456789abcdef } }
---
apiVersion: v1
kind: Secret
metadata: { name: shop-0123456789abcdef, labels: { telo.run/generated-for: shop, telo.run/bundle: 0123456789abcdef } }
---
apiVersion: v1
kind: ConfigMap
metadata: { name: shop-validators, labels: { telo.run/generated-for: shop } }
`

func TestAnEarlierDeploymentRollsInPlaceAndThenLosesItsBundles(t *testing.T) {
	f := newFixture(t)
	const bundle = "shop-0123456789abcdef"
	f.apply(earlier)
	before := f.deployment("shop")
	key, dedicated := f.dedicated("shop")
	f.use("shop", key, dedicated)
	d := f.deployment("shop", func(d *appsv1.Deployment) bool { return d.Spec.Template.Spec.Containers[0].Image == image })
	assert.Equal(t, before.UID, d.UID)
	f.briefly(func() bool {
		return f.exists(f.ns, bundle, &corev1.Secret{}) && f.exists(f.ns, bundle, &corev1.ConfigMap{})
	})
	f.rollOut(d)
	f.awaitGone(f.ns, bundle, &corev1.Secret{})
	f.awaitGone(f.ns, bundle, &corev1.ConfigMap{})
	assert.True(t, f.exists(f.ns, "shop-validators", &corev1.ConfigMap{}))
}

func TestAnEarlierDeploymentThatIsNotNeededGoes(t *testing.T) {
	f := newFixture(t)
	f.apply(earlier)
	key, _ := f.dedicated("shop")
	f.fleet.Use(f.app("shop"), map[fleet.Key]fleet.Use{key: {}})
	f.awaitGone(f.ns, "shop", &appsv1.Deployment{})
	f.awaitGone(f.ns, "shop-0123456789abcdef", &corev1.Secret{})
}
