package program

import (
	"errors"
	"fmt"
	"strings"

	"github.com/telo-operator/telo-operator/internal/kernel/lazy"
	"github.com/telo-operator/telo-operator/kernel/expr"
	"github.com/telo-operator/telo-operator/kernel/fault"
	"github.com/telo-operator/telo-operator/kernel/manifest"
	"github.com/telo-operator/telo-operator/kernel/value"
)

// A repeat adds no variable to a running application. In the expressions that it emits, `each.value` becomes
// the path to that element, such as self.jobs['nightly'], and `each.key` becomes a literal. So an element is
// handed on, typed and followed by the checks exactly as any other part of `self` is.

const (
	repeatComputed      = "REPEAT_COMPUTED"
	repeatSourceInvalid = "REPEAT_SOURCE_INVALID"
	repeatNumericKey    = "REPEAT_NUMERIC_KEY"
	refMemberInvalid    = "REF_MEMBER_INVALID"
)

// repeatBinding is the binding of a repeat for one of its elements. outer leads to those of the repeats around it.
type repeatBinding struct {
	outer *repeatBinding
	name  string
	// source is the path of the collection, from `self` on.
	source []string
	// key is text for a map, and the index for a list.
	key any
	// binding is what the name stands for.
	binding expr.Term
	// at is where the instance writes the element.
	at fault.Position

	// In a sketch, slot describes the element, and eitherKey is set if the collection may be a list or a map.
	slot      *Slot
	eitherKey bool
}

func (l *repeatBinding) named(name string) *repeatBinding {
	for l != nil && l.name != name {
		l = l.outer
	}
	return l
}

// family is the resources or the steps that one repeat with a name emits.
type family struct {
	// variable is the one through which expressions read the members: resources or steps.
	variable string
	members  expr.Term
	// sources holds the path of the collection at each depth. Only a sketch, which has one element, reads it.
	sources [][]string
}

// member is the place of an element in what a repeat emits.
type member struct {
	// name is like crons['nightly'].
	name string
	// family is nil if the repeat has no name.
	family *family
	// The member goes into record under key.
	record expr.Term
	key    any
	depth  int
}

// substitution holds what the names in an expression of an expanded body stand for.
type substitution struct {
	loop     *repeatBinding
	families map[string]*family
	sketched bool
}

func (s substitution) find(name string) (expr.Term, bool) {
	if bound := s.loop.named(name); bound != nil {
		return bound.binding, true
	}
	if named := s.families[name]; named != nil {
		return named.members, true
	}
	return expr.Term{}, false
}

// substitute applies the bindings of an expanded body to one of its expressions.
func (m *moduleCompiler) substitute(node *manifest.Node, compiled *Expr) {
	names, expanded := m.substitutions[node]
	if !expanded {
		return
	}
	if names.sketched {
		m.checkElementReads(names.loop, compiled)
	}
	for i, part := range compiled.Parts {
		if substituted, size := part.Substitute(names.find); m.spendEffort(size, node.At) {
			compiled.Parts[i] = substituted
		}
	}
}

// scalar prepares an expression or a reference in a body for the repeats around it. It returns a copy of
// the node, because each element needs its own substitution.
func (x *expander) scalar(node *manifest.Node, within *repeatBinding) *manifest.Node {
	if x.families == nil || (node.Tag != manifest.TagRef && !holdsExpression(node)) {
		return node
	}
	tied := *node
	if node.Tag == manifest.TagRef {
		tied.Scalar = x.memberName(node, within)
	} else {
		x.substitutions[&tied] = substitution{loop: within, families: x.families, sketched: x.sketch != nil}
	}
	return &tied
}

var (
	indexedReference = lazy.Regexp(`^(\w+)((?:\[\w+\.(?:key|index)\])*)$`)
	referenceIndex   = lazy.Regexp(`\[(\w+)\.(\w+)\]`)
)

