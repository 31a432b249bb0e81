package tracing

import (
	"fmt"
	"slices"
	"strings"

	"github.com/telo-operator/telo-operator/internal/kernel/lazy"
	"github.com/telo-operator/telo-operator/kernel/fault"
	"github.com/telo-operator/telo-operator/kernel/schema"
	"github.com/telo-operator/telo-operator/kernel/value"
)

// markKeyword puts a field of a contract on the spans of its calls, under the name that it gives.
const markKeyword = "x-telo-span-attribute"

// The codes of a mark that cannot be used.
const (
	markInvalid   = "SPAN_ATTRIBUTE_INVALID"
	markMisplaced = "SPAN_ATTRIBUTE_MISPLACED"
)

// maxVisits bounds the walk of a contract, whose references may fan out.
const maxVisits = 10_000

var attributeName = lazy.Regexp(`^[a-z][a-z0-9_]*(\.[a-z][a-z0-9_]*)*$`)

// Mark is a field of a contract that has the annotation x-telo-span-attribute. Its value is put on the span
// of each call.
type Mark struct {
	Attribute string
	Path      []string
}

// SetMarked adds the values that a call's inputs or result have at the marks.
func (s *Span) SetMarked(marks []Mark, v any) {
	for _, mark := range marks {
		found := v
		for _, key := range mark.Path {
			object, _ := found.(*value.Map)
			found = object.At(key)
		}
		// Inputs that broke their contract get here too.
		switch found.(type) {
		case string, bool, int64, float64:
			s.Set(mark.Attribute, found)
		}
	}
}

// ReadMarks returns the marks that a contract reaches, and what is wrong with those that it leaves out.
func ReadMarks(contract any, resolve schema.Resolver) ([]Mark, []*fault.Error) {
	reader := markReader{resolve: resolve}
	reader.visit(schema.Root(contract), nil, false)
	return reader.marks, reader.problems
}

type markReader struct {
	resolve  schema.Resolver
	inside   []*value.Map
	visits   int
	marks    []Mark
	problems []*fault.Error
}

// visit reads a schema at a path of properties. repeated is set under the items of a list or a map.
func (r *markReader) visit(at schema.Subschema, path []string, repeated bool) {
	r.visits++
	if at.Node == nil || r.visits > maxVisits || slices.Contains(r.inside, at.Node) {
		return
	}
	r.inside = append(r.inside, at.Node)
	defer func() { r.inside = r.inside[:len(r.inside)-1] }()
	if at.Node.Has(markKeyword) {
		r.read(at, path, repeated)
		return
	}
	if target, found := at.Follow(r.resolve); found {
		r.visit(target, path, repeated)
	}
	for _, branch := range at.Children(at.Node.At("allOf"), at.Node.At("anyOf"), at.Node.At("oneOf")) {
		r.visit(branch, path, repeated)
	}
	for key, property := range at.Node.Map("properties").All() {
		r.visit(at.Child(property), append(slices.Clip(path), key), repeated)
	}
	for _, item := range at.Children(at.Node.At("items"), at.Node.At("additionalProperties"), at.Node.Map("patternProperties").Values()) {
		r.visit(item, path, true)
	}
}

func (r *markReader) read(at schema.Subschema, path []string, repeated bool) {
	name := at.Node.Text(markKeyword)
	problem := func(code, why string) {
		message := fmt.Sprintf("%s at '%s' %s", markKeyword, strings.Join(path, "."), why)
		r.problems = append(r.problems, fault.New(code, "%s", message))
	}
	typed := at.Node
	if target, found := at.Follow(r.resolve); found {
		typed = target.Node.Merge(at.Node)
	}
	switch {
	case len(name) > 255 || !attributeName().MatchString(name):
		problem(markInvalid, "must be lower-case words joined by dots, such as order.id")
	case slices.Contains([]string{ResourceKindKey, ResourceNameKey, ErrorTypeKey, reasonKey}, name):
		problem(markInvalid, "names an attribute that the runtime sets")
	case repeated || len(path) == 0:
		problem(markMisplaced, "must be on a property, and not inside a list or a map")
	case typed.At("x-telo-sensitive") == true:
		problem(markMisplaced, "is on a sensitive field")
	case !isScalar(typed):
		problem(markMisplaced, "must be on text, a number or a boolean")
	default:
		r.marks = append(r.marks, Mark{Attribute: name, Path: path})
	}
}

func isScalar(node *value.Map) bool {
	types := node.List("type")
	if name := node.Text("type"); name != "" {
		types = []any{name}
	}
	if len(types) == 0 {
		return node.Has("enum") || node.Has("const")
	}
	return !slices.Contains(types, "object") && !slices.Contains(types, "array")
}
