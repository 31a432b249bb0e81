package objects

import (
	"cmp"
	"encoding/json"
	"slices"
	"strconv"
	"strings"

	"k8s.io/apimachinery/pkg/apis/meta/v1/unstructured"
	"k8s.io/apimachinery/pkg/runtime"
	utiljson "k8s.io/apimachinery/pkg/util/json"

	"github.com/telo-operator/telo-operator/effects"
)

// Some fields keep the values that they have in the cluster: those that are createOnly, and those that
// an expression generates. They are no part of the digest, and each apply sends the kept value again,
// because server-side apply deletes a field that is left out. The object itself lists its generated
// fields with their origins, so that telling whether one still stands takes no ledger.

// generatedAnnotation holds that list.
const generatedAnnotation = "telo.run/generated"

// keptValue is a kept field with a value that it has had.
type keptValue struct {
	effects.KeptField
	Value any `json:"value"`
}

// keptIn returns the values of the live object that still stand.
func (o *Object) keptIn(live *unstructured.Unstructured, known effects.Record) (values []keptValue) {
	if live == nil {
		return nil
	}
	var marks []effects.KeptField
	_ = json.Unmarshal([]byte(live.GetAnnotations()[generatedAnnotation]), &marks) // A spoilt list is as good as none.
	// If our last apply had no such mark, the field was not generated then. Of any other object we cannot tell.
	isMarked := live.GetAnnotations()[OwnerAnnotation] == o.app.String() && live.GetLabels()[ApplicationLabel] != ""
	isUnchanged := known.Object != nil && known.Object.Digest == o.digest
	for _, field := range o.kept {
		from := field.Path
		if !field.CreateOnly && !isUnchanged && (isMarked || len(marks) > 0) {
			from = o.markedPath(field, marks)
		}
		if value := valueAt(live.Object, from); from != nil && value != nil {
			values = append(values, keptValue{field, runtime.DeepCopyJSONValue(value)})
		}
	}
	return values
}

// markedPath returns where the live object has the value of a generated field, or nil. That is another
// path if the field has moved, as in a list.
func (o *Object) markedPath(field effects.KeptField, marks []effects.KeptField) (path []string) {
	for _, mark := range marks {
		switch {
		case mark.Origin != field.Origin:
		case isSameField(mark, field):
			return mark.Path
		case path == nil && !slices.ContainsFunc(o.kept, func(other effects.KeptField) bool { return isSameField(mark, other) }):
			path = mark.Path
		}
	}
	return path
}

func isSameField(a, b effects.KeptField) bool {
	return a.Origin == b.Origin && slices.Equal(a.Path, b.Path)
}

// remember holds generated values that the ledger may lack: those edited while this boot could not write,
// and those that a failing revision has replaced.
func (o *Object) remember(live *unstructured.Unstructured, known effects.Record) {
	if values := o.keptIn(live, known); live != nil && known.Object != nil && known.Object.UID == string(live.GetUID()) {
		values = slices.DeleteFunc(values, func(v keptValue) bool { return v.Origin == "" || len(encode(v)) > smallObject })
		o.remembered = o.firstOfEach(append(values, o.remembered...))
	}
}

// keptValues returns the value for each kept field that has one: the live one, or else the last known.
func (o *Object) keptValues(live *unstructured.Unstructured, known effects.Record) []keptValue {
	record := cmp.Or(known.Object, &effects.ObjectRecord{})
	return o.firstOfEach(slices.Concat(o.keptIn(live, known), decodeKept(record.Carried), o.remembered, decodeKept(record.Generated)))
}

// generatedIn returns what the ledger is to hold of an object that is as declared, or nil.
func (o *Object) generatedIn(live *unstructured.Unstructured) json.RawMessage {
	var values []keptValue
	room := smallObject
	for _, field := range o.kept {
		value := keptValue{field, valueAt(live.Object, field.Path)}
		if field.Origin == "" || value.Value == nil {
			continue
		}
		if size := len(encode(value)); size <= room {
			values, room = append(values, value), room-size
		}
	}
	if values == nil {
		return nil
	}
	return encode(values)
}

func decodeKept(encoded json.RawMessage) (values []keptValue) {
	_ = utiljson.Unmarshal(encoded, &values) // We have encoded it, or there is none.
	return values
}

func (o *Object) firstOfEach(values []keptValue) (first []keptValue) {
	for _, field := range o.kept {
		i := slices.IndexFunc(values, func(v keptValue) bool {
			return slices.Equal(v.Path, field.Path) && (field.CreateOnly || v.Origin == field.Origin)
		})
		if i >= 0 {
			first = append(first, keptValue{field, values[i].Value})
		}
	}
	return first
}

// countKept returns how many of the kept fields an object has.
func (o *Object) countKept(live *unstructured.Unstructured) (count int) {
	for _, field := range o.kept {
		if valueAt(live.Object, field.Path) != nil {
			count++
		}
	}
	return count
}

// generatedMarks returns the value of generatedAnnotation, or "".
func (o *Object) generatedMarks() string {
	var marks []effects.KeptField
	for _, field := range o.kept {
		if field.Origin != "" {
			marks = append(marks, effects.KeptField{Path: field.Path, Origin: field.Origin})
		}
	}
	if marks == nil {
		return ""
	}
	return string(encode(marks))
}

// valueAt returns nil if there is none.
func valueAt(v any, path []string) any {
	for _, step := range path {
		switch holder := v.(type) {
		case map[string]any:
			v = holder[step]
		case []any:
			i := indexOf(holder, step)
			if i < 0 {
				return nil
			}
			v = holder[i]
		default:
			return nil
		}
	}
	return v
}

// replaceAt does nothing unless there is a value at the path.
func replaceAt(v any, path []string, replacement any) {
	if valueAt(v, path) == nil {
		return
	}
	switch last := len(path) - 1; holder := valueAt(v, path[:last]).(type) {
	case map[string]any:
		holder[path[last]] = replacement
	case []any:
		holder[indexOf(holder, path[last])] = replacement
	}
}

func indexOf(items []any, step string) int {
	if name, isNamed := strings.CutPrefix(step, effects.NamedItem); isNamed {
		return slices.IndexFunc(items, func(item any) bool { return valueAt(item, []string{"name"}) == name })
	}
	if i, err := strconv.Atoi(step); err == nil && i < len(items) {
		return i
	}
	return -1
}

// encode is for what was decoded from JSON, and so cannot fail.
func encode[T any](v T) []byte {
	data, _ := json.Marshal(v)
	return data
}
