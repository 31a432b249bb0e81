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
	"github.com/telo-operator/telo-operator/kernel/value"
)

// migrator applies the migrations of a module's libraries to the module's nodes, before anything reads
// them. A migration rewrites an old spelling of a library's kind to the present one, so that importers keep
// working.
//
// Some rules move fields from one resource to those that refer to it. That is safe only if every user takes
// them. So the migrator goes over the nodes twice. The first pass changes nothing, and counts for each
// resource the users whose rules would take its fields. The second rewrites each node after those under it.
type migrator struct {
	*moduleCompiler
	// rules holds those of each kind and type, by its ID.
	rules map[string][]*migrationRule
	// named holds the module's resources by name, as they are written.
	named map[string]*manifest.Node
	// references counts the references to each name. claims counts, for each resource, the users that take
	// over its fields.
	references map[string]int
	claims     map[*manifest.Node]int
	// counting is set during the first pass.
	counting bool
	// migrated holds the result of each document, and nil while that is being worked out.
	migrated map[*manifest.Node]*manifest.Node
	// written holds each rewritten node as its author wrote it.
	written  map[*manifest.Node]*manifest.Node
	reported map[findingKey]bool
	depth    int
}

// migrate returns a module's resources in their libraries' present spelling, and brings its targets and the
// bodies of its kinds to that too.
func (m *moduleCompiler) migrate(resources []*manifest.Node) []*manifest.Node {
	if !slices.ContainsFunc(m.Modules, func(library *Module) bool { return library.migrations != nil }) {
		return resources
	}
	g := m.newMigrator(resources)
	g.counting = true
	g.all(resources)
	g.counting, g.migrated = false, map[*manifest.Node]*manifest.Node{}
	return g.all(resources)
}

func (m *moduleCompiler) newMigrator(resources []*manifest.Node) *migrator {
	g := &migrator{
		moduleCompiler: m, rules: map[string][]*migrationRule{}, named: map[string]*manifest.Node{}, references: map[string]int{},
		claims: map[*manifest.Node]int{}, migrated: map[*manifest.Node]*manifest.Node{}, written: map[*manifest.Node]*manifest.Node{},
		reported: map[findingKey]bool{},
	}
	for _, library := range m.Modules {
		for _, rule := range library.migrations {
			g.rules[rule.typeID()] = append(g.rules[rule.typeID()], rule)
		}
	}
	header := m.module.Document.Node
	documents := append(slices.Clone(resources), header)
	for _, kind := range m.module.Kinds {
		documents = append(documents, kind.Node)
	}
	for _, imported := range m.module.Imports {
		if imported.Node.Get("kind") != nil {
			documents = append(documents, imported.Node)
		}
	}
	for _, document := range documents {
		document.Contains(func(node *manifest.Node) bool {
			if node.Tag == manifest.TagRef {
				g.references[referencedName(node)]++
			}
			return false
		})
	}
	for _, exported := range header.Get("exports").Get("resources").Elements() {
		g.references[exported.Text()]++
	}
	for _, resource := range resources {
		g.named[resource.Get("metadata").Get("name").Text()] = resource
	}
	return g
}

func referencedName(reference *manifest.Node) string {
	name, _ := reference.Scalar.(string)
	return strings.TrimPrefix(name, "Self.")
}

// all goes once over the module's resources, the bodies of its kinds, its imports and its header. It
// returns the resources, and updates the others in place.
func (g *migrator) all(resources []*manifest.Node) []*manifest.Node {
	migrated := make([]*manifest.Node, len(resources))
	for i, resource := range resources {
		migrated[i] = g.document(resource)
	}
	inFields := func(holder *manifest.Node, keys ...string) *manifest.Node {
		for _, key := range keys {
			if field := holder.Get(key); field != nil {
				holder = holder.With(key, g.walk(field, nil, true))
			}
		}
		return holder
	}
	for _, kind := range g.module.Kinds {
		kind.Node = inFields(kind.Node, "resources", "targets")
	}
	for _, imported := range g.module.Block.Resources {
		imported.Node = inFields(imported.Node, "resources")
	}
	header := g.module.Document
	header.Node = g.retyped(g.retyped(inFields(header.Node, "targets"), "resources"), "needs")
	return migrated
}

