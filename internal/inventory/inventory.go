// Package inventory is the part of a ledger that an application's status publishes, for `kubectl telo`.
//
// Whoever may read the application may read it. So it has names and states, and no value: no input,
// no output and no field of an object.
package inventory

import (
	"bytes"
	"compress/gzip"
	"encoding/json"
	"fmt"
	"io"

	utilruntime "k8s.io/apimachinery/pkg/util/runtime"

	"github.com/telo-operator/telo-operator/effects"
)

const (
	formatVersion = 1
	// maxBytes is more than a ledger's head can hold.
	maxBytes = 4 << 20
)

// Inventory lists an application's durable effects.
type Inventory struct {
	Version int `json:"version"`
	// Unsettled is set if an attempt has touched an effect since the ready revision became so.
	Unsettled bool `json:"unsettled,omitempty"`
	// Job is the last job whose targets have run to their end.
	Job *Job `json:"job,omitempty"`
	// Entries are in the order in which the effects were made.
	Entries []Entry `json:"entries,omitempty"`
}

// Job tells for which spec, and which request for a retry, the targets need not run again.
type Job struct {
	Spec    string `json:"spec"`
	Request string `json:"request,omitempty"`
	Failed  bool   `json:"failed,omitempty"`
}

// Entry is one durable effect.
type Entry struct {
	ID          string        `json:"id"`
	State       effects.State `json:"state"`
	Resource    string        `json:"resource"`
	Description string        `json:"description"`
	Needs       []string      `json:"needs,omitempty"`
	// Group is what Needs has in place of the ids of all the items of one resource.
	Group    string `json:"group,omitempty"`
	Refusing bool   `json:"refusing,omitempty"`
	// Withheld is set for an action whose first `do` has failed, and has yet to be undone.
	Withheld bool `json:"withheld,omitempty"`
	// Object is nil for an action.
	Object *Object `json:"object,omitempty"`
	// Digest stands for the inputs of an action that is done, or for the declaration of a Job. It is
	// absent where no salt would keep a secret in those from being guessed.
	Digest *Digest `json:"digest,omitempty"`
}

// Object is an applied object.
type Object struct {
	APIVersion string `json:"apiVersion"`
	Kind       string `json:"kind"`
	// Namespace and Name are both empty if either holds a secret.
	Namespace string `json:"namespace,omitempty"`
	Name      string `json:"name,omitempty"`
	// NameIsGenerated is set if an expression has drawn the name.
	NameIsGenerated bool `json:"nameIsGenerated,omitempty"`
	Retain          bool `json:"retain,omitempty"`
	// Adopting is set until a revision that has adopted it becomes ready. Undoing puts it back as it was found.
	Adopting bool `json:"adopting,omitempty"`
	// Holds is set for a Namespace or a CRD in which the application has left a retained object.
	Holds bool `json:"holds,omitempty"`
	// Ended is Complete or Failed for a Job that has ended.
	Ended string `json:"ended,omitempty"`
}

// Entry returns the one with an id, or nil.
func (i *Inventory) Entry(id string) *Entry {
	for at := range i.Entries {
		if i.Entries[at].ID == id {
			return &i.Entries[at]
		}
	}
	return nil
}

// Encode returns nil for an inventory that lists nothing.
func (i *Inventory) Encode() []byte {
	if len(i.Entries) == 0 && i.Job == nil {
		return nil
	}
	var packed bytes.Buffer
	writer := gzip.NewWriter(&packed)
	utilruntime.Must(json.NewEncoder(writer).Encode(i))
	utilruntime.Must(writer.Close())
	return packed.Bytes()
}

// Decode reads status.inventory.
func Decode(packed []byte) (*Inventory, error) {
	decoded := &Inventory{Version: formatVersion}
	if len(packed) == 0 {
		return decoded, nil
	}
	reader, err := gzip.NewReader(bytes.NewReader(packed))
	if err == nil {
		err = json.NewDecoder(io.LimitReader(reader, maxBytes)).Decode(decoded)
	}
	if err != nil {
		return nil, fmt.Errorf("cannot read status.inventory: %w", err)
	}
	if decoded.Version != formatVersion {
		return nil, fmt.Errorf("status.inventory has the format %d, and this release reads %d: use the plugin of the manager's release", decoded.Version, formatVersion)
	}
	return decoded, nil
}
