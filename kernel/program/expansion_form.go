package program

import (
	"regexp"
	"slices"

	"github.com/telo-operator/telo-operator/kernel/fault"
	"github.com/telo-operator/telo-operator/kernel/manifest"
)

// This file checks how `!if`, `!switch` and `!for-each` are written, and where. The expansion relies on it.

const (
	branchShapeInvalid = "BRANCH_SHAPE_INVALID"
	repeatShapeInvalid = "REPEAT_SHAPE_INVALID"
	repeatEmitInvalid  = "REPEAT_EMIT_INVALID"

	// spliceKey is the key under which a repeat adds entries to a map.
	spliceKey = "..."
)

// bodyFields are the fields of a definition in which the tags may stand.
var bodyFields = []string{"resources", "targets", "invoke", "run", "provide", "mount", "inputs", "result"}

// role is what a node is to the one that holds it.
type role uint8

const (
	asValue role = iota
	asItem
	// asDeclaration is a resource with a name: a document, an entry of a body, or a member of a scope.
	asDeclaration
	asSplice
	// asFixed is the same in every configuration.
	asFixed
)

// formPosition describes where a node stands, which decides the tags that it may have.
type formPosition struct {
	role   role
	inBody bool
	// inTag is set for a branch or an `emit`, and inFamily if that must give a resource for each element.
	inTag, inFamily bool
	// loops holds the names that the repeats around it bind.
	loops []string
}

// holding returns the position of a child with the given role.
func (p formPosition) holding(r role) formPosition {
	if p.role == asFixed {
		return p
	}
	return formPosition{role: r, inBody: p.inBody, loops: p.loops}
}

// formChecker checks the form of the tags in a document, before any is expanded.
type formChecker struct{ diagnostics *fault.Diagnostics }

func (f formChecker) fail(code string, at fault.Position, format string, args ...any) {
	f.diagnostics.Errorf(code, "", at, format, args...)
}

func (f formChecker) document(document *manifest.Node) {
	kind := document.Get("kind").Text()
	if document.Expands() || !isFixedKind(kind) {
		f.check(document, formPosition{role: asDeclaration})
		return
	}
	for _, field := range document.Fields {
		switch inBody := kind == definitionKind && slices.Contains(bodyFields, field.Key); {
		case inBody && field.Key == "resources":
			f.list(field.Value, formPosition{inBody: true}, asDeclaration)
		case inBody:
			f.check(field.Value, formPosition{inBody: true})
		case kind == applicationKind && field.Key == "targets" && !field.Value.Expands():
			f.check(field.Value, formPosition{})
		default:
			f.check(field.Value, formPosition{role: asFixed})
		}
	}
}

// isFixedKind reports whether documents of a kind must be the same in every configuration.
func isFixedKind(kind string) bool {
	return slices.Contains([]string{applicationKind, libraryKind, importKind, definitionKind, abstractKind, "Telo.NeedType"}, kind)
}

// check checks the tags in and under a node.
func (f formChecker) check(node *manifest.Node, at formPosition) {
	switch {
	case node.Tag == manifest.TagForEach:
		f.repeat(node, at)
	case node.Expands():
		f.choice(node, at)
	case node.Shape == manifest.List:
		f.list(node, at, asItem)
	default:
		f.fields(node, at)
	}
}

func (f formChecker) fields(node *manifest.Node, at formPosition) {
	kind := node.Get("kind")
	if kind.Text() == importKind {
		at.role = asFixed
	}
	for _, field := range node.Fields {
		switch {
		case isSplice(field):
			for _, repeat := range splicesOf(field) {
				f.repeat(repeat, at.holding(asSplice))
			}
		case field.Key == "with" && kind != nil:
			f.list(field.Value, at.holding(asValue), asDeclaration)
		case field.Key == "metadata" && kind != nil:
			f.check(field.Value, formPosition{role: asFixed, inBody: at.inBody})
		default:
			f.check(field.Value, at.holding(asValue))
		}
	}
}

func (f formChecker) list(node *manifest.Node, at formPosition, items role) {
	if node.Shape != manifest.List || node.Expands() {
		f.check(node, at)
		return
	}
	for _, item := range node.Items {
		f.check(item, at.holding(items))
	}
}

// isSplice reports whether a field adds entries to its map by a repeat. A key `...` with any other value is
// ordinary data.
func isSplice(field manifest.Field) bool {
	if field.Key != spliceKey {
		return false
	}
	repeats := splicesOf(field)
	return len(repeats) > 0 && !slices.ContainsFunc(repeats, func(repeat *manifest.Node) bool { return repeat.Tag != manifest.TagForEach })
}

func splicesOf(field manifest.Field) []*manifest.Node {
	if field.Value.Shape == manifest.List && !field.Value.Expands() {
		return field.Value.Items
	}
	return []*manifest.Node{field.Value}
}

// hasKeys reports whether a tag's map has all the required keys, and no others than the optional ones.
func (f formChecker) hasKeys(node *manifest.Node, at formPosition, code string, required []string, optional ...string) bool {
	if at.role == asDeclaration && !at.inTag {
		required = append(required, "metadata")
	}
	if node.Shape != manifest.Map {
		f.fail(code, node.At, "%s takes a map with the keys %v", node.Tag, required)
		return false
	}
	known := slices.Concat(required, optional)
	for _, field := range node.Fields {
		if !slices.Contains(known, field.Key) {
			f.fail(code, field.At, "%s has no key '%s' here%s", node.Tag, field.Key, fault.Hint(field.Key, known))
			return false
		}
	}
	for _, key := range required {
		if node.Get(key) == nil {
			f.fail(code, node.At, "%s needs `%s` here", node.Tag, key)
			return false
		}
	}
	if metadata := node.Get("metadata"); metadata != nil && (metadata.Get("name").Text() == "" || holdsExpression(metadata.Get("name"))) {
		f.fail(code, metadata.At, "%s needs a `metadata.name` that is written out", node.Tag)
		return false
	}
	return true
}

