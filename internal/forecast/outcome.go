package forecast

import (
	"context"
	"slices"

	"k8s.io/apimachinery/pkg/types"

	"github.com/telo-operator/telo-operator/api/v1alpha1"
	"github.com/telo-operator/telo-operator/internal/ledger"
	"github.com/telo-operator/telo-operator/kernel/program"
)

// rehearse boots the new revision until the outcome holds. What one resource finds may depend on what
// another changes later, as the real boot tries again.
func (u *update) rehearse(ctx context.Context, next *resolved) error {
	if len(u.inventory.Entries) == 0 && len(u.status().Effects) > 0 {
		u.add(Unknown, everything, "its manager is of a release that publishes no status.inventory")
		return nil
	}
	if u.hasRun(next) && u.inventory.Job.Failed {
		u.add(Unknown, everything, "it is a job that has failed, and that runs again only when its spec or its files change, or it is retried")
		return nil
	}
	compiled, err := u.compile(ctx, next)
	if err != nil || len(compiled.problems) > 0 {
		u.steps = append(u.steps, compiled.problems...)
		return err
	}
	as, err := u.account(ctx, types.NamespacedName{Namespace: u.key.Namespace, Name: next.ServiceAccount})
	if err != nil {
		return err
	}
	expected := writeSet{}
	for {
		r := newRehearsal(u, as, expected)
		if err := r.run(ctx, next, compiled); err != nil {
			return err
		}
		u.isAffected = u.isAffected || r.restsOnGiven
		u.queried = append(u.queried, r.queries...)
		if !r.expectMore() {
			u.written = r.touched
			return u.conclude(ctx, r, next)
		}
	}
}

func (u *update) conclude(ctx context.Context, r *rehearsal, next *resolved) error {
	u.steps = append(u.steps, r.found()...)
	if slices.ContainsFunc(u.steps, func(step Step) bool { return step.Verb == Fail }) {
		u.noteFailure()
		return nil
	}
	if r.program == nil {
		return nil
	}
	u.forecastTargets(next, r.program)
	u.forecastOutputs(r)
	if err := u.forecastUndoing(ctx, r); err != nil {
		return err
	}
	switch subject := "the rights of the ServiceAccount " + next.ServiceAccount; {
	case r.awaitsRights:
		u.add(Unknown, subject, "it lacks some now, and the roles and bindings that would be applied may give them")
	case !r.account.isChecked() && slices.ContainsFunc(u.steps, func(step Step) bool { return slices.Contains(writes, step.Verb) }):
		u.add(Unknown, subject, "asking for them takes impersonating it, so the steps above take them for granted")
	}
	return nil
}

// writes are the verbs that take a right of the ServiceAccount's.
var writes = []Verb{Create, Change, Replace, Prune, Release, Restore}

func (u *update) noteFailure() {
	if u.next.Spec.OnFailure == v1alpha1.Rollback {
		u.note("It would not become ready, and would be rolled back after %s.", u.next.Spec.TimeoutOrDefault())
	} else {
		u.note("It would not become ready, so no target would run and nothing would be pruned or undone.")
	}
}

// hasRun reports whether a revision is a job whose targets have a result already.
func (u *update) hasRun(next *resolved) bool {
	job := u.inventory.Job
	return job != nil && (&ledger.Job{Spec: job.Spec, Request: job.Request}).Covers(&next.Settings, u.request())
}

func (u *update) forecastTargets(next *resolved, compiled *program.Program) {
	targets := slices.DeleteFunc(slices.Clone(compiled.Root.Document.Refs), func(ref *program.Ref) bool { return ref.Path[0] != "targets" })
	switch {
	case len(targets) == 0 || u.hasRun(next):
	case u.keepsRevision:
		u.add(Unknown, "the targets", "it boots anew if a field changes that it reads of a lookup")
	case slices.ContainsFunc(targets, func(ref *program.Ref) bool { return ref.Target.Kind.Is(program.Service) }):
		u.add(Run, "the targets", "a new revision starts, and serves once it is ready")
	default:
		u.add(Run, "the targets", "it is a job, and what they do cannot be known before they run")
	}
}
