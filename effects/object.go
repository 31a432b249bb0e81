package effects

import (
	"encoding/json"
	"slices"
	"strings"
)

// ObjectRecord describes a Kubernetes object that the application has applied.
type ObjectRecord struct {
	APIVersion string `json:"apiVersion"`
	Kind       string `json:"kind"`
	// Plural is the name of the API resource that serves the kind. It is empty in older records.
	Plural    string `json:"plural,omitempty"`
	Namespace string `json:"namespace,omitempty"`
	Name      string `json:"name"`
	// NameOrigin is set if an expression generated the name. It is a hash of that expression and its
	// inputs.
	NameOrigin string `json:"nameOrigin,omitempty"`
	UID        string `json:"uid,omitempty"`
	// Digest is a hash of what was applied, and Fields one of the fields that the apply came to own. They
	// tell whether the object has to be applied again.
	Digest string `json:"digest,omitempty"`
	Fields string `json:"fields,omitempty"`
	// Kept counts the kept fields (see KeptField) that the object had after the apply. A lower count means
	// that somebody has removed one.
	Kept int `json:"kept,omitempty"`
	// Unproven is set when an attempt changes the object, and cleared when a ready revision takes it over.
	Unproven bool `json:"unproven,omitempty"`
	// Previous is a copy of an adopted object as it was found, for a rollback to restore. It is dropped
	// when a ready revision takes the object over.
	Previous json.RawMessage `json:"previous,omitempty"`
	// Generated is a copy of the generated values, so that an object that somebody deletes comes back with
	// the same ones.
	Generated json.RawMessage `json:"generated,omitempty"`
	// Carried holds the kept values while the object is deleted and made again for a replacement.
	Carried json.RawMessage `json:"carried,omitempty"`
	// Finished holds the metadata and the status of a Job that has ended, so that it does not run again
	// once it has been deleted. It is about the declaration that Digest identifies.
	Finished json.RawMessage `json:"finished,omitempty"`
	// Version is the resourceVersion of a Job with a time to live, just after its apply. If the Job is gone
	// before its result was read, a watch from this version finds the result.
	Version string `json:"version,omitempty"`
	// Holds is set for a Namespace or a CRD that contains an object which the application has retained.
	// Deleting it would delete that object too.
	Holds bool `json:"holds,omitempty"`
}

// MayHold reports whether other objects go when this one is deleted.
func (r *ObjectRecord) MayHold() bool { return r.isNamespace() || r.isDefinition() }

// Contains reports whether this is the other's Namespace, or its CRD.
func (r *ObjectRecord) Contains(other *ObjectRecord) bool {
	if r.isDefinition() {
		plural, group, _ := strings.Cut(r.Name, ".")
		return strings.HasPrefix(other.APIVersion, group+"/") && (other.Plural == "" || other.Plural == plural)
	}
	return r.isNamespace() && other.Namespace == r.Name
}

func (r *ObjectRecord) isNamespace() bool { return r.APIVersion == "v1" && r.Kind == "Namespace" }

func (r *ObjectRecord) isDefinition() bool {
	return r.Kind == "CustomResourceDefinition" && strings.HasPrefix(r.APIVersion, "apiextensions.k8s.io/")
}

// KeptField is a field that an apply leaves at the value which it has in the cluster: a generated value,
// such as a random password, or one that the manifest lists in `createOnly`.
type KeptField struct {
	// Path leads to the field. A step into a map is a key. A step into a list is an index, or NamedItem
	// followed by the item's name.
	Path []string `json:"path"`
	// Origin is set for a generated value. It is a hash of the expression and its inputs, and the value is
	// generated anew when that changes.
	Origin string `json:"origin,omitempty"`
	// CreateOnly keeps the value whatever the manifest says.
	CreateOnly bool `json:"createOnly,omitempty"`
}

// NamedItem begins the step of a path that finds an item of a list by its field `name`.
const NamedItem = "name="

// IsName reports whether the field is the object's own name.
func (f KeptField) IsName() bool { return slices.Equal(f.Path, []string{"metadata", "name"}) }
