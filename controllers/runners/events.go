package runners

import (
	"context"
	"time"

	corev1 "k8s.io/api/core/v1"
	"k8s.io/apimachinery/pkg/types"
	"sigs.k8s.io/controller-runtime/pkg/client"

	"github.com/telo-operator/telo-operator/internal/pods"
)

// creationTime is how long a pod may be without its container before its Events are read.
const creationTime = 8 * time.Second

// eventReader finds out why a pod stays in ContainerCreating. A cluster has too many Events to watch
// them, so it reads those of that one pod, and not at each reconcile.
type eventReader struct {
	pod    types.UID
	readAt time.Time
	found  string
}

func (e *eventReader) trouble(ctx context.Context, live client.Reader, pod *corev1.Pod) (string, error) {
	if pod == nil || time.Since(pod.CreationTimestamp.Time) < creationTime {
		return "", nil
	}
	if pod.UID != e.pod {
		*e = eventReader{pod: pod.UID}
	}
	if time.Since(e.readAt) < recheckEvery {
		return e.found, nil
	}
	var events corev1.EventList
	err := live.List(ctx, &events, client.InNamespace(pod.Namespace), client.MatchingFields{"involvedObject.uid": string(pod.UID)}, client.Limit(100))
	if err == nil {
		e.readAt, e.found = time.Now(), pods.TroubleIn(pod, events.Items)
	}
	return e.found, err
}
