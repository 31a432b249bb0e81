package ledger

import (
	"context"
	"errors"
	"maps"
	"slices"
	"strings"

	corev1 "k8s.io/api/core/v1"
	apierrors "k8s.io/apimachinery/pkg/api/errors"
	metav1 "k8s.io/apimachinery/pkg/apis/meta/v1"
	"k8s.io/apimachinery/pkg/labels"
	"k8s.io/apimachinery/pkg/types"
	"sigs.k8s.io/controller-runtime/pkg/client"
)

// UnclaimedLabel is on the head of a ledger that no application has taken up, and says why.
const UnclaimedLabel = "telo.run/unclaimed"

// Unclaimed is why a ledger is kept without an application.
type Unclaimed string

// The reasons for it.
const (
	// NoApplication may be half of a restore, or what a removal by force or an abandoned deletion has left.
	NoApplication Unclaimed = "NoApplication"
	// AwaitsApproval has an application of its name, in a namespace that is not known to be its own.
	AwaitsApproval Unclaimed = "AwaitsApproval"
	// CameLate was restored after an application of its name had started afresh.
	CameLate Unclaimed = "CameLate"
)

// Selector matches all the Secrets of an application's ledger.
func Selector(key types.NamespacedName) string {
	return labels.Set{NamespaceLabel: key.Namespace, NameLabel: key.Name}.String()
}

// Review is for an application that the cache does not have. It clears a ledger whose deletion has run
// to its end, and reports whether one is left that has no application.
func (s *Store) Review(ctx context.Context, key types.NamespacedName) (isUnclaimed bool, _ error) {
	if names, err := s.secretsOf(ctx, key); err != nil || len(names) == 0 {
		return false, err
	}
	if err := s.clients.Live.Get(ctx, key, applicationStub(key)); !apierrors.IsNotFound(err) {
		return false, err
	}
	switch head, _, err := s.readHead(ctx, key); {
	case apierrors.IsNotFound(err):
		return s.hasRevisions(ctx, key)
	case err == nil && head.isSpent():
		return false, s.clear(ctx, key)
	}
	return true, s.keepUnclaimed(ctx, key, NoApplication)
}

// hasRevisions does not go by the cache alone, which may be behind a ledger that has just been cleared.
func (s *Store) hasRevisions(ctx context.Context, key types.NamespacedName) (bool, error) {
	names, err := s.secretsOf(ctx, key)
	for name := range names {
		if err := s.clients.Live.Get(ctx, types.NamespacedName{Namespace: s.namespace, Name: name}, secretStub()); !apierrors.IsNotFound(err) {
			return err == nil, err
		}
	}
	return false, err
}

// keepUnclaimed labels a head, and narrows who may take it up by what has become of its namespace.
func (s *Store) keepUnclaimed(ctx context.Context, key types.NamespacedName, why Unclaimed) error {
	secret := &corev1.Secret{}
	if err := s.clients.Live.Get(ctx, types.NamespacedName{Namespace: s.namespace, Name: headName(key)}, secret); err != nil {
		return client.IgnoreNotFound(err)
	}
	namespace, err := s.namespaceOf(ctx, key, true)
	if err != nil {
		return err
	}
	changed := secret.Labels[UnclaimedLabel] != string(why)
	metav1.SetMetaDataLabel(&secret.ObjectMeta, UnclaimedLabel, string(why))
	if head, err := decode(secret, headKey, decodeHead); err == nil && head.follow(namespace, secret.ObjectMeta) {
		changed = true
		if secret.Data[headKey], err = head.encode(); err != nil {
			return err
		}
	}
	if !changed {
		return nil
	}
	return s.clients.Cached.Update(ctx, secret)
}

// follow reports whether it has changed the head. A restore is for the first namespace that it meets,
// not for all that will ever have the name. And a ledger that has outlived its namespace must not pass
// to a later one because the whole cluster is restored some day.
func (h *Head) follow(namespace *metav1.PartialObjectMetadata, secret metav1.ObjectMeta) bool {
	switch {
	case h.Abandoned || h.NamespaceUID == "":
		return false
	case h.isRestored(secret):
		if namespace.UID == "" || namespace.DeletionTimestamp != nil {
			return false
		}
		h.NamespaceUID, h.SecretUID = namespace.UID, secret.UID
		return true
	}
	h.Abandoned = h.NamespaceUID != namespace.UID
	return h.Abandoned
}

// Late returns the name of a head that has been set aside, or "".
func (s *Store) Late(ctx context.Context, key types.NamespacedName) (string, error) {
	all, err := s.cachedSecrets(ctx, key)
	for _, name := range slices.Sorted(maps.Keys(all)) {
		if strings.HasPrefix(name, latePrefix(key)) {
			return name, nil
		}
	}
	return "", err
}

// End comes before the finalizer goes. It lets any manager tell later that the ledger has served its purpose.
func (l *Ledger) End(ctx context.Context) error {
	l.mu.Lock()
	exists := l.version != ""
	l.mu.Unlock()
	if !exists {
		return nil
	}
	return l.Record(ctx, BeginDeletion{})
}

// Clear comes after the finalizer has gone.
func (l *Ledger) Clear(ctx context.Context) error {
	l.Close()
	l.mu.Lock()
	defer l.mu.Unlock()
	names := slices.Collect(maps.Keys(l.strays))
	for id := range l.stored {
		names = append(names, revisionName(l.key, id))
	}
	if l.version != "" {
		names = append(names, headName(l.key))
	}
	return l.store.deleteAll(ctx, names)
}

// ClearUnreadable is for an application that has been orphaned without its ledger. One from a backup
// cannot vouch for what it cannot read.
func (s *Store) ClearUnreadable(ctx context.Context, app client.Object) error {
	key := client.ObjectKeyFromObject(app)
	if _, _, err := s.readHead(ctx, key); !errors.Is(err, errUnreadable) || markOf(app) != firstMark(app) {
		return nil
	}
	return s.clear(ctx, key)
}

func (s *Store) clear(ctx context.Context, key types.NamespacedName) error {
	names, err := s.secretsOf(ctx, key)
	if err != nil {
		return err
	}
	return s.deleteAll(ctx, append(slices.Collect(maps.Keys(names)), headName(key)))
}

// deleteAll deletes the head, whose name begins the others, last. It tells the next try that the rest may go.
func (s *Store) deleteAll(ctx context.Context, names []string) error {
	slices.Sort(names)
	for _, name := range slices.Backward(slices.Compact(names)) {
		if err := s.delete(ctx, name); err != nil {
			return err
		}
	}
	return nil
}
