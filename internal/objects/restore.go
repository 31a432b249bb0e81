package objects

import (
	"context"
	"slices"

	metav1 "k8s.io/apimachinery/pkg/apis/meta/v1"
	"k8s.io/apimachinery/pkg/apis/meta/v1/unstructured"
	"k8s.io/client-go/dynamic"
)

// asFound returns the copy of an object that is kept while it is being adopted.
func asFound(live *unstructured.Unstructured) ([]byte, error) {
	found := live.DeepCopy()
	stripServerFields(found)
	unstructured.RemoveNestedField(found.Object, "status")
	found.SetManagedFields(ownEntries(live))
	return found.MarshalJSON()
}

// noteTouched adds the fields that we own to the copy's managedFields, because the next apply may remove them.
func noteTouched(found []byte, live *unstructured.Unstructured) ([]byte, error) {
	previous, touched, err := readFound(found, live)
	if err != nil {
		return nil, err
	}
	previous.SetManagedFields([]metav1.ManagedFieldsEntry{{
		Manager: fieldManager, Operation: metav1.ManagedFieldsOperationApply, FieldsV1: metav1.NewFieldsV1(touched.encode()),
	}})
	return previous.MarshalJSON()
}

// readFound returns the copy, and the fields that applies have written or removed since it was made.
func readFound(found []byte, live *unstructured.Unstructured) (*unstructured.Unstructured, fieldSet, error) {
	previous, touched := &unstructured.Unstructured{}, fieldSet{}
	if err := previous.UnmarshalJSON(found); err != nil {
		return nil, nil, err
	}
	for _, entry := range slices.Concat(ownEntries(previous), ownEntries(live)) {
		touched.add(fieldsOf(entry))
	}
	return previous, touched, nil
}

// restore puts back the fields that adopting wrote or removed. What others have written since stays.
func restore(ctx context.Context, api dynamic.ResourceInterface, found []byte, live *unstructured.Unstructured) error {
	previous, touched, err := readFound(found, live)
	if err != nil {
		return err
	}
	restored := &unstructured.Unstructured{Object: touched.pick(previous.Object)}
	restored.SetGroupVersionKind(previous.GroupVersionKind())
	restored.SetName(previous.GetName())
	_, err = apply(ctx, api, restored, live)
	return err
}
