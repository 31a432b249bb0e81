package program

import (
	"cmp"
	"errors"
	"fmt"
	"maps"
	"slices"
	"strings"

	"github.com/telo-operator/telo-operator/kernel/fault"
	"github.com/telo-operator/telo-operator/kernel/manifest"
	"github.com/telo-operator/telo-operator/kernel/schema"
)

// A body with choices or repeats is lowered only for an instance, so a library without instances would go
// unchecked. A sketch is that body expanded without one: each repeat gets one made-up element, and each
// choice takes a branch that no earlier sketch took. Together the sketches cover every branch, so the
// library's own check finds a typo anywhere. A sketch may combine branches that no instance could, so only
// mistakes of spelling are reported.

const maxSketches = 16

type sketch struct {
	kind *Kind
	// taken holds the branches of this and of the earlier sketches.
	taken      map[*manifest.Node]bool
	references []memberReference
}

// memberReference is a `!ref` that may name a family, with the collection behind each of its indexes.
type memberReference struct {
	family  string
	sources [][]string
	at      fault.Position
}

// sketchBody checks the body of a kind that is expanded for each instance.
func (m *moduleCompiler) sketchBody(kind *Kind) {
	taken := map[*manifest.Node]bool{}
	for range maxSketches {
		s := &sketch{kind: kind, taken: taken}
		x := &expander{moduleCompiler: m, site: site{use: m.use}, families: map[string]*family{}, sketch: s}
		node := x.definition(kind.Node)
		x.checkMemberReferences()
		if x.failed {
			kind.Body.broken = true
			return
		}
		m.lowerSketch(kind, node)
		if !s.hasMore(kind.Node) {
			return
		}
	}
}

// hasMore reports whether there is a branch under a node that no sketch has taken.
func (s *sketch) hasMore(node *manifest.Node) bool {
	return node.Contains(func(choice *manifest.Node) bool {
		return choice.Expands() && slices.ContainsFunc(branchesOf(choice), func(branch manifest.Field) bool { return !s.taken[branch.Value] })
	})
}

// lowerSketch lowers one sketch of a body, and keeps the diagnostics that would hold for any instance.
func (m *moduleCompiler) lowerSketch(kind *Kind, node *manifest.Node) {
	sketched, before := kind.withBody(node), len(m.Diagnostics)
	kind.Sketches = append(kind.Sketches, sketched)
	m.lowerParts(sketched)
	kept := slices.DeleteFunc(m.Diagnostics[before:], func(d fault.Diagnostic) bool { return d.Code == fault.CircularDependency })
	m.Diagnostics = m.Diagnostics[:before+len(kept)]
	for resource := range sketched.Body.Block.All() {
		m.checkSpelling(resource)
		for _, e := range resource.Exprs {
			m.mention(e)
		}
	}
	for _, e := range sketched.Body.Mapping.Exprs {
		m.mention(e)
	}
	m.noteBodyProblems(sketched, before)
}

// checkSpelling reports the fields of a resource that its kind does not have.
func (m *moduleCompiler) checkSpelling(resource *Resource) {
	if m.Validators == nil || resource.Kind == nil || resource.Kind.Schema() == nil {
		return
	}
	validator, err := m.Validators.Persisted(resource.Kind.Schema())
	if err == nil {
		_, err = validator.Apply(resource.Config)
	}
	violations, _ := errors.AsType[schema.Violations](err)
	for _, violation := range violations {
		if violation.Keyword == "additionalProperties" && violation.Property != spliceKey {
			at := resource.Node.Locate(append(slices.Clone(violation.Path), violation.Property)...)
			m.Diagnostics.Errorf(schemaViolation, resource.Name, at, "%s: %s", subject(resource.Name, resource.Node), schema.Violations{violation})
		}
	}
}

// sketchChoice takes a branch that no sketch has taken yet, or that has such a branch inside it, or else
// the first.
func (x *expander) sketchChoice(choice, condition *manifest.Node) *manifest.Node {
	if selector := x.sketchCondition(condition, branchUndecidable); choice.Tag == manifest.TagSwitch && selector != nil && selector.SelfPath() != nil {
		if slot, isOwn := x.sketch.slotAt(selector.SelfPath()); isOwn && slot != nil {
			x.checkCases(choice, domainOf(slot.Annotation))
		}
	}
	branches := branchesOf(choice)
	next := slices.IndexFunc(branches, func(branch manifest.Field) bool {
		return !x.sketch.taken[branch.Value] || x.sketch.hasMore(branch.Value)
	})
	branch := branches[max(next, 0)].Value
	x.sketch.taken[branch] = true
	return branch
}

// sketchCondition checks what can be said of a condition, a selector or a key without an instance.
func (x *expander) sketchCondition(node *manifest.Node, code string) *Expr {
	e := x.expression(node, "")
	if e == nil {
		return nil
	}
	x.mention(e)
	for _, read := range e.Reads() {
		switch {
		case read[0] == "self" && len(read) > 1:
			x.failed = !x.checkRead(x.sketch.kind.Slots(), read, 1, e.At) || x.failed
		case !slices.Contains([]string{"self", "module", "variables", "secrets", "resources"}, read[0]):
			x.fail(fmt.Errorf("%s is not known before the application starts", strings.Join(read, ".")), code, e.At)
		}
	}
	x.failed = x.failed || len(e.Parts) == 0
	return e
}

