package main

import (
	"context"
	"encoding/json"
	"fmt"
	"math"
	"strconv"

	corev1 "k8s.io/api/core/v1"
	eventsv1 "k8s.io/api/events/v1"
	"k8s.io/apimachinery/pkg/api/meta"
	"k8s.io/apimachinery/pkg/runtime"
	"k8s.io/apimachinery/pkg/types"
	"sigs.k8s.io/controller-runtime/pkg/client"

	"github.com/telo-operator/telo-operator/api/v1alpha1"
	"github.com/telo-operator/telo-operator/internal/ledger"
	"github.com/telo-operator/telo-operator/internal/owned"
)

// replay is what a bare client writes in the manager's place: the same objects, as many times.
type replay struct {
	// each counts the writes for one application.
	each   writes
	status v1alpha1.TeloApplicationStatus
	// objects holds those of one application, by resource.
	objects map[string][]client.Object
}

// record copies objects that the manager has written.
func (c *cluster) record(ctx context.Context, each writes) (replay, error) {
	app := hello(0)
	if err := c.Client.Get(ctx, client.ObjectKeyFromObject(app), app); err != nil {
		return replay{}, err
	}
	r := replay{each: each, status: app.Status, objects: map[string][]client.Object{}}
	mine := client.MatchingLabels{owned.Label: app.Name}
	for _, kind := range []struct {
		resource string
		list     client.ObjectList
		which    client.ListOption
	}{
		{"secrets", &corev1.SecretList{}, client.MatchingLabels{ledger.NameLabel: app.Name}},
		{"configmaps", &corev1.ConfigMapList{}, mine},
		{"events", &eventsv1.EventList{}, client.MatchingFields{"regarding.name": app.Name}},
	} {
		if err := c.Client.List(ctx, kind.list, kind.which); err != nil {
			return r, err
		}
		err := meta.EachListItem(kind.list, func(item runtime.Object) error {
			if object, isObject := item.(client.Object); isObject {
				r.objects[kind.resource] = append(r.objects[kind.resource], object)
			}
			return nil
		})
		if err != nil {
			return r, err
		}
	}
	return r, nil
}

// count spreads a fraction of a write over the applications.
func (r replay) count(resource string, i int) int {
	each := r.each[write{resource: resource}]
	return int(math.Round(each*float64(i+1)) - math.Round(each*float64(i)))
}

// write makes the writes of application i.
func (r replay) write(ctx context.Context, c *cluster, i int) error {
	app := hello(i)
	if err := c.Client.Create(ctx, app); err != nil {
		return err
	}
	for n := range r.count("teloapplications", i) - 1 {
		patch := fmt.Appendf(nil, `{"metadata":{"finalizers":["%s-%d"]}}`, v1alpha1.Finalizer, n)
		if err := c.Client.Patch(ctx, app, client.RawPatch(types.MergePatchType, patch)); err != nil {
			return err
		}
	}
	for resource, objects := range r.objects {
		if err := writeCopies(ctx, c, objects, app.Name, r.count(resource, i)); err != nil {
			return err
		}
	}
	for n := range r.count("teloapplications/status", i) {
		r.status.LastHandledReconcileAt = strconv.Itoa(n)
		patch, err := json.Marshal(map[string]v1alpha1.TeloApplicationStatus{"status": r.status})
		if err != nil {
			return err
		}
		if err := c.Client.Status().Patch(ctx, app, client.RawPatch(types.MergePatchType, patch)); err != nil {
			return err
		}
	}
	return nil
}

// writeCopies creates a copy of each object, and updates the last one with the writes that remain.
func writeCopies(ctx context.Context, c *cluster, objects []client.Object, name string, count int) (err error) {
	var object client.Object
	for n := 0; n < count && err == nil; n++ {
		if n < len(objects) {
			object = copyOf(objects[n], fmt.Sprint(name, "-", n))
			err = c.Client.Create(ctx, object)
		} else {
			object.SetAnnotations(map[string]string{"write": strconv.Itoa(n)})
			err = c.Client.Update(ctx, object)
		}
	}
	return err
}

func copyOf(original client.Object, name string) client.Object {
	object, _ := original.DeepCopyObject().(client.Object)
	object.SetName(name)
	object.SetUID("")
	object.SetResourceVersion("")
	object.SetManagedFields(nil)
	return object
}
