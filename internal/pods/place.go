package pods

import (
	"cmp"
	"fmt"
	"net"
	"slices"
	"strconv"
	"time"

	appsv1 "k8s.io/api/apps/v1"
	corev1 "k8s.io/api/core/v1"

	"github.com/telo-operator/telo-operator/internal/fleet"
	"github.com/telo-operator/telo-operator/internal/runner"
)

const (
	outOfMemory = "OOMKilled"
	// killed is the exit code after SIGKILL. A container runtime can miss that it was for memory, and
	// little else kills a runner that ends by itself when it is asked to.
	killed = 137
	// backoffReset is how long a container must run for the kubelet to forget its earlier exits.
	backoffReset = 10 * time.Minute
)

// Trim drops what nothing here reads of a pod, so that a cache of many stays small.
func Trim(pod *corev1.Pod) {
	restarted, has := pod.Annotations[restartedAnnotation]
	pod.Spec, pod.Annotations, pod.ManagedFields = corev1.PodSpec{}, nil, nil
	if has {
		pod.Annotations = map[string]string{restartedAnnotation: restarted}
	}
}

// Workload is a runner's Deployment and pods at one moment.
type Workload struct {
	// Deployment is nil if there is none.
	Deployment *appsv1.Deployment
	// Pods are in the order of SortByAge.
	Pods []corev1.Pod
}

// SortByAge puts the oldest pod first, so that the same one keeps being described.
func SortByAge(pods []corev1.Pod) {
	slices.SortFunc(pods, func(a, b corev1.Pod) int {
		return cmp.Or(a.CreationTimestamp.Compare(b.CreationTimestamp.Time), cmp.Compare(a.Name, b.Name))
	})
}

// Places returns the pods in which a process runs, or may yet.
func (w Workload) Places() (places []fleet.Place) {
	for i := range w.Pods {
		if pod := &w.Pods[i]; !isOver(pod) {
			places = append(places, w.place(pod))
		}
	}
	return places
}

func (w Workload) place(pod *corev1.Pod) fleet.Place {
	status := statusOf(pod)
	running := status.State.Running != nil
	place := fleet.Place{
		ID: pod.Name, IP: pod.Status.PodIP, Settings: pod.Labels[settingsLabel], Current: isCurrent(pod, w.Deployment),
		Down: !running && pod.Status.Phase != corev1.PodUnknown, Routed: running && isReady(pod), Ending: pod.DeletionTimestamp != nil,
	}
	if running && place.IP != "" {
		place.Address = net.JoinHostPort(place.IP, strconv.Itoa(runner.ControlPort))
	}
	exits, last := exitsOf(status)
	if ended := status.State.Terminated; place.Ending && ended != nil && ended.ExitCode == 0 {
		exits, last = exits-1, status.LastTerminationState.Terminated // It was asked to.
	}
	place.Exits, place.LastExit = exits, describeExit(last)
	return place
}

// exitsOf counts an exit as soon as it shows. The count of restarts rises only with the next start.
func exitsOf(status corev1.ContainerStatus) (count int, last *corev1.ContainerStateTerminated) {
	count, last = int(status.RestartCount), cmp.Or(status.State.Terminated, status.LastTerminationState.Terminated)
	if status.State.Running == nil && last != nil {
		count++
	}
	return count, last
}

func describeExit(exit *corev1.ContainerStateTerminated) string {
	switch {
	case exit == nil:
		return ""
	case exit.Reason == outOfMemory:
		return "ran out of memory"
	case exit.ExitCode == killed:
		return "was killed (probably for memory)"
	}
	return fmt.Sprintf("ended with the exit code %d", exit.ExitCode)
}

// IsBackingOff reports whether the kubelet waits before it starts the runner again. It does from the
// second exit on, and says so in the pod's status only some seconds later.
func IsBackingOff(pod *corev1.Pod) bool {
	if !isActive(pod) {
		return false
	}
	status := statusOf(pod)
	if ended := status.State.Terminated; ended != nil {
		return status.RestartCount > 0 && ended.FinishedAt.Sub(ended.StartedAt.Time) < backoffReset
	}
	return status.State.Waiting != nil && status.State.Waiting.Reason == "CrashLoopBackOff"
}

// isOver holds for a pod that was evicted, which stays until somebody deletes it.
func isOver(pod *corev1.Pod) bool {
	return pod.Status.Phase == corev1.PodFailed || pod.Status.Phase == corev1.PodSucceeded
}

func isActive(pod *corev1.Pod) bool { return !isOver(pod) && pod.DeletionTimestamp == nil }

func isReady(pod *corev1.Pod) bool {
	return conditionOf(pod, corev1.PodReady).Status == corev1.ConditionTrue
}

func statusOf(pod *corev1.Pod) corev1.ContainerStatus {
	for _, status := range pod.Status.ContainerStatuses {
		if status.Name == ContainerName {
			return status
		}
	}
	return corev1.ContainerStatus{}
}

func conditionOf(pod *corev1.Pod, kind corev1.PodConditionType) corev1.PodCondition {
	for _, condition := range pod.Status.Conditions {
		if condition.Type == kind {
			return condition
		}
	}
	return corev1.PodCondition{}
}
