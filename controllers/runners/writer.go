package runners

import (
	"context"
	"errors"
	"fmt"
	"reflect"
	"slices"

	corev1 "k8s.io/api/core/v1"
	"k8s.io/apimachinery/pkg/api/equality"
	apierrors "k8s.io/apimachinery/pkg/api/errors"
	metav1 "k8s.io/apimachinery/pkg/apis/meta/v1"
	"k8s.io/apimachinery/pkg/labels"
	"k8s.io/apimachinery/pkg/types"
	"sigs.k8s.io/controller-runtime/pkg/client"

	"github.com/telo-operator/telo-operator/api/v1alpha1"
	"github.com/telo-operator/telo-operator/internal/owned"
	"github.com/telo-operator/telo-operator/internal/pods"
)

// writer writes the objects of one runner, and never one that is somebody else's.
type writer struct {
	clients owned.Clients
	id      pods.Identity
	// owner is the application of a dedicated runner, and nil for any other.
	owner  *metav1.OwnerReference
	anchor types.UID
}

func (r *Reconciler) writerFor(s *snapshot) writer {
	w := writer{clients: r.clients, id: s.id}
	if dedicated := s.demand.Dedicated; dedicated != nil && !s.id.Key.Undoing {
		w.anchor = dedicated.Anchor
		// It does not block its owner's deletion. If it did, a foreground deletion would keep
		// collecting the pods that are to undo the application's actions.
		w.owner = &metav1.OwnerReference{
			APIVersion: v1alpha1.GroupVersion.String(), Kind: v1alpha1.Kind, Name: dedicated.Owner.Name, UID: dedicated.Owner.UID, Controller: new(true),
		}
	}
	return w
}

// object is a pointer to an API type.
type object[T any] interface {
	*T
	client.Object
}

// ensure returns the runner's object of a name, with what mutate sets. It makes no request if the
// cache shows that nothing is to change.
func ensure[T any, P object[T]](ctx context.Context, w writer, name string, mutate func(P)) (P, error) {
	cached := P(new(T))
	found, err := get(ctx, w.clients.Cached, w.id.Namespace, name, cached)
	if err != nil {
		return nil, err
	}
	if found && w.id.Owns(cached) && !w.change(cached, func() { mutate(cached) }) {
		return cached, nil
	}
	return ensureLive(ctx, w, name, mutate)
}

// ensureLive is ensure without the cache, which may be behind, and lacks other people's objects.
func ensureLive[T any, P object[T]](ctx context.Context, w writer, name string, mutate func(P)) (P, error) {
	live := P(new(T))
	found, err := get(ctx, w.clients.Live, w.id.Namespace, name, live)
	switch {
	case err != nil:
		return nil, err
	case !found:
		live.SetNamespace(w.id.Namespace)
		live.SetName(name)
		w.change(live, func() { mutate(live) })
		return live, classify(live, w.clients.Cached.Create(ctx, live))
	case !w.id.Owns(live):
		return nil, taken(live)
	case live.GetDeletionTimestamp() == nil && w.change(live, func() { mutate(live) }):
		return live, classify(live, w.clients.Cached.Update(ctx, live))
	}
	return live, nil
}

// change marks an object as the runner's, calls mutate, and reports whether anything has changed.
func (w writer) change(object client.Object, mutate func()) bool {
	before := object.DeepCopyObject()
	object.SetLabels(labels.Merge(object.GetLabels(), w.id.Labels()))
	if w.owner != nil {
		others := slices.DeleteFunc(object.GetOwnerReferences(), func(owner metav1.OwnerReference) bool { return owner.Kind == v1alpha1.Kind })
		object.SetOwnerReferences(append(others, *w.owner))
		owned.Anchor(object, w.anchor)
	}
	mutate()
	return !equality.Semantic.DeepEqual(before, object)
}

// delete deletes the object of a name if reader shows it to be the runner's.
func (w writer) delete(ctx context.Context, reader client.Reader, name string, object client.Object) error {
	found, err := get(ctx, reader, w.id.Namespace, name, object)
	if !found || !w.id.Owns(object) {
		return err
	}
	return deleteExactly(ctx, w.clients.Cached, object)
}

// deleteExactly spares an object that has taken the name since.
func deleteExactly(ctx context.Context, c client.Client, object client.Object) error {
	if object.GetDeletionTimestamp() != nil {
		return nil
	}
	return client.IgnoreNotFound(c.Delete(ctx, object, client.Preconditions{UID: new(object.GetUID())}))
}

// refusal is an error that somebody has to mend. It goes into conditions.
type refusal string

func (r refusal) Error() string { return string(r) }

func refuse(format string, args ...any) error { return refusal(fmt.Sprintf(format, args...)) }

// refusalIn returns the first refusal among errors.
func refusalIn(err error) string {
	first, _ := errors.AsType[refusal](err)
	return string(first)
}

func taken(object client.Object) error {
	return refuse("the %s %s exists and is not this runner's; delete it, or choose another name", kindOf(object), object.GetName())
}

// classify makes a refusal of the API server's answer to a write, unless the next try may well succeed.
func classify(object client.Object, err error) error {
	var status apierrors.APIStatus
	switch {
	case !errors.As(err, &status), isRace(err):
		return err
	case apierrors.IsTimeout(err), apierrors.IsServerTimeout(err), apierrors.IsTooManyRequests(err), apierrors.IsServiceUnavailable(err):
		return err
	}
	return refuse("the %s %s cannot be written: %s", kindOf(object), object.GetName(), err)
}

// isRace reports whether a write failed for something that the cache is about to show.
func isRace(err error) bool {
	return apierrors.IsConflict(err) || apierrors.IsAlreadyExists(err) || apierrors.HasStatusCause(err, corev1.NamespaceTerminatingCause)
}

func kindOf(object client.Object) string { return reflect.TypeOf(object).Elem().Name() }
