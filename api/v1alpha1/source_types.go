package v1alpha1

// SourceReference is a folder in the artifact of a Flux source, which is in the application's namespace.
type SourceReference struct {
	// Kind is GitRepository, OCIRepository or Bucket.
	// +kubebuilder:validation:Enum=GitRepository;OCIRepository;Bucket
	// +required
	Kind string `json:"kind"`

	// Name is the source's name.
	// +kubebuilder:validation:MaxLength=253
	// +kubebuilder:validation:Pattern=`^[a-z0-9]([-a-z0-9.]*[a-z0-9])?$`
	// +required
	Name string `json:"name"`

	// Path is the folder that holds the application's files. The default is the artifact's root.
	// +kubebuilder:validation:MaxLength=1024
	// +kubebuilder:validation:XValidation:rule="!self.matches('(^|/)[.][.](/|$)')",message="write the folder from the root of the source, without .., as in apps/shop"
	// +optional
	Path string `json:"path,omitempty"`
}

// SourceStatus tells which artifacts an application's files are from.
type SourceStatus struct {
	// Revision is that of the last artifact that was accepted, such as main@sha1:<commit>.
	Revision string `json:"revision"`
	// Digest is that artifact's, which was verified.
	Digest string `json:"digest"`
	// ReadyRevision is that of the last artifact whose files became ready.
	// +optional
	ReadyRevision string `json:"readyRevision,omitempty"`
}

// ImportStatus is a library that was fetched.
type ImportStatus struct {
	// Source is where it is from, such as oci://registry.example.com/acme/billing@1.2.0.
	Source string `json:"source"`
	// Digest is that of its manifest. After the source and a #, it pins an import.
	Digest string `json:"digest"`
}
