package effects

import (
	"context"
	"encoding/json"
	"errors"
)

// ErrReadOnly is the error of [Ledger.Begin] in a boot that may not write. Only the attempt may, which is
// the boot that is to replace the ready revision. Every other boot reads what that one has recorded.
var ErrReadOnly = errors.New("only the attempted revision may change durable effects")

// ErrUnfinished marks an inverse whose request was accepted, but whose subject still exists. An example is
// an object whose deletion waits for a finalizer.
var ErrUnfinished = errors.New("is not gone yet")

// Ledger is one boot's view of its application's durable effects: those that outlive the process,
// and whose inverses are therefore data. It is safe for concurrent use.
type Ledger interface {
	// ID returns the id of the effect with a key. It depends only on the key and on the application's
	// namespace and name, so every revision computes the same id.
	ID(key string) string
	// Declare notes that this boot wants an effect, until withdraw is called. When the boot becomes ready
	// it takes over the effects that it declares, and all other recorded effects are undone.
	Declare(declared Record) (withdraw func())
	// Lookup returns what is recorded of an effect.
	Lookup(id string) (Record, bool)
	// Begin locks an effect: it waits until nobody else acts on it, and keeps others waiting until end is
	// called. It fails with ErrReadOnly unless this boot may write.
	Begin(ctx context.Context, id string) (end func(), err error)
	// Put stores a record, and returns once it is stored. A record without a Revision gets that of this
	// boot.
	Put(ctx context.Context, record Record) error
	// Undo runs the inverse of an effect that is Undoing, and drops the record. After the inverse has
	// refused once, retrying it is the host's job, and Undo only reports whether it still refuses.
	Undo(ctx context.Context, id string) error
}

// State is where a durable effect stands.
type State string

// The states of a durable effect.
const (
	// Pending is written before an action starts. After a crash, the action may have done all, a part or
	// none of its work.
	Pending State = "Pending"
	// Done is written once the action has succeeded.
	Done State = "Done"
	// Undoing is written before an inverse starts.
	Undoing State = "Undoing"
)

// Record holds all that is needed to undo a durable effect. It is a stored format, so its JSON must stay
// readable by later releases. A record is not changed once it is shared.
type Record struct {
	ID    string `json:"id"`
	State State  `json:"state"`
	// Resource and Description are for people, and hold no secrets.
	Resource    string `json:"resource"`
	Description string `json:"description"`
	// Needs lists the effects and groups that this effect read or referred to, by id. They are undone after
	// it.
	Needs []string `json:"needs,omitempty"`
	// Group is an id that all items of one resource share. An effect that depends on them all lists the
	// group in its Needs, in place of each item.
	Group string `json:"group,omitempty"`

	// Revision is the revision that owns the effect, and Address is where that revision's manifests declare
	// it. Together they find the steps that undo it.
	Revision string `json:"revision"`
	Address  string `json:"address"`
	// ServiceAccount is the identity with which the effect was made.
	ServiceAccount string `json:"serviceAccount,omitempty"`
	// Retain leaves an object in place when the effect is undone.
	Retain bool `json:"retain,omitempty"`
	// SelfContained is set if the declaration reads no other resource. Any secret in it then comes from
	// the revision's environment.
	SelfContained bool `json:"selfContained,omitempty"`
	// Inherited marks an effect that may have existed before this record did, as after a lost ledger.
	// Rolling back a failure does not undo it, because the failed attempt may not have made it.
	Inherited bool `json:"inherited,omitempty"`

	// Failure is the error of the failed init, if the effect is being undone because of one.
	Failure string `json:"failure,omitempty"`
	// Refusal is the last error of the inverse, and Unfinished tells that it was ErrUnfinished.
	Refusal    string `json:"refusal,omitempty"`
	Unfinished bool   `json:"unfinished,omitempty"`

	// Exactly one of Steps and Object is set.
	Steps  *StepsRecord  `json:"steps,omitempty"`
	Object *ObjectRecord `json:"object,omitempty"`
}

// StepsRecord is an effect that a manifest's own steps do and undo.
type StepsRecord struct {
	Inputs json.RawMessage `json:"inputs"`
	// Outputs is nil until the steps have finished once.
	Outputs json.RawMessage `json:"outputs,omitempty"`
	// Secrets are the texts in the inputs and outputs that messages must not show.
	Secrets []string `json:"secrets,omitempty"`
}
