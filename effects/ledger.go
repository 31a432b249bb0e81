package effects

import (
	"context"
	"encoding/json"
	"errors"
)

// ErrReadOnly refuses a durable action of a boot that is not the attempted one.
var ErrReadOnly = errors.New("only the attempted revision may change durable effects")

// ErrUnfinished marks an inverse that was accepted, and whose subject is not gone yet.
var ErrUnfinished = errors.New("is not gone yet")

// Ledger is one boot's view of its application's durable effects: those that outlive the process,
// and whose inverses are therefore data. It is safe for concurrent use.
type Ledger interface {
	// ID returns the id of the effect with a key. It depends on nothing else but the application's name.
	ID(key string) string
	// Declare notes that this boot wants an effect, until withdraw is called. When the boot becomes
	// ready it takes over what it declares, and the rest is undone.
	Declare(declared Record) (withdraw func())
	// Lookup returns what is recorded of an effect.
	Lookup(id string) (Record, bool)
	// Begin waits until nobody else acts on an effect, and keeps them off until end is called. It
	// fails with ErrReadOnly unless this boot may write.
	Begin(ctx context.Context, id string) (end func(), err error)
	// Put returns once the record is stored. One that names no revision becomes this boot's.
	Put(ctx context.Context, record Record) error
	// Undo runs the inverse of an effect that is Undoing, and drops the record. Once an inverse has
	// refused the host retries it, and Undo only tells whether the refusal stands.
	Undo(ctx context.Context, id string) error
}

// State is where a durable effect stands.
type State string

// The states of a durable effect.
const (
	// Pending is written before an action starts, which may therefore have done all, a part or nothing.
	Pending State = "Pending"
	Done    State = "Done"
	// Undoing is written before an inverse starts.
	Undoing State = "Undoing"
)

// Record is all that undoing a durable effect takes. It is a stored format, and is not changed once
// it is shared.
type Record struct {
	ID    string `json:"id"`
	State State  `json:"state"`
	// Resource and Description are for people, and hold no secrets.
	Resource    string `json:"resource"`
	Description string `json:"description"`
	// Needs are the ids of the effects, and of the groups, that this one was made from. They are undone after it.
	Needs []string `json:"needs,omitempty"`
	// Group is an id that the items of one resource share, so that a reader need not list them all.
	Group string `json:"group,omitempty"`

	// Revision holds the effect, and Address is where its manifests declare it.
	Revision       string `json:"revision"`
	Address        string `json:"address"`
	ServiceAccount string `json:"serviceAccount,omitempty"`
	// Retain leaves an object in place when the effect is undone.
	Retain bool `json:"retain,omitempty"`
	// SelfContained is set if the declaration reads no other resource. Any secret in it then comes from
	// the revision's environment.
	SelfContained bool `json:"selfContained,omitempty"`
	// Inherited marks what the application may have made before this ledger knew of it. No failure
	// undoes that.
	Inherited bool `json:"inherited,omitempty"`

	// Failure is the error of the init that the inverse is to roll back.
	Failure string `json:"failure,omitempty"`
	// Refusal is the last error of the inverse, and Unfinished tells that it was ErrUnfinished.
	Refusal    string `json:"refusal,omitempty"`
	Unfinished bool   `json:"unfinished,omitempty"`

	// Exactly one of these is set.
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