// document migrates one document, once. It returns nil for one that is asked for while it is being
// migrated, which means a cycle.
func (g *migrator) document(node *manifest.Node) *manifest.Node {
	if result, begun := g.migrated[node]; begun {
		return result
	}
	g.migrated[node] = nil
	g.migrated[node] = g.walk(node, nil, true)
	return g.migrated[node]
}

// walk migrates a node that stands in a slot. Where no schema tells what stands, untyped says whether a map with
// a `kind` is a resource, rather than data that looks like one.
func (g *migrator) walk(node *manifest.Node, slot *Slot, untyped bool) *manifest.Node {
	if node.Shape == manifest.Scalar && slot == nil {
		return node
	}
	if node.Expands() {
		return g.walkBranches(node, slot, untyped)
	}
	result := g.walkMembers(node, slot, untyped)
	if g.counting {
		g.claim(node, g.rulesFor(node, slot, untyped))
		return node
	}
	g.written[result] = cmp.Or(g.written[node], node)
	result = g.rewrite(result, slot, untyped)
	if g.hoisted[node] || g.labels[node] != "" {
		g.hoisted[result], g.labels[result] = g.hoisted[node], g.labels[node]
	}
	return result
}

// walkBranches migrates every branch of a choice or a repeat that has not been expanded yet.
func (g *migrator) walkBranches(tag *manifest.Node, slot *Slot, untyped bool) *manifest.Node {
	for _, key := range []string{"then", "else", "default", "emit"} {
		switch branch := tag.Get(key); {
		case branch == nil:
		case key == "emit" && branch.Shape == manifest.List && tag.Get("key") == nil:
			tag = tag.With(key, g.walk(branch, &Slot{Items: slot}, untyped))
		default:
			tag = tag.With(key, g.walk(branch, slot, untyped))
		}
	}
	for _, written := range tag.Get("cases").Entries() {
		tag = tag.With("cases", tag.Get("cases").With(written.Key, g.walk(written.Value, slot, untyped)))
	}
	return tag
}

// walkMembers migrates the items or the fields of a node. In a resource it switches to the slots of that
// resource's kind.
func (g *migrator) walkMembers(node *manifest.Node, slot *Slot, untyped bool) *manifest.Node {
	if declaresResource(node, slot, untyped) {
		// A kind of this module has no slots yet, and one with migrations may have had fields that it no longer has.
		link, _ := g.lookupKind(node.Get("kind").Text())
		slot, untyped = nil, true
		if link.Kind != nil && link.Kind.Slots() != nil {
			slot, untyped = link.Kind.Slots(), link.Kind.Module.migrations != nil
		}
	} else if slot != nil && slot.Fields == nil && slot.Rest == nil && slot.Items == nil {
		untyped = false
	}
	if node.Shape == manifest.Scalar || !g.spendEffort(len(node.Items)+len(node.Fields), node.At) {
		return node
	}
	walked := &manifest.Node{Shape: node.Shape, At: node.At, Items: slices.Clone(node.Items), Fields: slices.Clone(node.Fields)}
	for i, item := range node.Items {
		if slot != nil && slot.Scope != nil {
			walked.Items[i] = g.walk(item, nil, true)
		} else {
			walked.Items[i] = g.walk(item, slot.Item(), untyped)
		}
	}
	for i, field := range node.Fields {
		walked.Fields[i].Value = g.walk(field.Value, slot.Field(field.Key), untyped)
	}
	return walked
}

func declaresResource(node *manifest.Node, slot *Slot, untyped bool) bool {
	return isResource(node) && ((slot == nil && untyped) || (slot != nil && slot.Kinds != nil))
}

// kindID returns the ID of the kind that a node names, which its library may no longer have.
func (g *migrator) kindID(node *manifest.Node) string {
	alias, name, _ := strings.Cut(node.Get("kind").Text(), ".")
	imported := g.module.Imports[alias]
	if imported == nil || imported.Import == nil {
		return ""
	}
	if link, _ := imported.Import.exportedKind(name); link.Kind != nil {
		return link.Kind.ID
	}
	return imported.Import.ID + "/" + name
}

