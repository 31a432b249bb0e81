package analysis

import (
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
	reads         [][]string
	code, message string
	// referrer is the kind of the referrers that the rule is for, or nil for all.
	referrer *program.Kind
	// defective is set once the rule has failed to give an answer.
	defective bool
}

type rulesKey struct {
	ruleFamily
	kind *program.Kind
}

func (c *checker) checkRuleDeclarations(kind *program.Kind) {
	c.rulesOf(kind, resourceRules())
	c.rulesOf(kind, referrerRules())
}

// rulesOf returns the sound rules of a kind: its own, or else its parent's. Reading them reports
// the others.
func (c *checker) rulesOf(kind *program.Kind, family ruleFamily) []*rule {
	return c.rules.get(rulesKey{family, kind}, func() []*rule {
		list := kind.Node.Get("schema").Get(family.keyword)
		if list == nil {
			if kind.Parent == nil || !kind.Document.Has(family.keyword) {
				return nil
			}
			return c.rulesOf(kind.Parent, family)
		}
		reader := ruleReader{reporter: c.aboutOwnKind(kind), family: family, author: kind, codes: map[string]bool{}}
		if list.Shape != manifest.List {
			reader.refuse(list.At, "'%s' must be an array of rules", family.keyword)
		}
		var rules []*rule
		for _, node := range list.Items {
			if read := reader.read(node); !read.defective {
				rules = append(rules, read)
			}
		}
		return rules
	})
}

type ruleReader struct {
	reporter
	family  ruleFamily
	author  *program.Kind
	codes   map[string]bool
	refused bool
}

func (r *ruleReader) refuse(at fault.Position, format string, args ...any) {
	r.refused = true
	r.fail(r.family.prefix+"INVALID", at, format, args...)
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
	if in := node.Get("in"); in != nil && r.family == resourceRules() {
		r.checkCollection(in)
	}
	if referrer := node.Get("referrer"); referrer != nil && r.family == referrerRules() {
		if read.referrer = r.author.Module.FindKind(referrer.Text()); isUnknownKind(r.author.Module, referrer.Text()) {
			r.refuse(referrer.At, "'referrer: %s' names no kind; write Alias.Kind, or Self.Kind for one of this module", referrer.Text())
		}
		r.refused = r.refused || read.referrer == nil
	}
	if source != "" {
		read.condition = r.readCondition(source, node.Get("condition").At)
	}
	if read.defective = r.refused; !read.defective {
		read.reads = read.condition.Paths()
	}
	return read
}

func (r *ruleReader) checkCollection(in *manifest.Node) {
	pointer, isText := in.Value().(string)
	if !isText || (pointer != "" && pointer[0] != '/') {
		r.refuse(in.At, "'in' must be a JSON Pointer to a collection, starting with '/'")
		return
	}
	slot := r.author.Slots
	for _, key := range segments(pointer) {
		if next := slot.Field(key); next != nil {
			slot = next
		} else {
			slot = slot.Item()
		}
	}
	declared, _ := slot.Annotation("type")
	switch types := asTexts(declared); {
	case slot == nil:
		r.refuse(in.At, "'in' points at '%s', which this kind's schema does not declare", pointer)
	case types != nil && len(slot.Schemas) == 1 && !slices.Contains(types, "array") && !slices.Contains(types, "object"):
		r.refuse(in.At, "'in' points at '%s', which is not a collection; leave 'in' out for a rule on the whole resource", pointer)
	}
}

func (r *ruleReader) readCondition(source string, at fault.Position) *expr.Expr {
	condition, err := expr.Compile(source)
	if err != nil {
		r.refuse(at, "rule condition: %s", err)
		return nil
	}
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
