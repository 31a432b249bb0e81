package program

import (
	"fmt"
	"slices"
	"strings"

	"github.com/telo-operator/telo-operator/kernel/expr"
	"github.com/telo-operator/telo-operator/kernel/fault"
	"github.com/telo-operator/telo-operator/kernel/manifest"
	"github.com/telo-operator/telo-operator/kernel/value"
)

// Manifests that choose by an input are compiled once for each value that it can have, and a boot takes the
// variant that its environment selects.
//
// The configurations are not listed in advance. They are discovered depth first. A compilation assumes the
// first value of each input that a choice asks about, and records that as a Setting. The next compilation
// repeats those assumptions, but moves the last one that has a further value on. So an input that matters
// only inside one branch multiplies only that branch.

const (
	// maxConfigurations bounds the variants of a program.
	maxConfigurations = 256
	// maxVariantWork bounds the nodes and the effort of all variants together.
	maxVariantWork = 2 * maxEffort
)

// Setting is one assumption of a configuration, such as that variables.store is "redis".
type Setting struct {
	// Section is variables, secrets or resources.
	Section, Name string
	// Member is a part of the input, such as the scheme of a URL, or empty.
	Member string
	// OfPresence is set if Value is a boolean that says whether the input is there.
	OfPresence bool
	Value      any

	// index is the position of Value among the values that the input can have, and options is their number.
	index, options int
}

// Key returns the path that the setting is about, such as secrets.database.scheme.
func (s Setting) Key() string { return strings.TrimSuffix(s.Section+"."+s.Name+"."+s.Member, ".") }

// Shown returns the value as events and messages give it.
func (s Setting) Shown() any {
	switch {
	case !s.OfPresence:
		return s.Value
	case s.Value == true:
		return "present"
	}
	return "absent"
}

func (s Setting) String() string {
	text, _ := value.Text(s.Shown())
	return s.Key() + " is " + text
}

func (s Setting) isAbout(other Setting) bool {
	return s.Section == other.Section && s.Name == other.Name && s.Member == other.Member && s.OfPresence == other.OfPresence
}

// Configurations returns the variants of the program, or else the program alone.
func (p *Program) Configurations() []*Program {
	if p.Variants == nil {
		return []*Program{p}
	}
	return p.Variants
}

// openInput is an input of the application, whose value is not known until a boot.
type openInput struct {
	compiler      *moduleCompiler
	section, name string
	declaration   *manifest.Node
}

// assume returns the value that the input, or a member of it, has in this configuration. An optional input
// first splits the configurations into those with and without it. They split further, by each value that
// its schema lists, only if the expression needs more than its presence.
func (i *openInput) assume(member []string, interest expr.Interest, at fault.Position) (any, error) {
	setting := Setting{Section: i.section, Name: i.name, OfPresence: true}
	fallback := i.declaration.Get("default")
	isOptional := (fallback != nil && fallback.Value() == nil) || i.declaration.Get("optional").Value() == true
	if isOptional && i.compiler.assume(setting, []any{false, true}) == false {
		return nil, nil
	}
	i.compiler.module.markPresent(i.section, i.name)
	if interest == expr.InPresence && member == nil {
		return true, nil
	}
	setting.OfPresence, setting.Member = false, strings.Join(member, ".")
	var domain []any
	switch {
	case member == nil && i.section == "variables":
		domain = domainOf(i.declaration.Object().Get)
	case len(member) == 1:
		domain = domainOf(i.declaration.Get("x-telo-type").Get(member[0]).Object().Get)
	}
	if len(domain) == 0 {
		return nil, undecidable(at, "%s may have any value, so its configurations cannot be listed; choose by a variable with `enum` or `type: boolean`, "+
			"by the `scheme` of a URL that lists them, or by whether an input is null", setting.Key())
	}
	assumed := i.compiler.assume(setting, domain)
	if whole, isWhole := value.AsInt(assumed); isWhole && i.declaration.Get("type").Text() == "integer" {
		return whole, nil
	}
	return assumed, nil
}

// domainOf returns the values that a schema admits, other than null, or nil if it does not list them.
func domainOf(keyword func(string) (any, bool)) []any {
	if only, declared := keyword("const"); declared {
		return []any{only}
	}
	listed, _ := keyword("enum")
	if values, isList := listed.([]any); isList {
		return slices.DeleteFunc(slices.Clone(values), func(v any) bool { return v == nil })
	}
	if declared, _ := keyword("type"); declared == "boolean" {
		return []any{false, true}
	}
	return nil
}

