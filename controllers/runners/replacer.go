package runners

import (
	"slices"
	"time"

	corev1 "k8s.io/api/core/v1"
	"k8s.io/apimachinery/pkg/types"

	"github.com/telo-operator/telo-operator/internal/pods"
)

// The kubelet waits up to five minutes to restart a container that keeps exiting, and every application
// of the runner waits with it. A new pod starts at once. So for each replica, such pods are deleted
// promptly a few times, and after that once a minute, which bounds the churn of one that can never run.
const (
	promptReplacements = 5
	replacementWindow  = 10 * time.Minute
	replacementPause   = time.Minute
)

// replacer chooses the pods of one runner that are to be deleted.
type replacer struct {
	// recent are the pods that were replaced within the window, oldest first.
	recent []replacement
	// retry is the last request to retry that was acted on.
	retry string
	// cause is what was wrong with the last of them, under the Deployment's generation.
	cause      string
	generation int64
}

type replacement struct {
	pod types.UID
	at  time.Time
}

func (r *replacer) choose(s *snapshot, unwanted []string, now time.Time) (chosen []*corev1.Pod) {
	retrying := false
	if dedicated := s.demand.Dedicated; dedicated != nil && dedicated.Retry != "" {
		retrying = dedicated.Retry != r.retry
		r.retry = dedicated.Retry
	}
	r.recent = slices.DeleteFunc(r.recent, func(old replacement) bool { return now.Sub(old.at) > replacementWindow })
	for i := range s.Pods {
		pod := &s.Pods[i]
		switch {
		case slices.Contains(unwanted, pod.Name), retrying && s.id.Diagnose(pod) != "":
			chosen = append(chosen, pod)
		case s.Deployment != nil && pods.IsBackingOff(pod) && r.mayReplace(pod, s.wanted(), now):
			r.recent = append(r.recent, replacement{pod.UID, now})
			r.cause, r.generation = s.id.Diagnose(pod), s.Deployment.Generation
			chosen = append(chosen, pod)
		}
	}
	return chosen
}

func (r *replacer) mayReplace(pod *corev1.Pod, replicas int32, now time.Time) bool {
	if slices.ContainsFunc(r.recent, func(old replacement) bool { return old.pod == pod.UID }) {
		return false // The cache has yet to show its deletion.
	}
	share := max(int(replicas), 1)
	return len(r.recent) < promptReplacements*share || now.Sub(r.recent[len(r.recent)-share].at) >= replacementPause
}

// trouble repeats what was wrong with a replaced pod until its successor serves, which has no history.
func (r *replacer) trouble(w pods.Workload) string {
	if w.Deployment == nil || w.Deployment.Generation != r.generation || w.IsServing() {
		r.cause = ""
	}
	return r.cause
}
