package forecast

import (
	"context"
	"errors"
	"fmt"
	"maps"
	"slices"
	"sync"

	"k8s.io/apimachinery/pkg/labels"

	"github.com/telo-operator/telo-operator/effects"
	"github.com/telo-operator/telo-operator/internal/objects"
	"github.com/telo-operator/telo-operator/kernel"
	"github.com/telo-operator/telo-operator/kernel/fault"
	"github.com/telo-operator/telo-operator/kernel/program"
	"github.com/telo-operator/telo-operator/kernel/value"
)

// unknownCode is that of a resource which a rehearsal cannot initialize, though a real boot might.
const unknownCode = "ERR_NOT_KNOWN_YET"

func errUnknown(format string, args ...any) error {
	return &fault.Error{Code: unknownCode, Message: fmt.Sprintf(format, args...), Cause: kernel.ErrUnknown}
}

// rehearsal is one boot of the new revision. Its objects are applied side by side.
type rehearsal struct {
	*update
	account *account
	objects *objects.Client
	// expected has the objects that earlier rehearsals have created or changed.
	expected writeSet
	// program is the variant that the environment has chosen, and nil if the revision did not start.
	program *program.Program
	outputs *value.Map

	mu sync.Mutex
	// declared has the step of each effect by its id, which is nil if it stays as it is.
	declared map[string]*Step
	// records are those of the objects, and touched has the ones that would be written.
	records []effects.Record
	touched []write
	// queries has the places that were looked up, where one without a name stands for a whole list.
	queries []objects.Place
	// lookups has the objects that were found, and the places that could not be read.
	lookups []objects.Place
	others  []Step
	// expects is set once an answer has depended on what is expected.
	expects bool
	// restsOnGiven is set once one has depended on an object that the user would apply, or another application write.
	restsOnGiven bool
	// isPartial is set if a resource may declare effects that this has not seen.
	isPartial bool
	// awaitsRights is set if the ServiceAccount lacks a right that it may be given meanwhile.
	awaitsRights bool
}

func newRehearsal(u *update, as *account, expected writeSet) *rehearsal {
	return &rehearsal{update: u, account: as, objects: u.cluster.DryClient(u.key, u.head), expected: expected, declared: map[string]*Step{}}
}

func (r *rehearsal) run(ctx context.Context, of *resolved, c compiled) error {
	durable := kernel.Durable{Ledger: newActions(r.key, r.judgeAction), Objects: resolver{r.update, r.objects, r.apply, r.expect}, Lookups: lookups(r.find)}
	app, err := r.boot(ctx, of, c, durable, r.skip)
	switch {
	case fault.CodeOf(err) == unknownCode:
		r.others = append(r.others, Step{Verb: Unknown, Subject: everything, Reason: err.Error()})
		return nil
	case err != nil:
		r.others = append(r.others, Step{Verb: Fail, Subject: "the environment", Reason: fault.Describe(err)})
		return nil
	}
	r.program, r.outputs = app.Program(), app.Outputs()
	// The report has root causes first. What a failure blocks is certain not to happen.
	failed := map[string]bool{}
	for _, resource := range app.Report().Resources {
		if resource.State == kernel.Failed && resource.Code != unknownCode {
			failed[resource.Name] = true
		}
		if !failed[resource.BlockedBy] {
			r.tellOf(resource)
		}
	}
	return errors.Join(ctx.Err(), app.Teardown(ctx))
}

func (r *rehearsal) skip(resource *kernel.Resource, cause error) {
	r.mu.Lock()
	defer r.mu.Unlock()
	reason := kernel.ErrUnknown.Error()
	if fault.CodeOf(cause) == unknownCode {
		reason = cause.Error()
	} else if !errors.Is(cause, kernel.ErrUnknown) {
		reason += ". Without that value: " + cause.Error()
	}
	step := Step{Verb: Unknown, Subject: "resource " + resource.Identity(), Reason: reason}
	if !slices.Contains(r.others, step) {
		r.others, r.isPartial = append(r.others, step), true
	}
}

// tellOf adds a step for a resource that was not initialized.
func (r *rehearsal) tellOf(resource kernel.ResourceReport) {
	step := Step{Verb: Unknown, Subject: "resource " + resource.Name, Reason: resource.Message}
	switch {
	case resource.State == kernel.Waiting:
		step.Reason = "it would wait: " + resource.Message
	case resource.State == kernel.Deferred, resource.Code == unknownCode:
	case resource.State == kernel.Failed:
		step.Verb, step.Reason = Fail, fmt.Sprintf("%s (%s): %s", resource.Code, resource.At, resource.Message)
	default:
		return
	}
	r.others, r.isPartial = append(r.others, step), true
}

// declare notes that the revision has an effect, with what would be done to it, if anything.
func (r *rehearsal) declare(id string, step *Step) {
	r.mu.Lock()
	defer r.mu.Unlock()
	r.declared[id] = step
}

func (r *rehearsal) found() []Step {
	steps := slices.Clone(r.others)
	for _, id := range slices.Sorted(maps.Keys(r.declared)) {
		if step := r.declared[id]; step != nil {
			steps = append(steps, *step)
		}
	}
	return steps
}

// expect reports whether the same apply creates or changes an object that matches, directly or through an application.
func (r *rehearsal) expect(matches func(objects.Place) bool) bool {
	return r.expectLabelled(matches, nil)
}

// expectLabelled is expect for the objects that a selector may find, before or after they are written.
func (r *rehearsal) expectLabelled(matches func(objects.Place) bool, selector labels.Selector) bool {
	r.mu.Lock()
	defer r.mu.Unlock()
	r.expects = true
	for _, given := range r.given {
		if matches(given.place) && given.mayChange() && labelingsOf(given.before, given.after).mayMatch(selector) {
			r.restsOnGiven = true
			return true
		}
	}
	if r.ofOthers.has(matches, selector) {
		r.restsOnGiven = true
		return true
	}
	return r.expected.has(matches, selector)
}

// expectMore adds what this rehearsal has touched to what is expected, and reports whether another could end otherwise.
func (r *rehearsal) expectMore() bool {
	hasGrown := false
	for _, touched := range r.touched {
		hasGrown = r.expected.add(touched) || hasGrown
	}
	return r.expects && hasGrown
}
