//go:build linux

package controllers_test

import (
	"bytes"
	"os"
	"path/filepath"
	"strconv"
	"strings"
	"syscall"
	"testing"
	"time"

	"github.com/ncruces/go-sqlite3"
	"github.com/stretchr/testify/assert"
	"github.com/stretchr/testify/require"
	appsv1 "k8s.io/api/apps/v1"
	corev1 "k8s.io/api/core/v1"
	"k8s.io/apimachinery/pkg/api/resource"
	metav1 "k8s.io/apimachinery/pkg/apis/meta/v1"
	"k8s.io/apimachinery/pkg/labels"

	"github.com/telo-operator/telo-operator/api/v1alpha1"
	"github.com/telo-operator/telo-operator/controllers"
	"github.com/telo-operator/telo-operator/internal/runner"
	"github.com/telo-operator/telo-operator/internal/statedir"
)

func (f *fixture) addClaim(name string) {
	f.Helper()
	f.add(&corev1.PersistentVolumeClaim{ObjectMeta: f.named(name), Spec: corev1.PersistentVolumeClaimSpec{
		AccessModes: []corev1.PersistentVolumeAccessMode{corev1.ReadWriteOnce},
		Resources:   corev1.VolumeResourceRequirements{Requests: corev1.ResourceList{corev1.ResourceStorage: resource.MustParse("1Gi")}},
	}})
}

func TestPodsRefuseToMoveFilesToAnotherClaim(t *testing.T) {
	f, n := newPodFixture(t, with(func(o *controllers.Options) { o.Pods.MayWrite = true }))
	f.setRunner("other", "{}")
	f.create("shop", countingBoots)
	const from, to = "telo-runner-default/v1/shop", "telo-runner-other/v1/shop"
	f.await("shop", isReady, hasFilesIn(runner.ClaimPrefix+from))
	stop := n.load("shop")

	f.edit("shop", onRunner("other"))
	refusal := message(f.await("shop", has("Ready", "ERR_STATE_MISSING", from, to)), "Ready")
	assert.NoDirExists(t, filepath.Join(n.claims, to))
	require.NoError(t, os.CopyFS(filepath.Join(n.claims, to), os.DirFS(filepath.Join(n.claims, from))))
	_, command, _ := strings.Cut(refusal, "say so: kubectl ")
	command, _, _ = strings.Cut(command, ";")
	cluster.Kubectl(t, strings.Fields(command)...)
	f.await("shop", isReady)
	n.awaitAnswers("shop", "2", 1)
	assert.Equal(t, []string{"1", "2"}, stop())

	f.delete("shop")
	f.awaitGone("shop")
	n.awaitPods("telo-runner-other", 0)
	f.create("shop", countingBoots, onRunner("other"))
	n.awaitAnswers("shop", "3", 1)
}

func TestPodsDedicatedWriteOnlyOnAClaimAndJoinItsOtherPods(t *testing.T) {
	f, n := newPodFixture(t)
	onClaim := func(name string) edit { return func(a *app) { a.Spec.Dedicated.VolumeClaimName = name } }
	f.addClaim("first")
	f.addClaim("second")
	f.create("shop", countingBoots, dedicated(1))
	f.await("shop", has("Ready", "set spec.dedicated.volumeClaimName"))
	spread := f.deployment("shop")

	f.edit("shop", onClaim("first"))
	f.await("shop", isReady, hasFilesIn(runner.ClaimPrefix+"first"))
	assert.FileExists(t, filepath.Join(n.claims, "first", "shop.db"))
	first, stop := f.deployment("shop"), n.load("shop")
	f.edit("shop", onClaim("second"))
	f.await("shop", has("Ready", "ERR_STATE_MISSING"))
	time.Sleep(2 * lull)
	stop()
	assert.NoFileExists(t, filepath.Join(n.claims, "second", "shop.db"))

	f.create("backup", to(), dedicated(0), onClaim("second"))
	f.until("the neighbour has a Deployment", func() bool { return f.deployment("backup") != nil })
	second := f.deployment("shop")
	joined, err := metav1.LabelSelectorAsSelector(second.Spec.Template.Spec.Affinity.PodAffinity.RequiredDuringSchedulingIgnoredDuringExecution[0].LabelSelector)
	require.NoError(t, err)
	joins := func(d *appsv1.Deployment) bool { return joined.Matches(labels.Set(d.Spec.Template.Labels)) }
	assert.False(t, joins(spread), "those pods may be on any node")
	assert.False(t, joins(first), "that volume may be in another zone")
	assert.True(t, joins(second))
	assert.True(t, joins(f.deployment("backup")))
}

