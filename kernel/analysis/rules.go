package analysis

import (
	"context"
	"slices"

	"github.com/telo-operator/telo-operator/kernel/expr"
	"github.com/telo-operator/telo-operator/kernel/fault"
	"github.com/telo-operator/telo-operator/kernel/program"
	"github.com/telo-operator/telo-operator/kernel/value"
)

// All the rules of a program share one budget.
const (
	maxRuleWork  = 20_000_000
	maxRuleBytes = 256 << 20
)

func (c *checker) checkRules(s *subject) {
	// A rule may count on its kind's schema, and on the whole configuration being there.
	if c.broken[s.Name] || s.Forwards {
		return
	}
	for _, r := range c.rulesOf(s.Kind, resourceRules()) {
		c.applyResourceRule(r, s)
	}
	for _, r := range c.rulesOf(s.Kind, referrerRules()) {
		c.applyReferrerRule(r, s)
	}
}

func (c *checker) applyResourceRule(r *rule, s *subject) {
	self := s.asData()
	if r.readsExpression("self", self) {
		return
	}
	scope := expr.NewScope(nil).With("self", self)
	apply := func(p *place, key any) {
		this := self
		if p != s.root {
			this = asData(p.value)
		}
		if !r.readsExpression("this", this) && c.isViolated(r, s, scope.With("this", this).With("key", key)) {
			where := ""
			if p != s.root {
				where = "at '" + p.String() + "': "
			}
			r.reporter(c.about(s, documents)).fail(r.prefix+"VIOLATED", p.position(), "%s%s (rule %s)", where, r.message, r.code)
		}
	}
	if r.node.Get("in") == nil {
		apply(s.root, nil)
		return
	}
	collection := s.root.at(segments(r.node.Get("in").Text())...)
	for _, item := range collection.items() {
		apply(item, nil)
	}
	for _, key := range collection.object().Keys() {
		apply(collection.at(key), key)
	}
}

func (c *checker) applyReferrerRule(r *rule, s *subject) {
	if r.readsExpression("self", s.asData()) {
		return
	}
	seen := map[*subject]bool{}
	for _, ref := range c.referrers[s.Resource] {
		referrer := ref.owner
		if seen[referrer] || c.broken[referrer.Name] || (r.referrer != nil && !descends(referrer.Kind, r.referrer)) {
			continue
		}
		seen[referrer] = true
		scope := expr.NewScope(nil).With("self", s.asData()).With("referrer", referrer.asData())
		if !r.readsExpression("referrer", referrer.asData()) && c.isViolated(r, s, scope) {
			r.reporter(c.about(referrer, documents|scoped)).enforcedIf(s.standing&documents != 0 && isFollowed(ref)).
				fail(r.prefix+"VIOLATED", ref.position(), "at '%s', required by %s: %s (rule %s)", ref, s.KindName, r.message, r.code)
		}
	}
}

func (r *rule) reporter(report reporter) reporter {
	return report.enforcedIf(r.node.Get("severity").Text() != "warning")
}

// isViolated evaluates a rule. One that fails is at fault itself, and is not tried again.
func (c *checker) isViolated(r *rule, s *subject, scope *expr.Scope) bool {
	if r.defective {
		return false
	}
	holds, err := r.condition.Eval(expr.WithBudget(context.Background(), c.ruleBudget), scope)
	if err == nil {
		return holds != true
	}
	r.defective = true
	report, at := c.about(s, 0), s.At
	if r.author.Module == c.program.Root {
		report, at = c.aboutKind(r.author).enforcedIf(s.standing&documents != 0), r.node.Locate("condition")
	}
	advice := "guard a field that may be absent with `in` or `.?`"
	if fault.CodeOf(err) == fault.LimitExceeded {
		advice = "simplify the condition"
	}
	report.fail(r.prefix+"INVALID", at, "rule '%s' of %s failed to evaluate on '%s': %s; this is a defect in the rule: %s",
		r.code, r.author.QualifiedName(), s.Name, fault.From(err).Message, advice)
	return false
}

// readsExpression reports whether the rule reads a part of a variable that only running will tell.
func (r *rule) readsExpression(variable string, data any) bool {
	return slices.ContainsFunc(r.condition.Paths(), func(chain []string) bool {
		if chain[0] != variable {
			return false
		}
		read := data
		for _, key := range chain[1:] {
			if list, isList := read.([]any); isList {
				read = itemAt(list, key)
			} else if object := asMap(read); object != nil {
				read = object.At(key)
			}
		}
		for leaf := range value.Leaves(read) {
			if _, computed := leaf.(*program.Expr); computed {
				return true
			}
		}
		return false
	})
}

// asData returns the resource as a rule sees it.
func (s *subject) asData() any {
	if s.data == nil {
		metadata := s.Node.Get("metadata").Object().With("name", s.Name)
		s.data = asData(s.Config.Merge(value.MapOf("kind", s.KindName, "metadata", metadata)))
	}
	return s.data
}

// asData replaces references by their kinds and names, and types by their schemas. Expressions stay.
func asData(config any) any {
	data, _ := value.Rewrite(config, func(leaf any) (any, bool, error) {
		switch leaf := leaf.(type) {
		case *program.Ref:
			if leaf.Target == nil {
				return nil, true, nil
			}
			return value.MapOf("kind", leaf.Target.KindName, "name", leaf.Target.Name), true, nil
		case *program.Type:
			return value.MapOf("name", leaf.Name, "schema", leaf.Document), true, nil
		case *program.Scope:
			declared := make([]any, len(leaf.Block.Resources))
			for i, resource := range leaf.Block.Resources {
				declared[i] = resource.Node.Value()
			}
			return declared, true, nil
		}
		return nil, false, nil
	})
	return data
}
