package expr

import (
	"fmt"
	"slices"
	"strings"

	"github.com/telo-operator/telo-operator/kernel/value"
)

// ident lowers a name. The variable of a loop or a bind is read from its slot, and any other is looked up
// in the scope at run time.
func (l *lowerer) ident(n *node) code {
	if slot, local := l.slotOf(n); local {
		return code{run: func(f *frame) (any, error) { return f.stack[slot], nil }}
	}
	name := n.name
	return code{run: func(f *frame) (any, error) { return f.variable(name) }}
}

func (f *frame) variable(name string) (any, error) {
	link := f.scope.find(name)
	switch {
	case link == nil:
		if named, ok := typeNamed(name); ok {
			return named, nil
		}
		return nil, fmt.Errorf("Unknown variable: %s%s", name, alternatives(name, f.scope.names())) //nolint:staticcheck // Telo's phrase.
	case link.group != nil:
		return link.group.read(f.ctx, link, name)
	}
	return link.value, nil
}

// selection lowers a whole run of selects to one closure.
func (l *lowerer) selection(n *node) code {
	var steps []*node
	root := n
	for ; root.op == opSelect; root = root.args[0] {
		steps = append(steps, root)
	}
	slices.Reverse(steps)
	if root.op == opIdent && root.name == "google" {
		if named, ok := typeNamed(strings.Join(n.path(), ".")); ok {
			return constant(named)
		}
	}
	slot, local := l.slotOf(root)
	if field := l.itemField(n); field != nil {
		return code{field: field, run: func(f *frame) (any, error) {
			if member, found := field.get(f); found {
				return member, nil
			}
			return access(n, f.stack[slot], n.name)
		}}
	}
	if local {
		return code{run: func(f *frame) (any, error) { return follow(f.stack[slot], steps) }}
	}
	operand := l.lower(root).run
	return code{run: func(f *frame) (any, error) {
		v, err := operand(f)
		if err != nil {
			return nil, err
		}
		return follow(v, steps)
	}}
}

// itemField is a field of a loop's or a bind's variable, which is what the body of a loop reads most.
type itemField struct {
	slot, finder int
	name         string
}

// itemField returns nil for any other select, and once the finders have run out.
func (l *lowerer) itemField(n *node) *itemField {
	slot, local := l.slotOf(n.args[0])
	if !local || n.optional {
		return nil
	}
	if !slices.Contains(l.fields, n.name) {
		if len(l.fields) == maxFinders {
			return nil
		}
		l.fields = append(l.fields, n.name)
	}
	return &itemField{slot: slot, finder: slices.Index(l.fields, n.name), name: n.name}
}

// get finds nothing unless the item is a plain map.
func (i *itemField) get(f *frame) (any, bool) {
	entries, _ := f.stack[i.slot].(*value.Map)
	return f.finders[i.finder].Get(entries, i.name)
}

// follow reads a chain of fields. A plain map that has the field takes the short way.
func follow(v any, steps []*node) (any, error) {
	for _, step := range steps {
		if entries, ok := v.(*value.Map); ok && !step.optional {
			if member, found := entries.Get(step.name); found {
				v = member
				continue
			}
		}
		var err error
		v, err = access(step, v, step.name)
		if err != nil {
			return nil, err
		}
	}
	return v, nil
}

// access performs one select or index. From an optional onward, what is absent is no error.
func access(n *node, holder, key any) (any, error) {
	_, chained := holder.(optional)
	holder, _ = unwrap(holder)
	v, found, err := member(holder, key)
	switch {
	case err != nil:
		return nil, err
	case chained || n.optional:
		return optional{v, found}, nil
	case !found:
		return nil, &missingError{access: n, holder: holder, key: key}
	}
	return v, nil
}

// member returns an item of a list or a field of a map, and whether it exists.
func member(holder, key any) (v any, found bool, err error) {
	if list, ok := holder.([]any); ok {
		if i, whole := value.AsInt(key); whole && 0 <= i && i < int64(len(list)) {
			return list[i], true, nil
		}
		return nil, false, nil
	}
	if name, isKey := keyText(key); isKey {
		return field(holder, name)
	}
	return nil, false, nil
}

func field(holder any, name string) (v any, found bool, err error) {
	switch holder := holder.(type) {
	case *value.Map:
		v, found = holder.Get(name)
	case value.Object:
		return holder.Field(name)
	case optional:
		return field(holder.value, name)
	}
	return v, found, nil
}

func (l *lowerer) index(n *node) code {
	operand, index := l.lower(n.args[0]).run, l.lower(n.args[1]).run
	return code{run: func(f *frame) (any, error) {
		holder, key, err := both(f, operand, index)
		if text, ok := key.(string); ok && err == nil {
			err = f.scan(len(text))
		}
		if err != nil {
			return nil, err
		}
		return access(n, holder, key)
	}}
}

func (l *lowerer) has(n *node) code {
	operand, name := l.lower(n.args[0].args[0]).run, n.args[0].name
	ofItem := l.itemField(n.args[0])
	return boolean(func(f *frame) (bool, error) {
		if ofItem != nil {
			if _, found := ofItem.get(f); found {
				return true, nil
			}
		}
		holder, err := operand(f)
		if err != nil {
			return false, err
		}
		_, found, err := field(holder, name)
		return found, err
	})
}

// fallback lowers `or` and `orValue`, whose argument is evaluated only if it is needed.
func (l *lowerer) fallback(n *node) code {
	receiver, other := l.lower(n.args[0]).run, l.lower(n.args[1]).run
	unwraps := n.name == "orValue"
	return code{run: func(f *frame) (any, error) {
		v, err := receiver(f)
		if err != nil {
			return nil, err
		}
		switch o, ok := v.(optional); {
		case !ok:
			return nil, errNotOptional(n, kindOf(v))
		case !o.present:
			return other(f)
		case unwraps:
			return o.value, nil
		}
		return v, nil
	}}
}

func isFallback(n *node) bool {
	return n.method && len(n.args) == 2 && (n.name == "or" || n.name == "orValue")
}

func errNotOptional(n *node, got kind) error {
	return fmt.Errorf("the receiver of %s() must be optional, as a.?b is, but '%s' is of type %s", n.name, n.args[0], got)
}
