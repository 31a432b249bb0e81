package ledger

import (
	"bytes"
	"errors"
	"slices"

	"github.com/telo-operator/telo-operator/effects"
	"github.com/telo-operator/telo-operator/internal/revision"
	"github.com/telo-operator/telo-operator/internal/runner"
)

// The changes in this file are asked for by runners. Each may be asked for twice, since an answer can be
// lost, and none takes the runner's word for anything but what the manifest declares and what its steps gave.

// ErrNoPermit refuses the result of work that the ledger does not know of, or has given up on.
var ErrNoPermit = errors.New("the permit for this work has run out")

var errChanged = errors.New("the effect has changed meanwhile")

// Author is the boot that writes a record.
type Author struct {
	Boot     string
	Revision *revision.Settings
	// Attempt is false for a boot of the ready revision, whose repairs leave nothing to roll back.
	Attempt bool
}

// Put stores a record. One that names no revision becomes the author's.
type Put struct {
	Author
	Record effects.Record
}

func (p Put) Apply(head *Head) error {
	if err := p.put(head); err != nil {
		return err
	}
	return head.checkRoom()
}

// put leaves the head alone if it fails.
func (p Put) put(head *Head) error {
	record, err := p.stored(head)
	if err != nil {
		return err
	}
	if record.State == effects.Pending && p.Attempt && head.Committed != p.Boot {
		head.Unsettled = true
		head.noteWriter(p.Boot)
	}
	head.put(record)
	return nil
}

// stored returns the record as the head is to hold it.
func (p Put) stored(head *Head) (effects.Record, error) {
	record := p.Record
	known, _ := head.Effect(record.ID)
	if record.Revision == "" {
		record.Revision, record.ServiceAccount = p.Revision.ID, p.Revision.ServiceAccount
	}
	record.Failure = clip(record.Failure, maxMessage)
	// After a loss, only an object can show that it was not there before.
	record.Inherited = record.Inherited || known.Inherited || head.Lost && record.Steps != nil
	switch {
	case known.ID != "" && (known.Steps == nil) != (record.Steps == nil):
		return known, errChanged
	case record.State == effects.Pending && head.Deleting:
		return known, effects.ErrReadOnly
	case record.State == effects.Done && known.State == effects.Undoing:
		// The effect was given up while its action was in flight. The result is what `undo` needs.
		record.State = effects.Undoing
	}
	return record, nil
}

// BeginAction is written before the `do` of an action, with its permit.
type BeginAction struct {
	Author
	Permit Permit
	// Declared is the action as the manifest has it now.
	Declared effects.Record
}

func (b BeginAction) Apply(head *Head) error {
	if slices.Contains(head.Permits, b.Permit) {
		return nil
	}
	record, known := head.Effect(b.Declared.ID)
	if head.IsPermitted(b.Declared.ID) || known && (record.Failure != "" || record.Steps == nil) {
		return errChanged
	}
	// Until an update has finished, `undo` takes back what was there, as it was written then.
	if !known || record.Steps.Outputs == nil {
		if b.Declared.Steps.Outputs != nil {
			return errChanged
		}
		record = b.Declared
	}
	record.State, record.Refusal = effects.Pending, ""
	head.Permits = append(head.Permits, b.Permit)
	return Put{b.Author, record}.Apply(head)
}

// FinishAction records the outputs of a `do`, or the failure of a first one, and ends its permit.
type FinishAction struct {
	Author
	Work string
	// Result is Done with outputs, or else has a failure.
	Result effects.Record
}

func (f FinishAction) Apply(head *Head) error {
	record, known := head.Effect(f.Result.ID)
	isMine := func(p Permit) bool { return p.Work == f.Work && p.Effect == f.Result.ID }
	switch {
	case !slices.ContainsFunc(head.Permits, isMine):
		if known && record.Steps != nil && record.State != effects.Pending && bytes.Equal(record.Steps.Outputs, f.Result.Steps.Outputs) {
			return nil
		}
		return ErrNoPermit
	case f.Result.State == effects.Done:
		record = f.Result
	case record.Steps.Outputs != nil || record.Inherited:
		return errors.New("only a first `do` that has failed is undone")
	default:
		record.State, record.Failure = effects.Undoing, f.Result.Failure
	}
	head.dropPermits(isMine)
	return Put{f.Author, record}.Apply(head)
}

// BeginJob is written before a job's targets run. It makes the boot the last writer, so that an earlier
// attempt, on a replica that was out of touch, does not go on to run them again.
type BeginJob struct {
	Boot string
	Permit
}

func (b BeginJob) Apply(head *Head) error {
	switch {
	case slices.ContainsFunc(head.Permits, func(p Permit) bool { return p.Work == b.Work }):
	case head.IsPermitted("") || head.Deleting:
		return errors.New("an earlier run of the job may still be under way")
	default:
		head.Permits = append(head.Permits, b.Permit)
		head.noteWriter(b.Boot)
	}
	return nil
}

// FinishJob records the result of a job, and ends its permit.
type FinishJob struct {
	Work   string
	Spec   string
	Result runner.JobResult
}

func (f FinishJob) Apply(head *Head) error {
	isMine := func(p Permit) bool { return p.Work == f.Work && p.Effect == "" }
	at := slices.IndexFunc(head.Permits, isMine)
	if at < 0 {
		if head.Job != nil && head.Job.Work == f.Work {
			return nil
		}
		return ErrNoPermit
	}
	head.Job = &Job{
		Spec: f.Spec, Request: head.Permits[at].Request, Work: f.Work,
		Failure: f.Result.Failure, Resources: f.Result.Resources, Warnings: f.Result.Warnings,
	}
	head.dropPermits(isMine)
	return nil
}
