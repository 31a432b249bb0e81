package controllers

import (
	"context"
	"crypto/rand"
	"errors"
	"fmt"
	"maps"
	"slices"
	"strings"

	"github.com/telo-operator/telo-operator/api/v1alpha1"
	"github.com/telo-operator/telo-operator/effects"
	"github.com/telo-operator/telo-operator/internal/fleet"
	"github.com/telo-operator/telo-operator/internal/ledger"
	"github.com/telo-operator/telo-operator/internal/objects"
	"github.com/telo-operator/telo-operator/internal/plan"
	"github.com/telo-operator/telo-operator/internal/resolve"
	"github.com/telo-operator/telo-operator/internal/runner"
)

// round is what the inverses of one sweep have in common.
type round struct {
	*application
	objects *objects.Round
	policy  plan.Policy
	// replica is nil if there is none to undo actions on.
	replica *fleet.Replica
	files   runner.Files
}

// undo is the inverse of a durable effect. It takes nothing but the ledger.
func (r round) undo(ctx context.Context, record effects.Record, fence func(*ledger.Permit) error) (err error) {
	switch {
	case record.Object != nil && r.policy.NamespaceLeaving && record.Object.Namespace == r.key.Namespace:
	case record.Object != nil:
		record.Retain = record.Retain || r.policy.Orphan || r.ledger.Head().HoldsRetained(record.ID)
		err = r.undoObject(ctx, record, fence)
		if err == nil && !record.Retain && record.Object.UID != "" && record.Object.Previous == nil && !r.ledger.Head().Deleting {
			r.objectEvent(v1alpha1.PrunedReason, record, "was deleted, since the ready revision does not declare it")
		}
	case !r.policy.Orphan:
		err = r.undoAction(ctx, record, fence)
	}
	switch {
	case err != nil && ctx.Err() != nil:
	case r.policy.Orphan:
		r.log.Info("Orphaned an effect", "effect", record.Description, "error", err)
		return nil
	case err == nil:
		r.log.Info("Undid an effect", "effect", record.Description)
	}
	return err
}

// identity returns the present ServiceAccount, or the recorded one if that does not exist.
func (r round) identity(ctx context.Context, record effects.Record) (objects.Account, error) {
	present := objects.Account{Name: r.latest.Load().Spec.ServiceAccountOrDefault()}
	recorded := objects.Account{Name: record.ServiceAccount, MayBeGone: r.policy.NamespaceLeaving}
	if present.Name == recorded.Name {
		return recorded, nil
	}
	if exists, err := r.objects.HasAccount(ctx, present.Name); !exists {
		return recorded, err
	}
	return present, nil
}

func (r round) undoObject(ctx context.Context, record effects.Record, fence func(*ledger.Permit) error) error {
	identity, err := r.identity(ctx, record)
	if err != nil {
		return err
	}
	err = r.objects.Undo(ctx, identity, record, func() error {
		r.loops.NoteWrite(record.ID, record.Description)
		return fence(nil)
	})
	// The description lacks the name only if that holds a secret, and the server's errors quote it.
	if name := record.Object.Name; err != nil && !errors.Is(err, effects.ErrUnfinished) && !strings.Contains(record.Description, name) {
		return errors.New(strings.ReplaceAll(err.Error(), name, "[REDACTED]"))
	}
	return err
}

// undoAction has a runner run `undo`, under a permit.
func (r round) undoAction(ctx context.Context, record effects.Record, fence func(*ledger.Permit) error) error {
	if r.replica == nil {
		return ledger.ErrPostponed
	}
	holder, err := r.ledger.Revision(ctx, record.Revision)
	if holder == nil {
		return missingRevision(record.Revision, err)
	}
	order := runner.Undo{
		ID: rand.Text(), Record: record, Archive: holder.Archive, Records: readableRecords(r.ledger.Head()), Files: r.files,
		Timeout: max(r.latest.Load().Spec.TimeoutOrDefault(), plan.LastDelay),
	}
	if order.Env, order.Sensitive, err = r.presentEnvironment(ctx); err != nil {
		return err
	}
	visitor := newBoot(*r.replica, order.ID, "", holder)
	visitor.planned = true
	if visitor.account, err = r.identity(ctx, record); err != nil {
		return err
	}
	r.boots.add(visitor)
	defer r.boots.remove(order.ID)
	permit := ledger.Permit{Work: order.ID, Effect: record.ID, Worker: plan.WorkerOf(r.replica.Runner, r.replica.ID), Instance: r.replica.Instance}
	if err := fence(&permit); err != nil {
		return err
	}
	err = r.r.fleet.Runner(*r.replica).Undo(ctx, r.key.Name, order)
	if errors.Is(err, fleet.ErrLost) {
		return fmt.Errorf("%w: %w", ledger.ErrPostponed, err)
	}
	return err
}

// presentEnvironment returns nothing if the spec's does not resolve. The recorded one then has to do.
func (r round) presentEnvironment(ctx context.Context) (values map[string][]byte, sensitive []string, _ error) {
	app := r.latest.Load()
	defer r.r.heavy.takeFor(&app.Spec)()
	read, err := resolve.Read(ctx, r.r.clients.Live, app)
	if read == nil {
		return nil, nil, err
	}
	present, unresolved := resolve.NewEnvironment(&app.Spec, read)
	if err != nil || unresolved != nil {
		return nil, nil, nil //nolint:nilerr // See above.
	}
	return present.Values, slices.Collect(maps.Keys(present.Sensitive)), nil
}
