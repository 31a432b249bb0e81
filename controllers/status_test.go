package controllers_test

import (
	"fmt"
	"strings"
	"testing"
	"time"
	"unicode/utf8"

	"github.com/fluxcd/cli-utils/pkg/kstatus/status"
	"github.com/stretchr/testify/assert"
	"github.com/stretchr/testify/require"
	corev1 "k8s.io/api/core/v1"
	metav1 "k8s.io/apimachinery/pkg/apis/meta/v1"
	"k8s.io/apimachinery/pkg/apis/meta/v1/unstructured"
	"k8s.io/apimachinery/pkg/runtime"

	"github.com/telo-operator/telo-operator/api/v1alpha1"
)

func verdict(t *testing.T, a *app) status.Status {
	t.Helper()
	fields, err := runtime.DefaultUnstructuredConverter.ToUnstructured(a)
	require.NoError(t, err)
	result, err := status.Compute(&unstructured.Unstructured{Object: fields})
	require.NoError(t, err)
	return result.Status
}

func TestDeferralLeadsWithTheRootCauseAndRecovers(t *testing.T) {
	f := newFixture(t)
	f.world.deny("init db")
	f.create("shop", to(partNamed("db"), partNamed("users", "db"), partNamed("orders", "db"), partNamed("front", "orders"), partNamed("other")))

	a := f.await("shop", has("Ready", "InitFailed"))
	assert.True(t, strings.HasPrefix(message(a, "Ready"), "db (telo.yaml:7): ERR_RESOURCE_INITIALIZATION_FAILED: cannot init db"), message(a, "Ready"))
	assert.Equal(t, "blocked by db: users, orders, front", message(a, "Deferred"))
	assert.Equal(t, v1alpha1.ResourceStatus{
		Name: "front", Kind: "World.Part", State: "Deferred", Code: "ERR_LOCAL_REF_PENDING", Message: "blocked by db", BlockedBy: "db", Location: "telo.yaml:18",
	}, a.Status.Resources[3])
	assert.Equal(t, status.InProgressStatus, verdict(t, a))
	assert.Contains(t, f.awaitEvent("InitFailed").Note, "cannot init db")

	f.world.allow("init db")
	a = f.await("shop", isReady, lacks("Deferred"), lacks("Reconciling"))
	assert.Equal(t, status.CurrentStatus, verdict(t, a))
	assert.Len(t, f.world.did("init other"), 1, "only what failed is tried again")
}

func TestWithheldProcessEffect(t *testing.T) {
	f := newFixture(t)
	f.world.deny("init db")
	f.world.deny("close db")
	f.create("shop", to(partNamed("db")))

	a := f.await("shop", has("Withheld", "cannot init db", "cannot close db"), has("RecoveryFailed", "cannot close db"), has("Stalled", "Withheld"))
	assert.Equal(t, status.FailedStatus, verdict(t, a))
	f.world.allow("init db")
	f.assertQuiet()
	assert.Len(t, f.world.did("open db"), 1, "a withheld resource is not initialized again")

	f.world.allow("close db")
	f.await("shop", isReady, lacks("Withheld"), lacks("RecoveryFailed"))
}

func TestTimeoutStallsAndGoesOnTrying(t *testing.T) {
	f := newFixture(t)
	f.world.deny("init db")
	f.create("shop", to(partNamed("db")), timeout(time.Second))
	a := f.await("shop", has("Stalled", "TimedOut", "cannot init db"), lacks("Reconciling"))
	assert.Equal(t, status.FailedStatus, verdict(t, a))
	f.world.allow("init db")
	f.await("shop", isReady, lacks("Stalled"))
}

func TestBadInputNamesItsCause(t *testing.T) {
	f := newFixture(t)
	noise := make([]byte, 950<<10)
	for i, state := 0, uint32(1); i < len(noise); i++ {
		state = state*1664525 + 1013904223
		noise[i] = byte(state >> 24)
	}
	cases := map[string]struct {
		edit            edit
		condition, want string
	}{
		"yaml":    {func(a *app) { a.Spec.Manifest = "kind: [" }, "Stalled", "telo.yaml:"},
		"kind":    {to("kind: Run.Sequnce\nmetadata: { name: main }"), "Stalled", "main (telo.yaml:7)"},
		"secret":  {envFromSecret, "Reconciling", "the Secret env, which spec.envFrom names, does not exist"},
		"path":    {func(a *app) { a.Spec.Files = map[string]string{"../x": ""} }, "Stalled", `"../x" leaves`},
		"twice":   {func(a *app) { a.Spec.Files = map[string]string{"./telo.yaml": ""} }, "Stalled", "both spec.manifest and spec.files"},
		"empty":   {func(a *app) { a.Spec.Manifest, a.Spec.Files = "", map[string]string{"other.yaml": ""} }, "Stalled", "there is no telo.yaml"},
		"port":    {func(a *app) { a.Spec.Env = []v1alpha1.EnvVar{{Name: "PORT", Value: "x"}} }, "Stalled", "PORT must be an integer"},
		"size":    {func(a *app) { a.Spec.BinaryFiles = map[string][]byte{"noise": noise} }, "Stalled", "must compress to under 900 KiB"},
		"library": {func(a *app) { a.Spec.Manifest = "kind: Telo.Library\nmetadata: { name: L }" }, "Stalled", "cannot be run"},
	}
	for name, c := range cases {
		f.create(name, to(), c.edit)
	}
	f.create("good", to())
	for name, c := range cases {
		f.await(name, has(c.condition, c.want), has("Ready", c.want))
	}
	f.await("good", isReady)
}

