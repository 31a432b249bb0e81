package objects

import (
	"context"
	"errors"
	"fmt"
	"strings"

	apierrors "k8s.io/apimachinery/pkg/api/errors"
	metav1 "k8s.io/apimachinery/pkg/apis/meta/v1"
	"k8s.io/apimachinery/pkg/apis/meta/v1/unstructured"
	"k8s.io/apimachinery/pkg/types"
	"k8s.io/client-go/dynamic"
	"k8s.io/client-go/util/retry"
	"sigs.k8s.io/controller-runtime/pkg/client"

	"github.com/telo-operator/telo-operator/effects"
)

// Undo takes back a recorded object, as the given ServiceAccount: it deletes it, gives it up if it is
// retained, or puts it back as it was found. One that is gone or is no longer the application's
// counts as undone. While the object lingers, the error is effects.ErrUnfinished. It calls fence before
// it changes anything.
func (r *Round) Undo(ctx context.Context, account Account, record effects.Record, fence func() error) error {
	ctx, cancel := context.WithTimeout(ctx, requestTimeout)
	defer cancel()
	served, err := r.discover(kindOf(record.Object))
	if errors.Is(err, errNoSuchKind) {
		return nil
	} else if err != nil {
		return err
	}
	as, err := r.impersonate(r.app.Namespace, account)
	if err != nil {
		return err
	}
	api := as.Resource(served.resource).Namespace(record.Object.Namespace)
	err = retry.RetryOnConflict(retry.DefaultBackoff, func() error {
		var live *unstructured.Unstructured
		err := r.accounts.admit(ctx, account)
		if err == nil {
			live, err = api.Get(ctx, record.Object.Name, metav1.GetOptions{})
		}
		switch {
		case apierrors.IsUnexpectedServerError(err):
			return err
		case apierrors.IsForbidden(err) && r.namespaceIsGone(ctx, record.Object.Namespace):
			return nil
		case err != nil || !owns(r.app.String(), record.Object, live):
			return client.IgnoreNotFound(err)
		case live.GetDeletionTimestamp() != nil && record.Object.Previous == nil && !record.Retain:
			return remove(ctx, api, live)
		}
		if err := fence(); err != nil {
			return err
		}
		switch {
		case record.Object.Previous != nil:
			return restore(ctx, api, record.Object.Previous, live)
		case record.Retain:
			return release(ctx, api, live)
		}
		return remove(ctx, api, live)
	})
	return withWayOut(err, account)
}

// namespaceIsGone tells of objects that nobody may ask about any more, because the RoleBindings went with them.
func (c *Cluster) namespaceIsGone(ctx context.Context, name string) bool {
	namespace := &metav1.PartialObjectMetadata{TypeMeta: metav1.TypeMeta{APIVersion: "v1", Kind: "Namespace"}}
	return name != "" && apierrors.IsNotFound(c.live.Get(ctx, types.NamespacedName{Name: name}, namespace))
}

func release(ctx context.Context, api dynamic.ResourceInterface, live *unstructured.Unstructured) error {
	patch := fmt.Appendf(nil, `{"metadata":{"resourceVersion":%q,"annotations":{%q:null},"labels":{%q:null}}}`,
		live.GetResourceVersion(), OwnerAnnotation, ApplicationLabel)
	_, err := api.Patch(ctx, live.GetName(), types.MergePatchType, patch, metav1.PatchOptions{FieldManager: fieldManager})
	return client.IgnoreNotFound(err)
}

func remove(ctx context.Context, api dynamic.ResourceInterface, live *unstructured.Unstructured) error {
	if uid := live.GetUID(); live.GetDeletionTimestamp() == nil {
		err := api.Delete(ctx, live.GetName(), metav1.DeleteOptions{
			Preconditions:     &metav1.Preconditions{UID: &uid, ResourceVersion: new(live.GetResourceVersion())},
			PropagationPolicy: new(metav1.DeletePropagationBackground),
		})
		if err == nil {
			live, err = api.Get(ctx, live.GetName(), metav1.GetOptions{})
		}
		if err != nil || live.GetUID() != uid {
			return client.IgnoreNotFound(err)
		}
	}
	if finalizers := live.GetFinalizers(); len(finalizers) > 0 {
		return fmt.Errorf("it %w: its finalizers are %s", effects.ErrUnfinished, strings.Join(finalizers, ", "))
	}
	return fmt.Errorf("it %w", effects.ErrUnfinished)
}
