package objects

import (
	"context"
	"encoding/json"
	"errors"
	"fmt"

	batchv1 "k8s.io/api/batch/v1"
	metav1 "k8s.io/apimachinery/pkg/apis/meta/v1"
	"k8s.io/apimachinery/pkg/apis/meta/v1/unstructured"
	"k8s.io/apimachinery/pkg/runtime/schema"
	"k8s.io/apimachinery/pkg/types"

	"github.com/telo-operator/telo-operator/effects"
	"github.com/telo-operator/telo-operator/internal/inventory"
	"github.com/telo-operator/telo-operator/internal/ledger"
	"github.com/telo-operator/telo-operator/internal/runner"
)

// A dry run is the real Apply, with a client that persists nothing and a record that is pieced together
// from the application's inventory and the object itself. It is made as the caller, not as the ServiceAccount.

// ErrCannotTell is for what a dry run cannot show.
var ErrCannotTell = errors.New("a dry run cannot tell")

// caller is whoever the cluster's connections authenticate as.
var caller = Account{MayBeGone: true}

// IsUnknownKind reports whether an error is that the cluster does not serve a kind.
func IsUnknownKind(err error) bool { return errors.Is(err, errNoSuchKind) }

// DryClient returns a client whose objects are for Try. Of the head it takes only the names that were generated.
func (c *Cluster) DryClient(app types.NamespacedName, head *ledger.Head) *Client {
	boot := Boot{ID: "dry run", Purpose: runner.Update, Account: caller, Loops: &Loops{}, Event: func(string, effects.Record, string) {}}
	return c.Client(app, &dryLedger{head: head}, boot)
}

// NameOriginOf returns that of a recorded object whose name was generated, as the object's own marks tell it.
func (c *Client) NameOriginOf(ctx context.Context, record *effects.ObjectRecord) (string, error) {
	served, err := c.cluster.kinds.find(kindOf(record))
	if err != nil {
		return "", err
	}
	api, err := c.cluster.impersonate(c.app.Namespace, c.boot.Account)
	if err != nil {
		return "", err
	}
	live, err := api.Resource(served.resource).Namespace(record.Namespace).Get(ctx, record.Name, metav1.GetOptions{})
	if err != nil {
		return "", err
	}
	var marks []effects.KeptField
	_ = json.Unmarshal([]byte(live.GetAnnotations()[generatedAnnotation]), &marks) // A spoilt list is as good as none.
	for _, mark := range marks {
		if mark.IsName() {
			return digest([]byte(mark.Origin)), nil
		}
	}
	return "", fmt.Errorf("%w: its annotation %s is gone", ErrCannotTell, generatedAnnotation)
}

// Place is where an object lies.
type Place struct {
	Kind            schema.GroupKind
	Resource        schema.GroupResource
	Namespace, Name string
}

// Place returns where the object lies.
func (o *Object) Place() Place {
	return Place{Kind: o.kind.GroupKind(), Resource: o.resource.GroupResource(), Namespace: o.namespace, Name: o.name}
}

// Place returns where the lookup reads. It has no name if that is a list.
func (l *Lookup) Place() (Place, error) {
	at, err := l.locate()
	return Place{Kind: l.kind.GroupKind(), Resource: at.resource.GroupResource(), Namespace: at.namespace, Name: l.query.Name}, err
}

// Digest stands for the declaration.
func (o *Object) Digest() string { return o.digest }

// MayBeReplaced reports whether a change to an immutable field would have it deleted and made again.
func (o *Object) MayBeReplaced() bool { return o.replace || o.isJob() }

// Past is what is known of an object's record.
type Past struct {
	// Entry is nil if there is no record.
	Entry *inventory.Entry
	// Same and Differs tell whether the last apply was of this declaration. If neither is set, that is not known.
	Same, Differs bool
}

// Trial is what applying an object would come to.
type Trial struct {
	// Before is nil if it does not exist.
	Before *unstructured.Unstructured
	// Rendered is what would be applied, as complete was given it. It is nil if nothing would.
	Rendered *unstructured.Unstructured
	// After is what the API server makes of that.
	After    *unstructured.Unstructured
	Replaced bool
	Seen     runner.Observation
}

// Completer returns what to send in place of a rendered object. It changes neither argument, and live may be nil.
type Completer func(rendered, live *unstructured.Unstructured) *unstructured.Unstructured

