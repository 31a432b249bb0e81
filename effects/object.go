package effects

import (
	"encoding/json"
	"slices"
	"strings"
)

// ObjectRecord is an applied object.
type ObjectRecord struct {
	APIVersion string `json:"apiVersion"`
	Kind       string `json:"kind"`
	// Plural names the resource that serves the kind. The first release did not record it.
	Plural    string `json:"plural,omitempty"`
	Namespace string `json:"namespace,omitempty"`
	Name      string `json:"name"`
	// NameOrigin is set if the name was generated. It stands for the expression that did so.
	NameOrigin string `json:"nameOrigin,omitempty"`
	UID        string `json:"uid,omitempty"`
	// Digest stands for what was applied, and Fields for the fields that the apply came to own.
	Digest string `json:"digest,omitempty"`
	Fields string `json:"fields,omitempty"`
	// Kept counts the fields that keep their values, of those that the apply has left in the object.
	Kept int `json:"kept,omitempty"`
	// Unproven is set from an attempt's change until a ready revision has taken the object over.
	Unproven bool `json:"unproven,omitempty"`
	// Previous is an adopted object as it was found, until a ready revision has taken it over.
	Previous json.RawMessage `json:"previous,omitempty"`
	// Generated has the generated values as they were last seen, for when the object is gone.
	Generated json.RawMessage `json:"generated,omitempty"`
	// Carried has the kept values of an object that is being replaced.
	Carried json.RawMessage `json:"carried,omitempty"`
	// Finished has the metadata and the status of the Job that Digest stands for, once that has ended.
	Finished json.RawMessage `json:"finished,omitempty"`
	// Version is the resourceVersion that the apply of a Job with a time to live has left.
	Version string `json:"version,omitempty"`
	// Holds is set for a Namespace or a CRD in which the application has left a retained object.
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

// KeptField is a field of an object that keeps the value which it has in the cluster.
type KeptField struct {
	// Path has keys of maps. In a list a step is an index, or NamedItem and the item's name.
	Path []string `json:"path"`
	// Origin is set for a generated value, which is kept for as long as this stays the same.
	Origin string `json:"origin,omitempty"`
	// CreateOnly keeps the value whatever the manifest says.
	CreateOnly bool `json:"createOnly,omitempty"`
}

// NamedItem begins the step of a path that finds an item of a list by its field `name`.
const NamedItem = "name="

// IsName reports whether the field is the object's own name.
func (f KeptField) IsName() bool { return slices.Equal(f.Path, []string{"metadata", "name"}) }
