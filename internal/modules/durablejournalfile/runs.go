package durablejournalfile

import (
	"cmp"
	"context"
	"crypto/rand"
	"errors"
	"os"
	"slices"
	"time"

	"github.com/telo-operator/telo-operator/internal/modules/durablelocal"
	"github.com/telo-operator/telo-operator/internal/modules/internal/folder"
)

// maxStates is how many outdated states a file gathers before it is rewritten, as that of a stuck run does.
const maxStates = 256

func (j *journal) Admit(ctx context.Context, admission durablelocal.Admission) (run durablelocal.Run, admitted bool, err error) {
	if j.index.find(fileOf(admission.ID)) == nil {
		if err := j.reserve(j.index.len() + 1); err != nil {
			return run, false, err
		}
	}
	err = j.edit(ctx, admission.ID, os.O_CREATE, func(e *edit) (err error) {
		if e.exists() {
			run, err = j.Find(ctx, admission.ID)
			return err
		}
		fresh := contents{
			header: Header{Format: format, Generation: rand.Text(), Run: admission.ID, Workflow: admission.Workflow, CreatedAt: j.now(), Inputs: raw(admission.Inputs)},
			state:  state{Status: durablelocal.Running, DueAt: j.now()},
		}
		if !admission.DueAt.IsZero() {
			fresh.state = state{Status: durablelocal.Scheduled, DueAt: admission.DueAt.Truncate(time.Millisecond)}
		}
		if admission.Token != "" {
			fresh.state.Claim = claim{Token: admission.Token, Worker: j.worker, LeaseMillis: admission.Lease.Milliseconds()}
		}
		if err := e.add(true, line{Header: &fresh.header, State: &fresh.state}); err != nil {
			return err
		}
		run, admitted = fresh.run(), true
		return folder.Sync(j.root.Name())
	})
	if admitted && admission.Token == "" {
		j.announce()
	}
	return run, admitted, err
}

func (j *journal) Find(_ context.Context, id string) (durablelocal.Run, error) {
	read, err := j.read(id)
	return read.run(), err
}

// isHeld reports whether a live claim holds the run. Leases go by the clock that stamps the files.
func (j *journal) isHeld(s *summary) bool {
	return s.Claim.Token != "" && time.Since(s.modified) < time.Duration(s.Claim.LeaseMillis)*time.Millisecond && j.isAlive(s.Claim.Worker)
}

func (j *journal) isDue(s *summary, now time.Time) bool {
	return s.isUnfinished() && !s.DueAt.IsZero() && !s.DueAt.After(now) && !j.isHeld(s)
}

func (j *journal) Claim(ctx context.Context, request durablelocal.ClaimRequest) (taken []durablelocal.Run, failures error) {
	now := j.now()
	wanted := func(s *summary) bool {
		asked := request.ID != "" && s.Stuck != "" && s.isUnfinished() && !j.isHeld(s)
		return s.workflow == request.Workflow && (asked || j.isDue(s, now))
	}
	due := []*summary{{id: request.ID}}
	if request.ID == "" {
		if due, failures = j.matching(false, wanted); failures != nil {
			return nil, failures
		}
		slices.SortFunc(due, func(a, b *summary) int { return a.DueAt.Compare(b.DueAt) })
	}
	for _, candidate := range due {
		if len(taken) >= request.Limit {
			break
		}
		// One bad file does not keep the runs behind it waiting.
		failures = cmp.Or(j.edit(ctx, candidate.id, 0, func(e *edit) error {
			if !wanted(e.summary) {
				return nil
			}
			read, err := j.read(e.id)
			if err != nil {
				return err
			}
			read.state = state{
				Status: durablelocal.Running, DueAt: slices.MinFunc([]time.Time{e.DueAt, now}, time.Time.Compare), Stuck: e.Stuck,
				Claim: claim{Token: request.Token, Worker: j.worker, LeaseMillis: request.Lease.Milliseconds()},
			}
			if err = e.add(false, line{State: &read.state}); err == nil {
				taken = append(taken, read.run())
			}
			return err
		}), failures)
	}
	return taken, failures
}

func (j *journal) Renew(ctx context.Context, held durablelocal.Claim, lease time.Duration) error {
	return j.editClaimed(ctx, held, func(e *edit) error {
		if next := e.state; next.Claim.LeaseMillis != lease.Milliseconds() {
			next.Claim.LeaseMillis = lease.Milliseconds()
			return e.add(false, line{State: &next})
		}
		return errors.Join(j.root.Chtimes(e.name, time.Time{}, time.Now()), e.catchUp())
	})
}

