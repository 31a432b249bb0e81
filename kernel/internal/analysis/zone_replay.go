package analysis

import (
	"slices"

	"github.com/telo-operator/telo-operator/kernel/expr"
	"github.com/telo-operator/telo-operator/kernel/program"
	"github.com/telo-operator/telo-operator/kernel/schema"
	"github.com/telo-operator/telo-operator/kernel/value"
)

// replayWalk follows the calls down from the steps of a durable run.
type replayWalk struct {
	*checker
	visited map[replayVisit]bool
}

type replayVisit struct {
	callee             *subject
	idempotent, atomic bool
}

// withinRun is what a place in a durable run lies inside.
type withinRun struct {
	run *subject
	// idempotent is the nearest resource that calls its body safe to repeat, or nil.
	idempotent *subject
	atomic     bool
}

// checkReplayedZones finds what a durable run could not record, or would not repeat faithfully.
func (c *checker) checkReplayedZones() {
	walk := replayWalk{checker: c, visited: map[replayVisit]bool{}}
	for _, s := range c.checked {
		for _, p := range s.places {
			if asMap(p.annotation(providesZone)).Has("replayed") {
				p.walk(func(p *place) { walk.enter(withinRun{run: s}, p) })
			}
		}
	}
}

func (w replayWalk) enter(inside withinRun, p *place) {
	if zone := p.nearest(providesZone); zone != nil {
		promises := asMap(zone.annotation(providesZone))
		inside.atomic = inside.atomic || promises.Has("atomic")
		if promises.Has("idempotent") {
			inside.idempotent = zone.owner
		}
	}
	report := w.about(p.owner, documents|scoped)
	if e, isExpr := p.value.(*program.Expr); isExpr && inside.idempotent != nil && e.Phase != program.Startup && !recordsItself(p.owner) {
		if name, varies := firstVaryingCall(e); varies {
			report.fail("DURABLE_NONDETERMINISM", p.position(), "%s() gives another value when '%s' runs again, which calls itself idempotent; "+
				"compute it in a Durable.Value, or in a step before", name, inside.idempotent.Name)
		}
	}
	callee := w.subjects[p.target()]
	if callee == nil {
		return
	}
	call := dispatchAt(p)
	if call.only(useDetached) {
		report.fail("DURABLE_DETACH_FORBIDDEN", p.position(), "'%s' is detached inside the workflow '%s', which would record it as done, and lose it in a crash; "+
			"start another workflow instead", callee.Name, inside.run.Name)
	}
	if p.isInvokedByStep() && inside.idempotent == nil && !inside.atomic && callee.Output != nil && declaresStream(asMap(callee.Output.Document)) {
		report.warn("DURABLE_UNJOURNALABLE_RESULT", p.position(), "'%s' gives a stream, which the workflow '%s' cannot record; "+
			"read it in a sequence that a Durable.Idempotent calls", callee.Name, inside.run.Name)
	}
	visit := replayVisit{callee, inside.idempotent != nil, inside.atomic}
	if !call.only(useCall) || w.visited[visit] {
		return
	}
	w.visited[visit] = true
	for _, below := range callee.places {
		if !below.isInOwnRun() {
			w.enter(inside, below)
		}
	}
}

// recordsItself reports whether a resource needs the run, and so keeps what it computes.
func recordsItself(s *subject) bool {
	return slices.Contains(asTexts(s.Kind.Document.Map(requiresZone).At("attributes")), "replayed")
}

func firstVaryingCall(e *program.Expr) (name string, found bool) {
	for _, part := range e.Parts {
		for _, name := range part.VaryingCalls() {
			if name != expr.StepID {
				return name, true
			}
		}
	}
	return "", false
}

// declaresStream reports whether a type is a stream, or always has one as a field.
func declaresStream(document *value.Map) bool {
	isStream := func(document *value.Map) bool {
		return document.Text("x-telo-type") == schema.StreamType || document.Map("x-telo-type").Text("name") == schema.StreamType
	}
	return isStream(document) || slices.ContainsFunc(asTexts(document.At("required")), func(field string) bool {
		return isStream(document.Map("properties").Map(field))
	})
}
