package kube

import (
	"fmt"
	"slices"
	"strconv"
	"strings"

	"github.com/telo-operator/telo-operator/effects"
	"github.com/telo-operator/telo-operator/kernel"
	"github.com/telo-operator/telo-operator/kernel/fault"
	"github.com/telo-operator/telo-operator/kernel/value"
)

// shape turns an evaluated `object` into what is applied. It leaves nulls out, reads leading zeros as
// kubectl does, and returns the fields whose values are kept: those that are generated or createOnly.
func shape(object *value.Map, source kernel.Source, createOnly []string) (*value.Map, []effects.KeptField, error) {
	s := shaper{matched: map[string]bool{}}
	root := place{source: source}
	for _, written := range createOnly {
		root.selectors = append(root.selectors, selector{written: written, rest: "." + strings.TrimPrefix(written, ".")})
	}
	shaped := s.fields(object, root)
	for _, written := range createOnly {
		if !s.matched[written] {
			return nil, nil, fault.New(fault.ConfigInvalid, "createOnly: `object` has no field %s", written)
		}
	}
	return shaped, s.kept, nil
}

type shaper struct {
	kept []effects.KeptField
	// matched has the entries of createOnly that have led to a field.
	matched map[string]bool
}

type place struct {
	path      []string
	source    kernel.Source
	selectors []selector
}

// selector is an entry of createOnly, with the part of it that lies below some place.
type selector struct{ written, rest string }

// enter goes to a member. key finds it in the manifest, step in the cluster, and any of spellings in createOnly.
func (p place) enter(key, step string, spellings ...string) place {
	next := place{path: append(slices.Clip(p.path), step), source: p.source.At(key)}
	for _, s := range p.selectors {
		for _, spelling := range spellings {
			if rest, found := strings.CutPrefix(s.rest, spelling); found && (rest == "" || rest[0] == '.' || rest[0] == '[') {
				next.selectors = append(next.selectors, selector{written: s.written, rest: rest})
			}
		}
	}
	return next
}

func (s *shaper) value(v any, at place) any {
	isCreateOnly := false
	for _, selector := range at.selectors {
		// What lies below a null may be there with other variables.
		if selector.rest == "" || v == nil {
			s.matched[selector.written], isCreateOnly = true, true
		}
	}
	origin := ""
	switch typed := v.(type) {
	case nil:
		return nil
	case *value.Map:
		v = s.fields(typed, at)
	case []any:
		v = s.items(typed, at)
	case float64, int64:
		if number, isOctal := at.source.Octal(); isOctal {
			v = number
		}
		origin = at.source.Origin()
	default:
		origin = at.source.Origin()
	}
	if origin != "" || isCreateOnly {
		s.kept = append(s.kept, effects.KeptField{Path: at.path, Origin: origin, CreateOnly: isCreateOnly})
	}
	return v
}

func (s *shaper) fields(fields *value.Map, at place) *value.Map {
	shaped := value.NewMap(fields.Len())
	for key, v := range fields.All() {
		var spellings []string
		if at.selectors != nil {
			spellings = []string{"." + key, `["` + key + `"]`, "['" + key + "']", "[" + key + "]"}
		}
		if v = s.value(v, at.enter(key, key, spellings...)); v != nil {
			shaped.Set(key, v)
		}
	}
	return shaped
}

// items keeps a null that is written out, as in the `enum` of a schema.
func (s *shaper) items(items []any, at place) []any {
	names := map[string]int{}
	for _, item := range items {
		names[nameOf(item)]++
	}
	shaped := make([]any, 0, len(items))
	for i, item := range items {
		key, step := strconv.Itoa(i), strconv.Itoa(len(shaped))
		spellings := []string{fmt.Sprintf("[%d]", i), "." + key, "[*]"}
		// An item that has a name of its own is found by that, wherever it moves.
		if name := nameOf(item); name != "" && names[name] == 1 && at.source.At(key).At("name").Origin() == "" {
			step = effects.NamedItem + name
			spellings = append(spellings, "["+step+"]")
		}
		next := at.enter(key, step, spellings...)
		if item = s.value(item, next); item != nil || next.source.IsNull() {
			shaped = append(shaped, item)
		}
	}
	return shaped
}

func nameOf(item any) string {
	fields, _ := item.(*value.Map)
	return fields.Text("name")
}
