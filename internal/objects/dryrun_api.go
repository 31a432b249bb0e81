package objects

import (
	"context"
	"fmt"
	"slices"
	"strings"

	apierrors "k8s.io/apimachinery/pkg/api/errors"
	metav1 "k8s.io/apimachinery/pkg/apis/meta/v1"
	"k8s.io/apimachinery/pkg/apis/meta/v1/unstructured"
	"k8s.io/apimachinery/pkg/runtime/schema"
	"k8s.io/apimachinery/pkg/types"
	"k8s.io/apimachinery/pkg/util/rand"
	"k8s.io/client-go/dynamic"
	"sigs.k8s.io/controller-runtime/pkg/client"
)

var dryRun = []string{metav1.DryRunAll}

// dryAPI makes the writes of one object as dry runs, and makes up for what a later one would have seen
// of an earlier one.
type dryAPI struct {
	dynamic.ResourceInterface
	trial    *Trial
	complete Completer
	// mended has the managedFields that the apply would have found, if those were changed.
	mended []metav1.ManagedFieldsEntry
}

func (d *dryAPI) Get(ctx context.Context, name string, options metav1.GetOptions, _ ...string) (live *unstructured.Unstructured, err error) {
	if d.trial.Replaced {
		return nil, apierrors.NewNotFound(schema.GroupResource{}, name)
	}
	live, err = d.ResourceInterface.Get(ctx, name, options)
	if client.IgnoreNotFound(err) == nil {
		d.trial.Before = live
	}
	return live, err
}

func (d *dryAPI) Delete(context.Context, string, metav1.DeleteOptions, ...string) error {
	d.trial.Replaced = true
	return nil
}

func (d *dryAPI) Create(ctx context.Context, object *unstructured.Unstructured, options metav1.CreateOptions, _ ...string) (*unstructured.Unstructured, error) {
	options.DryRun, d.trial.Rendered = dryRun, object
	return d.ResourceInterface.Create(ctx, d.complete(object, d.trial.Before), options)
}

func (d *dryAPI) Patch(ctx context.Context, name string, kind types.PatchType, patch []byte, options metav1.PatchOptions, _ ...string) (*unstructured.Unstructured, error) {
	options.DryRun = dryRun
	patched, err := d.ResourceInterface.Patch(ctx, name, kind, patch, options)
	if err == nil {
		d.mended = patched.GetManagedFields()
	}
	return patched, err
}

func (d *dryAPI) Apply(ctx context.Context, name string, rendered *unstructured.Unstructured, options metav1.ApplyOptions, _ ...string) (applied *unstructured.Unstructured, err error) {
	options.DryRun, d.trial.Rendered = dryRun, rendered
	sent := d.complete(rendered, d.trial.Before)
	if d.trial.Replaced {
		d.trial.After = d.asIfCreated(ctx, sent, options)
		return d.trial.After, nil
	}
	applied, err = d.ResourceInterface.Apply(ctx, name, sent, options)
	switch {
	case d.mended == nil:
	case err == nil:
		applied, err = d.withoutDisowned(ctx, applied, sent)
	case apierrors.IsInvalid(err) || isStuckOnVersion(err):
		err = fmt.Errorf("%w, since others share fields that leave the manifest", ErrCannotTell)
	}
	d.trial.After = applied
	return applied, err
}

// asIfCreated gets the defaults of an object that is known to be valid, and whose name is still taken.
func (d *dryAPI) asIfCreated(ctx context.Context, sent *unstructured.Unstructured, options metav1.ApplyOptions) *unstructured.Unstructured {
	const length = 12
	twin, alias := sent.DeepCopy(), "t"+rand.String(length)
	twin.SetName(alias)
	created, err := d.ResourceInterface.Apply(ctx, alias, twin, options)
	if err != nil || created.UnmarshalJSON([]byte(strings.ReplaceAll(string(encode(created.Object)), alias, sent.GetName()))) != nil {
		return sent
	}
	return created
}

// withoutDisowned removes the fields that a real apply would have found to be ours alone.
func (d *dryAPI) withoutDisowned(ctx context.Context, applied, sent *unstructured.Unstructured) (*unstructured.Unstructured, error) {
	wanted := applied.DeepCopy()
	ofOthers(d.trial.Before.GetManagedFields()).removeLost(ofOthers(d.mended), wanted.Object, sent.Object)
	wanted.SetManagedFields(d.trial.Before.GetManagedFields())
	patch, err := client.MergeFrom(d.trial.Before).Data(wanted)
	if err != nil {
		return nil, err
	}
	return d.ResourceInterface.Patch(ctx, applied.GetName(), types.MergePatchType, patch, metav1.PatchOptions{FieldManager: fieldManager, DryRun: dryRun})
}

func ofOthers(entries []metav1.ManagedFieldsEntry) fieldSet {
	owned := fieldSet{}
	for _, entry := range entries {
		if entry.Manager != fieldManager {
			owned.add(fieldsOf(entry))
		}
	}
	return owned
}

// removeLost returns a value without the fields that s has, and that neither left nor desired has. It changes its maps.
func (s fieldSet) removeLost(left fieldSet, from, desired any) any {
	for key, below := range s {
		found, exists := member(from, key)
		wanted, isWanted := member(desired, key)
		_, isLeft := left[key]
		fields, inMap := from.(map[string]any)
		switch name := strings.TrimPrefix(key, fieldPrefix); {
		case !exists:
		case inMap && (isLeft || isWanted):
			fields[name] = below.removeLost(left[key], found, wanted)
		case inMap:
			delete(fields, name)
		case isLeft || isWanted:
			below.removeLost(left[key], found, wanted)
		default:
			items, _ := from.([]any)
			from = slices.DeleteFunc(items, func(item any) bool { return isItem(key, item) })
		}
	}
	return from
}
