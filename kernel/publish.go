package kernel

import (
	"github.com/telo-operator/telo-operator/kernel/fault"
	"github.com/telo-operator/telo-operator/kernel/value"
)

const statusKey = "status"

// emptySnapshot is that of most resources.
var emptySnapshot = value.NewMap(0)

// Publish takes a new snapshot of the instance for expressions to read. The kernel does so after each init
// and run, so a controller calls it only when its snapshot changes at another time.
func (r *Resource) Publish() error {
	snapshot := emptySnapshot
	if source, publishes := r.instance.(Snapshotter); publishes {
		published, err := source.Snapshot()
		if err != nil {
			return err
		}
		if published != nil {
			snapshot = published
		}
	}
	if r.node.decl.Kind.Status != nil && snapshot.Has(statusKey) {
		return fault.New(fault.StatusKeyCollision, "%s declares `status:`, so its snapshot may not have a field of that name", r.node.decl.KindName)
	}
	r.snapshot.Store(snapshot)
	return nil
}

// SetStatus replaces the resource's observed state, which expressions read as resources.<name>.status. The
// kind must declare `status:`, the value must match that, and the resource must have been run or invoked.
func (r *Resource) SetStatus(status *value.Map) error {
	declared := r.node.decl
	if declared.Kind.Status == nil {
		return fault.New(fault.StatusUndeclared, "%s reports observed state and declares no `status:`", declared.KindName)
	}
	if !r.started.Load() {
		return fault.New(fault.StatusBeforeStart, "%s reports observed state before it has started", declared.KindName)
	}
	shape, err := r.app.newContract(declared.Kind.Status)
	if err != nil {
		return err
	}
	if err := shape.validator.Check(status); err != nil {
		return fault.New(fault.StatusInvalid, "%s reports observed state that does not match its `status:`: %w", declared.KindName, err)
	}
	r.status.Store(status)
	return nil
}

// expressionValue returns what an expression gets for resources.<name>: the latest snapshot, with the status if the
// kind has one. A kind that extends another shows its parent part's.
func (r *Resource) expressionValue() any {
	if body, templated := r.instance.(*body); templated && body.Inherits {
		// The parent part is gone first, while a teardown is under way.
		if parent := r.delegate(); parent != nil {
			return parent.expressionValue()
		}
	}
	if imported, isImport := r.instance.(*importedModule); isImport {
		return imported
	}
	if _, isAbsent := r.instance.(absent); isAbsent {
		return nil
	}
	snapshot, status := r.snapshot.Load(), r.status.Load()
	switch {
	case r.node.decl.Kind.Status == nil:
		return snapshot
	case status == nil:
		return awaitingStatus{r}
	}
	return snapshot.With(statusKey, status)
}

// published returns what expressions can read of the resource now, as a plain map.
func (r *Resource) published() (*value.Map, error) {
	reading := r.expressionValue()
	if object, lazy := reading.(value.Object); lazy {
		return object.Fields()
	}
	fields, _ := reading.(*value.Map)
	return fields, nil
}

// awaitingStatus is the value of resources.<name> for a resource that declares a status and has not reported
// one yet. Its other fields can be read, and reading `status` gives an error that says what to do.
type awaitingStatus struct{ r *Resource }

func (u awaitingStatus) Field(name string) (any, bool, error) {
	if name != statusKey {
		field, found := u.r.snapshot.Load().Get(name)
		return field, found, nil
	}
	why := "has not started: list it in `targets:` before whatever reads it"
	if u.r.started.Load() {
		why = "has started, and has reported nothing yet"
	}
	return nil, false, fault.New(fault.StatusUnavailable, "the status of '%s' is unavailable: it %s", u.r.Path(), why)
}

func (u awaitingStatus) Fields() (*value.Map, error) { return u.r.snapshot.Load(), nil }
