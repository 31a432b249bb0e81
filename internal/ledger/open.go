package ledger

import (
	"context"
	"errors"
	"fmt"
	"strings"

	apierrors "k8s.io/apimachinery/pkg/api/errors"
	metav1 "k8s.io/apimachinery/pkg/apis/meta/v1"
	"k8s.io/apimachinery/pkg/types"
	"sigs.k8s.io/controller-runtime/pkg/client"

	"github.com/telo-operator/telo-operator/api/v1alpha1"
)

// ApproveAnnotation is set on a head's Secret to the UID of a namespace that may take the ledger up.
const ApproveAnnotation = "telo.run/approve-namespace"

var (
	// ErrAwaited is for an application from a backup, whose ledger is not there yet.
	ErrAwaited = errors.New("it comes from a backup, and its ledger has not been restored yet")
	// ErrWithheld is for an application whose name has a ledger that may be an earlier owner's.
	ErrWithheld = errors.New("a ledger of this name is left from an earlier namespace")
)

// Open reads an application's ledger, takes it up if it is a predecessor's, and claims it if it has
// effects or permits. A ledger that is missing is written with its first change; one that cannot be
// read is an error. While patient is set, that of a restored application is awaited, and not taken as lost.
func (s *Store) Open(ctx context.Context, app client.Object, patient bool) (*Ledger, error) {
	key, mark := client.ObjectKeyFromObject(app), markOf(app)
	head, secret, err := s.readHead(ctx, key)
	if client.IgnoreNotFound(err) != nil {
		return nil, err
	}
	isPredecessors := head != nil && head.UID != app.GetUID()
	namespace, err := s.namespaceOf(ctx, key, isPredecessors)
	if err != nil {
		return nil, err
	}
	if isPredecessors {
		if head, err = s.inherit(ctx, app, namespace, head, secret); err != nil {
			return nil, err
		}
	}
	isRestored := mark != "" && mark != firstMark(app)
	if head == nil {
		if isRestored && patient {
			return nil, ErrAwaited
		}
		head, secret = &Head{UID: app.GetUID(), Mark: mark, Lost: mark != ""}, metav1.ObjectMeta{}
		if mark == "" {
			head.Mark = firstMark(app)
		}
	}
	l := newLedger(s, key, head, secret, namespace.UID)
	l.marked.Store(mark == head.Mark)
	if l.strays, err = s.secretsOf(ctx, key); err != nil {
		return nil, err
	}
	// A ledger that says where it is cannot be taken for a restored one later.
	hasMoved := secret.UID != "" && (isPredecessors || head.isRestored(secret))
	if hasMoved || head.Lost && isRestored || len(head.Effects)+len(head.Permits) > 0 {
		l.opening = true
		if err := l.fence(ctx, changeNothing); err != nil {
			return nil, err
		}
		l.opening = false
	}
	if len(head.Effects) == 0 {
		return l, nil
	}
	// The mark may have been removed while no manager ran, and an application from Git has none.
	return l, l.mark(ctx, false)
}

// namespaceOf goes by the cache unless the answer must be exact. A namespace that is gone has no UID.
func (s *Store) namespaceOf(ctx context.Context, key types.NamespacedName, exact bool) (*metav1.PartialObjectMetadata, error) {
	name := types.NamespacedName{Name: key.Namespace}
	namespace := &metav1.PartialObjectMetadata{TypeMeta: metav1.TypeMeta{APIVersion: "v1", Kind: "Namespace"}}
	if !exact && s.clients.Cached.Get(ctx, name, namespace) == nil && namespace.DeletionTimestamp == nil {
		return namespace, nil
	}
	live := &metav1.PartialObjectMetadata{TypeMeta: metav1.TypeMeta{APIVersion: "v1", Kind: "Namespace"}}
	return live, client.IgnoreNotFound(s.clients.Live.Get(ctx, name, live))
}

