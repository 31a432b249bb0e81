package program

import (
	"context"
	"errors"
	"maps"
	"slices"
	"strconv"
	"strings"

	"github.com/telo-operator/telo-operator/kernel/expr"
	"github.com/telo-operator/telo-operator/kernel/fault"
	"github.com/telo-operator/telo-operator/kernel/manifest"
	"github.com/telo-operator/telo-operator/kernel/value"
)

// Choices and repeats are decided while compiling, so their expressions cannot be evaluated in a scope.
// They are evaluated from facts: what an instance or an import has written. If that is itself an
// expression, it is followed outwards, to the enclosing instance or the importer, until it ends at a
// literal or at an input of the application. Such an input has no value yet, so the compilation assumes
// one; see configuration.go.

const branchUndecidable = "BRANCH_UNDECIDABLE"

// site is where an expression is written, which decides what its variables are.
type site struct {
	use   *moduleUse
	block *Block
	// self is the instance, in a kind's body.
	self *fact
}

// fact is what the compiler knows of a value before anything runs: either a node as it is written, or a
// part of one of the application's inputs.
type fact struct {
	// node is nil if nothing is written.
	node *manifest.Node
	// slot describes the node, and gives the defaults of its fields. site is where the node is written, for
	// the expressions in it.
	slot *Slot
	site site

	// input is set instead of node, and member leads into it.
	input  *openInput
	member []string
	// at is the position of the last expression that led here. An error about an input that cannot be used
	// points there.
	at fault.Position
}

func undecidable(at fault.Position, format string, args ...any) error {
	return fault.Locate(fault.New(branchUndecidable, format, args...), "", at)
}

// decide evaluates an expression at compile time. Each path that it reads is looked up as a fact.
func (s site) decide(e *Expr) (any, error) {
	if len(e.Parts) != 1 || e.Fragments != nil || varies(e) {
		return nil, undecidable(e.At, "`%s` has no value before the application starts", e.Source)
	}
	ctx := expr.WithBudget(context.Background(), s.use.compiler.evalBudget)
	result, err := e.Parts[0].Decide(ctx, func(path []string, interest expr.Interest) (any, bool, error) {
		found, err := s.read(path, e.At)
		if err != nil {
			return nil, false, err
		}
		v, err := found.value(interest)
		if v != nil && len(path) == 2 && path[0] != "self" {
			s.use.compiler.module.markPresent(path[0], path[1])
		}
		return v, v != nil || found.node != nil || found.input != nil, err
	})
	if err != nil {
		return nil, fault.Locate(err, "", e.At)
	}
	return result, nil
}

// read finds the fact at a path that starts with a variable.
func (s site) read(path []string, at fault.Position) (found fact, err error) {
	if !s.use.compiler.spendEffort(len(path), at) {
		return fact{}, errReported
	}
	rest := path[1:]
	switch {
	case path[0] == "self" && s.self != nil:
		found = *s.self
	case path[0] == "module":
		found = fact{node: s.use.header().Get("metadata"), site: s}
	case len(rest) > 0 && slices.Contains([]string{"variables", "secrets", "ports", "resources"}, path[0]):
		found, err = s.use.input(path[0], rest[0], at)
		rest = rest[1:]
	default:
		err = undecidable(at, "%s is not known before the application starts", strings.Join(path, "."))
	}
	for _, key := range rest {
		if err == nil {
			found, err = found.child(key)
		}
	}
	return found, err
}

// errReported stands for a problem that has its diagnostic already.
var errReported = errors.New("reported")

// child returns a member of the fact. It reads through a reference, into the resource as that is written.
func (f fact) child(key string) (fact, error) {
	if f.input != nil {
		f.member = append(slices.Clip(f.member), key)
		return f, nil
	}
	f, err := f.behindReference()
	if err != nil {
		return fact{}, err
	}
	if f.node != nil && f.node.Shape == manifest.List {
		f.slot = f.slot.Item()
	} else {
		f.slot = f.slot.Field(key)
	}
	holder := f.node
	f.node = holder.Find(key)
	f, err = f.followed()
	if err != nil || f.node != nil || f.input != nil || holder == nil {
		return f, err
	}
	if fallback, declared := f.slot.Annotation("default"); declared {
		f.node = manifest.NodeOf(fallback, holder.At)
	}
	return f, nil
}

