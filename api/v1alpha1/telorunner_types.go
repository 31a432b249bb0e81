package v1alpha1

import (
	corev1 "k8s.io/api/core/v1"
	metav1 "k8s.io/apimachinery/pkg/apis/meta/v1"
	"k8s.io/apimachinery/pkg/runtime"
)

const (
	// RunnerKind is the kind of a TeloRunner.
	RunnerKind = "TeloRunner"
	// DefaultRunner runs the applications that name none. It needs no TeloRunner.
	DefaultRunner = "default"
	// RunnerFinalizer keeps a TeloRunner while applications use it.
	RunnerFinalizer = "telo.run/in-use"
	// RunnerLabel is on the pods of a shared runner, with its name.
	RunnerLabel = "telo.run/runner"
	// IdleReason is that of the condition Ready of a TeloRunner that no application needs.
	IdleReason = "Idle"
)

// TeloRunner configures the pods that run a namespace's applications. Each pod runs all that name it.
// +kubebuilder:object:root=true
// +kubebuilder:subresource:status
// +kubebuilder:subresource:scale:specpath=.spec.replicas,statuspath=.status.replicas,selectorpath=.status.selector
// +kubebuilder:validation:XValidation:rule="size(self.metadata.name) <= 51 && self.metadata.name.matches('^[a-z0-9]([-a-z0-9]*[a-z0-9])?$')",message="the name may have at most 51 lower-case letters, digits and hyphens"
// +kubebuilder:printcolumn:name="Ready",type=string,JSONPath=`.status.conditions[?(@.type=="Ready")].status`
// +kubebuilder:printcolumn:name="Pods",type=integer,JSONPath=`.status.readyReplicas`
// +kubebuilder:printcolumn:name="Applications",type=integer,JSONPath=`.status.applications`
// +kubebuilder:printcolumn:name="Age",type=date,JSONPath=`.metadata.creationTimestamp`
// +kubebuilder:printcolumn:name="Status",type=string,JSONPath=`.status.conditions[?(@.type=="Ready")].message`
type TeloRunner struct {
	metav1.TypeMeta   `json:",inline"`
	metav1.ObjectMeta `json:"metadata,omitempty"`

	// +kubebuilder:default={}
	// +optional
	Spec TeloRunnerSpec `json:"spec,omitzero"`
	// +kubebuilder:default={"observedGeneration":-1}
	// +optional
	Status TeloRunnerStatus `json:"status,omitzero"`
}

// TeloRunnerList is a list of runners.
// +kubebuilder:object:root=true
type TeloRunnerList struct {
	metav1.TypeMeta `json:",inline"`
	metav1.ListMeta `json:"metadata,omitempty"`

	Items []TeloRunner `json:"items"`
}

// TeloRunnerSpec says what a runner's pods get.
type TeloRunnerSpec struct {
	// Replicas is the number of pods.
	// +kubebuilder:default=1
	// +kubebuilder:validation:Minimum=0
	// +optional
	Replicas *int32 `json:"replicas,omitempty"`

	// Resources are those of each pod's container, which all its applications share. CPU and memory
	// each have a default request and limit, unless one of the two is set here.
	// +optional
	Resources corev1.ResourceRequirements `json:"resources,omitzero"`

	// VolumeClaimName names a PersistentVolumeClaim for the files that its applications write. All
	// its pods then run on one node.
	// +kubebuilder:validation:MaxLength=253
	// +optional
	VolumeClaimName string `json:"volumeClaimName,omitempty"`

	// PodTemplate is laid over the operator's own, as a strategic merge patch. The container is named telo.
	// +kubebuilder:validation:Type=object
	// +kubebuilder:pruning:PreserveUnknownFields
	// +optional
	PodTemplate *runtime.RawExtension `json:"podTemplate,omitempty"`
}

// TeloRunnerStatus tells where a runner stands.
type TeloRunnerStatus struct {
	// ObservedGeneration is the generation of the spec that this status is about.
	// +optional
	ObservedGeneration int64 `json:"observedGeneration,omitempty"`

	// Conditions are Ready, and Reconciling while that is false.
	// +listType=map
	// +listMapKey=type
	// +optional
	Conditions []metav1.Condition `json:"conditions,omitempty"`

	// Applications counts those that use the runner. Without any it has no pods.
	// +optional
	Applications int32 `json:"applications,omitempty"`

	// Replicas counts its pods.
	// +optional
	Replicas int32 `json:"replicas,omitempty"`

	// ReadyReplicas counts those that Services lead to.
	// +optional
	ReadyReplicas int32 `json:"readyReplicas,omitempty"`

	// Selector matches its pods.
	// +optional
	Selector string `json:"selector,omitempty"`
}