// checkCases compares the cases of a switch with the values that the kind's schema admits, if it lists them.
func (x *expander) checkCases(choice *manifest.Node, domain []any) {
	if domain == nil && choice.Get("default") == nil {
		x.fail(errors.New("the kind's schema does not list the values of this field, so the switch needs `default`"), notExhaustive, choice.At)
	}
	selected := map[*manifest.Node]bool{}
	for _, selector := range domain {
		branch, err := branchFor(choice, selector)
		if err != nil {
			x.fail(err, conditionInvalid, choice.At)
			return
		}
		selected[branch] = true
	}
	for _, written := range choice.Get("cases").Fields {
		if domain != nil && !selected[written.Value] && !x.isImported() {
			x.Diagnostics.Errorf(caseUnreachable, "", written.At, "the kind's schema does not admit '%s', so no instance takes this case", written.Key)
		}
	}
}

// slotAt returns the slot at a path from `self`. It reports false for one that goes through a reference.
func (s *sketch) slotAt(path []string) (*Slot, bool) {
	slot := s.kind.Slots()
	for _, key := range path {
		if slot != nil && slot.Kinds != nil {
			return nil, false
		}
		slot = cmp.Or(slot.Field(key), slot.Item())
	}
	return slot, true
}

// sketchElements returns the one made-up element of a repeat in a sketch.
func (x *expander) sketchElements(source *Expr, element func(index int, key any, at fault.Position) *repeatBinding) []*repeatBinding {
	slot, isOwn := x.sketch.slotAt(source.SelfPath())
	declared, _ := slot.Annotation("type")
	var only *repeatBinding
	switch {
	case !isOwn:
		only = element(0, "key", source.At)
		only.eitherKey = true
	case declared == "array":
		only = element(0, int64(0), source.At)
		only.slot = slot.Item()
	case declared == "object" && (slot.Rest != nil || slot.Fields == nil):
		only = element(0, "key", source.At)
		only.slot = slot.Rest
	default:
		x.fail(fmt.Errorf("the kind's schema declares neither a list nor a map at `%s`", source.Source), repeatSourceInvalid, source.At)
		return nil
	}
	return []*repeatBinding{only}
}

// checkElementReads finds what an expression reads of a binding, and no element has.
func (m *moduleCompiler) checkElementReads(within *repeatBinding, e *Expr) {
	for _, read := range e.Reads() {
		bound := within.named(read[0])
		if bound == nil || len(read) < 2 {
			continue
		}
		members := []string{"value", "index"}
		if _, isKeyed := bound.key.(string); isKeyed {
			members = append(members, "key")
		}
		if !slices.Contains(members, read[1]) {
			m.Diagnostics.Errorf(unknownField, "", e.At, "'%s.%s' is not defined (available: %s)", read[0], read[1], strings.Join(members, ", "))
		} else if read[1] == "value" {
			m.checkRead(bound.slot, read, 2, e.At)
		}
	}
}

const unknownField = "CEL_UNKNOWN_FIELD"

// checkRead follows a path, from an index on, through the slots of closed objects. It reports false if it
// has found a field that cannot be there.
func (m *moduleCompiler) checkRead(slot *Slot, read []string, from int, at fault.Position) bool {
	for i := from; i < len(read) && slot != nil && slot.Kinds == nil; i++ {
		others, _ := slot.Annotation("additionalProperties")
		_, isListed := slot.Fields[read[i]]
		isEnvelope := read[0] == "self" && i == 1 && slices.Contains([]string{"name", "kind", "metadata"}, read[i])
		if others == false && slot.Rest == nil && !isListed && !isEnvelope {
			hint := fault.Hint(read[i], slices.Sorted(maps.Keys(slot.Fields)))
			m.Diagnostics.Errorf(unknownField, "", at, "'%s' is not defined%s", strings.Join(read[:i+1], "."), hint)
			return false
		}
		slot = cmp.Or(slot.Field(read[i]), slot.Item())
	}
	return true
}

// checkMemberReferences makes sure that each reference to a family finds a member, whatever an instance writes.
func (x *expander) checkMemberReferences() {
	for _, reference := range x.sketch.references {
		named := x.families["resources."+reference.family]
		switch {
		case named == nil && reference.sources != nil && !x.sketch.hasMore(x.sketch.kind.Node):
			x.fail(fmt.Errorf("'%s' is no family, so it takes no index", reference.family), refMemberInvalid, reference.at)
		case named != nil && !slices.EqualFunc(named.sources, reference.sources, slices.Equal):
			x.fail(fmt.Errorf("'%s' is a family: name a member with one index for each of its %d repeats, from a repeat over the same collection, as in %[1]s[each.key]",
				reference.family, len(named.sources)), refMemberInvalid, reference.at)
		}
	}
}
