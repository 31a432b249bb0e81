package runners_test

import (
	"strings"
	"testing"

	"github.com/stretchr/testify/assert"
	"github.com/stretchr/testify/require"
	corev1 "k8s.io/api/core/v1"
	"k8s.io/apimachinery/pkg/api/resource"
	metav1 "k8s.io/apimachinery/pkg/apis/meta/v1"

	"github.com/telo-operator/telo-operator/controllers/runners"
	"github.com/telo-operator/telo-operator/internal/testenv"
)

func TestTheCheckListsRefusalsBeforeTeloRunnerIsInstalled(t *testing.T) {
	t.Parallel()
	before, err := testenv.Start(testenv.Options{})
	require.NoError(t, err)
	t.Cleanup(func() { assert.NoError(t, before.Stop()) })
	before.Kubectl(t, "delete", "crd/telorunners.telo.run")
	check := func() (bool, string) {
		var out strings.Builder
		ok, err := runners.Check(t.Context(), before.Client, runners.Options{Image: image, MayWrite: true}, &out)
		require.NoError(t, err)
		return ok, out.String()
	}
	roomy := before.Namespace(t)
	before.Application(t, roomy, "shop")
	before.Application(t, roomy, "blog")
	ok, report := check()
	assert.True(t, ok, report)
	assert.Contains(t, report, "ok       "+roomy+"/telo-runner-default\n")
	assert.Contains(t, report, "no default StorageClass")

	full := before.Namespace(t)
	before.Application(t, full, "shop")
	none := corev1.ResourceList{corev1.ResourcePods: resource.MustParse("0"), corev1.ResourcePersistentVolumeClaims: resource.MustParse("0")}
	quota := &corev1.ResourceQuota{ObjectMeta: metav1.ObjectMeta{Namespace: full, Name: "none"}, Spec: corev1.ResourceQuotaSpec{Hard: none}}
	require.NoError(t, before.Client.Create(t.Context(), quota))
	quota.Status = corev1.ResourceQuotaStatus{Hard: none, Used: none}
	require.NoError(t, before.Client.Status().Update(t.Context(), quota))
	require.Eventually(t, func() bool { ok, _ := check(); return !ok }, patience, tick)
	_, report = check()
	assert.Contains(t, report, "REFUSED  "+full+"/telo-runner-default: a pod cannot be created: exceeded quota: none")
	assert.Contains(t, report, "the PersistentVolumeClaim telo-runner-default cannot be written")
	assert.Contains(t, report, "1 of 2 runners would be refused.")
	assert.Empty(t, before.Kubectl(t, "get", "pods,deployments,pvc,secrets", "-A", "-o", "name"))
}
