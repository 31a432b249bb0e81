package controllers

import (
	"context"
	"crypto/rand"
	"strings"
	"time"

	metav1 "k8s.io/apimachinery/pkg/apis/meta/v1"
	"k8s.io/apimachinery/pkg/types"
	"sigs.k8s.io/controller-runtime/pkg/client"

	"github.com/telo-operator/telo-operator/api/v1alpha1"
	"github.com/telo-operator/telo-operator/internal/plan"
	"github.com/telo-operator/telo-operator/internal/resolve"
	"github.com/telo-operator/telo-operator/internal/revision"
	"github.com/telo-operator/telo-operator/internal/runner"
)

// observation is a snapshot, with what acting on it takes beside.
type observation struct {
	plan.Snapshot
	// revisions are the desired and the ready one, by their ids.
	revisions map[string]*revision.Revision
}

// observe reads the API server only for what the cache does not hold, and only when that has changed.
func (a *application) observe(ctx context.Context, object *v1alpha1.TeloApplication) (*observation, error) {
	seen := &observation{revisions: map[string]*revision.Revision{}, Snapshot: plan.Snapshot{
		Nonce: rand.Text()[:16], Permit: a.r.permit, App: object, LedgerFailed: a.ledgerFailed, Routed: a.publisher.routed, Memory: a.memory,
	}}
	if err := a.observeNeighbourhood(ctx, &seen.Snapshot); err != nil {
		return nil, err
	}
	a.observeSpec(ctx, seen)
	seen.Sweeping, seen.Swept = a.sweeper.state()
	if a.ledger != nil {
		seen.Head = a.ledger.Head()
		a.observeReady(ctx, seen)
	}
	a.r.fleet.Look(a.key, plan.Concerned(&seen.Snapshot)...)
	seen.Views = a.r.fleet.Views(a.key)
	a.crashes = append(a.crashes, a.r.fleet.TakeCrashes(a.key)...)
	seen.Crashes = a.crashes
	if a.ledger != nil {
		seen.Journaled = a.adoptBoots(ctx, seen)
	}
	seen.Now = time.Now()
	a.observeLoops(&seen.Snapshot)
	return seen, nil
}

func (a *application) observeLoops(s *plan.Snapshot) {
	for _, view := range s.Views {
		for _, replica := range view.Replicas {
			for i := range replica.Report.Boots {
				if report := &replica.Report.Boots[i]; report.Stale && s.Head != nil && report.ID == s.Head.Committed {
					a.loops.NoteStale(report.ID, s.Memory.Reboots.Until, s.Now)
				}
			}
		}
	}
	s.WriteLoop, s.WriteLoopEnds = a.loops.Check(s.App.Generation, s.Now)
}

func (a *application) observeNeighbourhood(ctx context.Context, s *plan.Snapshot) error {
	// A deletion must not go by a cache that has yet to hear of its namespace's.
	deleting := s.App.DeletionTimestamp != nil
	var reader client.Reader = a.r.clients.Cached
	if deleting {
		reader = a.r.clients.Live
	}
	namespace, err := namespaceOf(ctx, reader, a.key.Namespace)
	if err != nil && !deleting {
		namespace, err = namespaceOf(ctx, a.r.clients.Live, a.key.Namespace)
	}
	if client.IgnoreNotFound(err) != nil {
		return err
	}
	s.NamespaceLeaving = err != nil || namespace.DeletionTimestamp != nil
	s.Files.Location = s.App.Annotations[v1alpha1.HasFilesAnnotation]
	if a.r.placement.shared && s.App.Spec.Dedicated == nil && !strings.HasPrefix(s.Files.Location, runner.ClaimPrefix) {
		_, s.Files.Import = a.r.placement.stateDir.Uncopied(namespace.UID, a.key.Name)
	}
	a.anchor = a.r.anchorOf(ctx, s.App, namespace.UID)
	others := neighbours{cache: a.r.clients.Cached, of: s.App}
	if !deleting {
		s.Dependency = others.unmetDependency(ctx)
		return nil
	}
	if s.Orphaning, err = a.isOrphaning(ctx, s.App); err != nil {
		return err
	}
	s.Dependents, err = others.leavingDependents(ctx)
	return err
}

