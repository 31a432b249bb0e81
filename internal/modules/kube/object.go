package kube

import (
	"context"

	"github.com/telo-operator/telo-operator/effects"
	"github.com/telo-operator/telo-operator/kernel"
	"github.com/telo-operator/telo-operator/kernel/expr"
	"github.com/telo-operator/telo-operator/kernel/fault"
	"github.com/telo-operator/telo-operator/kernel/value"
)

// Failed is the code for a Job that has failed.
const Failed = "ERR_OBJECT_FAILED"

// object is one declared object. The mutex of its group guards what changes.
type object struct {
	remote    kernel.Object
	declared  effects.Record
	readyWhen kernel.Template
	scope     *expr.Scope

	seen    kernel.Observation
	failure error
	// examined is false in a resumed boot until the watch has reported.
	examined bool
	// shown is the object as the init that succeeded has seen it, which readers may have built on.
	shown *value.Map
	// health and why are what the last examination has found.
	health kernel.Health
	why    string
}

// first applies the object, or in a resumed boot reads it if anybody needs it.
func (o *object) first(ctx context.Context, durable kernel.Durable, isRead bool) (kernel.Observation, error) {
	if !durable.Resumed {
		return o.remote.Apply(ctx, o.declared)
	}
	if _, recorded := durable.Ledger.Lookup(o.declared.ID); !recorded {
		durable.Reboot()
	}
	if !isRead {
		return kernel.Observation{}, nil
	}
	return o.remote.Read(ctx)
}

// observe takes what has been seen, and reports whether that may end a wait.
func (o *object) observe(seen kernel.Observation, err error, examined bool) (changed bool) {
	changed = err != nil || o.failure != nil || seen.Progress != o.seen.Progress || !value.Equal(o.seen.Object, seen.Object)
	o.seen, o.failure, o.examined = seen, err, examined
	return changed
}

// ready holds nothing up for an object that this revision has been ready with. If that has degraded
// since, it is a matter of health, and its readers and the repairs go on. It returns what there is to
// wait for, or else an error.
func (o *object) ready(ctx context.Context, resumed, isRead bool) (awaited string, _ error) {
	switch {
	case resumed && (!isRead || o.seen.Object != nil), o.seen.Established && !o.seen.Leaving:
		return "", nil
	case o.failure != nil:
		return "", o.failure
	}
	health, why := o.judge(ctx)
	if health == kernel.Broken && o.seen.Final {
		return "", fault.New(Failed, "%s. It runs again when its declaration changes", why)
	}
	return why, nil
}

// judge tells whether the object is ready, and otherwise why not.
func (o *object) judge(ctx context.Context) (_ kernel.Health, why string) {
	name, progress := o.declared.Description, o.seen.Progress
	switch {
	case o.seen.Object == nil:
		return kernel.Unready, name + " does not exist"
	case o.seen.Leaving:
		return kernel.Unready, name + " is being deleted"
	case o.readyWhen.IsSet():
		// A field that the condition reads is often missing until a controller has written the status.
		switch holds, err := o.readyWhen.Holds(ctx, o.scope.With("object", o.seen.Object)); {
		case err != nil:
			progress = "readyWhen: " + err.Error()
		case holds:
			progress = ""
		default:
			progress = "readyWhen is false"
		}
	}
	switch {
	case progress == "":
		return "", ""
	case o.seen.Failed:
		return kernel.Broken, name + " has failed: " + o.seen.Progress
	}
	return kernel.Unready, name + " is not ready: " + progress
}

// examine notes how the object fares.
func (o *object) examine(ctx context.Context) {
	if !o.examined {
		o.health, o.why = kernel.Unexamined, ""
		return
	}
	o.health, o.why = o.judge(ctx)
	switch name := o.declared.Description; {
	case o.failure != nil:
		if o.health == "" || o.seen.Object == nil && !o.seen.Missing {
			o.health = kernel.Impaired
		}
		o.why = name + " cannot be kept as declared: " + o.failure.Error()
	case o.health == "" && o.seen.Fight != "":
		o.health, o.why = kernel.Impaired, name+" "+o.seen.Fight
	}
}
