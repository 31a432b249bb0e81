package program

import (
	"cmp"
	"errors"
	"fmt"
	"slices"
	"strconv"
	"strings"

	"github.com/telo-operator/telo-operator/kernel/manifest"
	"github.com/telo-operator/telo-operator/kernel/schema"
	"github.com/telo-operator/telo-operator/kernel/value"
)

// migrationRule is one rule of a library's `migrations`. It rewrites an old spelling of one of the library's
// own kinds or types, wherever an importer has it.
type migrationRule struct {
	library *Module
	code    string
	// entry is the whole migration, and node this rule of it.
	entry, node *manifest.Node
	// rewrites is the name of the kind or the type.
	rewrites string
	// handsOver is set if this rule drops fields that other rules copy to the resource's users. It then
	// fires only if they all do.
	handsOver bool
}

// readMigrations returns a library's rules in the order that they are tried.
func readMigrations(library *Module) []*migrationRule {
	entries := slices.Clone(library.Document.Node.Get("migrations").Entries())
	slices.SortFunc(entries, func(a, b manifest.Field) int { return cmp.Compare(a.Key, b.Key) })
	var rules []*migrationRule
	for _, entry := range entries {
		for _, node := range entry.Value.Get("rules").Elements() {
			rules = append(rules, &migrationRule{library: library, code: entry.Key, entry: entry.Value, node: node, rewrites: ownName(node.Get("rewrite"))})
		}
	}
	for _, rule := range rules {
		for _, binding := range rule.node.Get("resolve").Entries() {
			if giver := rule.giverIn(rules, binding.Value); giver != nil {
				giver.handsOver = true
			}
		}
	}
	return rules
}

func ownName(node *manifest.Node) string { return strings.TrimPrefix(node.Text(), "Self.") }

// giverIn returns the rule that a binding's `before` names, or nil. The binding reads its resource as it
// was before that rule dropped its fields.
func (r *migrationRule) giverIn(rules []*migrationRule, binding *manifest.Node) *migrationRule {
	for _, other := range rules {
		if binding.Get("before") != nil && other.code == r.code && other.rewrites == ownName(binding.Get("before")) {
			return other
		}
	}
	return nil
}

// typeID returns the ID of the kind, which is also the path of a `$ref` to the type.
func (r *migrationRule) typeID() string { return r.library.ID + "/" + r.rewrites }

// matches reports whether a node has the shape that a matcher describes. An expression or a reference
// counts as present, but has no type or value that could match.
func matches(matcher, node *manifest.Node) bool {
	var allowed []*manifest.Node
	if only := matcher.Get("const"); only != nil {
		allowed = append(allowed, only)
	}
	allowed = append(allowed, matcher.Get("enum").Elements()...)
	isData := node.Tag == "" && !holdsExpression(node)
	if allowed != nil && (!isData || !slices.ContainsFunc(allowed, func(v *manifest.Node) bool { return value.Equal(v.Value(), node.Value()) })) {
		return false
	}
	if types := texts(matcher.Get("type").Value()); types != nil && (!isData || !hasType(node, types)) {
		return false
	}
	if !isData {
		return true
	}
	if node.Shape == manifest.Map && slices.ContainsFunc(matcher.Get("required").Elements(), func(key *manifest.Node) bool { return node.Get(key.Text()) == nil }) {
		return false
	}
	for _, property := range matcher.Get("properties").Entries() {
		if member := node.Get(property.Key); member != nil && (property.Value.Scalar == false || !matches(property.Value, member)) {
			return false
		}
	}
	return matcher.Get("items") == nil || !slices.ContainsFunc(node.Items, func(item *manifest.Node) bool { return !matches(matcher.Get("items"), item) })
}

func hasType(node *manifest.Node, types []string) bool {
	switch node.Shape {
	case manifest.Map:
		return slices.Contains(types, "object")
	case manifest.List:
		return slices.Contains(types, "array")
	default:
		_, isWhole := value.AsInt(node.Scalar)
		return slices.Contains(types, value.TypeName(node.Scalar)) || (isWhole && slices.Contains(types, "integer"))
	}
}