// assume returns the value that this compilation has for a setting. The first call for a setting picks one
// from domain: the one that the plan names, or past the plan's end the first.
func (c *compilation) assume(setting Setting, domain []any) any {
	if i := slices.IndexFunc(c.Settings, setting.isAbout); i >= 0 {
		return c.Settings[i].Value
	}
	if len(c.Settings) < len(c.planned) {
		setting.index = c.planned[len(c.Settings)]
	}
	setting.Value, setting.options = domain[setting.index], len(domain)
	c.Settings = append(c.Settings, setting)
	return setting.Value
}

// nextPlan returns the plan of the configuration after the given one, or nil after the last. A plan holds
// the index of the value to assume for each setting. It counts like an odometer: the last setting that has
// a further value moves on, and those after it are dropped, because the new branch may ask about other
// inputs.
func nextPlan(settings []Setting) []int {
	for last, setting := range slices.Backward(settings) {
		if setting.index+1 < setting.options {
			plan := make([]int, last+1)
			for i := range plan {
				plan[i] = settings[i].index
			}
			plan[last]++
			return plan
		}
	}
	return nil
}

// compileVariants takes the compilation of the first configuration, compiles all the others, and returns a
// program that holds them as its Variants.
func compileVariants(first *compilation, compile func(planned []int) *compilation) *Program {
	runs, work := []*compilation{first}, 0
	for last := first; nextPlan(last.Settings) != nil; last = runs[len(runs)-1] {
		work += last.parser.Nodes() + last.effort
		err := last.interrupted()
		if len(runs) == maxConfigurations || work > maxVariantWork {
			err = fault.Limit("choices may make %d configurations, and fewer of a very large application; these go on past %s", maxConfigurations, describe(last.Settings))
		}
		if err != nil {
			first.report(err, fault.Cancelled, "", fault.Position{File: first.entry.String()})
			return first.Program
		}
		runs = append(runs, compile(nextPlan(last.Settings)))
	}
	whole := *first.Program
	whole.Diagnostics, whole.Settings = mergeDiagnostics(runs), nil
	whole.Sources, whole.Shipped = nil, nil
	for _, run := range runs {
		run.markUnreadInputs()
		whole.Sources, whole.Shipped = union(whole.Sources, run.Sources), union(whole.Shipped, run.Shipped)
		whole.Variants = append(whole.Variants, run.Program)
		run.Diagnostics = nil
	}
	if first.Settings == nil {
		whole.Variants = nil
	}
	return &whole
}

func union(known, more []manifest.Source) []manifest.Source {
	for _, source := range more {
		if !slices.Contains(known, source) {
			known = append(known, source)
		}
	}
	return known
}

// markUnreadInputs marks the variables, secrets and needs that this configuration does not use, so that
// it can boot without them.
func (c *compilation) markUnreadInputs() {
	root := c.Root
	if root == nil || c.Settings == nil {
		return
	}
	for _, input := range slices.Concat(root.Variables, root.Secrets) {
		isUnused := slices.ContainsFunc(c.Diagnostics, func(d fault.Diagnostic) bool { return d.Code == unusedDeclaration && d.At == input.At })
		input.Unread = isUnused && !root.Proves(input.Section, input.Name)
	}
	for _, need := range root.Needs {
		need.Given.Unread = !root.Proves("resources", need.Name) && !root.uses(need)
	}
}

// uses reports whether anything in the module may refer to one of its resources, or read it.
func (m *Module) uses(resource *Resource) bool {
	users := slices.AppendSeq([]*Resource{m.Document}, m.Resources())
	for _, kind := range m.Kinds {
		if kind.Body != nil && kind.Body.Mapping != nil {
			users = append(users, kind.Body.Mapping)
		}
	}
	reads := func(e *Expr) bool {
		return slices.ContainsFunc(e.Reads(), func(read []string) bool {
			return read[0] == "resources" && (len(read) == 1 || read[1] == resource.Name)
		})
	}
	return slices.ContainsFunc(users, func(user *Resource) bool {
		return slices.ContainsFunc(user.Exprs, reads) || slices.ContainsFunc(user.Refs, func(ref *Ref) bool { return ref.Target == resource })
	})
}

// MayLack reports whether some configuration can start without an input, such as secrets.key or needs.database,
// that others require.
func (p *Program) MayLack(path string) bool {
	return slices.ContainsFunc(p.Variants, func(variant *Program) bool {
		root := variant.Root
		return slices.ContainsFunc(slices.Concat(root.Variables, root.Secrets), func(input *Input) bool { return input.Unread && input.String() == path }) ||
			slices.ContainsFunc(root.Needs, func(need *Resource) bool { return need.Given.Unread && "needs."+need.Name == path })
	})
}

func describe(settings []Setting) string {
	parts := make([]string, len(settings))
	for i, setting := range settings {
		parts[i] = fmt.Sprint(setting)
	}
	return strings.Join(parts, " and ")
}