// memberName turns `crons[each.key]` into the name of that member, and leaves any other reference as it is.
func (x *expander) memberName(reference *manifest.Node, within *repeatBinding) string {
	written, _ := reference.Scalar.(string)
	match := indexedReference().FindStringSubmatch(written)
	if match == nil {
		if strings.Contains(written, "[") {
			x.fail(errors.New("a member of a family is named like family[each.key] or family[each.index]"), refMemberInvalid, reference.At)
		}
		return written
	}
	name := match[1]
	var sources [][]string
	for _, index := range referenceIndex().FindAllStringSubmatch(match[2], -1) {
		bound := within.named(index[1])
		if bound == nil {
			x.fail(fmt.Errorf("no repeat around this reference binds '%s'", index[1]), refMemberInvalid, reference.At)
			return written
		}
		if _, isKeyed := bound.key.(string); isKeyed != (index[2] == "key") && !bound.eitherKey {
			x.fail(errors.New("a member is named by `key` if its repeat is over a map, and by `index` if it is over a list"), refMemberInvalid, reference.At)
			return written
		}
		name, sources = name+"["+expr.Quote(bound.key)+"]", append(sources, bound.source)
	}
	if x.sketch != nil {
		x.sketch.references = append(x.sketch.references, memberReference{family: match[1], sources: sources, at: reference.At})
	}
	return name
}

// repeat expands a `!for-each` that stands in a list.
func (x *expander) repeat(node *manifest.Node, at tagContext) []*manifest.Node {
	elements, holder := x.elements(node, at.loop), x.holderOf(node, at)
	emit := []*manifest.Node{node.Get("emit")}
	if emit[0].Shape == manifest.List {
		emit = emit[0].Items
	}
	var emitted []*manifest.Node
	for _, element := range elements {
		if holder.name == "" {
			holder.name = element.source[len(element.source)-1]
		}
		if holder.family != nil && len(holder.family.sources) == holder.depth {
			holder.family.sources = append(holder.family.sources, element.source)
		}
		at.loop, at.member = element, &member{
			name: holder.name + "[" + expr.Quote(element.key) + "]", family: holder.family, record: holder.record, key: element.key, depth: holder.depth + 1,
		}
		for _, written := range emit {
			emitted = append(emitted, x.expand(written, at)...)
		}
	}
	return emitted
}

// holderOf returns what the members of a repeat go into: a member of an outer repeat, or a new family.
func (x *expander) holderOf(repeat *manifest.Node, at tagContext) member {
	holder := member{record: expr.Record()}
	if outer := at.member; outer != nil {
		holder.name, holder.family, holder.depth = outer.name, outer.family, outer.depth
		outer.record.Put(outer.key, holder.record)
		return holder
	}
	variable := "resources"
	holder.name = at.metadata.Get("name").Text()
	if holder.name == "" {
		variable, holder.name = "steps", repeat.Get("name").Text()
	}
	if holder.name != "" {
		holder.family = &family{variable: variable, members: holder.record}
		x.families[variable+"."+holder.name] = holder.family
	}
	return holder
}

// identify gives what a repeat has emitted its name.
func (x *expander) identify(node *manifest.Node, at tagContext) *manifest.Node {
	emitted := at.member
	switch {
	case node.Shape != manifest.Map:
	case emitted.family == nil:
		x.labels[node] = emitted.name
	case at.metadata != nil:
		node = node.With("metadata", at.metadata.With("name", &manifest.Node{At: at.metadata.Get("name").At, Scalar: emitted.name}))
	default:
		node = node.With("name", &manifest.Node{At: node.At, Scalar: emitted.name})
	}
	if emitted.family != nil {
		emitted.record.Put(emitted.key, expr.Variable(emitted.family.variable).At(emitted.name))
	}
	return node
}

// namedStep gives a step that a repeat without a name has emitted the name that every step needs.
func (m *moduleCompiler) namedStep(step *manifest.Node) *manifest.Node {
	label := m.labels[step]
	if !strings.Contains(label, "[") {
		return step
	}
	if step.Get("name") != nil {
		m.Diagnostics.Errorf(repeatEmitInvalid, "", step.Locate("name"), "every element would have this name; put `name` on the !for-each instead")
	}
	return step.With("name", &manifest.Node{At: step.At, Scalar: label})
}

