package controllers_test

import (
	"encoding/json"
	"testing"
	"time"

	"github.com/stretchr/testify/assert"
	"github.com/stretchr/testify/require"
	batchv1 "k8s.io/api/batch/v1"
	corev1 "k8s.io/api/core/v1"
	"sigs.k8s.io/controller-runtime/pkg/client"

	"github.com/telo-operator/telo-operator/effects"
	"github.com/telo-operator/telo-operator/internal/ledger"
	"github.com/telo-operator/telo-operator/internal/objects"
)

var afterMigration = configMap("release", `"${{ resources.migrate.object.metadata.name }} ${{ resources.migrate.object.status.succeeded }}"`)

func TestAJobIsReadyWhenItHasCompletedAndIsReplacedWhenItChanges(t *testing.T) {
	f := newFixture(t)
	f.create("shop", to(migration("one", ""), afterMigration))
	first := f.awaitJob("")
	f.kubectl("patch", "job", "migrate", "--subresource=status", "--type=merge", "-p", `{"status":{"active":1,"startTime":"2026-01-01T00:00:00Z"}}`)
	f.assertQuiet()
	f.await("shop", has("Ready", "Waiting", "has not completed"))

	// A change that cannot be made in place replaces one that runs.
	f.edit("shop", to(migration("two", ""), afterMigration))
	second := f.awaitJob(first.UID)
	f.end(second, batchv1.JobFailed)
	f.await("shop", has("Ready", "InitFailed", "ERR_OBJECT_FAILED", "BackoffLimitExceeded"))
	assert.Nil(t, f.configMap("release"))

	// Any change replaces one that has ended.
	f.edit("shop", to(migration("two", "backoffLimit: 9"), afterMigration))
	f.end(f.awaitJob(second.UID), batchv1.JobComplete)
	f.await("shop", isReady, isHealthy)
	f.awaitValue("release", "migrate 1")
	assert.Contains(t, f.awaitEvent("Replaced").Note, "Job "+f.ns+"/migrate")
}

func TestAFinishedJobIsNotMadeAgain(t *testing.T) {
	f := newFixture(t)
	job := migration("one", "ttlSecondsAfterFinished: 0")
	f.create("shop", to(job, afterMigration))
	f.await("shop", has("Ready", "Waiting"))
	unfinished := f.awaitJob("")
	f.removeJob(unfinished)
	made := f.awaitJob(unfinished.UID)
	f.assertQuiet()
	f.end(made, batchv1.JobComplete)
	f.removeJob(made)
	f.await("shop", isReady)

	f.restart()
	f.edit("shop", to(job, afterMigration, configMap("other", "a")), retryNow())
	f.await("shop", isReady, isHealthy)
	f.assertQuiet()
	assert.Nil(t, get[batchv1.Job](f, "migrate"))
	f.awaitValue("release", "migrate 1")
}

func TestAJobThatExpiresUnseenIsNotRunAgain(t *testing.T) {
	f := newFixture(t)
	f.create("shop", to(migration("one", "ttlSecondsAfterFinished: 0")))
	f.await("shop", has("Ready", "Waiting"))
	f.stop()
	first := f.awaitJob("")
	f.end(first, batchv1.JobComplete)
	f.removeJob(first)
	f.start()
	f.await("shop", isReady)

	// Without the right to watch, the server's history is out of reach too.
	f.edit("shop", to(migration("two", "ttlSecondsAfterFinished: 0")))
	f.await("shop", has("Ready", "Waiting"))
	f.stop()
	f.allow("default", "get", "create", "patch")
	f.removeJob(f.awaitJob(first.UID))
	f.start()
	f.await("shop", has("Ready", "deleted before its result could be read"))
	assert.Nil(t, get[batchv1.Job](f, "migrate"))
}

func TestARollbackRunsNoJobAgain(t *testing.T) {
	f := newFixture(t)
	f.create("shop", to(migration("one", ""), afterMigration))
	first := f.awaitJob("")
	f.end(first, batchv1.JobComplete)
	f.await("shop", isReady)
	f.edit("shop", to(migration("two", ""), afterMigration))
	second := f.awaitJob(first.UID)
	f.end(second, batchv1.JobFailed)
	f.await("shop", has("Ready", "ERR_OBJECT_FAILED"))
	f.edit("shop", rollBackAfter(time.Second))
	f.await("shop", has("Ready", "was rolled back"))

	f.restart()
	f.edit("shop", to(migration("one", ""), afterMigration), timeout(time.Hour))
	f.await("shop", isReady, isHealthy)
	assert.Equal(t, second.UID, get[batchv1.Job](f, "migrate").UID, "the failed one stays for its logs")
}

// The first release stored no plural, no marks but the owner's, and a digest of the values as they were drawn.
func TestWhatTheFirstReleaseStoredIsTakenOverAsItIs(t *testing.T) {
	f := newFixture(t)
	f.create("shop", to(migration(`"image-${{ uuidv4() }}"`, "parallelism: null"), configMap("plain", "a"), kube("login", "v1", "Secret", "stringData: { password: !cel uuidv4() }")))
	job := f.awaitJob("")
	f.end(job, batchv1.JobComplete)
	f.await("shop", isReady)
	f.stop()

	login := f.secret("login")
	unmark := []byte(`{"metadata":{"labels":{"telo.run/application":null},"annotations":{"telo.run/generated":null,"telo.run/declaration":null}}}`)
	for _, object := range []client.Object{job, login, f.configMap("plain")} {
		require.NoError(t, cluster.Client.Patch(t.Context(), object, client.RawPatch("application/merge-patch+json", unmark)))
	}
	for _, secret := range f.ledger("shop") {
		var head ledger.Head
		if secret.Data["head.json"] == nil {
			continue
		}
		require.NoError(t, json.Unmarshal(secret.Data["head.json"], &head))
		for i, record := range head.Effects {
			now := record.Object
			old := &effects.ObjectRecord{APIVersion: now.APIVersion, Kind: now.Kind, Namespace: now.Namespace, Name: now.Name, UID: now.UID, Digest: "drawn", Fields: now.Fields}
			if now.Name == "plain" {
				old.Digest = now.Digest
			}
			head.Effects[i].Object = old
		}
		var err error
		secret.Data["head.json"], err = json.Marshal(head)
		require.NoError(t, err)
		require.NoError(t, cluster.Client.Update(t.Context(), &secret))
	}

	f.start()
	f.until("all have the label", func() bool {
		return f.secret("login").Labels[objects.ApplicationLabel] != "" && f.configMap("plain").Labels[objects.ApplicationLabel] != "" &&
			get[batchv1.Job](f, "migrate").Labels[objects.ApplicationLabel] != ""
	})
	f.edit("shop", setEnv("UNRELATED", "1"))
	f.await("shop", isReady, isHealthy)
	f.assertQuiet()
	assert.Equal(t, job.UID, get[batchv1.Job](f, "migrate").UID)
	assert.Equal(t, login.Data, get[corev1.Secret](f, "login").Data)
}
