package controllers_test

import (
	"encoding/json"
	"slices"
	"testing"
	"time"

	"github.com/stretchr/testify/assert"
	"github.com/stretchr/testify/require"
	corev1 "k8s.io/api/core/v1"
	eventsv1 "k8s.io/api/events/v1"
	metav1 "k8s.io/apimachinery/pkg/apis/meta/v1"
	"sigs.k8s.io/controller-runtime/pkg/client"

	"github.com/telo-operator/telo-operator/api/v1alpha1"
	"github.com/telo-operator/telo-operator/internal/ledger"
)

var withPassword = to(`kind: Effect.Action
metadata: { name: gen }
do: [{ name: make, value: !cel uuidv4() }]
outputs: { password: !cel steps.make.result }
undo: [{ name: nothing, value: 0 }]`, configMap("pw", "!cel resources.gen.outputs.password"))

// backup is an application that has been removed by force, with its ledger and its password.
type backup struct {
	*fixture
	app      *app
	secrets  []corev1.Secret
	password string
}

func newBackup(t *testing.T) backup {
	f := newFixture(t)
	f.create("shop", withPassword)
	f.await("shop", isReady)
	f.stop()
	b := backup{fixture: f, secrets: f.ledger("shop"), password: f.configMap("pw").Data["value"]}
	b.app = f.removeByForce("shop")
	return b
}

// restoreLedger writes over what is there.
func (b backup) restoreLedger() {
	b.Helper()
	for _, secret := range b.secrets {
		secret.ObjectMeta = metav1.ObjectMeta{Namespace: secret.Namespace, Name: secret.Name, Labels: secret.Labels}
		if cluster.Client.Create(b.Context(), &secret) != nil {
			require.NoError(b, cluster.Client.Update(b.Context(), &secret))
		}
	}
}

// rewriteHead replaces fields, or with nil removes them.
func (b backup) rewriteHead(changes map[string]any) {
	b.Helper()
	head, fields := b.head("shop"), map[string]any{}
	require.NoError(b, json.Unmarshal(head.Data["head.json"], &fields))
	for name, value := range changes {
		require.Contains(b, fields, name)
		fields[name] = value
		if value == nil {
			delete(fields, name)
		}
	}
	var err error
	head.Data["head.json"], err = json.Marshal(fields)
	require.NoError(b, err)
	require.NoError(b, cluster.Client.Update(b.Context(), head))
}

func (f *fixture) awaitUnclaimed(why ledger.Unclaimed) {
	f.Helper()
	f.until("a ledger is labelled "+string(why), func() bool {
		return slices.ContainsFunc(f.ledger("shop"), func(s corev1.Secret) bool { return s.Labels[ledger.UnclaimedLabel] == string(why) })
	})
	f.until("an Event tells of it", func() bool {
		var events eventsv1.EventList
		require.NoError(f, cluster.Client.List(f.Context(), &events, client.InNamespace(f.state)))
		return slices.ContainsFunc(events.Items, func(e eventsv1.Event) bool { return e.Reason == "LedgerUnclaimed" && e.Action == string(why) })
	})
}

func (b backup) assertTakenUp() {
	b.Helper()
	b.await("shop", isReady, lacks("RecoveryFailed"), effectCount(2))
	assert.Equal(b, b.password, b.configMap("pw").Data["value"])
	head := b.head("shop")
	assert.NotContains(b, head.Labels, ledger.UnclaimedLabel)
	assert.Contains(b, string(head.Data["head.json"]), `"secretUID":"`+string(head.UID))
	b.delete("shop")
	b.awaitGone("shop")
	assert.Nil(b, b.configMap("pw"))
}

