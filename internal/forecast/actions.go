package forecast

import (
	"context"
	"encoding/json"
	"strconv"
	"sync"

	"k8s.io/apimachinery/pkg/types"

	"github.com/telo-operator/telo-operator/effects"
	"github.com/telo-operator/telo-operator/internal/inventory"
	"github.com/telo-operator/telo-operator/internal/runner"
	"github.com/telo-operator/telo-operator/kernel"
	"github.com/telo-operator/telo-operator/kernel/value"
)

// actions is an effects.Ledger in which every action is done already, just as it is declared. So no `do` runs.
type actions struct {
	app types.NamespacedName
	// outputsOf returns the unknown for an action's outputs, which only the real ledger has.
	outputsOf func(declared effects.Record) string
	declared  sync.Map
}

func newActions(app types.NamespacedName, outputsOf func(effects.Record) string) *actions {
	return &actions{app: app, outputsOf: outputsOf}
}

func (a *actions) ID(key string) string { return runner.EffectID(a.app.Namespace, a.app.Name, key) }

func (a *actions) Declare(declared effects.Record) (withdraw func()) {
	a.declared.Store(declared.ID, declared)
	return func() {}
}

func (a *actions) Lookup(id string) (effects.Record, bool) {
	stored, _ := a.declared.Load(id)
	record, isDeclared := stored.(effects.Record)
	if isDeclared && record.Steps != nil {
		outputs := json.RawMessage(strconv.Quote(a.outputsOf(record)))
		record.State, record.Steps = effects.Done, &effects.StepsRecord{Inputs: record.Steps.Inputs, Outputs: outputs}
	}
	return record, isDeclared
}

func (*actions) Begin(context.Context, string) (func(), error) { return func() {}, nil }
func (*actions) Put(context.Context, effects.Record) error     { return effects.ErrReadOnly }
func (*actions) Undo(context.Context, string) error            { return effects.ErrReadOnly }

// recordedOutputs stands for those that the ledger has now.
func recordedOutputs(id string) string { return kernel.Unknown("outputs", id) }

func inputsOf(declared effects.Record) any {
	inputs, _ := value.ParseJSON(declared.Steps.Inputs) // The controller has just encoded them.
	return value.ToNative(inputs)
}

// judgeAction decides whether the `do` of an action would run.
func (r *rehearsal) judgeAction(declared effects.Record) (outputs string) {
	step := &Step{Verb: Redo, Subject: declared.Description, Resource: declared.Resource}
	switch entry := r.inventory.Entry(declared.ID); {
	case entry == nil:
		step.Verb = Do
	case entry.Withheld:
		step.Verb, step.Reason = Unknown, "its first `do` has failed, and it runs again only once that is undone"
	case entry.State != effects.Done:
		step.Reason = "it is " + string(entry.State) + " now"
	default:
		step.Verb, step.Reason = r.compareInputs(declared, entry)
	}
	if step.Verb == "" {
		r.declare(declared.ID, nil)
		return recordedOutputs(declared.ID)
	}
	r.declare(declared.ID, step)
	return kernel.NewUnknown()
}

// compareInputs returns no verb for an action whose inputs stay as they are.
func (r *rehearsal) compareInputs(declared effects.Record, entry *inventory.Entry) (_ Verb, reason string) {
	inputs := inputsOf(declared)
	same, canTell := false, false
	if !holds(inputs, kernel.IsUnknown) {
		same, canTell = entry.Matches(inventory.Inputs(declared.Steps.Inputs), r.salts)
	}
	if before, isKnown := r.baseline.inputs[declared.ID]; isKnown && !canTell {
		same, canTell = compare(before, inputs)
	}
	switch {
	case same:
		return "", ""
	case canTell:
		return Redo, "its inputs change"
	case holds(inputs, kernel.IsDrawn):
		return Unknown, "its inputs draw a random value or read the clock, and it is done again if that changes them"
	case holds(inputs, kernel.IsUnknown):
		return Unknown, "its inputs depend on a value that is not known yet, and it is done again if that changes them"
	}
	return Unknown, "what its inputs were cannot be told from here, and it is done again if they were others"
}
