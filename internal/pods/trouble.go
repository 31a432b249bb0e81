package pods

import (
	"fmt"
	"regexp"
	"slices"
	"strings"
	"time"

	appsv1 "k8s.io/api/apps/v1"
	corev1 "k8s.io/api/core/v1"
	"k8s.io/apimachinery/pkg/labels"
)

// The texts here go into conditions. They name no pod and no time, and are the same throughout a loop
// of retries, so that status stays as it is.

var (
	forbiddenPod = regexp.MustCompile(`pods? "[^"]*" is forbidden: `)
	// generatedID matches the UID of a pod and the id of a sandbox.
	generatedID = regexp.MustCompile(`[0-9a-f]{64}|[0-9a-f]{8}(-[0-9a-f]{4}){3}-[0-9a-f]{12}`)
)

// Trouble returns why a pod of the present template does not run, whether or not older ones serve.
func (id Identity) Trouble(w Workload) string {
	if w.Deployment == nil {
		return ""
	}
	for i := range w.Pods {
		if pod := &w.Pods[i]; isCurrent(pod, w.Deployment) {
			if trouble := id.Diagnose(pod); trouble != "" {
				return trouble
			}
		}
	}
	if w.IsServing() {
		return ""
	}
	for _, condition := range w.Deployment.Status.Conditions {
		failed := condition.Type == appsv1.DeploymentReplicaFailure && condition.Status == corev1.ConditionTrue
		if failed && w.Deployment.Status.ObservedGeneration >= w.Deployment.Generation {
			return "a pod cannot be created: " + RefusalOf(condition.Message)
		}
	}
	// A node that refuses a pod fails it, and is then given the next one.
	for i := range w.Pods {
		pod := &w.Pods[i]
		refused := pod.Status.Phase == corev1.PodFailed && strings.HasPrefix(pod.Status.Message, "Pod was rejected")
		if refused && isCurrent(pod, w.Deployment) && time.Since(pod.CreationTimestamp.Time) < time.Minute {
			return "a pod is refused by its node: " + pod.Status.Reason
		}
	}
	return ""
}

// IsServing reports whether as many pods of the present template are ready as are wanted.
func (w Workload) IsServing() bool {
	var ready int32
	for i := range w.Pods {
		if pod := &w.Pods[i]; isActive(pod) && isReady(pod) && isCurrent(pod, w.Deployment) {
			ready++
		}
	}
	return ready >= Replicas(w.Deployment)
}

// RefusalOf returns the API server's refusal of a pod without the pod's name.
func RefusalOf(message string) string { return forbiddenPod.ReplaceAllString(message, "") }

// Diagnose returns why a pod is failing, or nothing for one that serves, starts or ends.
func (id Identity) Diagnose(pod *corev1.Pod) string {
	if !isActive(pod) || isReady(pod) {
		return ""
	}
	if scheduled := conditionOf(pod, corev1.PodScheduled); scheduled.Status == corev1.ConditionFalse {
		return "a pod cannot be scheduled: " + scheduled.Message
	}
	for _, status := range slices.Concat(pod.Status.InitContainerStatuses, pod.Status.ContainerStatuses) {
		if trouble := id.diagnoseContainer(pod, status); trouble != "" {
			return trouble
		}
	}
	return ""
}

func (id Identity) diagnoseContainer(pod *corev1.Pod, status corev1.ContainerStatus) string {
	if status.Ready {
		return ""
	}
	subject, these := "a pod", fmt.Sprintf("-n %s -l %s", id.Namespace, labels.FormatLabels(id.selector()))
	if status.Name != ContainerName {
		subject = "a pod's container " + status.Name
	}
	if waiting := status.State.Waiting; waiting != nil {
		switch waiting.Reason {
		case "", "ContainerCreating", "PodInitializing", "CrashLoopBackOff", "RunContainerError":
		case "ErrImagePull", "ImagePullBackOff", "ErrImageNeverPull", "RegistryUnavailable":
			return fmt.Sprintf("%s cannot pull the image %s; see `kubectl describe pods %s`", subject, status.Image, these)
		default:
			return fmt.Sprintf("%s cannot start: %s: %s", subject, waiting.Reason, anonymous(pod, waiting.Message))
		}
	}
	switch exits, last := exitsOf(status); {
	case last == nil:
	case status.Name == ContainerName && (last.Reason == outOfMemory || last.ExitCode == killed):
		return fmt.Sprintf("a pod %s; %s", describeExit(last), id.memoryRemedy())
	case last.Reason == "StartError":
		return fmt.Sprintf("%s cannot start: %s", subject, anonymous(pod, last.Message))
	case exits > 1:
		return fmt.Sprintf("%s keeps exiting, and last %s; see `kubectl logs --previous -c %s %s`", subject, describeExit(last), status.Name, these)
	}
	return ""
}

func (id Identity) memoryRemedy() string {
	switch {
	case id.Key.Undoing:
		return "the `undo` needs more than a stand-in has"
	case id.Key.Dedicated:
		return "raise spec.dedicated.resources.limits.memory"
	}
	return "raise spec.resources.limits.memory of the TeloRunner " + id.Key.Name
}

// Creating returns the oldest pod of the present template that has a node and no container yet, or
// nil. If it cannot have one, only its Events say why.
func (w Workload) Creating() *corev1.Pod {
	for i := range w.Pods {
		pod := &w.Pods[i]
		scheduled := conditionOf(pod, corev1.PodScheduled).Status == corev1.ConditionTrue
		if scheduled && pod.Status.Phase == corev1.PodPending && isActive(pod) && isCurrent(pod, w.Deployment) {
			return pod
		}
	}
	return nil
}

// TroubleIn returns what a pod's Events say keeps it from being created.
func TroubleIn(pod *corev1.Pod, events []corev1.Event) (trouble string) {
	slices.SortStableFunc(events, func(a, b corev1.Event) int { return a.FirstTimestamp.Compare(b.FirstTimestamp.Time) })
	for _, event := range events {
		switch event.Reason {
		case "Pulling", "Pulled":
			return "" // Images come after the volumes and the sandbox.
		case "SuccessfulAttachVolume":
			trouble = ""
		case "FailedMount", "FailedAttachVolume":
			// The first names the cause, and later ones say that waiting for it has timed out.
			if trouble == "" {
				trouble = "a pod cannot mount a volume: " + anonymous(pod, event.Message)
			}
		case "FailedCreatePodSandBox":
			return "a pod cannot start: " + anonymous(pod, event.Message)
		}
	}
	return trouble
}

func anonymous(pod *corev1.Pod, message string) string {
	return generatedID.ReplaceAllString(strings.ReplaceAll(message, pod.Name, "…"), "…")
}
