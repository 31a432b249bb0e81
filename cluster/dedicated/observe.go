package dedicated

import (
	"cmp"
	"context"
	"fmt"
	"slices"

	appsv1 "k8s.io/api/apps/v1"
	corev1 "k8s.io/api/core/v1"
	"k8s.io/utils/ptr"
	"sigs.k8s.io/controller-runtime/pkg/client"

	"github.com/telo-operator/telo-operator/cluster/dedicated/pod"
	"github.com/telo-operator/telo-operator/cluster/owned"
)

// PodIndex is the index of the manager's cache that finds an application's pods.
const PodIndex = "application"

// IndexPod returns a pod's keys in PodIndex.
func IndexPod(object client.Object) []string {
	if labels := object.GetLabels(); labels[revisionLabel] != "" {
		return []string{labels[owned.Label]}
	}
	return nil
}

// Observation is an application's Deployment and pods at one moment.
type Observation struct {
	// Deployment is nil if the application has none.
	Deployment *appsv1.Deployment
	// pods belong to the cache. The oldest is first, so that the same one keeps being described.
	pods []corev1.Pod
}

// Observe reads only the cache.
func (d Deployer) Observe(ctx context.Context, app client.Object) (*Observation, error) {
	o, deployment := &Observation{}, &appsv1.Deployment{}
	if err := d.Clients.Cached.Get(ctx, client.ObjectKeyFromObject(app), deployment); client.IgnoreNotFound(err) != nil {
		return nil, err
	} else if err == nil && owned.By(app, deployment) {
		o.Deployment = deployment
	}
	var list corev1.PodList
	err := d.Clients.Cached.List(ctx, &list, client.InNamespace(app.GetNamespace()), client.MatchingFields{PodIndex: app.GetName()}, client.UnsafeDisableDeepCopy)
	// An evicted pod stays until somebody deletes it, and has been replaced.
	o.pods = slices.DeleteFunc(list.Items, func(p corev1.Pod) bool {
		return p.Status.Phase == corev1.PodFailed || p.Status.Phase == corev1.PodSucceeded
	})
	slices.SortFunc(o.pods, func(a, b corev1.Pod) int {
		return cmp.Or(a.CreationTimestamp.Compare(b.CreationTimestamp.Time), cmp.Compare(a.Name, b.Name))
	})
	return o, err
}

// Pods counts the pods, those that drain included.
func (o *Observation) Pods() int { return len(o.pods) }

// Health is how the pods of one revision are doing.
type Health struct {
	// Ready pods serve the revision, of the Wanted ones.
	Ready, Wanted int32
	// RolledOut is set when all that are wanted serve it, and no other pod does.
	RolledOut bool
	// Report is that of a pod whose boot has failed. Trouble is any other reason why one does not run.
	Report  *pod.Report
	Trouble string
}

// Failing reports whether a pod is known not to be merely starting.
func (h Health) Failing() bool { return h.Report != nil || h.Trouble != "" }

// Health judges the pods of a workload.
func (o *Observation) Health(w *Workload) Health {
	if o.Deployment == nil {
		return Health{Wanted: 1}
	}
	status, h := o.Deployment.Status, Health{Wanted: ptr.Deref(o.Deployment.Spec.Replicas, 1)}
	for i := range o.pods {
		switch p := &o.pods[i]; {
		case p.Labels[revisionLabel] != w.Revision.ID || p.DeletionTimestamp != nil:
		case conditionOf(p, corev1.PodReady).Status == corev1.ConditionTrue:
			h.Ready++
		case !h.Failing():
			h.Report, h.Trouble = w.diagnose(p)
		}
	}
	if o.Deployment.Spec.Template.Labels[bundleLabel] != w.bundle() || status.ObservedGeneration < o.Deployment.Generation {
		return h
	}
	h.RolledOut = h.Ready >= h.Wanted && status.UpdatedReplicas >= h.Wanted && status.Replicas == status.UpdatedReplicas && status.AvailableReplicas >= h.Wanted
	for _, condition := range status.Conditions {
		if condition.Type == appsv1.DeploymentReplicaFailure && condition.Status == corev1.ConditionTrue && !h.Failing() {
			h.Trouble = "a pod cannot be created: " + condition.Message
		}
	}
	return h
}

// diagnose says the same throughout a crash loop, and names no pod, so that status stays as it is.
func (w *Workload) diagnose(p *corev1.Pod) (_ *pod.Report, trouble string) {
	if scheduled := conditionOf(p, corev1.PodScheduled); scheduled.Status == corev1.ConditionFalse {
		return nil, "a pod cannot be scheduled: " + scheduled.Message
	}
	at := slices.IndexFunc(p.Status.ContainerStatuses, func(s corev1.ContainerStatus) bool { return s.Name == container })
	if at < 0 {
		return nil, ""
	}
	status := p.Status.ContainerStatuses[at]
	if ended := cmp.Or(status.State.Terminated, status.LastTerminationState.Terminated); ended != nil && ended.ExitCode != 0 {
		if report, isReport := pod.ParseReport(ended.Message, w.secrets); isReport {
			return &report, ""
		} else if ended.Reason == "OOMKilled" {
			return nil, "a pod ran out of memory; raise spec.dedicated.resources.limits.memory"
		}
		return nil, fmt.Sprintf("a pod ended with the exit code %d (%s) and no report; see `kubectl logs --previous -n %s -l %s=%s`",
			ended.ExitCode, ended.Reason, p.Namespace, revisionLabel, w.Revision.ID)
	}
	switch waiting := ptr.Deref(status.State.Waiting, corev1.ContainerStateWaiting{}); waiting.Reason {
	case "", "ContainerCreating", "PodInitializing", "CrashLoopBackOff":
		return nil, ""
	case "ErrImagePull", "ImagePullBackOff":
		return nil, fmt.Sprintf("a pod cannot pull the image %s, which the manager's --runtime-image names", status.Image)
	default:
		return nil, fmt.Sprintf("a pod cannot start: %s: %s", waiting.Reason, waiting.Message)
	}
}

func conditionOf(p *corev1.Pod, kind corev1.PodConditionType) corev1.PodCondition {
	for _, condition := range p.Status.Conditions {
		if condition.Type == kind {
			return condition
		}
	}
	return corev1.PodCondition{}
}