// change returns a node as the rule leaves it. set is the rule's own, with its kinds spelled for the importer,
// and bound holds the resources of its `resolve`.
func (r *migrationRule) change(node, set *manifest.Node, bound map[string]*manifest.Node) (changed *manifest.Node, err error) {
	var dropped [][]string
	for _, pointer := range r.node.Get("remove").Elements() {
		dropped = append(dropped, schema.PointerKeys(pointer.Text()))
	}
	for _, move := range r.node.Get("move").Entries() {
		dropped = append(dropped, schema.PointerKeys(move.Key))
	}
	changed = without(node, dropped)
	if set != nil {
		changed, err = merged(changed, set)
		if err != nil {
			return nil, err
		}
	}
	for _, transfer := range slices.Concat(r.node.Get("move").Entries(), r.node.Get("copy").Entries()) {
		from, pointer := node, transfer.Key
		if binding, rest, isBound := strings.Cut(pointer, "#"); isBound {
			from, pointer = bound[binding], rest
		}
		if source := from.Find(schema.PointerKeys(pointer)...); source != nil {
			changed, err = placed(changed, schema.PointerKeys(transfer.Value.Text()), source)
			if err != nil {
				return nil, fmt.Errorf("cannot write %s: %w", transfer.Value.Text(), err)
			}
		}
	}
	return changed, nil
}

// without returns a node that lacks what some paths lead to.
func without(node *manifest.Node, paths [][]string) *manifest.Node {
	if len(paths) == 0 || node.Tag != "" || node.Shape == manifest.Scalar {
		return node
	}
	// under returns the paths that go on below a key, and reports false if one ends there.
	under := func(key string) (rest [][]string, isKept bool) {
		for _, path := range paths {
			if len(path) == 1 && path[0] == key {
				return nil, false
			} else if len(path) > 1 && path[0] == key {
				rest = append(rest, path[1:])
			}
		}
		return rest, true
	}
	kept := &manifest.Node{Shape: node.Shape, At: node.At}
	for _, field := range node.Fields {
		if rest, isKept := under(field.Key); isKept {
			kept.Fields = append(kept.Fields, manifest.Field{Key: field.Key, At: field.At, Value: without(field.Value, rest)})
		}
	}
	for i, item := range node.Items {
		if rest, isKept := under(strconv.Itoa(i)); isKept {
			kept.Items = append(kept.Items, without(item, rest))
		}
	}
	return kept
}

// merged lays the plain data of a rule's `set` over a node. Maps are merged, and anything else is replaced.
func merged(node, set *manifest.Node) (*manifest.Node, error) {
	if node == nil || set.Shape != manifest.Map {
		return set, nil
	}
	if node.Shape != manifest.Map || node.Tag != "" {
		return nil, fmt.Errorf("what stands at line %d is no plain map, so nothing can be set in it", node.At.Line)
	}
	for _, field := range set.Fields {
		member, err := merged(node.Get(field.Key), field.Value)
		if err != nil {
			return nil, err
		}
		node = node.With(field.Key, member)
	}
	return node, nil
}

// placed returns a node with another at a path, as JSON Patch's `add` does. It makes the maps and lists on the
// way, and replaces nothing.
func placed(holder *manifest.Node, path []string, node *manifest.Node) (*manifest.Node, error) {
	if len(path) == 0 {
		if holder != nil {
			return nil, errors.New("it is written already")
		}
		return node, nil
	}
	key := path[0]
	if holder == nil {
		holder = &manifest.Node{Shape: manifest.Map, At: node.At}
		if key == "-" || isIntegerKey(key) {
			holder.Shape = manifest.List
		}
	}
	if holder.Tag != "" || holder.Shape == manifest.Scalar {
		return nil, fmt.Errorf("what stands at line %d is no plain map or list", holder.At.Line)
	}
	if holder.Shape == manifest.Map {
		member, err := placed(holder.Get(key), path[1:], node)
		if err != nil {
			return nil, err
		}
		return holder.With(key, member), nil
	}
	i, err := strconv.Atoi(key)
	if key == "-" {
		i = len(holder.Items)
	} else if err != nil || i < 0 || i > len(holder.Items) {
		return nil, fmt.Errorf("the list has no place '%s'", key)
	}
	list := &manifest.Node{Shape: manifest.List, At: holder.At, Items: slices.Clone(holder.Items)}
	if len(path) == 1 || i == len(list.Items) {
		list.Items = slices.Insert(list.Items, i, nil)
	}
	list.Items[i], err = placed(list.Items[i], path[1:], node)
	return list, err
}
