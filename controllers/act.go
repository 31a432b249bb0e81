package controllers

import (
	"cmp"
	"context"
	"encoding/json"
	"fmt"
	"slices"

	corev1 "k8s.io/api/core/v1"
	metav1 "k8s.io/apimachinery/pkg/apis/meta/v1"

	"github.com/telo-operator/telo-operator/api/v1alpha1"
	"github.com/telo-operator/telo-operator/effects"
	"github.com/telo-operator/telo-operator/internal/fleet"
	"github.com/telo-operator/telo-operator/internal/ledger"
	"github.com/telo-operator/telo-operator/internal/plan"
	"github.com/telo-operator/telo-operator/internal/revision"
	"github.com/telo-operator/telo-operator/internal/runner"
	"github.com/telo-operator/telo-operator/internal/text"
)

// act carries a plan out. It waits for nothing but the API server.
func (a *application) act(ctx context.Context, seen *observation, next *plan.Plan) error {
	a.memory = next.Memory
	a.r.fleet.Use(a.key, a.uses(seen, next))
	if next.EndSweep {
		a.sweeper.stop()
	}
	if next.Waiting {
		return nil
	}
	a.crashes = nil
	for _, warning := range next.Warnings {
		a.writer.event(corev1.EventTypeWarning, v1alpha1.RunnerCrashedReason, warning)
	}
	for _, verdict := range next.Verdicts {
		a.r.fleet.Judge(a.key, verdict.Replica, verdict.Verdict)
	}
	if a.ledger != nil {
		a.ledger.Grant(next.Writer, next.Repairs)
	}
	a.boots.settle(seen.Views, a.ledger != nil)
	a.publisher.gather(a, seen)
	for _, order := range next.Orders {
		if order.Boot != nil {
			order.Boot = a.completeBoot(ctx, seen, order)
		}
		a.r.send(a.key.Name, order)
	}
	if next.Sweep != nil {
		a.startSweep(*next.Sweep, seen.Files)
	}
	if next.Change == nil && next.Sweep == nil && seen.Sweeping == nil && a.ledger != nil && !next.Outcome.Booting {
		// No later write is in sight that the results of applies could go along with.
		return ledgerError(a.ledger.Flush(ctx))
	}
	return a.record(ctx, seen, next.Change)
}

func (r *Reconciler) send(app string, order plan.Order) {
	switch to := r.fleet.Runner(order.Replica); {
	case order.Boot != nil:
		to.Boot(app, *order.Boot)
	case order.Retry != "":
		to.Retry(app, order.Retry)
	case order.Promote != nil:
		to.Promote(app, *order.Promote)
	case order.Stop != nil:
		to.Stop(app, order.Stop.Boot, order.Stop.How)
	case order.Assign != nil:
		to.Assign(app, *order.Assign)
	case order.Forget:
		to.Forget(app)
	case order.Replace:
		r.fleet.Replace(order.Replica)
	}
}

// completeBoot adds the revision to an order, and lets the boot make requests.
func (a *application) completeBoot(ctx context.Context, seen *observation, order plan.Order) *runner.Boot {
	boot := *order.Boot
	// A plan boots only the desired revision or the ready one, so this is never nil.
	of := a.revisionOf(ctx, seen, boot.Revision)
	boot.Archive = of.Archive
	if boot.Purpose == runner.Resume {
		boot.Records = readableRecords(seen.Head)
	}
	started := newBoot(order.Replica, boot.ID, boot.Purpose, of)
	started.planned, started.wasBooting = true, true
	a.boots.add(started)
	return &boot
}

// readableRecords returns the effects for a kernel that only reads them. Of an object it needs to know
// no more than that it is recorded.
func readableRecords(head *ledger.Head) []effects.Record {
	records := slices.Clone(head.Effects)
	for i := range records {
		records[i].Object = nil
	}
	return records
}

func (a *application) record(ctx context.Context, seen *observation, change ledger.Change) error {
	var needed []*revision.Revision
	switch change := change.(type) {
	case nil:
		return nil
	case ledger.Commit:
		of := seen.revisions[change.Revision.ID]
		if known := a.boots.get(change.Boot); known != nil {
			var err error
			if of, err = known.complete(a); err != nil {
				return err
			}
		}
		needed = append(needed, of)
	}
	err := a.ledger.Record(ctx, change, needed...)
	a.ledgerFailed = err != nil
	if _, abandons := change.(ledger.Abandon); abandons && err == nil {
		a.reportAbandoned(seen.Head)
	}
	return ledgerError(err)
}

// reportAbandoned tells an administrator, since the application's namespace takes its own Events with it.
func (a *application) reportAbandoned(head *ledger.Head) {
	secret := a.r.ledgers.Secret(a.key)
	var left []string
	for _, record := range head.Effects {
		left = append(left, record.Description+" ("+cmp.Or(record.Refusal, "not tried")+")")
		a.log.Info("Orphaned an effect that could not be undone", "effect", record.Description, "error", record.Refusal, "ledger", secret.Name)
	}
	message := fmt.Sprintf("the application %s went with its namespace, and these effects could not be undone: %s", a.key, text.Names(left))
	a.r.recorder.Eventf(secret, nil, corev1.EventTypeWarning, "EffectsAbandoned", "Reconcile", "%s", text.Clip(message, text.MaxMessage))
}

func (a *application) uses(seen *observation, next *plan.Plan) map[fleet.Key]fleet.Use {
	uses := make(map[fleet.Key]fleet.Use, len(next.Wants))
	for key, want := range next.Wants {
		use := fleet.Use{Needed: want.Needed}
		if want.Pods != nil {
			use.Dedicated = a.dedicated(seen, want)
		}
		uses[key] = use
	}
	return uses
}

func (a *application) dedicated(seen *observation, want plan.Want) *fleet.Dedicated {
	pods := &fleet.Dedicated{
		Owner: metav1.ObjectMeta{Namespace: a.key.Namespace, Name: a.key.Name, UID: a.uid}, Anchor: a.anchor,
		ServiceAccount: want.Pods.ServiceAccount, Settings: want.Pods.PodsDigest(), Retry: seen.App.Annotations[v1alpha1.RequestedAtAnnotation],
	}
	if err := json.Unmarshal(want.Pods.Pods, &pods.Pods); err != nil {
		a.log.Error(err, "Cannot read the settings of a revision's pods")
		return nil
	}
	// Scaling waits for no revision, and for no ledger.
	if settings := seen.App.Spec.Dedicated; settings != nil {
		pods.Replicas = settings.Replicas
	}
	if want.ForUndo && pods.Replicas != nil && *pods.Replicas == 0 {
		pods.Replicas = new(int32(1))
	}
	pods.Kept, pods.KeptTag = a.publisher.keptFor(a, seen)
	return pods
}
