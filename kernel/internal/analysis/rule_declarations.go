package analysis

import (
	"cmp"
	"slices"
	"strings"

	"github.com/telo-operator/telo-operator/kernel/expr"
	"github.com/telo-operator/telo-operator/kernel/fault"
	"github.com/telo-operator/telo-operator/kernel/manifest"
	"github.com/telo-operator/telo-operator/kernel/program"
)

// ruleFamily is one of the two annotations that hold rules.
type ruleFamily struct {
	keyword string
	// prefix starts the family's codes.
	prefix string
}

func resourceRules() ruleFamily { return ruleFamily{"x-telo-resource-rules", "RESOURCE_RULE_"} }
func referrerRules() ruleFamily { return ruleFamily{"x-telo-referrer-rules", "REFERRER_RULE_"} }

// rule is a condition that a kind puts on its resources, or on those that refer to them.
type rule struct {
	ruleFamily
	author        *program.Kind
	node          *manifest.Node
	condition     *expr.Expr
	uses          []expr.Use
	code, message string
	// referrer is the kind of the referrers that the rule is for, or nil for all.
	referrer *program.Kind
	// in names the collections whose members are judged, and resolve the references that are read through.
	in      pointer
	resolve trails
	// peers names a collection of the referrer, and coReferrers a reference. Each is nil unless it is written.
	peers, coReferrers pointer
	reachable          *reach
	// defective is set once the rule has failed to give an answer.
	defective bool
}

// reach asks for the references of one use to one kind, behind references of some uses.
type reach struct {
	kind    *program.Kind
	use     string
	through []string
}

type rulesKey struct {
	ruleFamily
	kind *program.Kind
}

func (c *checker) checkRuleDeclarations(kind *program.Kind) {
	c.rulesOf(kind, resourceRules())
	c.rulesOf(kind, referrerRules())
}

// rulesOf returns the sound rules of a kind, after those that it inherits. Reading them reports the others.
func (c *checker) rulesOf(kind *program.Kind, family ruleFamily) []*rule {
	return c.rules.get(rulesKey{family, kind}, func() []*rule {
		list := kind.Node.Get("schema").Get(family.keyword)
		var rules []*rule
		if kind.Parent != nil && kind.Node.Get("base") == nil && (list == nil || kind.Module.Speaks(program.JoinedRules)) {
			rules = slices.Clone(c.rulesOf(kind.Parent, family))
		}
		if list == nil {
			return rules
		}
		reader := ruleReader{checker: c, report: c.aboutOwnKind(kind), family: family, author: kind, codes: map[string]bool{}}
		for _, inherited := range rules {
			reader.codes[inherited.code] = true
		}
		if list.Shape != manifest.List {
			reader.refuse(list.At, "'%s' must be an array of rules", family.keyword)
		}
		for _, node := range list.Items {
			if read := reader.read(node); !read.defective {
				rules = append(rules, read)
			}
		}
		return rules
	})
}

// ruleReader parses the rules of one kind, and reports those that are malformed.
type ruleReader struct {
	*checker
	report  reporter
	family  ruleFamily
	author  *program.Kind
	codes   map[string]bool
	refused bool
}

func (r *ruleReader) refuse(at fault.Position, format string, args ...any) {
	r.refused = true
	r.report.fail(r.family.prefix+"INVALID", at, format, args...)
}

func (r *ruleReader) read(node *manifest.Node) *rule {
	read := &rule{ruleFamily: r.family, author: r.author, node: node, code: node.Get("code").Text(), message: node.Get("message").Text()}
	source := asText(node.Get("condition").Value())
	r.refused = false
	for field, text := range map[string]string{"condition": source, "code": read.code, "message": read.message} {
		if text == "" {
			r.refuse(node.Locate(field), "a rule needs a '%s'", field)
		}
	}
	if read.code != "" && r.codes[read.code] {
		r.refuse(node.Locate("code"), "rule code '%s' is already used by an earlier rule", read.code)
	}
	r.codes[read.code] = true
	if severity := node.Get("severity"); severity != nil && severity.Text() != "error" && severity.Text() != "warning" {
		r.refuse(severity.At, "'severity' must be 'error' or 'warning'")
	}
	if r.family == resourceRules() {
		r.readResourceScope(read)
	} else {
		r.readReferrerScope(read)
	}
	if source != "" {
		read.condition = r.readCondition(source, node.Get("condition").At)
	}
	read.defective = r.refused
	if !read.defective {
		read.uses = read.condition.Uses()
	}
	return read
}

