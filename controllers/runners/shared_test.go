package runners_test

import (
	"testing"
	"time"

	"github.com/stretchr/testify/assert"
	"github.com/stretchr/testify/require"
	appsv1 "k8s.io/api/apps/v1"
	corev1 "k8s.io/api/core/v1"
	"k8s.io/apimachinery/pkg/api/meta"
	"sigs.k8s.io/controller-runtime/pkg/client"

	"github.com/telo-operator/telo-operator/api/v1alpha1"
	"github.com/telo-operator/telo-operator/controllers/runners"
	"github.com/telo-operator/telo-operator/internal/fleet"
	"github.com/telo-operator/telo-operator/internal/pki"
)

func TestARunnerComesWithItsFirstApplicationAndGoesWithItsLast(t *testing.T) {
	f := newFixture(t, func(o *runners.Options) { o.MayWrite = true })
	f.kubectl("label", "namespace", f.ns, "pod-security.kubernetes.io/enforce=restricted")
	f.use("shop", f.shared("default"), nil)
	d := f.deployment(defaultName)
	pod := f.pod(d, serving())
	f.seen("shop", func(c *assert.CollectT, seen fleet.Observation) {
		assert.Equal(c, fleet.Observation{Wanted: 1, Places: []fleet.Place{
			{ID: pod.Name, Address: "127.0.0.1:9465", IP: "127.0.0.1", Current: true, Routed: true},
		}}, seen)
	})
	assert.Subset(t, pod.Labels, f.shared("default").Selector())

	f.use("blog", f.shared("default"), nil)
	f.leave("shop")
	f.briefly(func() bool { return f.deployment(defaultName).Generation == d.Generation })

	f.leave("blog")
	f.awaitGone(f.ns, defaultName, &appsv1.Deployment{})
	f.briefly(func() bool { return f.exists(f.ns, defaultName+".tls", &corev1.Secret{}) })
	f.end(pod)
	f.awaitGone(f.ns, defaultName+".tls", &corev1.Secret{})
	claim := await[corev1.PersistentVolumeClaim](f, f.ns, defaultName)
	assert.Nil(t, claim.DeletionTimestamp)
	assert.Empty(t, claim.OwnerReferences)
	assert.Subset(t, pod.Spec.Containers[0].Args, []string{"--files=/data/v1", "--location=pvc/telo-runner-default/v1"})
}

func TestANewManagerWritesNothingAndRemovesNothingBeforeItHasHeardEveryone(t *testing.T) {
	f := newFixture(t, func(o *runners.Options) { o.MayWrite = true })
	f.teloRunner("pool", "{ replicas: 2, podTemplate: { metadata: { labels: { team: a } } } }")
	f.apply("apiVersion: networking.k8s.io/v1\nkind: NetworkPolicy\nmetadata: { name: closed }\nspec: { podSelector: {} }")
	f.use("shop", f.shared("pool"), nil)
	d := f.deployment("telo-runner-pool")
	pod := f.pod(d, serving())
	f.pod(d, serving())
	f.rollOut(d)
	await(f, f.ns, "pool", hasReason(v1alpha1.RunningReason))

	f.stop()
	before := f.writes.Load()
	f.restart()
	f.fleet.Look(f.app("shop"), f.shared("pool"))
	f.seen("shop", func(c *assert.CollectT, seen fleet.Observation) { assert.Len(c, seen.Places, 2) })
	f.use("shop", f.shared("pool"), nil)
	f.kubectl("annotate", "pod", pod.Name, "touched=yes")
	f.briefly(func() bool { return f.writes.Load() == before })

	// The application is deleted while no manager runs.
	f.stop()
	f.leave("shop")
	f.restart()
	f.awaitGone(f.ns, d.Name, &appsv1.Deployment{})
}

func TestDriftIsRepairedAndARestartIsNot(t *testing.T) {
	f := newFixture(t)
	f.use("shop", f.shared("default"), nil)
	original := f.deployment(defaultName)
	isOriginal := func(d *appsv1.Deployment) bool {
		return assert.ObjectsAreEqual(original.Spec.Template.Spec, d.Spec.Template.Spec) && *d.Spec.Replicas == 1
	}
	for _, drift := range [][]string{
		{"set", "env", "deployment/" + defaultName, "ADDED=1"},
		{"scale", "deployment/" + defaultName, "--replicas=3"},
		{"delete", "deployment/" + defaultName},
	} {
		f.kubectl(drift...)
		f.deployment(defaultName, isOriginal)
	}

	old := f.pod(original, serving())
	f.kubectl("rollout", "restart", "deployment/"+defaultName)
	f.seen("shop", func(c *assert.CollectT, seen fleet.Observation) {
		require.Len(c, seen.Places, 1)
		assert.False(c, seen.Places[0].Current, old.Name)
	})
	f.briefly(func() bool {
		return f.deployment(defaultName).Spec.Template.Annotations["kubectl.kubernetes.io/restartedAt"] != ""
	})
}