func namespaceOf(ctx context.Context, reader client.Reader, name string) (*metav1.PartialObjectMetadata, error) {
	namespace := &metav1.PartialObjectMetadata{TypeMeta: metav1.TypeMeta{APIVersion: "v1", Kind: "Namespace"}}
	return namespace, reader.Get(ctx, types.NamespacedName{Name: name}, namespace)
}

// observeSpec leaves a source that cannot be read to a later pass, since what is ready must still come back.
func (a *application) observeSpec(ctx context.Context, seen *observation) {
	// A deletion goes by the ledger alone.
	if seen.App.DeletionTimestamp == nil && a.resolver.resolve(ctx, seen.App) != nil {
		a.rereads = a.rereads.Next(time.Now())
		a.r.wakeAfter(a.key, time.Until(a.rereads.Until))
	}
	settings := resolve.Placement(&seen.App.Spec)
	if desired := a.resolver.revision; desired != nil && seen.App.DeletionTimestamp == nil {
		settings, seen.revisions[desired.ID] = desired.Settings, desired
	}
	seen.Intent, seen.Unresolved = a.resolver.intent, a.resolver.problem
	seen.Desired = a.r.placement.place(a.key, settings)
	seen.Ready.On = seen.Desired.On
	seen.StandIn = a.r.placement.isPods(seen.Desired.On)
}

func (a *application) observeReady(ctx context.Context, seen *observation) {
	id := seen.Head.Ready
	if id == "" {
		return
	}
	ready, err := a.ledger.Revision(ctx, id)
	if desired := seen.revisions[id]; ready == nil && desired != nil {
		ready = desired
		if err := a.ledger.Restock(ctx, desired); err != nil {
			a.log.Error(err, "Cannot store the ready revision again")
		}
	}
	if ready == nil {
		seen.Unreadable = missingRevision(id, err)
		a.rereads = a.rereads.Next(time.Now())
		a.r.wakeAfter(a.key, time.Until(a.rereads.Until))
		return
	}
	// As it is stored, it has the imports that were fetched for it.
	a.lastReady = &ready.Settings
	seen.revisions[id], seen.Ready = ready, a.r.placement.place(a.key, ready.Settings)
	seen.StandIn = a.r.placement.isPods(seen.Ready.On)
}

// revisionOf prefers a revision as the ledger keeps it. It returns nil if the manager does not have it.
func (a *application) revisionOf(ctx context.Context, seen *observation, id string) *revision.Revision {
	if stored, _ := a.ledger.Revision(ctx, id); stored != nil {
		return stored
	}
	return seen.revisions[id]
}

// adoptBoots lets the boots that an earlier manager has started, or that a runner has restored, make
// requests. That takes a revision that belongs on their runner.
func (a *application) adoptBoots(ctx context.Context, seen *observation) map[string]*revision.Settings {
	journaled := map[string]*revision.Settings{}
	for _, view := range seen.Views {
		for _, replica := range view.Replicas {
			for i := range replica.Report.Boots {
				report := &replica.Report.Boots[i]
				known := a.boots.get(report.ID)
				if known == nil {
					if of := a.revisionOf(ctx, seen, report.Revision); of != nil && a.r.placement.place(a.key, of.Settings).On == replica.Runner {
						known = newBoot(replica, report.ID, report.Purpose, of)
						a.boots.add(known)
					}
				}
				if known != nil && known.replica.Instance == replica.Instance && known.settings.ID == report.Revision {
					journaled[report.ID] = known.settings
					known.measure(a.metrics, report, replica.Times[report.ID])
				}
			}
		}
	}
	return journaled
}