// writeOldFolder leaves a database as a manager that was killed does, with its 40 rows in the WAL alone.
func writeOldFolder(t *testing.T, folder string) {
	live := t.TempDir()
	db, err := sqlite3.Open(filepath.Join(live, "shop.db"))
	require.NoError(t, err)
	defer db.Close()
	require.NoError(t, db.Exec(`PRAGMA journal_mode = WAL; PRAGMA wal_autocheckpoint = 0; CREATE TABLE boots (note);
		INSERT INTO boots SELECT randomblob(40000) FROM generate_series(1, 40)`))
	require.NoError(t, os.MkdirAll(filepath.Join(live, "uploads", "empty"), 0o700))
	for i := range 200 {
		require.NoError(t, os.WriteFile(filepath.Join(live, "uploads", strconv.Itoa(i)), bytes.Repeat([]byte("x"), i), 0o600))
	}
	require.NoError(t, os.CopyFS(filepath.Join(folder, "files"), os.DirFS(live)))
	require.FileExists(t, filepath.Join(folder, "files", "shop.db-wal"))
}

func filesOf(t *testing.T, folder string) []runner.FileInfo {
	files, err := statedir.Folder(folder).List()
	require.NoError(t, err)
	return files
}

func TestPodsCopyAnOldStateFolderOnceAndWhole(t *testing.T) {
	state := t.TempDir()
	f, n := newPodFixture(t, withStateFolder(state))
	location := "v1/" + string(get[corev1.Namespace](f, f.ns).UID) + "/shop"
	original, claim := filepath.Join(state, location), filepath.Join(n.claims, defaultRunner, "v1")
	writeOldFolder(t, original)
	before := filesOf(t, original)
	f.create("sibling", to(server("hi")))
	first := n.awaitPods(defaultRunner, 1)[0]

	incoming := filepath.Join(claim, ".shop.incoming", "files")
	exists := func(path ...string) bool { _, err := os.Stat(filepath.Join(path...)); return err == nil }
	// interrupt stops the runner within a copy, unless that is too quick to be caught.
	interrupt := func(meanwhile func()) {
		for deadline := time.Now().Add(patience); !exists(claim, "shop"); time.Sleep(time.Millisecond) {
			require.True(t, time.Now().Before(deadline), "no copy has begun")
			if exists(incoming, "uploads", "100") && !exists(incoming, "stray") {
				break
			}
		}
		n.signal(first, syscall.SIGSTOP)
		if exists(incoming) && !exists(incoming, "uploads", "99") {
			meanwhile()
		} else {
			t.Log("the copy was not interrupted")
		}
		n.signal(first, syscall.SIGCONT)
	}
	f.create("shop", countingBoots, annotate(v1alpha1.HasFilesAnnotation, location))
	interrupt(func() {
		require.NoError(t, os.WriteFile(filepath.Join(incoming, "stray"), nil, 0o600))
		n.kill(first, "Error")
	})
	interrupt(func() {
		require.NoError(t, os.WriteFile(filepath.Join(incoming, "uploads", "10"), []byte("0123456789"), 0o600))
	})
	f.await("shop", isReady, hasFilesIn(runner.ClaimPrefix))
	n.awaitAnswers("shop", "41", 1)
	assert.Equal(t, filesOf(t, filepath.Join(original, "files", "uploads")), filesOf(t, filepath.Join(claim, "shop", "files", "uploads")))
	assert.NoDirExists(t, incoming)
	assert.NoFileExists(t, filepath.Join(claim, "shop", "files", "stray"))
	assert.Equal(t, before, filesOf(t, original))

	// Whoever removes the copy and the application means to start empty.
	f.delete("shop")
	f.awaitGone("shop")
	require.NoError(t, os.RemoveAll(filepath.Join(claim, "shop")))
	f.create("shop", countingBoots)
	n.awaitAnswers("shop", "1", 1)
}
