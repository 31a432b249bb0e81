package v1alpha1

import (
	corev1 "k8s.io/api/core/v1"
	metav1 "k8s.io/apimachinery/pkg/apis/meta/v1"
)

// TeloApplication runs a Telo manifest, and undoes what it did when it is deleted.
// +kubebuilder:object:root=true
// +kubebuilder:subresource:status
// +kubebuilder:subresource:scale:specpath=.spec.dedicated.replicas,statuspath=.status.replicas,selectorpath=.status.selector
// +kubebuilder:resource:shortName=telo
// +kubebuilder:validation:XValidation:rule="size(self.metadata.name) <= 63 && self.metadata.name.matches('^[a-z]([-a-z0-9]*[a-z0-9])?$')",message="the name must suit a Service: at most 63 lower-case letters, digits and hyphens, starting with a letter"
// +kubebuilder:printcolumn:name="Ready",type=string,JSONPath=`.status.conditions[?(@.type=="Ready")].status`
// +kubebuilder:printcolumn:name="Healthy",type=string,JSONPath=`.status.conditions[?(@.type=="Healthy")].status`
// +kubebuilder:printcolumn:name="Reason",type=string,JSONPath=`.status.conditions[?(@.type=="Ready")].reason`
// +kubebuilder:printcolumn:name="Age",type=date,JSONPath=`.metadata.creationTimestamp`
// +kubebuilder:printcolumn:name="Status",type=string,JSONPath=`.status.conditions[?(@.type=="Ready")].message`
// +kubebuilder:printcolumn:name="Address",type=string,priority=1,JSONPath=`.status.ports[0].address`
// +kubebuilder:printcolumn:name="Pods",type=integer,priority=1,JSONPath=`.status.readyReplicas`
// +kubebuilder:printcolumn:name="Revision",type=string,priority=1,JSONPath=`.status.readyRevision`
type TeloApplication struct {
	metav1.TypeMeta   `json:",inline"`
	metav1.ObjectMeta `json:"metadata,omitempty"`

	// +required
	Spec TeloApplicationSpec `json:"spec"`
	// +kubebuilder:default={"observedGeneration":-1}
	// +optional
	Status TeloApplicationStatus `json:"status,omitzero"`
}

// TeloApplicationList is a list of applications.
// +kubebuilder:object:root=true
type TeloApplicationList struct {
	metav1.TypeMeta `json:",inline"`
	metav1.ListMeta `json:"metadata,omitempty"`

	Items []TeloApplication `json:"items"`
}