// rulesFor returns the rules that may apply to a node: those of its kind, and those of the named types that
// its slot refers to.
func (g *migrator) rulesFor(node *manifest.Node, slot *Slot, untyped bool) []*migrationRule {
	var rules []*migrationRule
	if declaresResource(node, slot, untyped) {
		rules = append(rules, g.rules[g.kindID(node)]...)
	}
	if slot != nil {
		for _, sub := range slot.Schemas {
			rules = append(rules, g.rules[strings.TrimPrefix(sub.Node.Text("$ref"), "telo://")]...)
		}
	}
	return rules
}

// referent returns the resource that a binding names in a node, as it is written.
func (g *migrator) referent(node, binding *manifest.Node) *manifest.Node {
	switch held := node.Find(schema.PointerKeys(binding.Get("at").Text())...); {
	case held != nil && held.Tag == manifest.TagRef:
		return g.named[referencedName(held)]
	case isResource(held):
		return cmp.Or(g.written[held], held)
	}
	return nil
}

// claim counts the resources whose fields the first rule that matches a node would take over.
func (g *migrator) claim(node *manifest.Node, rules []*migrationRule) {
	for _, rule := range rules {
		if rule.node.Get("resolve") == nil || !matches(rule.node.Get("match"), node) {
			continue
		}
		for _, binding := range rule.node.Get("resolve").Entries() {
			giver, referent := rule.giverIn(rule.library.migrations, binding.Value), g.referent(node, binding.Value)
			if giver != nil && referent != nil && g.kindID(referent) == giver.typeID() && matches(giver.node.Get("match"), referent) {
				g.claims[referent]++
			}
		}
		return
	}
}

// isHandedOver reports whether all who use a resource take over its fields.
func (g *migrator) isHandedOver(written *manifest.Node) bool {
	uses := 1
	if name := written.Get("metadata").Get("name").Text(); g.named[name] == written {
		uses = g.references[name]
	}
	return written != nil && uses > 0 && g.claims[written] == uses
}

// recognizes reports whether a rule matches a node, and the resources whose fields it would take are free
// to give them.
func (g *migrator) recognizes(rule *migrationRule, node *manifest.Node) bool {
	return matches(rule.node.Get("match"), node) && !slices.ContainsFunc(rule.node.Get("resolve").Entries(), func(binding manifest.Field) bool {
		return binding.Value.Get("before") != nil && !g.isHandedOver(g.referent(node, binding.Value))
	})
}

// rewrite applies rules until none is left, each once. After a failure the node stays as it was.
func (g *migrator) rewrite(node *manifest.Node, slot *Slot, untyped bool) *manifest.Node {
	var fired []*migrationRule
	result, written := node, g.written[node]
	for {
		recognized := slices.DeleteFunc(g.rulesFor(result, slot, untyped), func(rule *migrationRule) bool { return !g.recognizes(rule, result) })
		if len(recognized) == 0 {
			break
		}
		next := slices.IndexFunc(recognized, func(rule *migrationRule) bool {
			return !slices.Contains(fired, rule) && (!rule.handsOver || g.isHandedOver(written))
		})
		rule := recognized[max(next, 0)]
		var err error
		switch {
		case next >= 0:
			result, err = g.apply(rule, result, slot, untyped)
		case slices.Contains(fired, rule):
			err = errors.New("its result has the old spelling too")
		default:
			err = errors.New("the resource's fields move to those that use it, and not all of those can take them")
		}
		if err != nil {
			g.reportOnce(fault.Diagnostic{Code: migrationFailed, At: node.At, Message: fmt.Sprintf("the migration %s of '%s' failed: %v", rule.code, rule.library.Name, err)})
			return node
		}
		fired, g.written[result] = append(fired, rule), written
	}
	for _, rule := range fired {
		g.advise(rule, node.At)
	}
	return result
}

const migrationFailed = "MIGRATION_FAILED"

