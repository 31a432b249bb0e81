package kernel

import (
	"cmp"
	"context"
	"errors"
	"fmt"

	"github.com/telo-operator/telo-operator/kernel/expr"
	"github.com/telo-operator/telo-operator/kernel/fault"
	"github.com/telo-operator/telo-operator/kernel/replay"
	"github.com/telo-operator/telo-operator/kernel/value"
)

// stepCost is the work that one step is charged, so that an empty loop runs out of budget too.
const stepCost = 8

// Steps is a list of steps in a configuration: a field whose items are telo://manifest#/$defs/Step.
type Steps []Step

// Step is one step of any form.
type Step struct {
	name string
	form stepForm
}

type stepForm interface {
	execute(ctx context.Context, f flow, name string) error
	// describe returns the text that a durable run stores with the step's records. If a later revision
	// describes the step differently, the records are not its own, and the run halts.
	describe() string
}

// flow is the state that a step runs in. It is passed by value, so a branch can have its own variables and
// cursor. results is a pointer because all the steps of one run share `steps`, however deeply they nest.
type flow struct {
	scope   *expr.Scope
	results **value.Map
	// caught is the failure that the enclosing `catch` handles, or nil.
	caught error
	// at is the place in a durable run. Outside one it is nil, and its methods only call the function that
	// they are given, so that one implementation of each step serves both cases.
	at *replay.Cursor
}

func (f flow) into(branch *replay.Cursor) flow {
	f.at = branch
	return f
}

func (f flow) variables() *expr.Scope { return f.scope.With("steps", *f.results) }

// record adds a step's result to `steps`. It makes a new map, because an expression may have kept the old one.
func (f flow) record(name string, result any) {
	*f.results = (*f.results).With(name, value.MapOf("result", result))
}

// Run runs the steps in order, and returns the value of `steps` after the last.
func (s Steps) Run(ctx context.Context, scope *expr.Scope) (*value.Map, error) {
	results, at := value.NewMap(0), EnterBody(ctx)
	err := s.execute(ctx, flow{scope: scope, results: &results, at: at})
	return results, cmp.Or(at.Flush(ctx), err)
}

func (s Steps) execute(ctx context.Context, f flow) error {
	if f.at != nil {
		return s.replay(ctx, f)
	}
	if len(s) == 0 {
		return chargeStep(ctx)
	}
	for _, step := range s {
		if err := step.execute(ctx, f); err != nil {
			return err
		}
	}
	return nil
}

// execute names the step in its failure, unless a step nested in it has already given its own name.
func (s Step) execute(ctx context.Context, f flow) error {
	err := chargeStep(ctx)
	if err == nil {
		err = s.form.execute(ctx, f, s.name)
	}
	if err == nil {
		return nil
	}
	failure := fault.From(err)
	if failure.Step == "" {
		failure.Step = s.name
	}
	return failure
}

// chargeStep fails if the call has been cancelled or has used up its budget.
func chargeStep(ctx context.Context) error {
	if ctx.Err() != nil {
		return cancellation(ctx)
	}
	return expr.Spend(ctx, stepCost, 0)
}

// DecodeValue reads a step, whose form is told by the key that it has.
func (s *Step) DecodeValue(written any) (err error) {
	fields, _ := written.(*value.Map)
	s.name = fields.Text("name")
	switch {
	case fields.Has("invoke"):
		s.form, err = decodeForm[*invokeStep](fields)
	case fields.Has("if"):
		s.form, err = decodeForm[*ifStep](fields)
	case fields.Has("while"):
		s.form, err = decodeForm[*whileStep](fields)
	case fields.Has("switch"):
		s.form, err = decodeForm[*switchStep](fields)
	case fields.Has("try"):
		s.form, err = decodeForm[*tryStep](fields)
	case fields.Has("throw"):
		s.form, err = decodeForm[*throwStep](fields)
	case fields.Has("rethrow"):
		s.form = rethrowStep{}
	case fields.Has("value"):
		s.form, err = decodeForm[*valueStep](fields)
	default:
		err = errors.New("a step needs one of invoke, value, if, while, switch, try, throw and rethrow")
	}
	return err
}