// Try is Apply as a dry run. The trial has what was found before any error.
func (o *Object) Try(ctx context.Context, declared effects.Record, past Past, complete Completer) (*Trial, error) {
	trial := &Trial{}
	live, err := o.get(ctx)
	o.slot.release()
	if err != nil {
		return trial, err
	}
	trial.Before = live
	known, err := o.presumedRecord(past, live)
	if err != nil {
		return trial, err
	}
	client, api := o.Client, o.api
	defer func() { o.Client, o.api = client, api }()
	o.Client = o.cluster.Client(o.app, &dryLedger{head: o.ledger.Head(), record: known}, o.boot)
	o.api = &dryAPI{ResourceInterface: api, trial: trial, complete: complete}
	trial.Seen, err = o.Apply(ctx, declared)
	return trial, err
}

// presumedRecord takes an object to be as its last apply has left it, since the manager repairs it. Any
// declaration that is not known to be the same is applied, which shows whether that changes anything.
func (o *Object) presumedRecord(past Past, live *unstructured.Unstructured) (effects.Record, error) {
	if past.Entry == nil || past.Entry.Object == nil {
		return effects.Record{}, nil
	}
	listed := past.Entry.Object
	recorded := &effects.ObjectRecord{
		APIVersion: listed.APIVersion, Kind: listed.Kind, Plural: o.resource.Resource, Namespace: o.namespace, Name: o.name,
		UID: "gone", Digest: "another",
	}
	if live != nil && past.Same {
		recorded.Fields, recorded.Kept, recorded.Generated = o.ownedFields(live), o.countKept(live), o.generatedIn(live)
	}
	// An object without the mark may be the application's, or have been made by somebody else since.
	if live != nil && live.GetAnnotations()[OwnerAnnotation] == o.app.String() {
		recorded.UID = string(live.GetUID())
	}
	switch {
	case past.Same:
		recorded.Digest = o.digest
	case past.Differs || !o.isJob():
	case live != nil && live.GetAnnotations()[declarationAnnotation] != "":
		recorded.Digest = live.GetAnnotations()[declarationAnnotation]
	case past.Entry.State == effects.Done:
		return effects.Record{}, fmt.Errorf("%w whether the Job that has run was declared as it is now. If not, it runs again", ErrCannotTell)
	}
	if listed.Ended != "" {
		recorded.Finished = o.assumedEnd(recorded, batchv1.JobConditionType(listed.Ended), "Ended", "it has ended")
	}
	return effects.Record{ID: o.ID(), State: past.Entry.State, Retain: listed.Retain, Object: recorded}, nil
}

// Peek returns the object as it is, or nil.
func (o *Object) Peek(ctx context.Context) (*unstructured.Unstructured, error) {
	defer o.slot.release()
	return o.get(ctx)
}

// errWouldUndo stops an undo at its fence, which comes before any change.
var errWouldUndo = errors.New("it would be undone")

// WouldUndo returns the place of a recorded object, and whether undoing it would do anything to it.
func (r *Round) WouldUndo(ctx context.Context, record effects.Record) (Place, bool, error) {
	recorded := record.Object
	place := Place{Kind: kindOf(recorded).GroupKind(), Namespace: recorded.Namespace, Name: recorded.Name}
	err := r.Undo(ctx, caller, record, func() error { return errWouldUndo })
	if errors.Is(err, errWouldUndo) {
		served, err := r.discover(kindOf(recorded))
		place.Resource = served.resource.GroupResource()
		return place, true, err
	} else if errors.Is(err, effects.ErrUnfinished) {
		return place, false, nil
	}
	return place, false, err
}

// WithoutDigests returns an object without the marks that are digests of its declaration, which may hold secrets.
func WithoutDigests(object *unstructured.Unstructured) *unstructured.Unstructured {
	object = object.DeepCopy()
	for _, mark := range []string{generatedAnnotation, declarationAnnotation} {
		unstructured.RemoveNestedField(object.Object, "metadata", "annotations", mark)
	}
	return object
}

// dryLedger holds the record of one object, in memory.
type dryLedger struct {
	head   *ledger.Head
	record effects.Record
}

func (l *dryLedger) Lookup(string) (effects.Record, bool) { return l.record, l.record.ID != "" }

func (l *dryLedger) Put(_ context.Context, record effects.Record) error {
	l.record = record
	return nil
}

func (l *dryLedger) Head() *ledger.Head                          { return l.head }
func (*dryLedger) Begin(context.Context, string) (func(), error) { return func() {}, nil }
func (*dryLedger) Flush(context.Context) error                   { return nil }
func (*dryLedger) Fence(context.Context) error                   { return nil }
func (*dryLedger) Confirm(context.Context) error                 { return nil }
func (*dryLedger) Repairs() (bool, <-chan struct{})              { return false, nil }
