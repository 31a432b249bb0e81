package program

import (
	"cmp"
	"errors"
	"slices"
	"strconv"

	"github.com/telo-operator/telo-operator/kernel/fault"
	"github.com/telo-operator/telo-operator/kernel/manifest"
	"github.com/telo-operator/telo-operator/kernel/value"
)

const (
	conditionInvalid = "BRANCH_CONDITION_INVALID"
	notExhaustive    = "BRANCH_NOT_EXHAUSTIVE"
)

// expansions is what one compilation knows of its choices and repeats.
type expansions struct {
	// planned holds the index of the value to assume for each input, in the order that they are met.
	planned []int
	// compilers holds the compiler of each module that this compilation has compiled itself. A kind's body
	// is expanded by that of its own module, even after the module is finished.
	compilers map[*Module]*moduleCompiler
	// copies counts the libraries that were compiled again, and specializing the bodies that are being expanded.
	copies, bodyDepth int
	// branches says of each branch in the root's documents whether it was taken.
	branches map[fault.Position]bool
	// substitutions holds what the names of repeats stand for in each expression of an expanded body.
	substitutions map[*manifest.Node]substitution
	// labels holds a stable name for each item of a list that has choices or repeats. See expander.items.
	labels map[*manifest.Node]string
}

func newExpansions(planned []int) expansions {
	return expansions{
		planned: planned, compilers: map[*Module]*moduleCompiler{}, branches: map[fault.Position]bool{},
		substitutions: map[*manifest.Node]substitution{}, labels: map[*manifest.Node]string{},
	}
}

// expander replaces choices (!if and !switch) and repeats (!for-each) with the plain nodes that they stand
// for. It runs before lowering, so the later stages never see these tags.
type expander struct {
	*moduleCompiler
	// site tells what the variables in conditions are.
	site site
	// families is nil outside a kind's body. It holds those of the body by their paths, such as resources.crons.
	families map[string]*family
	// sketch is set when a body is expanded without an instance.
	sketch *sketch
	failed bool
}

// tagContext is what a node inherits from the tags around it.
type tagContext struct {
	// loop is the innermost repeat.
	loop *repeatBinding
	// metadata is that of the outermost tag, if the node is a resource with a name.
	metadata *manifest.Node
	// member is set if the node is what a repeat emits for an element.
	member *member
}

// expandModule makes the choices in a module's documents, but for those in its kinds. It reports false if
// one could not be made.
func (m *moduleCompiler) expandModule(documents []*manifest.Node) ([]*manifest.Node, bool) {
	before, header := len(m.Diagnostics), m.module.Document.Node
	for _, document := range append([]*manifest.Node{header}, documents...) {
		formChecker{&m.Diagnostics}.document(document)
	}
	if len(m.Diagnostics) > before {
		return nil, false
	}
	x := &expander{moduleCompiler: m, site: site{use: m.use, block: m.module.Block}}
	m.module.Document.Node = x.expand(header, tagContext{})[0]
	var expanded []*manifest.Node
	for _, document := range documents {
		if isFixedKind(document.Get("kind").Text()) {
			expanded = append(expanded, document)
		} else {
			expanded = append(expanded, x.expand(document, tagContext{})...)
		}
	}
	return expanded, !x.failed
}

// fail reports an error, under its own code if it has one.
func (x *expander) fail(err error, code string, at fault.Position) {
	x.failed = true
	if !errors.Is(err, errReported) {
		x.report(err, code, "", at)
	}
}

// expand returns what stands in a node's place: nothing for a choice without a branch, and any number of
// nodes for a repeat.
func (x *expander) expand(node *manifest.Node, at tagContext) []*manifest.Node {
	if x.families != nil && !x.spendEffort(1, node.At) {
		x.failed = true
		return nil
	}
	if node.Expands() {
		at.metadata = cmp.Or(at.metadata, node.Get("metadata"))
		if node.Tag == manifest.TagForEach {
			return x.repeat(node, at)
		}
		if branch := x.choose(node, at); branch != nil {
			return x.expand(branch, at)
		}
		return nil
	}
	switch node.Shape {
	case manifest.List:
		node = x.items(node, at.loop)
	case manifest.Map:
		node = x.fields(node, at.loop)
	default:
		node = x.scalar(node, at.loop)
	}
	switch {
	case at.member != nil:
		node = x.identify(node, at)
	case at.metadata != nil:
		node = node.With("metadata", at.metadata)
	}
	return []*manifest.Node{node}
}

// items expands a list. An inline resource is named after its position, and its durable effects are keyed
// by that name. If a choice before it added or removed an item, it would become another resource. So in
// such a list each item is labelled by where it is written, and not by where it ends up.
func (x *expander) items(list *manifest.Node, within *repeatBinding) *manifest.Node {
	expanded := &manifest.Node{Shape: manifest.List, At: list.At}
	varies, taken := slices.ContainsFunc(list.Items, (*manifest.Node).Expands), map[string]int{}
	for i, written := range list.Items {
		for _, item := range x.expand(written, tagContext{loop: within}) {
			if varies && item.Shape == manifest.Map {
				label := cmp.Or(x.labels[item], strconv.Itoa(i))
				taken[label]++
				if taken[label] > 1 {
					label += "#" + strconv.Itoa(taken[label])
				}
				x.labels[item] = label
			}
			expanded.Items = append(expanded.Items, item)
		}
	}
	return expanded
}

