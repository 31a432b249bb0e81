package forecast

import (
	"encoding/base64"
	"reflect"

	"k8s.io/apimachinery/pkg/apis/meta/v1/unstructured"

	"github.com/telo-operator/telo-operator/internal/objects"
	"github.com/telo-operator/telo-operator/kernel"
)

// completion makes an object with unknowns fit for a dry run, and puts them back into the result.
type completion struct {
	// values has those of the unknowns that the baseline has found.
	values map[string]any
	// sendsUnknowns sends the text of an unknown that the live object has no value for, and does not leave it out.
	sendsUnknowns bool
	// known is the object that was last completed, with the unknowns that remain.
	known map[string]any
}

// complete is an objects.Completer. A value that is unknown stays as it is in the cluster.
func (c *completion) complete(rendered, live *unstructured.Unstructured) *unstructured.Unstructured {
	c.known, _ = rebuild(withPlainUnknowns(rendered), nil, func(leaf, _ any) any {
		unknown, _ := leaf.(string)
		if found, isFound := c.values[unknown]; isFound {
			return found
		}
		return leaf
	}).(map[string]any)
	var present map[string]any
	if live != nil {
		present = withStringData(live)
	}
	sent, _ := rebuild(c.known, present, func(leaf, actual any) any {
		if isUndecided(leaf) && (actual != nil || !c.sendsUnknowns) {
			return actual
		}
		return leaf
	}).(map[string]any)
	c.known = folded(c.known, func(text string) string {
		if kernel.IsUnknown(text) {
			return text
		}
		return encoded(text)
	})
	return &unstructured.Unstructured{Object: folded(sent, encoded)}
}

func encoded(text string) string { return base64.StdEncoding.EncodeToString([]byte(text)) }

func decoded(data any) string {
	text, _ := data.(string)
	plain, _ := base64.StdEncoding.DecodeString(text) // The API server says what is wrong with it.
	return string(plain)
}

// withPlainUnknowns moves the unknowns of a Secret back to stringData, from which they have been encoded.
func withPlainUnknowns(rendered *unstructured.Unstructured) map[string]any {
	object := rendered.DeepCopy()
	data, _ := object.Object["data"].(map[string]any)
	plain := map[string]any{}
	for key, item := range data {
		if text := decoded(item); kernel.IsUnknown(text) {
			plain[key] = text
		} else if kernel.IsDrawn(item) {
			plain[key] = item
		}
	}
	if len(plain) > 0 && placeOf(object).Kind == secretKind {
		object.Object["stringData"] = plain
		for key := range plain {
			delete(data, key)
		}
	}
	return object.Object
}

// withStringData returns an object in which a Secret has its data as stringData too.
func withStringData(live *unstructured.Unstructured) map[string]any {
	if placeOf(live).Kind != secretKind {
		return live.Object
	}
	object := live.DeepCopy().Object
	object["stringData"] = rebuild(object["data"], nil, func(data, _ any) any { return decoded(data) })
	return object
}

// folded moves a Secret's stringData into its data, in place.
func folded(object map[string]any, encode func(string) string) map[string]any {
	plain, isText, _ := unstructured.NestedStringMap(object, "stringData")
	if !isText || object["kind"] != secretKind.Kind {
		return object
	}
	delete(object, "stringData")
	for key, text := range plain {
		_ = unstructured.SetNestedField(object, encode(text), "data", key) // If data is no map, the API server says so.
	}
	return object
}

// creation shows an object that does not exist yet as it is declared, or returns nil.
func (c *completion) creation(trial *objects.Trial) *change {
	if trial.Before != nil || c.known == nil {
		return nil
	}
	return &change{after: &unstructured.Unstructured{Object: c.known}}
}

func (c *completion) withUnknowns(after *unstructured.Unstructured) *unstructured.Unstructured {
	fields, _ := overlay(after.Object, c.known).(map[string]any)
	return &unstructured.Unstructured{Object: fields}
}

// withoutAllocated makes an unknown of each field that is neither declared nor as it was before.
func (c *completion) withoutAllocated(after, before *unstructured.Unstructured) *unstructured.Unstructured {
	var earlier map[string]any
	if before != nil {
		earlier = before.Object
	}
	// The first round tags the fields that are not declared, and the second compares those.
	type undeclared struct{ value any }
	tagged := rebuild(c.withUnknowns(after).Object, c.known, func(leaf, declared any) any {
		if declared == nil {
			return undeclared{leaf}
		}
		return leaf
	})
	fields, _ := rebuild(tagged, earlier, func(leaf, was any) any {
		if field, isUndeclared := leaf.(undeclared); isUndeclared && reflect.DeepEqual(field.value, was) {
			return was
		} else if isUndeclared {
			return kernel.NewUnknown()
		}
		return leaf
	}).(map[string]any)
	return &unstructured.Unstructured{Object: fields}
}

// foreseen returns what readers may count on in an object that would be written: its declared fields, and
// those that the write leaves as they are and no controller is likely to touch. before is nil for a new one.
func (c *completion) foreseen(after, before *unstructured.Unstructured) map[string]any {
	if before != nil {
		uid, created := before.GetUID(), before.GetCreationTimestamp()
		before = before.DeepCopy()
		delete(before.Object, "metadata")
		before.SetUID(uid)
		before.SetCreationTimestamp(created)
	}
	result := c.withoutAllocated(&unstructured.Unstructured{Object: forReaders(after)}, before)
	// To its readers a drawn value is an input like any other.
	fields, _ := rebuild(result.Object, nil, func(leaf, _ any) any {
		if kernel.IsDrawn(leaf) {
			return kernel.NewUnknown()
		}
		return leaf
	}).(map[string]any)
	fields["status"], fields[kernel.UnknownFields] = kernel.NewUnknown(), kernel.NewUnknown()
	return fields
}
