package objects

import (
	"context"
	"errors"
	"slices"
	"strings"

	"k8s.io/apimachinery/pkg/api/equality"
	apierrors "k8s.io/apimachinery/pkg/api/errors"
	metav1 "k8s.io/apimachinery/pkg/apis/meta/v1"
	"k8s.io/apimachinery/pkg/apis/meta/v1/unstructured"
	"k8s.io/apimachinery/pkg/types"
)

// Server-side apply goes by an object's managedFields, which can stand in the way of what the manifest
// says. A field that leaves the manifest stays if somebody had set it to the same value before we came.
// And an entry of another version of the API makes the server convert the object to that version, which
// fails if it has a field that is only in the new one.

// write applies an object, after mending its managedFields as far as that takes.
func (o *Object) write(ctx context.Context, desired, live *unstructured.Unstructured) (*unstructured.Unstructured, error) {
	if live == nil {
		return apply(ctx, o.api, desired, nil)
	}
	entries := withoutLeaving(live, desired, false)
	if o.isOwnVersionRetired(live) {
		entries = inVersion(entries, desired.GetAPIVersion())
	}
	live, err := o.setManagers(ctx, live, entries)
	if err != nil {
		return nil, err
	}
	applied, refusal := apply(ctx, o.api, desired, live)
	switch {
	case apierrors.IsInvalid(refusal):
		// What is left of a field may be invalid, as the defaults of a probe are without its handler.
		entries = withoutLeaving(live, desired, true)
	case isStuckOnVersion(refusal):
		entries = inVersion(live.GetManagedFields(), desired.GetAPIVersion())
	default:
		return applied, refusal
	}
	mended, err := o.setManagers(ctx, live, entries)
	if err != nil || mended == live {
		return nil, errors.Join(err, refusal)
	}
	return apply(ctx, o.api, desired, mended)
}

// withoutLeaving returns managedFields in which the fields that leave the manifest are ours alone. Those
// who apply a field under a name of their own mean to keep it, and so does an autoscaler.
func withoutLeaving(live, desired *unstructured.Unstructured, wholly bool) []metav1.ManagedFieldsEntry {
	entries := live.GetManagedFields()
	for _, own := range ownEntries(live) {
		ours := fieldsOf(own)
		for i, entry := range entries {
			theirs := fieldsOf(entry)
			if theirs == nil || entry.Subresource != "" || entry.Operation == metav1.ManagedFieldsOperationApply && entry.Manager != "kubectl" {
				continue
			}
			before := theirs.encode()
			theirs.dropLeaving(ours, desired.Object, wholly)
			if after := theirs.encode(); after != before {
				entries[i].FieldsV1 = metav1.NewFieldsV1(after)
			}
		}
	}
	return entries
}

func inVersion(entries []metav1.ManagedFieldsEntry, apiVersion string) []metav1.ManagedFieldsEntry {
	for i := range entries {
		entries[i].APIVersion = apiVersion
	}
	return entries
}

// isOwnVersionRetired tells of an entry that the server would drop, and with it what is to be removed.
func (o *Object) isOwnVersionRetired(live *unstructured.Unstructured) bool {
	return slices.ContainsFunc(ownEntries(live), func(entry metav1.ManagedFieldsEntry) bool {
		if entry.APIVersion == live.GetAPIVersion() {
			return false
		}
		_, version, _ := strings.Cut(entry.APIVersion, "/")
		_, err := o.cluster.kinds.discover(o.kind.GroupKind().WithVersion(version))
		return errors.Is(err, errNoSuchKind)
	})
}

// setManagers returns live itself if that changes nothing.
func (o *Object) setManagers(ctx context.Context, live *unstructured.Unstructured, entries []metav1.ManagedFieldsEntry) (*unstructured.Unstructured, error) {
	if equality.Semantic.DeepEqual(entries, live.GetManagedFields()) {
		return live, nil
	}
	return o.patchMetadata(ctx, live, metav1.ObjectMeta{ManagedFields: entries})
}

// patchMetadata conflicts unless the object is still as it was read.
func (o *Object) patchMetadata(ctx context.Context, live *unstructured.Unstructured, change metav1.ObjectMeta) (*unstructured.Unstructured, error) {
	ctx, cancel := context.WithTimeout(ctx, requestTimeout)
	defer cancel()
	change.ResourceVersion = live.GetResourceVersion()
	patch := encode(map[string]metav1.ObjectMeta{"metadata": change})
	return o.api.Patch(ctx, o.name, types.MergePatchType, patch, metav1.PatchOptions{FieldManager: fieldManager})
}

// ownedFields stands for the fields that we own, but for those that others are free to change.
func (o *Object) ownedFields(live *unstructured.Unstructured) string {
	entries := ownEntries(live)
	switch {
	case len(entries) == 0:
		return ""
	case o.kept == nil:
		return digest(entries[0].FieldsV1.GetRawBytes())
	}
	owned := fieldsOf(entries[0])
	for _, field := range o.kept {
		owned.drop(field.Path, live.Object)
	}
	return digest([]byte(owned.encode()))
}

// ownEntries returns the entry of managedFields that our applies keep, if there is one.
func ownEntries(object *unstructured.Unstructured) []metav1.ManagedFieldsEntry {
	return slices.DeleteFunc(object.GetManagedFields(), func(entry metav1.ManagedFieldsEntry) bool {
		return entry.Manager != fieldManager || entry.Operation != metav1.ManagedFieldsOperationApply || entry.FieldsV1 == nil
	})
}

// describeDrift tells what a repair has put right, by who has lost a field to it. The field comes
// apart, since the key of a map may be a secret, which only the runner can tell.
func describeDrift(found, repaired *unstructured.Unstructured) (what, field string) {
	if found == nil {
		return "somebody has deleted it", ""
	}
	for _, entry := range found.GetManagedFields() {
		left := fieldSet{}
		for _, after := range repaired.GetManagedFields() {
			if after.Manager == entry.Manager {
				left.add(fieldsOf(after))
			}
		}
		if field := fieldsOf(entry).firstMissingFrom(left); field != "" && entry.Manager != fieldManager {
			return "the field manager " + entry.Manager + " has changed it", strings.TrimPrefix(field, ".")
		}
	}
	return "somebody has removed a declared field", ""
}

// isStuckOnVersion goes by the text, since the server gives this error no reason. A field of the manifest's
// that the schema lacks is refused earlier, in the patch.
func isStuckOnVersion(err error) bool {
	return err != nil && strings.Contains(err.Error(), "field not declared in schema") && !strings.Contains(err.Error(), "typed patch object")
}
