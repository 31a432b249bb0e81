package v1alpha1

import (
	corev1 "k8s.io/api/core/v1"
	"k8s.io/apimachinery/pkg/runtime"
)

// Dedicated gives an application pods of its own.
type Dedicated struct {
	// Replicas is the number of pods. Changing it makes no new revision.
	// +kubebuilder:default=1
	// +kubebuilder:validation:Minimum=0
	// +optional
	Replicas *int32 `json:"replicas,omitempty"`

	PodSettings `json:",inline"`
}

// PodSettings are the part of a revision that says what its pods get.
type PodSettings struct {
	// Resources are those of each pod's container. The field is required, though it may be empty,
	// so that `kubectl scale` alone cannot move a shared application into pods.
	// +required
	Resources corev1.ResourceRequirements `json:"resources"`

	// NodeSelector is as in a pod.
	// +optional
	NodeSelector map[string]string `json:"nodeSelector,omitempty"`

	// Tolerations are as in a pod.
	// +listType=atomic
	// +optional
	Tolerations []corev1.Toleration `json:"tolerations,omitempty"`

	// VolumeClaimName names a PersistentVolumeClaim for the files that the application writes. All
	// its pods then run on one node. Without it, the application may write no file.
	// +kubebuilder:validation:MaxLength=253
	// +optional
	VolumeClaimName string `json:"volumeClaimName,omitempty"`

	// PodTemplate is laid over the operator's own, as a strategic merge patch. The container is named telo.
	// +kubebuilder:validation:Type=object
	// +kubebuilder:pruning:PreserveUnknownFields
	// +optional
	PodTemplate *runtime.RawExtension `json:"podTemplate,omitempty"`
}
