package forecast

import (
	"context"
	"errors"
	"fmt"

	"k8s.io/apimachinery/pkg/api/equality"
	"k8s.io/apimachinery/pkg/api/meta"
	"k8s.io/apimachinery/pkg/types"
	"sigs.k8s.io/controller-runtime/pkg/client"

	"github.com/telo-operator/telo-operator/api/v1alpha1"
	"github.com/telo-operator/telo-operator/internal/inventory"
	"github.com/telo-operator/telo-operator/internal/ledger"
	"github.com/telo-operator/telo-operator/internal/objects"
	"github.com/telo-operator/telo-operator/internal/runner"
)

// everything is the subject of a step that is about a whole application.
const everything = "what the application does"

// update is the forecast for one application.
type update struct {
	*planner
	key types.NamespacedName
	// live is nil for a new application.
	live, next *v1alpha1.TeloApplication
	// ofOthers has what other applications would write.
	ofOthers writeSet
	// secrets are its own, so that those of an application that is not shown mask nothing.
	secrets secrets

	inventory *inventory.Inventory
	// head is as much of the ledger as the inventory tells.
	head     *ledger.Head
	salts    []inventory.Salt
	baseline *baseline
	// keepsRevision is set if only what the application looks up changes.
	keepsRevision bool
	// isAffected is set if a rehearsal has depended on an object that the user would apply, or another application write.
	isAffected bool
	// namesInDoubt has the kinds of which an object has a generated name whose origin could not be read.
	namesInDoubt []string

	// queried has what its rehearsals have looked up, and written what the last would write.
	queried []objects.Place
	written []write

	steps []Step
	notes []string
}

func (p *planner) newUpdate(live, next *v1alpha1.TeloApplication) *update {
	return &update{planner: p, key: client.ObjectKeyFromObject(next), live: live, next: next, ofOthers: writeSet{}}
}

func (u *update) add(verb Verb, subject, reason string) {
	u.steps = append(u.steps, Step{Verb: verb, Subject: subject, Reason: reason})
}

func (u *update) note(format string, args ...any) {
	u.notes = append(u.notes, fmt.Sprintf(format, args...))
}

func (u *update) status() *v1alpha1.TeloApplicationStatus {
	if u.live == nil {
		return &v1alpha1.TeloApplicationStatus{}
	}
	return &u.live.Status
}

func (u *update) forecast(ctx context.Context) (err error) {
	if !u.mayStart() {
		return nil
	}
	if u.inventory, err = inventory.Decode(u.status().Inventory); err != nil {
		return err
	}
	current, err := u.resolveCurrent(ctx)
	if err != nil {
		return err
	}
	if !u.isEdited() && !u.hasCheckout() {
		return u.followGiven(ctx, current)
	}
	next, err := u.resolve(ctx, u.next, u.given)
	if problem, isProblem := errors.AsType[*runner.Problem](err); isProblem {
		u.add(Fail, "the spec", problem.Message)
		return nil
	} else if err != nil {
		return err
	}
	u.salts = append(u.salts, next.salt)
	switch {
	case u.staysAsItIs(current, next):
		return u.followGiven(ctx, current)
	case next.whyNoFiles != "":
		u.add(Unknown, everything, next.whyNoFiles)
		return nil
	}
	u.noteCircumstances()
	if err := u.recall(ctx, current); err != nil {
		return err
	}
	return u.rehearse(ctx, next)
}

// mayStart reports whether the manager may act on the application, and there is anything to act on.
func (u *update) mayStart() bool {
	if u.isGiven() && !u.isEdited() && u.next.Spec.SourceRef != nil && u.Source == nil {
		u.note("Its files are in its source. To see what a commit would do, name a checkout of that with --source.")
	}
	switch {
	case !u.isEdited() && !u.hasCheckout() && !u.changesAny(func(place objects.Place) bool { return place != u.place() }):
	case u.next.DeletionTimestamp != nil:
		u.note("It is being deleted, and starts no revision.")
	case u.next.Spec.Suspend:
		u.note("It is suspended, and starts no revision until it is resumed.")
	default:
		return true
	}
	return false
}