func TestTheCRDRefusesWhatCannotWork(t *testing.T) {
	t.Parallel()
	namespace := cluster.Namespace(t)
	for want, a := range map[string]*app{
		"must suit a Service": {ObjectMeta: metav1.ObjectMeta{Name: "my.app"}},
		"positive duration":   {ObjectMeta: metav1.ObjectMeta{Name: "a"}, Spec: v1alpha1.TeloApplicationSpec{Timeout: &metav1.Duration{}}},
		"exactly one": {ObjectMeta: metav1.ObjectMeta{Name: "a"}, Spec: v1alpha1.TeloApplicationSpec{
			Env: []v1alpha1.EnvVar{{Name: "A", ValueFrom: &v1alpha1.EnvVarSource{}}},
		}},
	} {
		a.Namespace = namespace
		assert.ErrorContains(t, cluster.Client.Create(t.Context(), a), want)
	}
}

func TestS14SettledApplicationsCauseNoWrites(t *testing.T) {
	f := newFixture(t)
	f.world.deny("init db")
	f.create("healthy", to(server("hi"), configMap("settings", "a"), action("hook", "a")))
	f.create("failing", to(partNamed("db")))
	f.await("healthy", isReady)
	f.await("failing", has("Ready", "InitFailed"))
	f.assertQuiet(func() int { return len(f.world.did("open db")) })
}

func TestS15InProgressWhileTheManagerIsDown(t *testing.T) {
	f := newFixture(t)
	f.create("old", to())
	f.await("old", isReady)
	f.stop()
	f.edit("old", to(partNamed("db")))
	f.create("new", to())
	assert.Equal(t, status.InProgressStatus, verdict(t, get[app](f, "old")))
	assert.Equal(t, status.InProgressStatus, verdict(t, get[app](f, "new")))
}

func TestS17HugeFailuresStillFit(t *testing.T) {
	f := newFixture(t)
	f.world.change(func() { f.world.denied["init db"] = strings.Repeat("€🙂", 15_000) })
	documents := []string{partNamed("db")}
	for i := range 5000 {
		documents = append(documents, partNamed(fmt.Sprint("p", i), "db"))
	}
	f.create("huge", to(documents...))
	a := f.await("huge", has("Ready", "€🙂"), has("Deferred", "and 4995 more"))
	assert.Len(t, a.Status.Resources, 100)
	assert.Equal(t, "db", a.Status.Resources[0].Name)
	assert.NotContains(t, message(a, "Ready"), string(utf8.RuneError))
	assert.Contains(t, f.awaitEvent("InitFailed").Note, "€🙂")
}

func TestS19TheCacheHoldsNobodysData(t *testing.T) {
	f := newFixture(t)
	for _, kind := range []string{"Secret", "ConfigMap"} {
		cluster.Apply(t, f.ns, "{apiVersion: v1, kind: "+kind+", metadata: {name: other}, data: {key: c2VzYW1l}}")
		cached := &metav1.PartialObjectMetadata{TypeMeta: metav1.TypeMeta{APIVersion: "v1", Kind: kind}}
		f.until("it is cached", func() bool { return f.manager.GetCache().Get(t.Context(), f.key("other"), cached) == nil })
		assert.NotContains(t, fmt.Sprint(cached), "c2VzYW1l")
	}
	assert.Contains(t, get[corev1.Secret](f, "other").Annotations[corev1.LastAppliedConfigAnnotation], "c2VzYW1l")
}

func TestAShutdownInTheMiddleOfAWriteLogsNoError(t *testing.T) {
	for name, write := range map[string]string{
		"authority": "POST state/secrets", "validators": "POST configmaps", "status": "PATCH teloapplications/shop/status",
	} {
		t.Run(name, func(t *testing.T) {
			f := newFixture(t, func(f *fixture) { f.hanging = write })
			f.create("shop", to(server("hi")))
			f.until("the write hangs", f.hangs.Load)
			f.stop()
			assert.NotRegexp(t, "Reconciler error|validator cache", f.log.String())
		})
	}
}
