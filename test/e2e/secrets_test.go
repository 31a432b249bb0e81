//go:build e2e

package e2e

import (
	"encoding/json"
	"fmt"
	"sync"
	"testing"

	"github.com/stretchr/testify/assert"
	"github.com/stretchr/testify/require"
	corev1 "k8s.io/api/core/v1"
	metav1 "k8s.io/apimachinery/pkg/apis/meta/v1"

	"github.com/telo-operator/telo-operator/api/v1alpha1"
)

// addSecrets makes Secrets as a client-side apply does, which keeps a copy of each in an annotation.
// They stay, because deleting them takes longer than the test.
func (t tenant) addSecrets(count, size int) {
	const writers = 10
	var all sync.WaitGroup
	for writer := range writers {
		all.Go(func() {
			for i := writer; i < count; i += writers {
				secret := &corev1.Secret{
					ObjectMeta: metav1.ObjectMeta{Namespace: t.namespace, Name: fmt.Sprint("other-", i)},
					Data:       map[string][]byte{"key": make([]byte, size)},
				}
				applied, _ := json.Marshal(secret)
				metav1.SetMetaDataAnnotation(&secret.ObjectMeta, corev1.LastAppliedConfigAnnotation, string(applied))
				if !assert.NoError(t, t.cluster.Client.Create(t.Context(), secret)) {
					return
				}
			}
		})
	}
	all.Wait()
}

func TestS19TheManagerDoesNotGrowByOtherPeoplesSecrets(t *testing.T) {
	const count, size = 5000, 16 << 10
	const contents = count * size >> 20
	running := startLeanManager(t)
	team := newTenant(t)
	// The application becomes ready only once the manager has seen its Secret, which comes after the others.
	catchUp := func(name string) {
		require.NoError(t, cluster.Client.Create(t.Context(), &v1alpha1.TeloApplication{
			ObjectMeta: metav1.ObjectMeta{Namespace: team.namespace, Name: name},
			Spec: v1alpha1.TeloApplicationSpec{
				Manifest: "kind: Telo.Application\nmetadata: { name: Idle }",
				EnvFrom:  []corev1.EnvFromSource{{SecretRef: &corev1.SecretEnvSource{LocalObjectReference: corev1.LocalObjectReference{Name: name}}}},
			},
		}))
		team.await(name, v1alpha1.ReconcilingCondition)
		team.kubectl("create", "secret", "generic", name)
		team.await(name, v1alpha1.ReadyCondition)
	}
	catchUp("before")
	before := peakMemory(t, running.PID())

	team.addSecrets(count, size)
	catchUp("after")
	watched := peakMemory(t, running.PID())
	running.Stop()
	restarted := startLeanManager(t)
	catchUp("restarted")
	listed := peakMemory(t, restarted.PID())

	t.Logf("the peak was %.0f MiB, then %.0f beside %d MiB of Secrets, and %.0f after a restart", before, watched, contents, listed)
	assert.Less(t, watched, before+contents/2)
	assert.Less(t, listed, before+contents/2)
}