// recall finds out what the application has done so far.
func (u *update) recall(ctx context.Context, current *resolved) (err error) {
	if err = u.recallLedger(ctx); err == nil {
		u.baseline, err = u.baselineOf(ctx, current)
	}
	return err
}

// isGiven reports whether the application is among the objects that would be applied.
func (u *update) isGiven() bool {
	return u.given.at(u.place()) != nil
}

func (u *update) place() objects.Place {
	return objects.Place{Kind: applicationKind, Namespace: u.key.Namespace, Name: u.key.Name}
}

// changesAny reports whether the user or another application may write an object that matches.
func (u *update) changesAny(matches func(objects.Place) bool) bool {
	return u.given.changeAny(matches) || u.ofOthers.has(matches, nil)
}

func (u *update) hasCheckout() bool {
	return u.Source != nil && u.next.Spec.SourceRef != nil && u.isGiven()
}

func (u *update) isEdited() bool {
	return u.live == nil || !equality.Semantic.DeepEqual(u.live.Spec, u.next.Spec) || u.changesSourceOf(u.next) ||
		u.request() != "" && u.request() != u.live.Annotations[v1alpha1.RequestedAtAnnotation]
}

func (u *update) request() string { return u.next.Annotations[v1alpha1.RequestedAtAnnotation] }

// resolveCurrent returns the ready revision if the spec in the cluster still gives it, and every effect is
// as that has left it. Otherwise it returns nil.
func (u *update) resolveCurrent(ctx context.Context) (*resolved, error) {
	if u.live == nil {
		return nil, nil //nolint:nilnil // Absence is an ordinary answer here.
	}
	current, err := u.resolve(ctx, u.live, nil)
	if err != nil {
		// What is wrong with the spec in the cluster may be what the new one mends.
		return nil, ctx.Err()
	}
	u.salts = append(u.salts, current.salt)
	status := u.status()
	isSettled := status.ObservedGeneration == u.live.Generation && status.ReadyRevision != "" && status.Revision == status.ReadyRevision &&
		!u.inventory.Unsettled && !u.live.Spec.Suspend && meta.IsStatusConditionTrue(status.Conditions, v1alpha1.ReadyCondition)
	// A checkout may hold any commit, so only the ID can tell that it is the one that runs.
	isFromCheckout := u.live.Spec.SourceRef != nil && u.Source != nil
	if !isSettled || (current.isWhole() || isFromCheckout) && current.ID != status.ReadyRevision {
		return nil, nil //nolint:nilnil // Absence is an ordinary answer here.
	}
	return current, nil
}

// staysAsItIs reports whether the manager would go on with what it has, and boot nothing for the edit.
func (u *update) staysAsItIs(current, next *resolved) bool {
	if !u.isEdited() && next.ID == u.status().Revision {
		return true
	}
	isReady := current != nil && current.ID == next.ID || next.ID == u.status().ReadyRevision && !u.inventory.Unsettled && !u.live.Spec.Suspend
	job := u.inventory.Job
	// The digest of a spec is not known without its files, but it is the ready one's.
	return isReady && (job == nil || (next.whyNoFiles != "" || job.Spec == next.Spec) && (u.request() == "" || u.request() == job.Request))
}

func (u *update) noteCircumstances() {
	status := u.status()
	if u.live != nil && (status.ObservedGeneration != u.live.Generation || meta.IsStatusConditionTrue(status.Conditions, v1alpha1.ReconcilingCondition)) {
		u.note("It is still at work on its last change. This forecast starts from what that has done so far.")
	}
	if len(u.next.Spec.DependsOn) > 0 {
		u.note("It starts once the applications in spec.dependsOn are Ready.")
	}
}
