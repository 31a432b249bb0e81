package pods

import (
	"fmt"

	appsv1 "k8s.io/api/apps/v1"
	corev1 "k8s.io/api/core/v1"
	metav1 "k8s.io/apimachinery/pkg/apis/meta/v1"
	"k8s.io/apimachinery/pkg/util/intstr"
	"k8s.io/utils/ptr"
)

const (
	// minReadySeconds lets the proxies learn of a new pod before an old one is stopped.
	minReadySeconds = 2
	// appliedAnnotation has the digest of the spec that was last written, and the generation that this made.
	appliedAnnotation = labelPrefix + "applied"
	// restartedAnnotation is set on the template by `kubectl rollout restart`.
	restartedAnnotation = "kubectl.kubernetes.io/restartedAt"
)

// Describe gives a Deployment the runner's spec, and changes nothing if it has that already. Without
// replicas it keeps its count.
//
// What is stored cannot be compared with what is wanted, because defaults and webhooks add to it. But
// the API server raises the generation by one at each write that changes the spec or an annotation.
// So while the generation is the one that our last write made, nobody has changed the spec since.
func (id Identity) Describe(deployment *appsv1.Deployment, template *corev1.PodTemplateSpec, replicas *int32) {
	spec := appsv1.DeploymentSpec{
		Selector: &metav1.LabelSelector{MatchLabels: id.selector()}, Template: *template.DeepCopy(), MinReadySeconds: minReadySeconds,
		// A rollback by hand would be repaired as drift, so there is nothing to keep.
		RevisionHistoryLimit: new(int32(0)),
		Strategy: appsv1.DeploymentStrategy{
			Type:          appsv1.RollingUpdateDeploymentStrategyType,
			RollingUpdate: &appsv1.RollingUpdateDeployment{MaxUnavailable: new(intstr.FromInt32(0)), MaxSurge: new(intstr.FromString("25%"))},
		},
	}
	digest := Digest(spec)
	stamp := func(generation int64) string { return fmt.Sprintf("%s@%d", digest, generation) }
	count := ptr.Deref(replicas, Replicas(deployment))
	if deployment.Annotations[appliedAnnotation] == stamp(deployment.Generation) && count == Replicas(deployment) {
		return
	}
	if restarted, has := deployment.Spec.Template.Annotations[restartedAnnotation]; has {
		metav1.SetMetaDataAnnotation(&spec.Template.ObjectMeta, restartedAnnotation, restarted)
	}
	spec.Replicas = &count
	deployment.Spec = spec
	metav1.SetMetaDataAnnotation(&deployment.ObjectMeta, appliedAnnotation, stamp(deployment.Generation+1))
}

// Replicas returns how many pods a Deployment wants. One that does not exist yet will want one.
func Replicas(deployment *appsv1.Deployment) int32 {
	if deployment == nil {
		return 1
	}
	return ptr.Deref(deployment.Spec.Replicas, 1)
}

// IsRolledOut reports whether a Deployment has all the pods that it wants, and no others.
func IsRolledOut(deployment *appsv1.Deployment) bool {
	if deployment == nil {
		return false
	}
	status, wanted := deployment.Status, Replicas(deployment)
	return status.ObservedGeneration >= deployment.Generation &&
		status.Replicas == wanted && status.UpdatedReplicas == wanted && status.AvailableReplicas == wanted
}

// isCurrent reports whether a pod is made from the template that its Deployment has now.
func isCurrent(pod *corev1.Pod, deployment *appsv1.Deployment) bool {
	if deployment == nil {
		return false
	}
	template := &deployment.Spec.Template
	return pod.Labels[templateLabel] == template.Labels[templateLabel] &&
		pod.Annotations[restartedAnnotation] == template.Annotations[restartedAnnotation]
}
