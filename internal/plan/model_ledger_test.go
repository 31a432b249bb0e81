package plan_test

import (
	"encoding/json"
	"errors"

	"github.com/telo-operator/telo-operator/effects"
	"github.com/telo-operator/telo-operator/internal/ledger"
	"github.com/telo-operator/telo-operator/internal/plan"
	"github.com/telo-operator/telo-operator/internal/runner"
)

var errUnwritable = errors.New("the ledger cannot be written")

// write is the only way in which the head changes.
func (m *model) write(change ledger.Change) error {
	m.busy = true
	if m.faults.ledgerDown || m.rough && m.oneIn(40) {
		m.note("a write fails")
		return errUnwritable
	}
	next := m.head.Clone()
	if err := change.Apply(next); err != nil {
		m.note("a write is refused:", err.Error())
		return err
	}
	m.head, m.manager.woken = next, true
	return nil
}

// record returns a program's effect as it is before it is made.
func (p *program) record(index int) effects.Record {
	declared := p.effects[index]
	record := effects.Record{ID: declared.id, State: effects.Pending}
	if index > 0 {
		record.Needs = []string{p.effects[index-1].id}
	}
	if isAction(declared.id) {
		record.Steps = &effects.StepsRecord{Inputs: json.RawMessage(`"` + declared.inputs + `"`)}
	} else {
		record.Object = &effects.ObjectRecord{Digest: declared.inputs}
	}
	return record
}

// isDone reports whether a head has an effect as it is declared.
func isDone(head *ledger.Head, declared declaration) bool {
	record, _ := head.Effect(declared.id)
	switch {
	case record.State != effects.Done:
		return false
	case record.Object != nil:
		return record.Object.Digest == declared.inputs
	}
	return string(record.Steps.Inputs) == `"`+declared.inputs+`"`
}

func (b *modelBoot) author() ledger.Author {
	return ledger.Author{Boot: b.ID, Revision: &b.program.Settings, Attempt: b.Purpose != runner.Resume}
}

func (p *pod) permit(w *work) ledger.Permit {
	return ledger.Permit{Work: w.id, Effect: w.effect, Request: w.job.request, Worker: plan.WorkerOf(p.runner, p.ID), Instance: p.instance}
}

// applyObject does nothing if the object is as declared.
func (m *model) applyObject(b *modelBoot, index int) error {
	declared := b.program.effects[index]
	isRecorded := isDone(m.head, declared)
	if isRecorded && m.world[declared.id] == declared.inputs {
		return nil
	}
	record := b.program.record(index)
	if !isRecorded {
		if err := m.write(ledger.Put{Author: b.author(), Record: record}); err != nil {
			return err
		}
	}
	m.note(b.ID, "applies", declared.id)
	m.world[declared.id], record.State = declared.inputs, effects.Done
	return m.write(ledger.Put{Author: b.author(), Record: record})
}

func (m *model) beginWork(p *pod, b *modelBoot, w *work) error {
	if w.effect == "" {
		return m.write(ledger.BeginJob{Boot: b.ID, Permit: p.permit(w)})
	}
	return m.write(ledger.BeginAction{Author: b.author(), Permit: p.permit(w), Declared: b.program.record(b.next)})
}

func (m *model) finishJob(b *modelBoot, result runner.JobResult) error {
	return m.write(ledger.FinishJob{Work: b.work.id, Spec: b.program.Spec, Result: result})
}

// finishAction records a failure only if it is that of a first `do`.
func (m *model) finishAction(b *modelBoot, failed bool) error {
	result := b.program.record(b.next)
	switch known, _ := m.head.Effect(result.ID); {
	case !failed:
		result.State, result.Steps.Outputs = effects.Done, json.RawMessage("{}")
	case known.Steps == nil || known.Steps.Outputs != nil:
		return nil
	default:
		result.State, result.Failure = effects.Undoing, "its inputs are bad"
	}
	return m.write(ledger.FinishAction{Author: b.author(), Work: b.work.id, Result: result})
}

// beginUndo takes nil for an inverse that the manager runs itself.
func (m *model) beginUndo(id string, permit *ledger.Permit) error {
	return m.write(ledger.BeginUndo{Effect: id, Permit: permit})
}

func (m *model) finishUndo(id string, refused bool) error {
	finish := ledger.FinishUndo{Effect: id}
	if refused {
		finish.Refusal = errors.New("it is refused")
	}
	return m.write(finish)
}