func TestObjectsOfTheSameNameAreLeftAlone(t *testing.T) {
	f := newFixture(t)
	f.kubectl("create", "deployment", defaultName, "--image=theirs")
	theirs := f.deployment(defaultName)
	f.use("shop", f.shared("default"), nil)
	f.troubled("shop", "the Deployment telo-runner-default exists and is not this runner's")
	f.leave("shop")
	f.awaitGone(f.ns, defaultName+".tls", &corev1.Secret{})
	assert.Equal(t, theirs, f.deployment(defaultName))

	f.kubectl("delete", "deployment", defaultName)
	f.kubectl("create", "secret", "generic", defaultName+".tls")
	f.use("shop", f.shared("default"), nil)
	f.troubled("shop", "the Secret telo-runner-default.tls exists")
	f.kubectl("delete", "secret", defaultName+".tls")
	f.troubled("shop", "")
	f.deployment(defaultName)
}

func hasReason(reason string) func(*v1alpha1.TeloRunner) bool {
	return func(r *v1alpha1.TeloRunner) bool {
		ready := meta.FindStatusCondition(r.Status.Conditions, v1alpha1.ReadyCondition)
		return r.Status.ObservedGeneration == r.Generation && ready != nil && ready.Reason == reason
	}
}

func TestR11ATeloRunnerScalesAndStaysWhileItIsInUse(t *testing.T) {
	f := newFixture(t)
	f.use("shop", f.shared("pool"), nil)
	f.troubled("shop", "the TeloRunner pool does not exist")
	f.teloRunner("pool", "{}")
	f.troubled("shop", "")
	await(f, f.ns, "pool", hasReason(v1alpha1.ProgressingReason))

	f.kubectl("scale", "telorunner/pool", "--replicas=2")
	d := f.deployment("telo-runner-pool", hasReplicas(2))
	f.pod(d, serving())
	f.pod(d, serving())
	f.rollOut(d)
	status := await(f, f.ns, "pool", hasReason(v1alpha1.RunningReason), func(r *v1alpha1.TeloRunner) bool { return r.Status.ReadyReplicas == 2 }).Status
	status.Conditions = nil
	assert.Equal(t, v1alpha1.TeloRunnerStatus{ObservedGeneration: 2, Applications: 1, Replicas: 2, ReadyReplicas: 2, Selector: "telo.run/runner=pool"}, status)

	f.kubectl("delete", "telorunner/pool", "--wait=false")
	held := await(f, f.ns, "pool", hasReason(v1alpha1.DeletingReason))
	assert.Contains(t, held.Status.Conditions[0].Message, "shop")
	f.leave("shop")
	f.awaitGone(f.ns, "pool", &v1alpha1.TeloRunner{})
	f.awaitGone(f.ns, d.Name, &appsv1.Deployment{})
}

func TestR11AnApplicationThatOnlyNamesATeloRunnerHoldsIt(t *testing.T) {
	f := newFixture(t)
	f.teloRunner("default", "{}")
	await(f, f.ns, "default", hasReason(v1alpha1.IdleReason))
	app := cluster.Application(t, f.ns, "shop")
	await(f, f.ns, "default", func(r *v1alpha1.TeloRunner) bool { return len(r.Finalizers) == 1 })
	require.NoError(t, cluster.Client.Delete(t.Context(), app))
	await(f, f.ns, "default", func(r *v1alpha1.TeloRunner) bool { return len(r.Finalizers) == 0 })
	assert.False(t, f.exists(f.ns, defaultName, &appsv1.Deployment{}))
}

func TestAnInvalidPodTemplateLeavesThePodsAndStillScales(t *testing.T) {
	f := newFixture(t)
	f.teloRunner("default", "{}")
	await(f, f.ns, "default", hasReason(v1alpha1.IdleReason))
	f.use("shop", f.shared("default"), nil)
	before := f.deployment(defaultName)

	f.teloRunner("default", "{ replicas: 2, podTemplate: { spec: { nodeSelecter: {} } } }")
	f.troubled("shop", `the podTemplate is not valid: unknown field "spec.nodeSelecter"`)
	assert.Equal(t, before.Spec.Template, f.deployment(defaultName, hasReplicas(2)).Spec.Template)

	f.teloRunner("default", "{ replicas: 3, podTemplate: { spec: { restartPolicy: Never } } }")
	f.troubled("shop", "spec.template.spec.restartPolicy: Unsupported value")
	assert.Equal(t, before.Spec.Template, f.deployment(defaultName, hasReplicas(3)).Spec.Template)
	await(f, f.ns, "default", hasReason(v1alpha1.RunnerUnavailableReason))

	f.teloRunner("default", "{ podTemplate: { spec: { nodeSelector: { pool: a } } } }")
	f.troubled("shop", "")
	f.deployment(defaultName, func(d *appsv1.Deployment) bool { return d.Spec.Template.Spec.NodeSelector["pool"] == "a" })
}

