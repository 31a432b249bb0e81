package controllers

import (
	"context"
	"errors"
	"maps"
	"slices"
	"strings"

	metav1 "k8s.io/apimachinery/pkg/apis/meta/v1"
	"k8s.io/apimachinery/pkg/types"
	"sigs.k8s.io/controller-runtime/pkg/client"

	"github.com/telo-operator/telo-operator/cluster/ledger"
	"github.com/telo-operator/telo-operator/cluster/objects"
	"github.com/telo-operator/telo-operator/effects"
	"github.com/telo-operator/telo-operator/kernel/fault"
	"github.com/telo-operator/telo-operator/modules/effect"
)

// undoPolicy holds what a deletion changes about undoing.
type undoPolicy struct {
	// orphan only removes the marks from objects, as far as it can.
	orphan bool
	// namespaceLeaving counts the objects of the application's own namespace as gone.
	namespaceLeaving bool
}

// undo is the inverse of a durable effect. It takes nothing but the ledger.
func (a *application) undo(ctx context.Context, record effects.Record, policy undoPolicy) (err error) {
	timeout := a.latest.Load().Spec.TimeoutOrDefault()
	bounded, cancel := context.WithTimeout(ctx, max(timeout, lastDelay))
	defer cancel()
	switch {
	case record.Object != nil && policy.namespaceLeaving && record.Object.Namespace == a.key.Namespace:
	case record.Object != nil:
		record.Retain = record.Retain || policy.orphan
		err = a.undoObject(bounded, record, policy)
	case !policy.orphan:
		err = a.undoSteps(bounded, record, policy)
	}
	switch {
	case err != nil && ctx.Err() != nil:
		return context.Canceled
	case policy.orphan:
		a.log.Info("Orphaned an effect", "effect", record.Description, "error", err)
		return nil
	case err == nil:
		a.log.Info("Undid an effect", "effect", record.Description)
	}
	return err
}

// undoIdentity returns the present ServiceAccount, or the recorded one if that does not exist.
func (a *application) undoIdentity(ctx context.Context, record effects.Record, policy undoPolicy) (objects.Account, error) {
	present := objects.Account{Name: a.latest.Load().Spec.ServiceAccountOrDefault()}
	recorded := objects.Account{Name: record.ServiceAccount, MayBeGone: policy.namespaceLeaving}
	if present.Name == recorded.Name {
		return recorded, nil
	}
	account := &metav1.PartialObjectMetadata{TypeMeta: metav1.TypeMeta{APIVersion: "v1", Kind: "ServiceAccount"}}
	if err := a.r.clients.Live.Get(ctx, types.NamespacedName{Namespace: a.key.Namespace, Name: present.Name}, account); err != nil {
		return recorded, client.IgnoreNotFound(err)
	}
	return present, nil
}

func (a *application) undoObject(ctx context.Context, record effects.Record, policy undoPolicy) error {
	identity, err := a.undoIdentity(ctx, record, policy)
	if err != nil {
		return err
	}
	err = a.r.objects.Undo(ctx, a.key, identity, record)
	// The description lacks the name only if that holds a secret, and the server's errors quote it.
	if name := record.Object.Name; err != nil && !errors.Is(err, effects.ErrUnfinished) && !strings.Contains(record.Description, name) {
		return errors.New(strings.ReplaceAll(err.Error(), name, "[REDACTED]"))
	}
	return err
}

// undoSteps runs `undo` as the revision that holds the effect wrote it. Tokens rotate, so the present
// environment goes over the recorded one, unless that revision cannot start with it.
func (a *application) undoSteps(ctx context.Context, record effects.Record, policy undoPolicy) error {
	revision, err := a.ledger.Revision(ctx, record.Revision)
	if revision == nil {
		return missingRevision(record.Revision, err)
	}
	identity, err := a.undoIdentity(ctx, record, policy)
	if err != nil {
		return err
	}
	spec := &a.latest.Load().Spec
	read, err := a.readSources(ctx, spec)
	if err != nil {
		return err
	}
	if present, unresolved := resolveEnvironment(spec, read); unresolved == nil {
		rotated := *revision
		rotated.Env, rotated.Sensitive = map[string][]byte{}, slices.AppendSeq(slices.Clone(revision.Sensitive), maps.Keys(present.sensitive))
		maps.Copy(rotated.Env, revision.Env)
		maps.Copy(rotated.Env, present.values)
		if started, err := a.runUndo(ctx, &rotated, identity, record); started {
			return err
		}
	}
	_, err = a.runUndo(ctx, revision, identity, record)
	return err
}

func (a *application) runUndo(ctx context.Context, revision *ledger.Revision, identity objects.Account, record effects.Record) (started bool, _ error) {
	sandbox, entry, err := a.openSandbox(ctx, revision)
	if err != nil {
		return false, err
	}
	defer sandbox.Close()
	host := sandbox.Host()
	host.Fetcher = fetcherOf(revision, host)
	// Steps may read other durable effects, which are still there, and which this boot cannot change.
	journal := a.ledger.Journal(true, nil)
	host.Durable = a.durable(identity, journal, true, func() {})
	compiled, err := compileGuarded(ctx, a.r.runtime, entry, host)
	if err != nil {
		return true, err
	}
	if errs := compiled.Diagnostics.Errors(); len(errs) > 0 {
		return true, errors.New(errs[0].String())
	}
	host.SecretEnv = revision.Sensitive
	app, err := a.r.runtime.New(compiled, host)
	if err != nil {
		return false, errors.New(fault.Describe(err))
	}
	sandbox.Attach(app)
	err = effect.Undo(ctx, app, record)
	if err := app.Teardown(context.WithoutCancel(ctx)); err != nil {
		a.log.Error(err, "Cannot unwind what an undo needed", "effect", record.Description)
	}
	if err != nil {
		return true, errors.New(fault.Describe(err))
	}
	return true, nil
}
