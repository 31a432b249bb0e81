package controllers_test

import (
	"os"
	"path/filepath"
	"testing"

	"github.com/stretchr/testify/assert"
	"github.com/stretchr/testify/require"
	appsv1 "k8s.io/api/apps/v1"
	metav1 "k8s.io/apimachinery/pkg/apis/meta/v1"
	"k8s.io/apimachinery/pkg/labels"

	"github.com/telo-operator/telo-operator/api/v1alpha1"
)

func onClaim(name string) edit { return func(a *app) { a.Spec.Dedicated.VolumeClaimName = name } }

func TestDedicatedWritesOnlyWithAVolumeClaim(t *testing.T) {
	f := newFixture(t)
	// The second target ends the pod.
	writing := replacing("imports: {", "imports: { Fs: builtin:fs,", "targets: [", "targets: ["+
		"{ invoke: { kind: Fs.FileWrite }, inputs: { path: note.txt, content: kept } }, { invoke: { kind: Fs.File }, inputs: { path: absent.txt } }, ")
	f.create("shop", inPods(1, server("one")), writing)
	d := f.awaitAttempt("shop")
	f.addPod(d, f.runFailingPod(d))
	without := f.await("shop", has(v1alpha1.ReadyCondition, v1alpha1.TargetFailedReason, "set spec.dedicated.volumeClaimName"))

	f.edit("shop", onClaim("notes"))
	d = f.awaitDeployment("shop", f.await("shop", otherRevisionThan(without)).Status.Revision)
	spec, volume := d.Spec.Template.Spec, t.TempDir()
	claim, mount := spec.Volumes[2], spec.Containers[0].VolumeMounts[2]
	assert.Equal(t, []string{"notes", mount.Name}, []string{claim.PersistentVolumeClaim.ClaimName, claim.Name})
	f.addPod(d, f.runFailingPod(d, mount.MountPath, volume))
	f.await("shop", has(v1alpha1.ReadyCondition, v1alpha1.TargetFailedReason, "absent.txt"))
	note, err := os.ReadFile(filepath.Join(volume, "note.txt"))
	require.NoError(t, err)
	assert.Equal(t, "kept", string(note))
}

func TestDedicatedPodsJoinOnlyThoseOfTheirClaim(t *testing.T) {
	f := newFixture(t)
	rollOut := func(name string, edits ...edit) *appsv1.Deployment {
		f.create(name, append([]edit{inPods(1, server("one"))}, edits...)...)
		return f.awaitAttempt(name)
	}
	update := func(change edit) *appsv1.Deployment {
		old := f.await("shop")
		f.edit("shop", change)
		return f.awaitDeployment("shop", f.await("shop", otherRevisionThan(old)).Status.Revision)
	}
	spread, first, second := rollOut("shop"), update(onClaim("first")), update(onClaim("second"))
	updated, neighbour := update(replacing("value: one", "value: two")), rollOut("backup", onClaim("second"))

	joined, err := metav1.LabelSelectorAsSelector(second.Spec.Template.Spec.Affinity.PodAffinity.RequiredDuringSchedulingIgnoredDuringExecution[0].LabelSelector)
	require.NoError(t, err)
	joins := func(d *appsv1.Deployment) bool { return joined.Matches(labels.Set(d.Spec.Template.Labels)) }
	assert.False(t, joins(spread), "those pods may be on any node")
	assert.False(t, joins(first), "that volume may be in another zone")
	assert.True(t, joins(second))
	assert.True(t, joins(updated))
	assert.True(t, joins(neighbour))
}