func TestDefaultResourcesPassALimitRange(t *testing.T) {
	f := newFixture(t)
	f.use("shop", f.shared("default"), nil)
	first := f.deployment(defaultName)
	f.apply(`
apiVersion: v1
kind: LimitRange
metadata: { name: tight }
spec:
  limits:
    - { type: Container, min: { cpu: 200m }, max: { cpu: 700m, memory: 400Mi }, maxLimitRequestRatio: { cpu: "3", memory: 1500m } }
    - { type: Pod, max: { memory: 333Mi } }
`)
	fitted := f.deployment(defaultName, func(d *appsv1.Deployment) bool { return d.Generation > first.Generation })
	admit := func(d *appsv1.Deployment) error {
		pod := &corev1.Pod{Spec: d.Spec.Template.Spec}
		pod.Namespace, pod.Name = f.ns, "trial"
		return cluster.Client.Create(t.Context(), pod, client.DryRunAll)
	}
	require.Eventually(t, func() bool { return admit(first) != nil }, patience, tick)
	assert.NoError(t, admit(fitted))
}

func TestTheCertificateIsRepairedWithoutARestart(t *testing.T) {
	f := newFixture(t)
	key := f.shared("default")
	f.use("shop", key, nil)
	before := f.deployment(defaultName)
	isGood := func(secret *corev1.Secret) bool { return f.authority.IsGood(secret.Data, key.ServerName(), time.Now()) }
	await(f, f.ns, defaultName+".tls", isGood)

	f.kubectl("patch", "secret", defaultName+".tls", "-p", `{"stringData":{"tls.crt":"damaged"}}`)
	await(f, f.ns, defaultName+".tls", isGood)
	f.kubectl("delete", "secret", defaultName+".tls")
	await(f, f.ns, defaultName+".tls", isGood)

	var err error
	f.authority, err = pki.NewAuthority()
	require.NoError(t, err)
	f.restart()
	f.use("shop", key, nil)
	await(f, f.ns, defaultName+".tls", isGood)
	assert.Equal(t, before.Generation, f.deployment(defaultName).Generation)
}

func TestPullSecretsAreCopiedAndJoinThoseOfTheAccount(t *testing.T) {
	f := newFixture(t, func(o *runners.Options) { o.PullSecrets = []string{"registry"} })
	manager := func(args ...string) { cluster.Kubectl(t, append(args, "--namespace", f.options.StateNamespace)...) }
	f.kubectl("patch", "serviceaccount", "default", "-p", `{"imagePullSecrets":[{"name":"theirs"}]}`)
	f.use("shop", f.shared("default"), nil)
	f.troubled("shop", "/registry, which the manager's --runner-pull-secrets names, does not exist")
	const copied = defaultName + ".pull-0"
	assert.Equal(t, []corev1.LocalObjectReference{{Name: copied}, {Name: "theirs"}}, f.deployment(defaultName).Spec.Template.Spec.ImagePullSecrets)

	manager("create", "secret", "generic", "registry", "--from-literal=key=private")
	f.troubled("shop", "must have the type kubernetes.io/dockerconfigjson")
	assert.False(t, f.exists(f.ns, copied, &corev1.Secret{}))
	manager("delete", "secret", "registry")
	manager("create", "secret", "docker-registry", "registry", "--docker-server=registry.example", "--docker-username=u", "--docker-password=p")
	f.troubled("shop", "")
	manager("patch", "secret", "registry", "-p", `{"stringData":{".dockerconfigjson":"{}"}}`)
	await(f, f.ns, copied, func(s *corev1.Secret) bool { return string(s.Data[corev1.DockerConfigJsonKey]) == "{}" })

	f.options.PullSecrets = nil
	f.restart()
	f.use("shop", f.shared("default"), nil)
	f.awaitGone(f.ns, copied, &corev1.Secret{})
}

func TestAManagerOutsideAClusterLeavesSharedRunnersAlone(t *testing.T) {
	f := newFixture(t)
	f.use("shop", f.shared("default"), nil)
	before := f.deployment(defaultName)
	f.stop()
	f.leave("shop")
	f.options.Shared = false
	f.restart()
	key, dedicated := f.dedicated("own")
	f.use("own", key, dedicated)
	f.deployment("own")
	f.briefly(func() bool { return f.exists(f.ns, before.Name, &appsv1.Deployment{}) })
}