// readResourceScope reads the fields that say what a resource rule is applied to, and what it sees.
func (r *ruleReader) readResourceScope(read *rule) {
	own := []*program.Slot{r.author.Slots()}
	resolve := read.node.Get("resolve")
	if resolve != nil && resolve.Shape != manifest.List {
		r.refuse(resolve.At, "'resolve' must be a list of JSON Pointers")
	}
	for _, written := range resolve.Elements() {
		path, _ := r.readPointer("resolve", written, own)
		read.resolve = append(read.resolve, path)
	}
	if in := read.node.Get("in"); in != nil {
		var slots []*program.Slot
		read.in, slots = r.readPointer("in", in, own)
		if len(slots) > 0 && !slices.ContainsFunc(slots, mayBeCollection) {
			r.refuse(in.At, "'in' points at '%s', which is not a collection; leave 'in' out for a rule on the whole resource", in.Text())
		}
	}
	read.coReferrers = r.readCoReferrers(read.node.Get("coReferrers"), own)
	if written := read.node.Get("reachable"); written != nil {
		read.reachable = &reach{r.readKind("kind", written.Get("kind"), written.At), written.Get("use").Text(), asTexts(written.Get("through").Value())}
		isUse := func(use string) bool { return slices.Contains(allUses(), use) }
		if !isUse(read.reachable.use) || len(read.reachable.through) == 0 || len(without(read.reachable.through, isUse)) > 0 {
			r.refuse(written.At, "'reachable' needs a 'use', and at least one in 'through', from %s", quoted(allUses()))
		}
		if read.node.Get("in") != nil {
			r.refuse(written.At, "a rule has 'in' or 'reachable', not both")
		}
	}
}

// readReferrerScope looks for a pointer's field in every kind that the referrer may have, since a rule often
// names an abstract one.
func (r *ruleReader) readReferrerScope(read *rule) {
	referrer, peers, coReferrers := read.node.Get("referrer"), read.node.Get("peers"), read.node.Get("coReferrers")
	if referrer == nil {
		if written := cmp.Or(peers, coReferrers); written != nil {
			r.refuse(written.At, "'peers' and 'coReferrers' point into the referrer, so the rule needs 'referrer'")
		}
		return
	}
	read.referrer = r.readKind("referrer", referrer, referrer.At)
	if read.referrer == nil || cmp.Or(peers, coReferrers) == nil {
		return
	}
	var roots []*program.Slot
	for _, kind := range r.kindsByID {
		if kind.Slots() != nil && descends(kind, read.referrer) {
			roots = append(roots, kind.Slots())
		}
	}
	read.coReferrers = r.readCoReferrers(coReferrers, roots)
	if peers == nil {
		return
	}
	listsReferences := func(slot *program.Slot) bool {
		return slot.Kinds == nil && holdsReference(slot, map[*program.Slot]bool{})
	}
	var slots []*program.Slot
	read.peers, slots = r.readPointer("peers", peers, roots)
	if len(slots) > 0 && (len(read.peers) == 0 || !slices.ContainsFunc(slots, listsReferences)) {
		r.refuse(peers.At, "'peers' points at '%s', which is not a collection that holds references", peers.Text())
	}
}

func (r *ruleReader) readCoReferrers(written *manifest.Node, roots []*program.Slot) pointer {
	if written == nil {
		return nil
	}
	path, slots := r.readPointer("coReferrers", written, roots)
	isReference := func(slot *program.Slot) bool { return slot.Kinds != nil }
	if len(slots) > 0 && (strings.Contains(written.Text(), anyKey) || !slices.ContainsFunc(slots, isReference)) {
		r.refuse(written.At, "'coReferrers' points at '%s', which is not one reference", written.Text())
	}
	return path
}

func (r *ruleReader) readKind(field string, written *manifest.Node, at fault.Position) *program.Kind {
	kind := r.author.Module.FindKind(written.Text())
	if isUnknownKind(r.author.Module, written.Text()) {
		r.refuse(at, "'%s: %s' names no kind; write Alias.Kind, or Self.Kind for one of this module", field, written.Text())
	}
	r.refused = r.refused || kind == nil
	return kind
}

// readPointer returns a pointer with the slots that it names. It refuses one that names none.
func (r *ruleReader) readPointer(field string, written *manifest.Node, roots []*program.Slot) (pointer, []*program.Slot) {
	path, err := parsePointer(written.Value())
	if err != nil {
		r.refuse(written.At, "'%s' %s", field, err)
		return nil, nil
	}
	slots := r.slotsAt(roots, path, field == "resolve")
	if len(slots) == 0 && !r.affordsLooking(1) {
		r.refuse(written.At, "'%s' takes too long to follow; simplify the pointer", field)
	} else if len(slots) == 0 {
		r.refuse(written.At, "'%s' points at '%s', which this kind's schema does not declare", field, written.Text())
	}
	return path, slots
}

func mayBeCollection(slot *program.Slot) bool {
	declared, _ := slot.Annotation("type")
	types := asTexts(declared)
	return types == nil || len(slot.Schemas) > 1 || slices.Contains(types, "array") || slices.Contains(types, "object")
}

func (r *ruleReader) readCondition(source string, at fault.Position) *expr.Expr {
	condition, err := expr.Compile(source)
	if err != nil {
		r.refuse(at, "rule condition: %s", err)
		return nil
	}
	condition = r.author.Module.Specialize(condition)
	_, problems := condition.Check(expr.Env{AllowUnknown: true})
	for _, problem := range problems {
		if !problem.Unseen {
			r.refuse(at, "rule condition: %s", problem.Message)
		}
	}
	for _, name := range condition.VaryingCalls() {
		r.refuse(at, "rule condition calls '%s()', whose result changes from one check to the next", name)
	}
	for _, name := range condition.Calls() {
		if slices.Contains(strings.Fields("sha256 md5 sha1 sha512 hmac base64Encode base64Decode json"), name) {
			r.refuse(at, "rule condition calls '%s()', which Telo has only at run time", name)
		}
	}
	return condition
}
