package objects

import (
	"cmp"
	"encoding/base64"
	"slices"

	"k8s.io/apimachinery/pkg/apis/meta/v1/unstructured"

	"github.com/telo-operator/telo-operator/effects"
	"github.com/telo-operator/telo-operator/internal/runner"
	"github.com/telo-operator/telo-operator/kernel/fault"
)

// maxKeptFields bounds the work for one object, and the annotation that lists them.
const maxKeptFields = 256

// Resolve finds the place of a declared object.
func (c *Client) Resolve(declared runner.Object) (*Object, error) {
	if len(declared.Kept) > maxKeptFields {
		return nil, fault.Limit("an object may have %d fields that are generated or createOnly", maxKeptFields)
	}
	desired := &unstructured.Unstructured{}
	if err := desired.UnmarshalJSON(declared.Declared); err != nil {
		return nil, err
	}
	o := &Object{
		Client: c, slot: slot{of: c.slots}, kind: desired.GroupVersionKind(), name: desired.GetName(), adopt: declared.Adopt, replace: declared.Replace,
	}
	served, err := c.cluster.kinds.find(o.kind)
	if err != nil {
		return nil, err
	}
	if served.namespaced {
		o.namespace = cmp.Or(desired.GetNamespace(), c.app.Namespace)
	}
	desired.SetNamespace(o.namespace)
	stripServerFields(desired)
	o.noteKept(desired, declared.Kept, foldStringData(desired))
	o.recallName(desired)
	if annotations, _, _ := unstructured.NestedFieldNoCopy(desired.Object, "metadata", "annotations"); annotations == nil {
		desired.SetAnnotations(nil)
	}
	if err := unstructured.SetNestedField(desired.Object, c.app.String(), "metadata", "annotations", OwnerAnnotation); err != nil {
		return nil, err
	}
	if o.desired, err = desired.MarshalJSON(); err != nil {
		return nil, err
	}
	o.expires = o.isJob() && valueAt(desired.Object, []string{"spec", "ttlSecondsAfterFinished"}) != nil
	api, err := c.cluster.impersonate(c.app.Namespace, c.boot.Account)
	if err != nil {
		return nil, err
	}
	o.resource, o.api, o.digest = served.resource, api.Resource(served.resource).Namespace(o.namespace), o.digestOf(desired)
	return o, nil
}

// noteKept takes the kept fields that the object has. folded are the keys that came from stringData.
func (o *Object) noteKept(desired *unstructured.Unstructured, kept []effects.KeptField, folded []string) {
	for _, field := range kept {
		paths := [][]string{field.Path}
		if folded != nil && len(field.Path) > 0 && field.Path[0] == "stringData" {
			paths = nil
			for _, key := range folded {
				if len(field.Path) == 1 || field.Path[1] == key {
					paths = append(paths, []string{"data", key})
				}
			}
		}
		for _, field.Path = range paths {
			if len(field.Path) > 0 && valueAt(desired.Object, field.Path) != nil && len(o.kept) < 2*maxKeptFields {
				o.kept = append(o.kept, field)
			}
		}
	}
}

// recallName gives an object whose name is generated the one that it already has.
func (o *Object) recallName(desired *unstructured.Unstructured) {
	i := slices.IndexFunc(o.kept, func(field effects.KeptField) bool { return field.IsName() && field.Origin != "" })
	if i < 0 {
		return
	}
	o.nameOrigin = digest([]byte(o.kept[i].Origin))
	for _, record := range o.ledger.Head().Effects {
		known := record.Object
		if known != nil && known.NameOrigin == o.nameOrigin && known.Namespace == o.namespace && kindOf(known).GroupKind() == o.kind.GroupKind() {
			o.name = known.Name
			desired.SetName(o.name)
		}
	}
}

// digestOf changes desired. Ledgers hold the digest, and a Job runs again if that changes. So it goes by
// what the manifest says and the owner's mark, and by no mark that was added later.
func (o *Object) digestOf(desired *unstructured.Unstructured) string {
	if o.kept == nil {
		return digest(o.desired)
	}
	for _, field := range o.kept {
		origin := field.Origin
		if field.CreateOnly {
			origin = ""
		}
		replaceAt(desired.Object, field.Path, "kept "+origin)
	}
	return digest(encode(desired.Object))
}

// render returns what is applied: the declared object, with the kept values and our marks.
func (o *Object) render(kept []keptValue) (*unstructured.Unstructured, error) {
	desired := &unstructured.Unstructured{}
	if err := desired.UnmarshalJSON(o.desired); err != nil {
		return nil, err
	}
	for _, field := range kept {
		replaceAt(desired.Object, field.Path, field.Value)
	}
	for key, mark := range o.annotations() {
		if err := unstructured.SetNestedField(desired.Object, mark, "metadata", "annotations", key); err != nil {
			return nil, err
		}
	}
	return desired, unstructured.SetNestedField(desired.Object, o.app.Name, "metadata", "labels", ApplicationLabel)
}

func (o *Object) annotations() map[string]string {
	marks := map[string]string{OwnerAnnotation: o.app.String()}
	if generated := o.generatedMarks(); generated != "" {
		marks[generatedAnnotation] = generated
	}
	if o.isJob() {
		marks[declarationAnnotation] = o.digest
	}
	return marks
}

// foldStringData writes a Secret's stringData as data, which is where an edit to it would show. It
// returns the keys that it has moved.
func foldStringData(object *unstructured.Unstructured) (keys []string) {
	// If a value is not text, the API server says what is wrong.
	written, found, _ := unstructured.NestedStringMap(object.Object, "stringData")
	if object.GetAPIVersion() != "v1" || object.GetKind() != "Secret" || !found {
		return nil
	}
	data, isMap := object.Object["data"].(map[string]any)
	if !isMap {
		data = map[string]any{}
	}
	for key, text := range written {
		data[key], keys = base64.StdEncoding.EncodeToString([]byte(text)), append(keys, key)
	}
	object.Object["data"] = data
	delete(object.Object, "stringData")
	slices.Sort(keys)
	return keys
}

func stripServerFields(object *unstructured.Unstructured) {
	for _, field := range []string{"uid", "resourceVersion", "generation", "creationTimestamp", "managedFields"} {
		unstructured.RemoveNestedField(object.Object, "metadata", field)
	}
}