// TeloApplicationSpec is an application's files, its environment, and how it is operated.
// +kubebuilder:validation:XValidation:rule="!(has(self.runner) && has(self.dedicated))",message="runner and dedicated exclude each other: name a TeloRunner to share, or ask for pods of its own"
// +kubebuilder:validation:XValidation:rule="!has(self.sourceRef) || !(has(self.manifest) || has(self.files) || has(self.binaryFiles) || has(self.filesFrom))",message="sourceRef excludes manifest, files, binaryFiles and filesFrom: keep all the files in the source, or remove sourceRef"
// +kubebuilder:validation:XValidation:rule="has(self.sourceRef) || has(self.manifest) && size(self.manifest) > 0 || has(self.files) && size(self.files) > 0 || has(self.binaryFiles) && size(self.binaryFiles) > 0 || has(self.filesFrom) && size(self.filesFrom) > 0 || oldSelf.hasValue() && !(has(oldSelf.value().sourceRef) || has(oldSelf.value().manifest) && size(oldSelf.value().manifest) > 0 || has(oldSelf.value().files) && size(oldSelf.value().files) > 0 || has(oldSelf.value().binaryFiles) && size(oldSelf.value().binaryFiles) > 0 || has(oldSelf.value().filesFrom) && size(oldSelf.value().filesFrom) > 0)",optionalOldSelf=true,message="the application has no source: write its telo.yaml in manifest, name a Flux source in sourceRef, or name a ConfigMap in filesFrom"
// +kubebuilder:validation:XValidation:rule="!(has(self.manifest) && size(self.manifest) > 0 && has(self.files) && (has(self.manifestPath) ? self.manifestPath : 'telo.yaml') in self.files) || oldSelf.hasValue() && has(oldSelf.value().manifest) && size(oldSelf.value().manifest) > 0 && has(oldSelf.value().files) && (has(oldSelf.value().manifestPath) ? oldSelf.value().manifestPath : 'telo.yaml') in oldSelf.value().files",optionalOldSelf=true,message="manifest and files both give the manifest: remove it from one of them"
type TeloApplicationSpec struct {
	// The rules with oldSelf spare an application that was stored without them, so that it can still be
	// suspended, orphaned and deleted.

	// Manifest is the text of telo.yaml. It is text because kubectl and kustomize drop YAML tags
	// such as !ref.
	// +optional
	Manifest string `json:"manifest,omitempty"`

	// ManifestPath is where the manifest lies among the files, for one that imports from a folder
	// above its own. The default is telo.yaml.
	// +kubebuilder:validation:MaxLength=1024
	// +optional
	ManifestPath string `json:"manifestPath,omitempty"`

	// Files are other text files by relative path: libraries, includes and static assets.
	// +optional
	Files map[string]string `json:"files,omitempty"`

	// BinaryFiles are other files by relative path, in base64.
	// +optional
	BinaryFiles map[string][]byte `json:"binaryFiles,omitempty"`

	// FilesFrom adds the keys of ConfigMaps as files. It may supply telo.yaml.
	// +listType=atomic
	// +optional
	FilesFrom []FilesSource `json:"filesFrom,omitempty"`

	// SourceRef takes all the files from a folder of a Flux source's artifact.
	// +optional
	SourceRef *SourceReference `json:"sourceRef,omitempty"`

	// PullSecrets name Secrets of the type kubernetes.io/dockerconfigjson, with the credentials for
	// oci:// imports. They are no part of a revision, so rotating them starts nothing.
	// +listType=map
	// +listMapKey=name
	// +kubebuilder:validation:MaxItems=16
	// +optional
	PullSecrets []Reference `json:"pullSecrets,omitempty"`

	// Args are the application's command line, which the `arg` of its variables and ports reads. They
	// win over the environment, and are taken as they are: $(NAME) is not expanded.
	// +listType=atomic
	// +kubebuilder:validation:MaxItems=256
	// +kubebuilder:validation:items:MaxLength=4096
	// +optional
	Args []string `json:"args,omitempty"`

	// Env and EnvFrom are the application's whole environment. Env wins over EnvFrom.
	// +listType=map
	// +listMapKey=name
	// +optional
	Env []EnvVar `json:"env,omitempty"`

	// EnvFrom adds all the keys of Secrets and ConfigMaps to the environment. The last source wins.
	// +listType=atomic
	// +optional
	EnvFrom []corev1.EnvFromSource `json:"envFrom,omitempty"`

	// ServiceAccountName is the identity with which the kinds of Kube read and write. The default is
	// the namespace's ServiceAccount "default".
	// +kubebuilder:validation:MaxLength=253
	// +kubebuilder:validation:Pattern=`^[a-z0-9]([-a-z0-9.]*[a-z0-9])?$`
	// +optional
	ServiceAccountName string `json:"serviceAccountName,omitempty"`

	// DependsOn lists applications of this namespace that must be Ready before a new revision
	// starts. When both are being deleted, this one goes first.
	// +listType=map
	// +listMapKey=name
	// +optional
	DependsOn []Reference `json:"dependsOn,omitempty"`

	// Suspend stops new revisions, retries and drift repair. What runs keeps running, and deletion
	// still undoes.
	// +optional
	Suspend bool `json:"suspend,omitempty"`

	// Timeout is how long a revision may take before it is Stalled. The default is 5m.
	// +kubebuilder:validation:Type=string
	// +kubebuilder:validation:MaxLength=32
	// +kubebuilder:validation:Pattern=`^([0-9]+(\.[0-9]+)?(ms|s|m|h))+$`
	// +kubebuilder:validation:XValidation:rule="duration(self) > duration('0s')",message="must be a positive duration, such as 90s or 5m"
	// +optional
	Timeout *metav1.Duration `json:"timeout,omitempty"`

	// OnFailure is what happens to a revision that is not ready at its timeout. Retry, the default,
	// goes on trying. Rollback unwinds it, and waits for a change.
	// +optional
	OnFailure FailurePolicy `json:"onFailure,omitempty"`

	// DeletionPolicy is what deletion does to durable effects. Revert, the default, undoes them.
	// Orphan leaves them in place.
	// +optional
	DeletionPolicy DeletionPolicy `json:"deletionPolicy,omitempty"`

	// Runner names the TeloRunner, in this namespace, whose pods run the application. The one named
	// "default" need not exist. Changing it is an update without a gap.
	// +kubebuilder:validation:MaxLength=51
	// +kubebuilder:validation:Pattern=`^[a-z0-9]([-a-z0-9]*[a-z0-9])?$`
	// +optional
	Runner string `json:"runner,omitempty"`

	// Dedicated gives the application a runner of its own, without the limits of a shared one.
	// +optional
	Dedicated *Dedicated `json:"dedicated,omitempty"`
}

