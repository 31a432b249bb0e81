package analysis

import (
	"context"
	"slices"

	"github.com/telo-operator/telo-operator/kernel/expr"
	"github.com/telo-operator/telo-operator/kernel/fault"
	"github.com/telo-operator/telo-operator/kernel/program"
	"github.com/telo-operator/telo-operator/kernel/schema"
	"github.com/telo-operator/telo-operator/kernel/value"
)

// All the rules of a program share one budget.
const (
	maxRuleWork  = 50_000_000
	maxRuleBytes = 256 << 20
)

func (c *checker) checkRules(s *subject) {
	// A rule may count on its kind's schema, and on the whole configuration being there.
	if c.broken[s.Name] || s.Forwards || c.rulesSpent {
		return
	}
	for _, r := range c.rulesOf(s.Kind, resourceRules()) {
		c.applyResourceRule(r, s)
	}
	for _, r := range c.rulesOf(s.Kind, referrerRules()) {
		c.applyReferrerRule(r, s)
	}
}

// trial is one rule as it applies to one resource.
type trial struct {
	*checker
	*rule
	self *subject
	// computed is set if what the rule reads of the resource holds an expression.
	computed bool
}

func (c *checker) newTrial(r *rule, s *subject) trial {
	if _, known := c.exercised[r]; !known && s.standing&documents != 0 {
		c.exercised[r] = false
	}
	t := trial{checker: c, rule: r, self: s}
	t.computed = t.readsExpression("self", s.asData())
	return t
}

func (c *checker) applyResourceRule(r *rule, s *subject) {
	t, report := c.newTrial(r, s), c.about(s, documents)
	scope := expr.NewScope(nil).With("self", s.asData())
	if r.node.Get("in") == nil {
		t.judge(report, s.root, "", scope.With("key", nil), "this", s.asData())
		return
	}
	collection := s.root.at(segments(r.node.Get("in").Text())...)
	for _, item := range collection.items() {
		t.judge(report, item, "at '"+item.String()+"': ", scope.With("key", nil), "this", asData(item.value))
	}
	for _, key := range collection.object().Keys() {
		entry := collection.at(key)
		t.judge(report, entry, "at '"+entry.String()+"': ", scope.With("key", key), "this", asData(entry.value))
	}
}

func (c *checker) applyReferrerRule(r *rule, s *subject) {
	t, scope := c.newTrial(r, s), expr.NewScope(nil).With("self", s.asData())
	seen := map[*subject]bool{}
	for _, ref := range c.referrers[s.Resource] {
		referrer := ref.owner
		if !seen[referrer] && !c.broken[referrer.Name] && (r.referrer == nil || descends(referrer.Kind, r.referrer)) {
			seen[referrer] = true
			t.judge(c.about(referrer, documents|scoped), ref, "at '"+ref.String()+"', required by "+s.KindName+": ", scope, "referrer", referrer.asData())
		}
	}
}

// judge applies the rule with one more variable, and reports the verdict at a place.
func (t trial) judge(report reporter, p *place, where string, scope *expr.Scope, variable string, data any) {
	switch t.exercised[t.rule] = true; {
	case t.defective || t.rulesSpent:
	case t.computed || t.readsExpression(variable, data):
		// The fields of a body are expressions by design.
		if p.owner.standing != inBody && report.enforcedIf(false).hasRoom(t.prefix+"SKIPPED") {
			report.warn(t.prefix+"SKIPPED", p.position(), "%srule '%s' did not run, because it reads a value that holds a CEL expression", where, t.code)
		}
	case t.isViolated(scope.With(variable, data)):
		// The rule's author knows whether a resource that breaks it can run.
		report.lenient = t.node.Get("severity").Text() == "warning" || report.remote || report.unused
		if report.hasRoom(t.prefix + "VIOLATED") {
			report.fail(t.prefix+"VIOLATED", p.position(), "%s%s (rule %s)", where, t.message, t.code)
		}
	}
}

// checkRulesExercised finds the root's own rules that no resource of their kind has put to the test.
func (c *checker) checkRulesExercised() {
	for _, kind := range c.program.Root.Kinds {
		for _, r := range slices.Concat(c.rulesOf(kind, resourceRules()), c.rulesOf(kind, referrerRules())) {
			if exercised, used := c.exercised[r]; used && !exercised && r.author == kind && len(c.broken) == 0 {
				c.aboutKind(kind).warn(r.prefix+"UNEXERCISED", r.node.At, "rule '%s' never ran: no resource of this kind had anything for it to check", r.code)
			}
		}
	}
}

// isViolated evaluates the rule. One that fails is at fault itself, and is not tried again.
func (t trial) isViolated(scope *expr.Scope) bool {
	holds, err := t.condition.Eval(t.budgeted(), scope)
	if err == nil {
		return holds != true
	}
	t.defective = true
	report, at := t.about(t.self, 0), t.self.At
	if t.author.Module == t.program.Root {
		report, at = t.aboutKind(t.author).enforcedIf(t.self.standing&documents != 0), t.node.Locate("condition")
	}
	advice := "guard a field that may be absent with `in` or `.?`"
	if fault.CodeOf(err) == fault.LimitExceeded {
		advice, t.rulesSpent = "simplify the condition", true
	}
	report.fail(t.prefix+"INVALID", at, "rule '%s' of %s failed to evaluate on '%s': %s; this is a defect in the rule: %s",
		t.code, t.author.QualifiedName(), t.self.Name, fault.From(err).Message, advice)
	return false
}

func (c *checker) budgeted() context.Context {
	return expr.WithBudget(context.Background(), c.ruleBudget)
}

// readsExpression reports whether the rule reads a part of a variable that only running will tell.
// Once the budget is spent it says no, and leaves it to the evaluation to report that.
func (t trial) readsExpression(variable string, data any) bool {
	ctx := t.budgeted()
	for _, chain := range t.reads {
		if chain[0] != variable {
			continue
		}
		read := data
		for _, key := range chain[1:] {
			if list, isList := read.([]any); isList {
				read = schema.AtPointer(list, key)
			} else if object := asMap(read); object != nil {
				read = object.At(key)
			}
		}
		for leaf := range value.Leaves(read) {
			if _, computed := leaf.(*program.Expr); computed || expr.Spend(ctx, 1, 0) != nil {
				return computed
			}
		}
	}
	return false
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