// splice returns the entries that a repeat adds to a map, and adds their keys to those taken.
func (x *expander) splice(repeat *manifest.Node, within *repeatBinding, taken map[string]bool) []manifest.Field {
	var entries []manifest.Field
	for _, element := range x.elements(repeat, within) {
		key, known := x.keyOf(repeat, element)
		if !known {
			continue
		}
		for _, emitted := range x.expand(repeat.Get("emit"), tagContext{loop: element}) {
			if taken[key] && x.sketch == nil {
				x.fail(fmt.Errorf("this element gives the key '%s', which the map at %s has already", key, repeat.At), "REPEAT_KEY_DUPLICATE", element.at)
			}
			taken[key], entries = true, append(entries, manifest.Field{Key: key, At: emitted.At, Value: emitted})
		}
	}
	return entries
}

func (x *expander) keyOf(repeat *manifest.Node, element *repeatBinding) (string, bool) {
	written := x.scalar(repeat.Get("key"), element)
	if x.sketch != nil {
		x.sketchCondition(written, repeatComputed)
		return spliceKey, true
	}
	decided, err := x.decide(written)
	key, isText := decided.(string)
	switch {
	case err != nil:
		x.fail(asComputed(err), "REPEAT_KEY_INVALID", written.At)
	case !isText:
		x.fail(fmt.Errorf("`key` must give text, not %s", value.TypeName(decided)), "REPEAT_KEY_INVALID", written.At)
	case isIntegerKey(key):
		x.fail(errNumericKey(key), repeatNumericKey, element.at)
	default:
		return key, true
	}
	return "", false
}

func errNumericKey(key string) error {
	return fmt.Errorf("the key '%s' is a number, and Telo does not keep such keys in order; start it with a letter", key)
}

// asComputed replaces the code of a value that is not known at compile time with the one that a repeat
// reports.
func asComputed(err error) error {
	if open := fault.From(err); open.Code == branchUndecidable {
		return fault.Locate(fault.New(repeatComputed, "%s", open.Message), "", open.At)
	}
	return err
}

// elements returns those of a repeat's collection, in the order written.
func (x *expander) elements(repeat *manifest.Node, within *repeatBinding) []*repeatBinding {
	in := x.scalar(repeat.Get("in"), within)
	source := x.expression(in, "")
	if source == nil || source.SelfPath() == nil {
		x.fail(errors.New("`in` must be nothing but a path, such as self.jobs or each.value.tables"), repeatSourceInvalid, in.At)
		return nil
	}
	element := func(index int, key any, at fault.Position) *repeatBinding {
		binding := expr.Record()
		binding.Put("value", source.Parts[0].Term().At(key))
		binding.Put("index", expr.Literal(int64(index)))
		if _, isKeyed := key.(string); isKeyed {
			binding.Put("key", expr.Literal(key))
		}
		return &repeatBinding{outer: within, name: bindingOf(repeat), source: source.Parts[0].Chain(), key: key, binding: binding, at: at}
	}
	if x.sketch != nil {
		return x.sketchElements(source, element)
	}
	collection, err := x.site.read(source.Parts[0].Chain(), in.At)
	switch {
	case err != nil:
		x.fail(asComputed(err), repeatComputed, in.At)
	case collection.input != nil:
		x.fail(fmt.Errorf("the kind repeats over %s, so its elements must be written out here", strings.Join(source.SelfPath(), ".")), repeatComputed, collection.at)
	case collection.node != nil && collection.node.Shape == manifest.Scalar && collection.node.Scalar != nil:
		x.fail(fmt.Errorf("the kind repeats over %s, so this must be a list or a map", strings.Join(source.SelfPath(), ".")), repeatSourceInvalid, collection.node.At)
	}
	var elements []*repeatBinding
	for i, item := range collection.node.Elements() {
		elements = append(elements, element(i, int64(i), item.At))
	}
	for i, field := range collection.node.Entries() {
		if isIntegerKey(field.Key) {
			x.fail(errNumericKey(field.Key), repeatNumericKey, field.At)
		}
		elements = append(elements, element(i, field.Key, field.At))
	}
	return elements
}
