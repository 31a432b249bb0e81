package v1alpha1

import (
	apiextensionsv1 "k8s.io/apiextensions-apiserver/pkg/apis/apiextensions/v1"
	metav1 "k8s.io/apimachinery/pkg/apis/meta/v1"
)

// TeloApplicationStatus tells where an application stands. It holds no secrets.
type TeloApplicationStatus struct {
	// ObservedGeneration is the generation of the spec that this status is about.
	// +optional
	ObservedGeneration int64 `json:"observedGeneration,omitempty"`

	// Conditions are Ready, Validated and Initialized; and, while they are true, Reconciling,
	// Stalled, Deferred, Withheld, RecoveryFailed and RunnerDegraded.
	// +listType=map
	// +listMapKey=type
	// +optional
	Conditions []metav1.Condition `json:"conditions,omitempty"`

	// Revision identifies the files and the environment that were last attempted.
	// +optional
	Revision string `json:"revision,omitempty"`

	// ReadyRevision is the last revision that became ready. It serves until another does.
	// +optional
	ReadyRevision string `json:"readyRevision,omitempty"`

	// Source tells which artifacts of spec.sourceRef those two revisions have their files from.
	// +optional
	Source *SourceStatus `json:"source,omitempty"`

	// Imports are the libraries that were fetched for the ready revision. At most 100 are listed.
	// +listType=atomic
	// +optional
	Imports []ImportStatus `json:"imports,omitempty"`

	// Outputs are the values of the ready revision's Kube.Output resources, by their names. Those of an
	// import or of a templated resource are in a map under its name.
	// +optional
	Outputs map[string]apiextensionsv1.JSON `json:"outputs,omitempty"`

	// Resources are those of the attempted revision, root causes first. At most 100 are listed.
	// +listType=atomic
	// +optional
	Resources []ResourceStatus `json:"resources,omitempty"`

	// Effects are the durable effects, those in trouble first. At most 100 are listed.
	// +listType=atomic
	// +optional
	Effects []EffectStatus `json:"effects,omitempty"`

	// Inventory is what `kubectl telo` needs of the ledger, as JSON in gzip: the names of all durable
	// effects, and salted digests. It holds none of their values.
	// +optional
	Inventory []byte `json:"inventory,omitempty"`

	// Ports are the ports that the ready revision listens on.
	// +listType=atomic
	// +optional
	Ports []PortStatus `json:"ports,omitempty"`

	// Replicas counts the pods of a dedicated application.
	// +optional
	Replicas int32 `json:"replicas,omitempty"`

	// ReadyReplicas counts those that serve, whichever their revision.
	// +optional
	ReadyReplicas int32 `json:"readyReplicas,omitempty"`

	// Selector matches the pods of a dedicated application.
	// +optional
	Selector string `json:"selector,omitempty"`

	// LastHandledReconcileAt is the last value of the annotation reconcile.fluxcd.io/requestedAt
	// that was acted on.
	// +optional
	LastHandledReconcileAt string `json:"lastHandledReconcileAt,omitempty"`
}

// ResourceStatus tells where one resource of the manifests stands.
type ResourceStatus struct {
	// Name carries the path of imports, as in Billing.db.
	Name string `json:"name"`
	// Kind is the kind as the manifest writes it.
	// +optional
	Kind string `json:"kind,omitempty"`
	// State is Initialized, Running, Completed, Waiting, Deferred, Failed or Withheld.
	State string `json:"state"`
	// Code is the code of its error.
	// +optional
	Code string `json:"code,omitempty"`
	// Message is the text of its error.
	// +optional
	Message string `json:"message,omitempty"`
	// BlockedBy is the root cause that a deferred resource waits for.
	// +optional
	BlockedBy string `json:"blockedBy,omitempty"`
	// Location is a file and a line, such as telo.yaml:12.
	// +optional
	Location string `json:"location,omitempty"`
}

// EffectStatus tells where one durable effect stands.
type EffectStatus struct {
	// ID is what the annotation telo.run/forget takes.
	ID string `json:"id"`
	// Resource is the resource that declares the effect.
	Resource string `json:"resource"`
	// Description says what was done.
	Description string `json:"description"`
	// State is Pending, Done, Undoing or Refusing.
	State string `json:"state"`
}

// PortStatus tells where a declared port is served.
type PortStatus struct {
	// Name is the port's name in the Service.
	Name string `json:"name"`
	// Port is the number that the manifest declares.
	Port int32 `json:"port"`
	// TargetPort is the port of the runner's pods that stands for it, which a NetworkPolicy must admit.
	// +optional
	TargetPort int32 `json:"targetPort,omitempty"`
	// Address is the host:port at which it is served now.
	// +optional
	Address string `json:"address,omitempty"`
}