// inherit returns the head that an application gets of another's with its name, or nil if it starts afresh.
func (s *Store) inherit(ctx context.Context, app client.Object, namespace *metav1.PartialObjectMetadata, head *Head, secret metav1.ObjectMeta) (*Head, error) {
	key := client.ObjectKeyFromObject(app)
	if live := applicationStub(key); s.clients.Live.Get(ctx, key, live) != nil || live.UID != app.GetUID() {
		return nil, fmt.Errorf("cannot tell whose ledger %s/%s is: the application has changed or cannot be read", s.namespace, secret.Name)
	}
	mayTake := head.passesTo(namespace, secret, markOf(app))
	switch {
	case mayTake && markOf(app) == firstMark(app):
		// The application had a ledger of its own, and this one has been written over it.
		if err := s.setAside(ctx, key, head); err != nil {
			return nil, err
		}
		return nil, s.delete(ctx, secret.Name)
	case head.isSpent(), !mayTake && len(head.Effects) == 0 && head.Job == nil:
		// It tells of nothing that was done to the world, and the name is needed.
		return nil, s.clear(ctx, key)
	case !mayTake:
		return nil, errors.Join(s.keepUnclaimed(ctx, key, AwaitsApproval), fmt.Errorf(
			"%w. If it is this application's, an administrator approves that with: kubectl annotate secret %s -n %s --overwrite %s=%s. "+
				"If not, they clear it with: kubectl delete secrets -n %[3]s -l %[6]s",
			ErrWithheld, secret.Name, s.namespace, ApproveAnnotation, namespace.UID, Selector(key)))
	case head.Deleting:
		head = head.revived()
	}
	head.UID, head.Abandoned = app.GetUID(), false
	return head, nil
}

// passesTo is the rule by which a new application takes a ledger up. A ledger holds secrets, and anybody
// may get a namespace's name once it is free. So the namespace must be the same one, or an administrator
// must have had a hand in it.
func (h *Head) passesTo(namespace *metav1.PartialObjectMetadata, secret metav1.ObjectMeta, mark string) bool {
	switch {
	case namespace.UID == "":
		return false
	case secret.Annotations[ApproveAnnotation] == string(namespace.UID), h.NamespaceUID == namespace.UID:
		return true
	case h.Abandoned:
		return false
	case h.NamespaceUID == "":
		// The first release recorded neither UID. A Secret that is younger than the namespace was written
		// for it, or has been restored. Otherwise it takes the mark, which only a backup has.
		return secret.CreationTimestamp.After(namespace.CreationTimestamp.Time) || mark == h.Mark
	}
	return h.isRestored(secret)
}

func (h *Head) isRestored(secret metav1.ObjectMeta) bool {
	return h.SecretUID != "" && h.SecretUID != secret.UID
}

// isSpent reports whether a deletion has run to its end.
func (h *Head) isSpent() bool { return h.Deleting && len(h.Effects) == 0 }

// firstMark is the mark of an application that comes from no backup.
func firstMark(app client.Object) string {
	return client.ObjectKeyFromObject(app).String() + "/" + string(app.GetUID())
}

// markOf ignores a mark that was copied along with an application of another name.
func markOf(app client.Object) string {
	mark := app.GetAnnotations()[v1alpha1.DurableAnnotation]
	if !strings.HasPrefix(mark, client.ObjectKeyFromObject(app).String()+"/") {
		return ""
	}
	return mark
}

// setAside keeps a head that has come after its application had started one of its own.
func (s *Store) setAside(ctx context.Context, key types.NamespacedName, late *Head) error {
	data, err := late.encode()
	if err != nil {
		return err
	}
	secret := s.secret(key, latePrefix(key)+digest(string(late.UID), 4), headKey, data)
	secret.Labels[UnclaimedLabel] = string(CameLate)
	if err := s.clients.Cached.Create(ctx, secret); !apierrors.IsAlreadyExists(err) {
		return err
	}
	return s.clients.Cached.Update(ctx, secret)
}