// fields expands the values of a map, and adds the entries of the repeats under `...`.
func (x *expander) fields(node *manifest.Node, within *repeatBinding) *manifest.Node {
	expanded := &manifest.Node{Shape: manifest.Map, At: node.At}
	var taken map[string]bool
	for _, field := range node.Fields {
		if !isSplice(field) {
			for _, member := range x.expand(field.Value, tagContext{loop: within}) {
				expanded.Fields = append(expanded.Fields, manifest.Field{Key: field.Key, At: field.At, Value: member})
			}
			continue
		}
		if taken == nil {
			taken = map[string]bool{}
			for _, written := range node.Fields {
				taken[written.Key] = true
			}
		}
		for _, repeat := range splicesOf(field) {
			expanded.Fields = append(expanded.Fields, x.splice(repeat, within, taken)...)
		}
	}
	return expanded
}

// choose returns the branch that a choice takes, or nil.
func (x *expander) choose(choice *manifest.Node, at tagContext) *manifest.Node {
	condition := x.scalar(cmp.Or(choice.Get("if"), choice.Get("switch")), at.loop)
	if x.sketch != nil {
		return x.sketchChoice(choice, condition)
	}
	selector, err := x.decide(condition)
	var branch *manifest.Node
	if err == nil {
		branch, err = branchFor(choice, selector)
	}
	if err != nil {
		x.fail(err, conditionInvalid, condition.At)
		return nil
	}
	for _, written := range branchesOf(choice) {
		if x.families == nil && !x.isImported() && written.Value != choice.Get("default") {
			x.branches[written.At] = x.branches[written.At] || written.Value == branch
		}
	}
	return branch
}

// decide returns the value of a condition, a selector or a key.
func (x *expander) decide(node *manifest.Node) (any, error) {
	before := len(x.Diagnostics)
	e := x.expression(node, "")
	switch problems := x.Diagnostics[before:].Errors(); {
	case e == nil:
		return node.Value(), nil
	case x.families == nil && len(problems) > 0 && problems[0].Code == "FUNCTION_UNRESOLVED":
		x.Diagnostics = x.Diagnostics[:before]
		return nil, errors.New("a choice outside a kind's body is made before the module's functions are known, so it cannot call one")
	case len(e.Parts) == 0 || len(problems) > 0:
		return nil, errReported
	case varies(e):
		return nil, errors.New("a choice must come out the same each time, so it cannot read the clock or draw a random value")
	}
	x.mention(e)
	return x.site.decide(e)
}

// mention notes the inputs that an expression reads. The expression of a choice ends up in no resource, so
// those inputs would otherwise be reported as unused.
func (m *moduleCompiler) mention(e *Expr) {
	for _, read := range e.Reads() {
		if len(read) > 1 {
			m.mentioned[[2]string{read[0], read[1]}] = true
		}
	}
}

// branchFor returns the branch that a choice takes for the value of its condition. It is nil for an !if
// that is false and has no `else`.
func branchFor(choice *manifest.Node, selector any) (*manifest.Node, error) {
	if choice.Tag == manifest.TagIf {
		switch selector {
		case true:
			return choice.Get("then"), nil
		case false:
			return choice.Get("else"), nil
		}
		advice := ""
		if written := choice.Get("if"); written.Tag == "" && written.Text() != "" {
			advice = "; an expression needs the tag !cel"
		}
		return nil, fault.New(conditionInvalid, "`if` must give a boolean, not %s%s", value.TypeName(selector), advice)
	}
	key, err := caseKey(choice, selector)
	if err != nil {
		return nil, err
	}
	branch := cmp.Or(choice.Get("cases").Get(key), choice.Get("default"))
	if branch == nil {
		return nil, fault.Locate(fault.New(notExhaustive, "no case is '%s', and there is no `default`", key), "", choice.At)
	}
	return branch, nil
}

// caseKey returns a selector as a case spells it, after checking that each case is of its type.
func caseKey(choice *manifest.Node, selector any) (string, error) {
	fits := func(string) bool { return true }
	switch selector.(type) {
	case string:
	case bool:
		fits = func(key string) bool { return key == "true" || key == "false" }
	default:
		if _, isWhole := value.AsInt(selector); !isWhole {
			return "", fault.New(conditionInvalid, "`switch` must give text, an integer or a boolean, not %s", value.TypeName(selector))
		}
		fits = isIntegerKey
	}
	for _, written := range choice.Get("cases").Fields {
		if !fits(written.Key) {
			invalid := fault.New("BRANCH_CASE_KEY_INVALID", "the case '%s' is no %s, which is what `switch` gives", written.Key, value.TypeName(selector))
			return "", fault.Locate(invalid, "", written.At)
		}
	}
	return value.Text(selector)
}

func isIntegerKey(key string) bool {
	n, err := strconv.ParseInt(key, 10, 64)
	return err == nil && strconv.FormatInt(n, 10) == key
}