// behindReference returns the resource that the fact refers to or declares inline, or else the fact itself.
func (f fact) behindReference() (fact, error) {
	if f.node != nil && f.node.Tag == manifest.TagRef {
		name, _ := f.node.Scalar.(string)
		target := f.site.block.Lookup(strings.TrimPrefix(name, "Self."))
		if target == nil || target.Import != nil || target.Node.Get("metadata") == nil {
			return fact{}, undecidable(f.node.At, "only a resource of this module can be read through a reference, and '%s' is none", name)
		}
		f.node, f.site.block = target.Node, target.Block
	} else if f.slot == nil || f.slot.Kinds == nil || !isResource(f.node) {
		return f, nil
	}
	f.slot = nil
	if link, _ := f.site.use.compiler.lookupKind(f.node.Get("kind").Text()); link.Kind != nil {
		f.slot = link.Kind.Slots()
	}
	return f, nil
}

// followed resolves a fact that is an expression. One that is only a path, such as variables.store, leads
// to the fact at that path. Any other is evaluated.
func (f fact) followed() (fact, error) {
	if f.node == nil {
		return f, nil
	}
	e := f.site.use.compiler.expression(f.node, "")
	switch {
	case e == nil:
		return f, nil
	case len(e.Parts) == 0 && e.Fragments == nil:
		return fact{}, errReported
	case e.Fragments == nil && e.Parts[0].Chain() != nil:
		source, err := f.site.read(e.Parts[0].Chain(), e.At)
		if f.slot != nil {
			source.slot = f.slot
		}
		return source, err
	}
	v, err := f.site.decide(e)
	f.node = manifest.NodeOf(v, e.At)
	return f, err
}

// value returns the fact as a value, or nil if it is absent. It resolves only as much as interest asks for,
// so that testing a map's size does not make the configurations depend on its members.
func (f fact) value(interest expr.Interest) (any, error) {
	switch node := f.node; {
	case f.input != nil:
		return f.input.assume(f.member, interest, f.at)
	case node == nil || (node.Shape == manifest.Scalar && node.Scalar == nil):
		return nil, nil
	case interest == expr.InPresence:
		return true, nil
	case node.Tag == manifest.TagRef:
		return value.MapOf("name", node.Scalar), nil
	case node.Tag != "" && node.Tag != manifest.TagLiteral:
		return nil, undecidable(node.At, "the value of %s is not known before the application starts", node.Tag)
	case node.Shape != manifest.Scalar:
		return f.members(interest)
	}
	if declared, _ := f.slot.Annotation("type"); declared == "integer" {
		if whole, isWhole := value.AsInt(f.node.Scalar); isWhole {
			return whole, nil
		}
	}
	return f.node.Scalar, nil
}

// keys returns those of a map or a list as it is written.
func (f fact) keys() []string {
	var keys []string
	for _, field := range f.node.Entries() {
		keys = append(keys, field.Key)
	}
	for i := range f.node.Elements() {
		keys = append(keys, strconv.Itoa(i))
	}
	return keys
}

// members returns a map or a list. Its members are resolved only if interest is InValue.
func (f fact) members(interest expr.Interest) (any, error) {
	keys := f.keys()
	if f.slot != nil && f.node.Shape == manifest.Map {
		for _, key := range slices.Sorted(maps.Keys(f.slot.Fields)) {
			if _, hasDefault := f.slot.Fields[key].Annotation("default"); hasDefault && f.node.Get(key) == nil {
				keys = append(keys, key)
			}
		}
	}
	if !f.site.use.compiler.spendEffort(len(keys)*(1+len(f.node.Fields)/64), f.node.At) {
		return nil, errReported
	}
	members := value.NewMap(len(keys))
	for _, key := range keys {
		var v any
		if interest == expr.InValue {
			member, err := f.child(key)
			if err == nil {
				v, err = member.value(interest)
			}
			if err != nil {
				return nil, err
			}
		}
		members.Set(key, v)
	}
	if f.node.Shape == manifest.List {
		return members.Values(), nil
	}
	return members, nil
}
