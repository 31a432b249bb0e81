package owned

import (
	"context"
	"reflect"

	"k8s.io/apimachinery/pkg/api/equality"
	apierrors "k8s.io/apimachinery/pkg/api/errors"
	"sigs.k8s.io/controller-runtime/pkg/client"
)

// Ensure creates or updates the application's object of that name, with what mutate sets. It writes
// nothing if that changes nothing, and returns a *ConflictError if the object is somebody else's.
func (c Clients) Ensure(ctx context.Context, app client.Object, name string, object client.Object, mutate func()) error {
	key := client.ObjectKey{Namespace: app.GetNamespace(), Name: name}
	err := c.Cached.Get(ctx, key, object)
	if apierrors.IsNotFound(err) {
		// The cache holds only generated objects, and may be behind.
		err = c.Live.Get(ctx, key, object)
	}
	if apierrors.IsNotFound(err) {
		object.SetNamespace(key.Namespace)
		object.SetName(name)
		Mark(app, object)
		mutate()
		return c.Cached.Create(ctx, object)
	}
	if err != nil {
		return err
	}
	if !By(app, object) {
		return &ConflictError{Kind: reflect.TypeOf(object).Elem().Name(), Name: name}
	}
	before := object.DeepCopyObject()
	Mark(app, object)
	mutate()
	if equality.Semantic.DeepEqual(before, object) {
		return nil
	}
	return c.Cached.Update(ctx, object)
}

// Remove deletes the object of that name if reader shows it to be the application's.
func (c Clients) Remove(ctx context.Context, reader client.Reader, app client.Object, name string, object client.Object) error {
	err := reader.Get(ctx, client.ObjectKey{Namespace: app.GetNamespace(), Name: name}, object)
	if err == nil && By(app, object) && object.GetDeletionTimestamp().IsZero() {
		err = c.Cached.Delete(ctx, object, client.Preconditions{UID: new(object.GetUID()), ResourceVersion: new(object.GetResourceVersion())})
	}
	return client.IgnoreNotFound(err)
}
