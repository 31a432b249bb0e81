package analysis

import (
	"context"
	"slices"

	"github.com/telo-operator/telo-operator/kernel/expr"
	"github.com/telo-operator/telo-operator/kernel/fault"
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

// ruleRun is the application of one rule to one resource.
type ruleRun struct {
	*checker
	*rule
	self *subject
	//nolint:containedctx // It only carries the rules' budget.
	spending context.Context
}

func (c *checker) newRuleRun(r *rule, s *subject) ruleRun {
	if _, known := c.exercised[r]; !known && s.standing&documents != 0 {
		c.exercised[r] = false
	}
	return ruleRun{checker: c, rule: r, self: s, spending: c.budgeted()}
}

func (c *checker) applyResourceRule(r *rule, s *subject) {
	t, data := c.newRuleRun(r, s), &resolver{checker: c}
	self := data.declaration(s, r.resolve, false)
	variables := value.MapOf("self", self, "key", nil)
	if r.coReferrers != nil {
		hasRule := func(other *subject) bool { return slices.Contains(c.rulesOf(other.Kind, resourceRules()), r) }
		variables.Set("coReferrers", t.coReferrersOf(s.root.at(r.coReferrers.keys()...), hasRule, data))
	}
	switch {
	case data.refused:
	case r.reachable != nil:
		t.judgeReachable(variables)
	case r.node.Get("in") != nil:
		t.judgeMembers(s.root, self, trails{r.in}, variables)
	default:
		t.judge(c.about(s, documents), s.root, "", variables.With("this", self))
	}
}

// judgeMembers applies the rule to each member of the collections that the trails lead to.
func (t ruleRun) judgeMembers(p *place, data any, along trails, variables *value.Map) {
	for key, member := range members(data) {
		if along.ended() {
			at, mapKey := p.at(key), any(key)
			if isList(data) {
				mapKey = nil
			}
			t.judge(t.about(t.self, documents), at, "at '"+at.String()+"': ", variables.Merge(value.MapOf("key", mapKey, "this", member)))
		}
		if onward := along.after(key); len(onward) > 0 {
			t.judgeMembers(p.at(key), member, onward, variables)
		}
	}
}

func (t ruleRun) judgeReachable(variables *value.Map) {
	found, complete := t.walkFrom(t.self)
	if !complete {
		t.exercised[t.rule] = true
		t.reportSkipped(t.about(t.self, documents), t.self.root, "")
	}
	for _, seen := range found {
		target := t.subjects[seen.ref.target()]
		where := "at '" + seen.reportAt.String() + "', which leads from " + t.self.Name + " to " + target.Name + ": "
		t.judge(t.about(seen.reportAt.owner, documents), seen.reportAt, where, variables.With("this", target.asData()))
	}
}

// applyReferrerRule judges each referrer once, or each of its entries if the rule has peers.
func (c *checker) applyReferrerRule(r *rule, s *subject) {
	t, seen := c.newRuleRun(r, s), map[*subject]bool{}
	isReferrer := func(other *subject) bool { return r.referrer == nil || descends(other.Kind, r.referrer) }
	for _, ref := range c.referrers[s.Resource] {
		referrer, data := ref.owner, &resolver{checker: c}
		if seen[referrer] || c.broken[referrer.Name] || !isReferrer(referrer) || (r.coReferrers != nil && !slices.Equal(ref.path(), r.coReferrers.keys())) {
			continue
		}
		seen[referrer] = r.peers == nil
		variables := value.MapOf("self", s.asData(), "referrer", referrer.asData())
		if r.peers != nil {
			t.bindPeers(variables, ref, data)
		}
		if r.coReferrers != nil {
			variables.Set("coReferrers", t.coReferrersOf(ref, isReferrer, data))
		}
		if !data.refused {
			t.judge(c.about(referrer, documents|scoped), ref, "at '"+ref.String()+"', required by "+s.KindName+": ", variables)
		}
	}
}

// judge applies the rule, and reports the verdict at a place.
func (t ruleRun) judge(report reporter, p *place, where string, variables *value.Map) {
	t.exercised[t.rule] = true
	switch {
	case t.defective || t.rulesSpent:
	case t.usesUnknown(variables):
		t.reportSkipped(report, p, where)
	case t.isViolated(variables):
		// The rule's author knows whether a resource that breaks it can run.
		report.lenient = t.node.Get("severity").Text() == "warning" || report.remote || report.unused
		if report.hasRoom(t.prefix + "VIOLATED") {
			report.fail(t.prefix+"VIOLATED", p.position(), "%s%s (rule %s)", where, t.message, t.code)
		}
	}
}

// reportSkipped spares the fields of a body, which are expressions by design.
func (t ruleRun) reportSkipped(report reporter, p *place, where string) {
	if p.owner.standing != inBody && report.enforcedIf(false).hasRoom(t.prefix+"SKIPPED") {
		report.warn(t.prefix+"SKIPPED", p.position(), "%srule '%s' did not run, because it reads a value that holds a CEL expression", where, t.code)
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
func (t ruleRun) isViolated(variables *value.Map) bool {
	scope := expr.NewScope(nil)
	for name, data := range variables.All() {
		scope = scope.With(name, data)
	}
	holds, err := t.condition.Eval(t.spending, scope)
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