func (j *journal) Release(ctx context.Context, held durablelocal.Claim, verdict durablelocal.Verdict) error {
	now := j.now()
	next := state{
		Status: verdict.Status, DueAt: verdict.DueAt.Truncate(time.Millisecond), ParkedAt: verdict.Park.Path, ParkedOn: verdict.Park.Resource,
		Stuck: verdict.Stuck, Outcome: raw(verdict.Outcome),
	}
	err := j.editClaimed(ctx, held, func(e *edit) error {
		switch {
		case next.Status.Finished():
			next.FinishedAt = now
		case e.WokenMeanwhile, next.Status == durablelocal.Running && next.DueAt.IsZero():
			next = state{Status: durablelocal.Running, DueAt: now, Stuck: next.Stuck}
		}
		if e.states > maxStates && !e.damaged {
			if err := e.rewrite(ctx, slices.Clip); err != nil {
				return err
			}
		}
		return e.add(true, line{State: &next})
	})
	if err == nil && next.DueAt.Equal(now) {
		j.announce()
	}
	return err
}

// woken returns the state of a run that is due now.
func (j *journal) woken(s *summary) *state {
	return &state{Status: durablelocal.Running, DueAt: j.now(), Stuck: s.Stuck, Claim: s.Claim, WokenMeanwhile: s.Claim.Token != ""}
}

func (j *journal) Override(ctx context.Context, id string, entry durablelocal.Entry) (before durablelocal.Status, _ error) {
	defer j.announce()
	err := j.edit(ctx, id, 0, func(e *edit) error {
		before = e.Status
		if !e.isUnfinished() {
			return nil
		}
		added := entryLine(entry)
		added.State = j.woken(e.summary)
		return e.add(true, added)
	})
	return before, err
}

func (j *journal) Cancel(ctx context.Context, id, outcome string) (before durablelocal.Status, _ error) {
	err := j.edit(ctx, id, 0, func(e *edit) error {
		before = e.Status
		if !e.isUnfinished() {
			return nil
		}
		return e.add(true, line{State: &state{Status: durablelocal.Cancelled, FinishedAt: j.now(), Outcome: raw(outcome)}})
	})
	return before, err
}

func (j *journal) Hasten(ctx context.Context, workflow string) error {
	defer j.announce()
	now := j.now()
	wanted := func(s *summary) bool { return s.workflow == workflow && s.Stuck != "" && s.DueAt.After(now) }
	return j.editEach(ctx, false, wanted, func(e *edit) (bool, error) {
		next := e.state
		next.DueAt = now
		return true, e.add(false, line{State: &next})
	})
}

func (j *journal) Purge(ctx context.Context, workflow string, age time.Duration, limit int) (purged int, _ error) {
	before := j.now().Add(-age)
	wanted := func(s *summary) bool {
		return s.workflow == workflow && s.Status.Finished() && !s.FinishedAt.After(before)
	}
	err := j.editEach(ctx, true, wanted, func(e *edit) (bool, error) {
		err := e.remove()
		if err == nil {
			purged++
		}
		return purged < limit, err
	})
	_ = j.reserve(j.index.len()) // Admit tells of a refusal.
	return purged, err
}

// editEach changes the runs that pass a test, the oldest first, until change says to stop.
func (j *journal) editEach(ctx context.Context, finished bool, test func(*summary) bool, change func(*edit) (more bool, _ error)) error {
	found, err := j.matching(finished, test)
	slices.SortFunc(found, byAge)
	for more := true; more && err == nil && len(found) > 0; found = found[1:] {
		err = j.edit(ctx, found[0].id, 0, func(e *edit) (err error) {
			if test(e.summary) {
				more, err = change(e)
			}
			return err
		})
	}
	return err
}

func byAge(a, b *summary) int {
	return cmp.Or(a.createdAt.Compare(b.createdAt), cmp.Compare(a.id, b.id))
}

func (j *journal) Stats(context.Context) (map[string]durablelocal.Stats, error) {
	runs, err := j.matching(false, (*summary).exists)
	j.reportForeign()
	slices.SortFunc(runs, byAge)
	all, now := map[string]durablelocal.Stats{}, j.now()
	for _, s := range runs {
		stats := all[s.workflow]
		switch {
		case s.Stuck != "":
			stats.Stuck++
			if stats.Stuck == 1 {
				stats.StuckRun, stats.StuckCause = s.id, s.Stuck
			}
		case j.isHeld(s):
			stats.Running++
		case j.isDue(s, now):
			stats.Due++
			stats.OldestDue = max(stats.OldestDue, now.Sub(s.DueAt))
		default:
			stats.Waiting++
		}
		all[s.workflow] = stats
	}
	return all, err
}