func decodeForm[F stepForm](fields *value.Map) (stepForm, error) {
	var form F
	err := value.Decode(fields, &form)
	return form, err
}

type valueStep struct{ Value Template }

func (s *valueStep) execute(ctx context.Context, f flow, name string) error {
	result, err := replay.Decide(ctx, f.at, "", func() (any, error) { return s.Value.Eval(ctx, f.variables()) })
	if err != nil {
		failure := fault.From(fmt.Errorf("Step %q: %w", name, err))
		if failure.Data == nil {
			failure.Data = value.MapOf("step", name)
		}
		return failure
	}
	f.record(name, result)
	return nil
}

type branch struct {
	If   predicate
	Then Steps
}

type ifStep struct {
	If     predicate
	Then   Steps
	Elseif []branch
	Else   Steps
}

func (s *ifStep) execute(ctx context.Context, f flow, _ string) error {
	if f.at != nil {
		return s.replay(ctx, f)
	}
	chosen, err := s.choose(ctx, f)
	if err != nil {
		return err
	}
	return s.branch(chosen).Then.execute(ctx, f)
}

// branch returns the branch at an index that choose has given.
func (s *ifStep) branch(chosen int64) branch {
	switch {
	case chosen < 0:
		return branch{Then: s.Else}
	case chosen == 0:
		return branch{If: s.If, Then: s.Then}
	}
	return s.Elseif[chosen-1]
}

// choose returns the index of the first condition that holds, or -1.
func (s *ifStep) choose(ctx context.Context, f flow) (int64, error) {
	variables := f.variables()
	if holds, err := s.If.isTrue(ctx, variables); holds || err != nil {
		return 0, err
	}
	for i := range s.Elseif {
		if holds, err := s.Elseif[i].If.isTrue(ctx, variables); holds || err != nil {
			return int64(i + 1), err
		}
	}
	return -1, nil
}

type whileStep struct {
	While predicate
	Do    Steps
}

func (s *whileStep) execute(ctx context.Context, f flow, _ string) error {
	// What a turn allocates is given back after it, except for the results, so a long loop stays within its budget.
	ctx, memory := expr.NewTurn(ctx)
	for turn := f.at.FirstTurn(); ; turn++ {
		body, holds, err := f.at.Again(ctx, turn, func() (bool, error) { return s.While.isTrue(ctx, f.variables()) })
		if err != nil || !holds {
			return err
		}
		if err := s.Do.execute(ctx, f.into(body)); err != nil {
			return err
		}
		memory.Next(*f.results)
	}
}

type switchStep struct {
	Switch  Template
	Cases   map[string]Steps
	Default Steps
}

// defaultCase is recorded as the choice when no case matches. The NUL keeps it apart from a manifest's keys.
const defaultCase = "\x00default"

func (s *switchStep) execute(ctx context.Context, f flow, name string) error {
	key, at, err := replay.Choose(ctx, f.at, "@switch", func() (string, error) { return s.choose(ctx, f, name) },
		func(key string) (*replay.Cursor, string) { return s.locate(f.at, key) })
	if err != nil {
		return err
	}
	if chosen, matches := s.Cases[key]; matches {
		return chosen.execute(ctx, f.into(at))
	}
	return s.Default.execute(ctx, f.into(at))
}

// choose returns the key of the case that matches, or defaultCase.
func (s *switchStep) choose(ctx context.Context, f flow, name string) (string, error) {
	selector, err := s.Switch.Eval(ctx, f.variables())
	if err != nil {
		return "", err
	}
	key, err := value.Text(selector)
	if _, matches := s.Cases[key]; matches || err != nil {
		return key, err
	}
	if s.Default == nil {
		return "", fmt.Errorf("step '%s' has no matching case for the value of its switch, and no default", name)
	}
	return defaultCase, nil
}