// apply applies one rule to a node, and then migrates what the rule has written.
func (g *migrator) apply(rule *migrationRule, node *manifest.Node, slot *Slot, untyped bool) (*manifest.Node, error) {
	bound := map[string]*manifest.Node{}
	for _, binding := range rule.node.Get("resolve").Entries() {
		referent := g.referent(node, binding.Value)
		if referent != nil && binding.Value.Get("before") == nil {
			referent = g.document(referent)
		}
		if referent == nil {
			return nil, fmt.Errorf("%s must be a resource of this module, and one that does not lead back here", binding.Value.Get("at").Text())
		}
		bound[binding.Key] = referent
	}
	set, err := g.spelled(rule.node.Get("set"), rule.library, node.At)
	if err != nil {
		return nil, err
	}
	changed, err := rule.change(node, set, bound)
	if err != nil {
		return nil, err
	}
	if g.depth == value.MaxDepth || !g.spendEffort(len(g.module.Imports), node.At) {
		return nil, errors.New("it does not come to an end")
	}
	g.depth++
	defer func() { g.depth-- }()
	return g.walkMembers(changed, slot, untyped), nil
}

// spelled returns a rule's `set` as if it were written at a position, with its kinds under the module's aliases.
func (g *migrator) spelled(set *manifest.Node, library *Module, at fault.Position) (_ *manifest.Node, err error) {
	if set == nil {
		return nil, nil
	}
	node := manifest.NodeOf(set.Value(), at)
	node.Contains(func(part *manifest.Node) bool {
		if kind := part.Get("kind"); strings.HasPrefix(kind.Text(), "Self.") {
			kind.Scalar, err = g.aliased(library, ownName(kind))
		}
		return err != nil
	})
	return node, err
}

// aliased returns the name that a kind of a library has in the module.
func (g *migrator) aliased(library *Module, name string) (string, error) {
	for _, alias := range slices.Sorted(maps.Keys(g.module.Imports)) {
		if imported := g.module.Imports[alias].Import; imported != nil {
			if link, _ := imported.exportedKind(name); imported == library || (link.Kind != nil && link.Kind.Module == library) {
				return alias + "." + name, nil
			}
		}
	}
	return "", fmt.Errorf("it writes the kind %s, so import that library here", name)
}

// retyped replaces the removed kinds in a section of the header whose entries have nothing but a kind.
func (g *migrator) retyped(header *manifest.Node, section string) *manifest.Node {
	for _, entry := range header.Get(section).Entries() {
		for followed := 0; !g.counting && followed < maxAncestors; followed++ {
			rules := g.rules[g.kindID(entry.Value)]
			i := slices.IndexFunc(rules, func(rule *migrationRule) bool { return !rule.handsOver && rule.node.Get("set").Get("kind") != nil })
			if i < 0 || rules[i].library.kindsByName[rules[i].rewrites] != nil {
				break
			}
			kind, _ := g.aliased(rules[i].library, ownName(rules[i].node.Get("set").Get("kind")))
			entry.Value = entry.Value.With("kind", manifest.NodeOf(kind, entry.At))
			header = header.With(section, header.Get(section).With(entry.Key, entry.Value))
			g.advise(rules[i], entry.At)
		}
	}
	return header
}

// advise warns of an old spelling, in the root's own files. A migration that is only a hint says nothing, since
// `check --strict` would fail on it.
func (g *migrator) advise(rule *migrationRule, at fault.Position) {
	if !g.isImported() && cmp.Or(rule.entry.Get("severity").Text(), "warning") == "warning" {
		message := fmt.Sprintf("'%s' reads this in its present spelling: %s", rule.library.Name, strings.TrimSpace(rule.entry.Get("reason").Text()))
		g.reportOnce(fault.Diagnostic{Code: rule.code, Advice: true, At: at, Message: message})
	}
}

func (g *migrator) reportOnce(problem fault.Diagnostic) {
	if key := (findingKey{code: problem.Code, at: problem.At}); !g.reported[key] {
		g.reported[key], g.Diagnostics = true, append(g.Diagnostics, problem)
	}
}
