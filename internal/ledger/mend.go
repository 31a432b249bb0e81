package ledger

import (
	"context"
	"fmt"
	"maps"
	"slices"

	apierrors "k8s.io/apimachinery/pkg/api/errors"
	"k8s.io/apimachinery/pkg/types"
	"k8s.io/apimachinery/pkg/util/resourceversion"
	"sigs.k8s.io/controller-runtime/pkg/client"

	"github.com/telo-operator/telo-operator/api/v1alpha1"
	"github.com/telo-operator/telo-operator/internal/revision"
)

// mark annotates the application. It follows the first record, so that a mark always has a ledger.
func (l *Ledger) mark(ctx context.Context, again bool) error {
	if l.marked.Load() && !again {
		return nil
	}
	l.marking.Lock()
	defer l.marking.Unlock()
	if l.marked.Load() && !again {
		return nil
	}
	head := l.Head()
	patch := fmt.Appendf(nil, `{"metadata":{"uid":%q,"annotations":{%q:%q}}}`, head.UID, v1alpha1.DurableAnnotation, head.Mark)
	if err := l.store.clients.Cached.Patch(ctx, applicationStub(l.key), client.RawPatch(types.MergePatchType, patch)); err != nil {
		return fmt.Errorf("cannot mark the application as having durable effects: %w", err)
	}
	l.marked.Store(true)
	return nil
}

// Mend puts back the application's mark and the ledger's Secrets, if somebody has removed or replaced them. It
// makes no request while the cache has them all.
func (l *Ledger) Mend(ctx context.Context, app client.Object) error {
	// A write that is under way brings another call.
	if !l.mu.TryLock() {
		return nil
	}
	exists, marked, stored := l.version != "", l.marked.Load(), maps.Clone(l.stored)
	l.mu.Unlock()
	if err := l.examine(ctx); err != nil || !exists {
		return err
	}
	if live := applicationStub(l.key); marked && markOf(app) != l.Head().Mark {
		if err := l.store.clients.Live.Get(ctx, l.key, live); err != nil {
			return err
		} else if markOf(live) != l.Head().Mark {
			return l.mark(ctx, true)
		}
	}
	return l.mendSecrets(ctx, slices.Collect(maps.Values(stored)))
}

// examine notices a head that a restore has written.
func (l *Ledger) examine(ctx context.Context) error {
	cached, err := l.store.cachedSecrets(ctx, l.key)
	version := cached[headName(l.key)]
	l.mu.Lock()
	order, incomparable := resourceversion.CompareResourceVersion(version, l.version)
	isNews := version != "" && version != l.examined && (incomparable != nil || order > 0)
	exists, secretUID := l.version != "", l.secretUID
	l.mu.Unlock()
	if !isNews {
		return err
	}
	switch found, secret, err := l.store.readHead(ctx, l.key); {
	case apierrors.IsNotFound(err):
	case err != nil:
		return err
	case !exists && found.UID != l.Head().UID:
		return ErrArrived
	case found.UID != l.Head().UID || secret.UID != secretUID:
		if err := l.fence(ctx, changeNothing); err != nil {
			return err
		}
	}
	l.mu.Lock()
	defer l.mu.Unlock()
	l.examined = version
	return nil
}

func (l *Ledger) mendSecrets(ctx context.Context, stored []*revision.Revision) error {
	cached, err := l.store.secretsOf(ctx, l.key)
	isGone := func(name string) bool {
		return !cached[name] && apierrors.IsNotFound(l.store.clients.Live.Get(ctx, types.NamespacedName{Namespace: l.store.namespace, Name: name}, secretStub()))
	}
	lost := slices.DeleteFunc(stored, func(r *revision.Revision) bool { return r == nil || !isGone(revisionName(l.key, r.ID)) })
	headLost := isGone(headName(l.key))
	if err != nil || len(lost) == 0 && !headLost {
		return err
	}
	return l.update(ctx, func(*Head) error {
		l.doubted = l.doubted || headLost
		for _, gone := range lost {
			delete(l.stored, gone.ID)
		}
		return nil
	}, lost...)
}