// FailurePolicy is what happens to a revision that timed out.
// +kubebuilder:validation:Enum=Retry;Rollback
type FailurePolicy string

// The failure policies.
const (
	Retry    FailurePolicy = "Retry"
	Rollback FailurePolicy = "Rollback"
)

// DeletionPolicy is what deletion does to durable effects.
// +kubebuilder:validation:Enum=Revert;Orphan
type DeletionPolicy string

// The deletion policies.
const (
	Revert DeletionPolicy = "Revert"
	Orphan DeletionPolicy = "Orphan"
)

// Reference names an object in the application's namespace.
type Reference struct {
	// Name is the object's name.
	// +kubebuilder:validation:MinLength=1
	// +kubebuilder:validation:MaxLength=253
	// +required
	Name string `json:"name"`
}

// FilesSource is a ConfigMap whose keys become files.
type FilesSource struct {
	// ConfigMapRef names the ConfigMap.
	// +required
	ConfigMapRef Reference `json:"configMapRef"`

	// Path is the folder that the files go in. The default is the root of the files.
	// +optional
	Path string `json:"path,omitempty"`
}

// EnvVar is one environment variable.
// +kubebuilder:validation:XValidation:rule="!(has(self.value) && has(self.valueFrom))",message="value and valueFrom exclude each other: write the text in value, or name its Secret or ConfigMap in valueFrom"
type EnvVar struct {
	// Name is the variable's name.
	// +kubebuilder:validation:MinLength=1
	// +required
	Name string `json:"name"`

	// Value is the variable's text. As in a container, $(NAME) stands for a variable that is
	// defined earlier, and $$ for a dollar sign.
	// +optional
	Value string `json:"value,omitempty"`

	// ValueFrom takes the text from a Secret or a ConfigMap.
	// +optional
	ValueFrom *EnvVarSource `json:"valueFrom,omitempty"`
}

// EnvVarSource is a key of a Secret or of a ConfigMap.
// +kubebuilder:validation:ExactlyOneOf=secretKeyRef;configMapKeyRef
type EnvVarSource struct {
	// SecretKeyRef selects a key of a Secret.
	// +optional
	SecretKeyRef *corev1.SecretKeySelector `json:"secretKeyRef,omitempty"`

	// ConfigMapKeyRef selects a key of a ConfigMap.
	// +optional
	ConfigMapKeyRef *corev1.ConfigMapKeySelector `json:"configMapKeyRef,omitempty"`
}