func (f formChecker) choice(node *manifest.Node, at formPosition) {
	required, optional := []string{"if", "then"}, "else"
	if node.Tag == manifest.TagSwitch {
		required, optional = []string{"switch", "cases"}, "default"
	}
	switch cases := node.Get("cases"); {
	case at.role == asFixed:
		f.fail("BRANCH_POSITION_INVALID", node.At, "%s chooses only in a resource, in a kind's body or among an application's targets; this must be the same in every configuration", node.Tag)
	case !f.hasKeys(node, at, branchShapeInvalid, required, optional):
	case cases != nil && (len(cases.Fields) == 0 || cases.Expands()):
		f.fail(branchShapeInvalid, cases.At, "`cases` is a map from each value to its branch")
	case at.inFamily && node.Tag == manifest.TagIf && node.Get("else") == nil:
		f.fail(repeatEmitInvalid, node.At, "each element of a family has a resource, so this !if needs `else`")
	default:
		at.inTag = true
		for _, branch := range branchesOf(node) {
			if at.role != asDeclaration || f.isUnnamedResource(branch.Value, "BRANCH_CASE_INVALID") {
				f.check(branch.Value, at)
			}
		}
	}
}

// branchesOf returns the branches of a choice. That for all other values comes last.
func branchesOf(choice *manifest.Node) []manifest.Field {
	branches := slices.Clone(choice.Get("cases").Entries())
	for _, key := range []string{"then", "else", "default"} {
		if branch := choice.Get(key); branch != nil {
			branches = append(branches, manifest.Field{Key: key, At: choice.Locate(key), Value: branch})
		}
	}
	return branches
}

func (f formChecker) isUnnamedResource(node *manifest.Node, code string) bool {
	kind := node.Get("kind")
	fits := node.Expands() || (kind != nil && !isFixedKind(kind.Text()) && node.Get("metadata") == nil)
	if !fits {
		f.fail(code, node.At, "this must be one resource, with `kind` and without `metadata`; the name stands on the outermost tag")
	}
	return fits
}

var bindingName = regexp.MustCompile(`^[A-Za-z_][A-Za-z0-9_]*$`)

// reservedNames are those that a repeat's binding would hide, or that no expression can read.
var reservedNames = []string{
	"self", "variables", "secrets", "ports", "module", "resources", "steps", "inputs", "request", "result", "error", "item", "index",
	"as", "break", "const", "continue", "else", "false", "for", "function", "if", "import", "in",
	"let", "loop", "namespace", "null", "package", "return", "true", "var", "void", "while",
}

// bindingOf returns the name that a repeat gives its element.
func bindingOf(repeat *manifest.Node) string {
	if as := repeat.Get("as"); as != nil {
		return as.Text()
	}
	return "each"
}

func (f formChecker) repeat(node *manifest.Node, at formPosition) {
	required, optional := []string{"in", "emit"}, []string{"as"}
	if at.role == asSplice {
		required = append(required, "key")
	} else if at.role == asItem && !at.inTag {
		optional = append(optional, "name")
	}
	switch name := bindingOf(node); {
	case !at.inBody || at.role == asFixed:
		f.fail("REPEAT_OUTSIDE_TEMPLATE", node.At, "!for-each works only in a kind's body, over what an instance of the kind writes")
	case at.role == asValue:
		f.fail("REPEAT_POSITION_INVALID", node.At, "!for-each gives items or entries, and no value; write it as an item of a list, or under the key `...`")
	case !f.hasKeys(node, at, repeatShapeInvalid, required, optional...):
	case !bindingName.MatchString(name):
		f.fail("INVALID_NAME", node.Locate("as"), "`as` must match /%s/", bindingName)
	case slices.Contains(reservedNames, name) || slices.Contains(at.loops, name):
		f.fail("BINDING_NAME_RESERVED", node.Locate("as"), "the name '%s' is taken here; give the element another with `as`", name)
	default:
		at.inTag, at.loops = true, append(slices.Clip(at.loops), name)
		f.emit(node, at)
	}
}

// emit checks what a repeat emits, which depends on where the repeat stands.
func (f formChecker) emit(repeat *manifest.Node, at formPosition) {
	emit := repeat.Get("emit")
	emitted := []*manifest.Node{emit}
	switch {
	case at.role == asDeclaration:
		at.inFamily = true
		if !f.isUnnamedResource(emit, repeatEmitInvalid) {
			return
		}
	case at.role == asSplice:
		at = at.holding(asValue)
	case repeat.Get("name") != nil:
		if emit.Shape != manifest.Map || emit.Tag == manifest.TagForEach || emit.Get("name") != nil || repeat.Get("name").Text() == "" {
			f.fail(repeatEmitInvalid, emit.At, "a repeat with a `name` emits one step, which has no name of its own")
			return
		}
	case emit.Shape == manifest.List && !emit.Expands():
		emitted = emit.Items
	}
	for _, node := range emitted {
		if at.role != asDeclaration && isResource(node) && node.Get("metadata") != nil {
			f.fail(repeatEmitInvalid, node.Locate("metadata"), "every element would declare this name; leave `metadata` out")
		}
		f.check(node, at)
	}
}

// isResource tells a resource from data that has a `kind` too, such as a Kubernetes object.
func isResource(node *manifest.Node) bool {
	return qualifiedKind().MatchString(node.Get("kind").Text())
}