func TestARestoredLedgerIsTakenUpInAnyOrder(t *testing.T) {
	for name, restore := range map[string]func(backup){
		"ledger first": func(b backup) {
			b.restoreLedger()
			b.awaitUnclaimed(ledger.NoApplication)
			b.add(b.app)
		},
		"application first": func(b backup) {
			b.add(b.app)
			b.await("shop", has("Ready", "has not been restored yet"))
			b.restoreLedger()
		},
		"application from Git": func(b backup) {
			b.restoreLedger()
			b.awaitUnclaimed(ledger.NoApplication)
			b.create("shop", withPassword)
		},
		"application from Git that has not started": func(b backup) {
			b.create("shop", withPassword, envFromSecret)
			b.await("shop", has("Ready", "SourceUnavailable"))
			b.restoreLedger()
			b.await("shop", effectCount(2))
			b.setToken("sesame")
		},
	} {
		t.Run(name, func(t *testing.T) {
			b := newBackup(t)
			b.rewriteHead(map[string]any{"namespaceUID": "that of the cluster that was lost"})
			b.secrets = b.ledger("shop")
			b.loseLedger("shop")
			b.start()
			restore(b)
			b.assertTakenUp()
		})
	}
}

func TestALedgerThatWasLeftIsTakenUpInItsOwnNamespace(t *testing.T) {
	b := newBackup(t)
	b.start()
	b.awaitUnclaimed(ledger.NoApplication)
	b.create("shop", withPassword)
	b.assertTakenUp()
}

func TestALedgerWithoutUIDsOpens(t *testing.T) {
	b := newBackup(t)
	b.rewriteHead(map[string]any{"namespaceUID": nil, "secretUID": nil})
	b.start()
	b.awaitUnclaimed(ledger.NoApplication)
	b.add(b.app)
	b.assertTakenUp()
}

func TestAnotherNamespacesLedgerTakesAnApproval(t *testing.T) {
	b := newBackup(t)
	b.rewriteHead(map[string]any{"namespaceUID": "an earlier one"})
	b.start()
	for _, stranger := range []*app{{ObjectMeta: b.named("shop"), Spec: b.app.Spec}, b.app.DeepCopy()} {
		b.add(stranger)
		assert.Empty(t, b.await("shop", has("Ready", "earlier namespace", ledger.ApproveAnnotation)).Status.Effects)
		b.awaitUnclaimed(ledger.AwaitsApproval)
		b.delete("shop")
		b.until("it is gone", func() bool { return get[app](b.fixture, "shop") == nil })
		b.awaitUnclaimed(ledger.NoApplication)
	}

	// A restore of the whole cluster does not make it the stranger's.
	b.secrets = b.ledger("shop")
	b.loseLedger("shop")
	b.restoreLedger()
	b.create("shop", withPassword)
	b.awaitUnclaimed(ledger.AwaitsApproval)
	uid := cluster.Kubectl(t, "get", "namespace", b.ns, "-o", "jsonpath={.metadata.uid}")
	cluster.Kubectl(t, "annotate", "secret", "-n", b.state, b.head("shop").Name, ledger.ApproveAnnotation+"="+uid)
	b.assertTakenUp()
}

func TestALedgerThatComesLateIsReportedAndNotMerged(t *testing.T) {
	b := newBackup(t)
	b.loseLedger("shop")
	b.start()
	b.create("shop", withPassword)
	b.await("shop", isReady)
	fresh := b.configMap("pw").Data["value"]
	require.NotEqual(t, b.password, fresh)

	b.restoreLedger()
	b.awaitUnclaimed(ledger.CameLate)
	assert.Contains(t, b.awaitEvent("LedgerUnclaimed").Note, "not merged")
	b.until("its own head is back", func() bool { return !slices.Equal(b.head("shop").Data["head.json"], b.secrets[0].Data["head.json"]) })
	b.restart()
	b.remove(b.configMap("pw"))
	b.awaitValue("pw", fresh)
	b.delete("shop")
	b.until("only what came late is left", func() bool { return len(b.ledger("shop")) == 1 })
	assert.Contains(t, string(b.head("shop").Data["head.json"]), b.password)
}

func TestTheWaitForALedgerEnds(t *testing.T) {
	for name, end := range map[string]edit{"on request": annotate(v1alpha1.ForgetAnnotation, "ledger"), "with the timeout": timeout(time.Second)} {
		t.Run(name, func(t *testing.T) {
			b := newBackup(t)
			b.loseLedger("shop")
			b.add(b.app)
			b.start()
			b.await("shop", has("Ready", "has not been restored yet"), has("Healthy", "it is not ready"))
			assert.Empty(t, b.ledger("shop"))
			b.edit("shop", end)
			b.await("shop", isReady, effectCount(2))
		})
	}
}
