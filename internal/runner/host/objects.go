package host

import (
	"context"
	"encoding/json"
	"maps"
	"path"
	"sync"
	"time"

	"github.com/telo-operator/telo-operator/effects"
	"github.com/telo-operator/telo-operator/internal/runner"
	"github.com/telo-operator/telo-operator/kernel"
	"github.com/telo-operator/telo-operator/kernel/value"
)

// objects is the cluster as one boot sees it, through the manager. It implements kernel.Objects.
type objects struct {
	caller caller
	ledger *ledger

	mu sync.Mutex
	// known goes by what the manifest calls an object.
	known map[string]keptObject
	// restored is what a boot may go by that has no manager to ask. It is not changed.
	restored map[string]keptObject
}

// keptObject is what booting without the manager takes of one object.
type keptObject struct {
	Name runner.ObjectName
	// Seen is set if other resources read it.
	Seen *runner.Observation `json:",omitempty"`
}

func newObjects(from caller, l *ledger, restored *kept) *objects {
	o := &objects{caller: from, ledger: l, known: map[string]keptObject{}}
	if restored != nil {
		o.restored = restored.Objects
	}
	return o
}

func (o *objects) snapshot() map[string]keptObject {
	o.mu.Lock()
	defer o.mu.Unlock()
	return maps.Clone(o.known)
}

func (o *objects) Resolve(ctx context.Context, declared *value.Map, options kernel.ObjectOptions) (kernel.Object, error) {
	data, err := value.AppendJSON(nil, declared)
	if err != nil {
		return nil, err
	}
	metadata := declared.Map("metadata")
	name := metadata.Text("name")
	for _, field := range options.Kept {
		// A generated name is another in each boot.
		if field.IsName() && field.Origin != "" {
			name = field.Origin
		}
	}
	remote := &object{
		all: o, declared: runner.Object{Declared: data, Adopt: options.Adopt, Replace: options.Replace, Kept: options.Kept}, isRead: options.Read,
		written: path.Join(declared.Text("apiVersion"), declared.Text("kind"), "in-"+metadata.Text("namespace"), name),
	}
	if restored, found := o.restored[remote.written]; found {
		remote.name = restored.Name
	} else if remote.name, err = ask(ctx, o.caller, runner.ResolveObject, remote.declared); err != nil {
		return nil, err
	}
	remote.keep(nil)
	return remote, nil
}

// object implements kernel.Object.
type object struct {
	all      *objects
	declared runner.Object
	written  string
	name     runner.ObjectName
	isRead   bool
}

func (o *object) Key() string         { return o.name.Key }
func (o *object) Description() string { return o.name.Description }

func (o *object) keep(seen *runner.Observation) {
	o.all.mu.Lock()
	defer o.all.mu.Unlock()
	o.all.known[o.written] = keptObject{Name: o.name, Seen: seen}
}

func (o *object) Read(ctx context.Context) (kernel.Observation, error) {
	if restored := o.all.restored[o.written]; restored.Seen != nil {
		return o.observe(*restored.Seen, nil)
	}
	return o.observe(ask(ctx, o.all.caller, runner.ReadObject, o.declared))
}

func (o *object) Apply(ctx context.Context, declared effects.Record) (kernel.Observation, error) {
	seen, err := ask(ctx, o.all.caller, runner.ApplyObject, o.withRecord(declared))
	if err == nil {
		// A boot that resumes from what is kept only asks whether there is a record.
		o.all.ledger.note(declared.ID, &declared)
	}
	return o.observe(seen, err)
}

func (o *object) withRecord(declared effects.Record) runner.Object {
	object := o.declared
	object.Record = declared
	return object
}

// Follow asks again whenever the manager ends the request, as for a boot that it does not know yet.
func (o *object) Follow(ctx context.Context, declared effects.Record, report func(kernel.Observation, error)) {
	var delays backoff
	for ctx.Err() == nil {
		err := follow(ctx, o.all.caller, runner.FollowObject, o.withRecord(declared), func(seen runner.Observation) bool {
			observed, err := o.observe(seen, nil)
			if seen.Failure != nil {
				err = errorOf(seen.Failure)
			}
			report(observed, err)
			return true
		})
		if isPastLimit(err) {
			report(kernel.Observation{}, err)
		}
		select {
		case <-ctx.Done():
		case <-time.After(delays.next()):
		}
	}
}

func (o *object) observe(seen runner.Observation, err error) (kernel.Observation, error) {
	observed := kernel.Observation{
		Missing: seen.Missing, Progress: seen.Progress, Failed: seen.Failed, Final: seen.Final, Leaving: seen.Leaving,
		Established: seen.Established, Fight: seen.Fight,
	}
	if err != nil || seen.Object == nil {
		return observed, err
	}
	if o.isRead {
		o.keep(&seen)
	}
	observed.Object, err = parseObject(seen.Object)
	return observed, err
}

func parseObject(data json.RawMessage) (*value.Map, error) {
	parsed, err := value.ParseJSON(data)
	object, _ := parsed.(*value.Map)
	return object, err
}
