package objects

import (
	"encoding/json"
	"fmt"
	"maps"
	"slices"
	"strings"

	metav1 "k8s.io/apimachinery/pkg/apis/meta/v1"
	utiljson "k8s.io/apimachinery/pkg/util/json"
)

// fieldSet is a tree in the format FieldsV1. A key is a field of a map, an item of a list by its keys or
// by its value, or the node itself.
type fieldSet map[string]fieldSet

const fieldPrefix, keysPrefix, valuePrefix, itself = "f:", "k:", "v:", "."

// fieldsOf takes an entry that cannot be read for one that owns nothing.
func fieldsOf(entry metav1.ManagedFieldsEntry) fieldSet {
	var owned fieldSet
	if entry.FieldsV1 == nil || json.Unmarshal(entry.FieldsV1.GetRawBytes(), &owned) != nil {
		return nil
	}
	return owned
}

func (s fieldSet) encode() string {
	data, _ := json.Marshal(s) // Maps of texts always encode.
	return string(data)
}

func (s fieldSet) add(other fieldSet) {
	for key, below := range other {
		if s[key] == nil {
			s[key] = fieldSet{}
		}
		s[key].add(below)
	}
}

func (s fieldSet) namesFields() bool {
	return slices.ContainsFunc(slices.Collect(maps.Keys(s)), func(key string) bool { return strings.HasPrefix(key, fieldPrefix) })
}

// pick returns the part of a map that the set names. Lists and atomic maps are taken whole.
func (s fieldSet) pick(from map[string]any) map[string]any {
	picked := map[string]any{}
	for name, content := range from {
		below, named := s[fieldPrefix+name]
		if fields, isMap := content.(map[string]any); isMap && below.namesFields() {
			part := below.pick(fields)
			content, named = part, len(part) > 0
		}
		if named {
			picked[name] = content
		}
	}
	return picked
}

// drop takes out the field at a path in a value, and the nodes that this leaves empty.
func (s fieldSet) drop(path []string, in any) {
	next := valueAt(in, path[:1])
	_, inList := in.([]any)
	for key, below := range s {
		if key != fieldPrefix+path[0] && (!inList || !isItem(key, next)) {
			continue
		}
		if len(path) > 1 {
			// A leaf is owned as a whole, with more in it than this field.
			if len(below) == 0 {
				continue
			}
			below.drop(path[1:], next)
		}
		if len(path) == 1 || len(below) == 0 {
			delete(s, key)
		}
	}
}

// dropLeaving takes out what ours has and desired has not. With wholly, all below such a field goes too.
func (s fieldSet) dropLeaving(ours fieldSet, desired any, wholly bool) {
	for key, theirs := range s {
		if _, shared := ours[key]; !shared || key == itself {
			continue
		}
		wanted, stays := member(desired, key)
		theirs.dropLeaving(ours[key], wanted, wholly)
		_, onlyItself := theirs[itself]
		if !stays && (wholly || len(theirs) == 0 || len(theirs) == 1 && onlyItself || !strings.HasPrefix(key, fieldPrefix)) {
			delete(s, key)
		}
	}
}

// firstMissingFrom names a field that the other set lacks, or returns "".
func (s fieldSet) firstMissingFrom(other fieldSet) string {
	for _, key := range slices.Sorted(maps.Keys(s)) {
		name, isField := strings.CutPrefix(key, fieldPrefix)
		if name = "." + name; !isField {
			name = "[]"
		}
		_, present := other[key]
		if below := s[key].firstMissingFrom(other[key]); key != itself && (below != "" || !present) {
			return name + below
		}
	}
	return ""
}

// member returns the part of a value that a key of a set stands for.
func member(in any, key string) (any, bool) {
	if name, isField := strings.CutPrefix(key, fieldPrefix); isField {
		fields, _ := in.(map[string]any)
		found, exists := fields[name]
		return found, exists
	}
	items, _ := in.([]any)
	if i := slices.IndexFunc(items, func(item any) bool { return isItem(key, item) }); i >= 0 {
		return items[i], true
	}
	return nil, false
}

// isItem lets an item leave out a key that has a default, as a port does its protocol.
func isItem(key string, item any) bool {
	if written, byValue := strings.CutPrefix(key, valuePrefix); byValue {
		encoded, _ := json.Marshal(item) // It was decoded from JSON.
		return written == string(encoded)
	}
	var keys map[string]any
	written, byKeys := strings.CutPrefix(key, keysPrefix)
	fields, isMap := item.(map[string]any)
	if !byKeys || !isMap || utiljson.Unmarshal([]byte(written), &keys) != nil {
		return false
	}
	for name, want := range keys {
		if got, isSet := fields[name]; isSet && fmt.Sprint(got) != fmt.Sprint(want) {
			return false
		}
	}
	return true
}
