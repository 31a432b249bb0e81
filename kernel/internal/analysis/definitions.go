package analysis

import (
	"cmp"
	"slices"
	"strings"

	"github.com/telo-operator/telo-operator/kernel/manifest"
	"github.com/telo-operator/telo-operator/kernel/program"
)

// definition is a kind that is being checked.
type definition struct {
	*program.Kind
	reporter
}

func (d definition) has(field string) bool { return d.Node.Get(field).Value() != nil }

func (c *checker) checkDefinition(kind *program.Kind) {
	if isList(kind.Node.Get("status").Get("required").Value()) {
		c.aboutKind(kind).fail("OBSERVED_STATE_REQUIRED_FORBIDDEN", kind.Node.Locate("status", "required"),
			"'status:' must not declare 'required:': every field is there once the resource runs; give one that may be absent a type with \"null\"")
	}
	d := definition{kind, c.aboutOwnKind(kind)}
	d.checkCapability()
	if kind.Abstract {
		return
	}
	if throwsFlag(kind, "inherit") && !c.hasSteps(kind) && !slices.ContainsFunc(kind.Slots().All(), isCalled) {
		c.aboutKind(kind).fail("INHERIT_WITHOUT_STEP_CONTEXT", kind.Node.Locate("throws", "inherit"),
			"throws.inherit takes its codes from steps or from what the kind calls, and the schema has no such reference and no list whose items are telo://manifest#/$defs/Step")
	}
	d.checkDispatcher("provide", "Telo.Provider", "PROVIDE_ON_NON_PROVIDER", "invoke", "run")
	d.checkDispatcher("mount", "Telo.Mount", "MOUNT_ON_NON_MOUNT", "invoke", "run", "provide")
	d.checkBodyTargets()
	d.checkImplementation()
	c.checkMappings(kind)
}

func (d definition) checkBodyTargets() {
	d.checkTarget("provide", "Telo.Invocable", "PROVIDE_TARGET_NOT_INVOCABLE")
	d.checkTarget("mount", "Telo.Mount", "MOUNT_TARGET_NOT_MOUNTABLE")
	d.checkTarget("invoke", "", "")
	d.checkTarget("run", "", "")
	d.checkTargets()
	d.checkDispatchForms()
}

func (d definition) checkCapability() {
	capability, at := d.Capability, d.Node.Locate("capability")
	switch {
	case capability == nil || !d.has("capability"):
	case capability.ID == program.Executable:
		d.fail("CAPABILITY_NOT_DECLARABLE", at, "Telo.Executable is for reference slots, and no capability; declare Telo.Invocable or Telo.Runnable")
	case d.Abstract:
	case d.Parent != nil && d.Parent.Capability != nil && d.Parent.Capability != capability:
		d.fixedBy(d.Parent.Capability.QualifiedName()).fail("EXTENDS_CAPABILITY_MISMATCH", at,
			"declares 'capability: %s' and extends '%s', whose capability is '%s'; a capability is inherited and cannot change",
			d.Node.Get("capability").Text(), d.Node.Get("extends").Text(), d.Parent.Capability.QualifiedName())
	case capability.Abstract && capability.Module.Name != "Telo":
		d.warn("CAPABILITY_SHADOWS_EXTENDS", at,
			"'capability: %s' names a user-declared abstract; write `extends: %[1]s`, with a capability such as Telo.Invocable", d.Node.Get("capability").Text())
	}
}

// checkDispatcher checks a field that needs one capability and excludes its rivals.
func (d definition) checkDispatcher(verb, capability, code string, rivals ...string) {
	if !d.has(verb) {
		return
	}
	if declared := d.Node.Get("capability").Text(); declared != capability && (d.Capability == nil || d.Capability.QualifiedName() != capability) {
		d.fail(code, d.Node.Locate(verb), "'%s:' needs 'capability: %s', and the kind has '%s'", verb, capability, cmp.Or(declared, "<unset>"))
	}
	if i := slices.IndexFunc(rivals, d.has); i >= 0 {
		d.fail(strings.ToUpper(verb)+"_DISPATCHER_CONFLICT", d.Node.Locate(verb), "'%s:' cannot co-exist with '%s:'; a kind has one of them", verb, rivals[i])
	}
}

// checkTarget checks the resource of the body that a verb names, and its capability if one is given.
func (d definition) checkTarget(verb, capability, code string) {
	if d.Body == nil || d.Body.Block.Definition != d.Kind || d.Body.Targets[verb] == nil || d.Body.Targets[verb].NameExpr != nil {
		return
	}
	named := d.Body.Targets[verb]
	target, at := bodyResource(d.Body, named.Name), named.Node.Locate("name")
	// Telo reads neither a `!ref` here, nor a bare name after `provide:`.
	report := d.enforcedIf(capability != "" && d.has("resources") && named.Node.Tag == "" && (verb == "mount" || named.Node.Shape == manifest.Map))
	switch declared := named.Node.Get("kind").Text(); {
	case target == nil && !slices.ContainsFunc(d.Body.Block.Resources, func(r *program.Resource) bool { return r.NameExpr != nil }):
		unknown := strings.ToUpper(verb) + "_TARGET_UNKNOWN"
		if d.Module.Speaks(program.DispatchByReference) {
			report, unknown = d.reporter, "TEMPLATE_DISPATCH_UNKNOWN"
		}
		report.failUnknown(unknown, at, "'"+verb+":' names '%s', which is not among the kind's 'resources:'", named.Name, bodyNames(d.Body))
	case target == nil || target.Kind == nil || capability == "":
	case verb == "provide" && declared != "" && d.Module.FindKind(declared) != target.Kind:
		report.fixedBy(target.KindName).fail("PROVIDE_KIND_MISMATCH", named.Node.Get("kind").At, "'provide.kind: %s' disagrees with '%s', which is a %s", declared, named.Name, target.KindName)
	case target.Kind.Capability != nil && target.Kind.Capability.QualifiedName() != capability:
		report.enforcedIf(target.Kind.Node.Get("capability") != nil).fail(code, at, "'%s:' requires a %s target, and '%s' is a %s (capability '%s')",
			verb, capability, named.Name, target.KindName, target.Kind.Capability.QualifiedName())
	}
}

func bodyResource(body *program.Body, name string) *program.Resource {
	if found := body.Block.Lookup(name); found != nil && found.Block == body.Block {
		return found
	}
	return nil
}

func bodyNames(body *program.Body) []string {
	var names []string
	for _, resource := range body.Block.Resources {
		names = append(names, resource.Name)
	}
	return names
}

func (d definition) checkImplementation() {
	// The controllers of a built-in module are Go values, which its manifest does not list.
	hasController := d.Module.Builtin != nil || d.NeedType != nil || len(d.Node.Get("controllers").Elements()) > 0
	inherits := false
	for ancestor := d.Parent; ancestor != nil && !inherits; ancestor = ancestor.Parent {
		inherits = !ancestor.Abstract
	}
	if d.Node.Get("capability").Text() == "Telo.Provider" && !hasController && !inherits && !d.has("provide") && (d.Parent != nil || !d.has("extends")) {
		d.fail("PROVIDER_MISSING_IMPLEMENTATION", d.Node.Locate("capability"), "'capability: Telo.Provider' requires 'controllers:' or 'provide:'")
	}
	if !inherits || slices.ContainsFunc([]string{"controllers", "resources", "targets", "invoke", "run", "provide", "mount"}, d.has) {
		return
	}
	for contract, mapping := range map[string]string{"inputType": "inputs", "outputType": "result"} {
		if d.has(contract) && !d.has(mapping) {
			d.fail("CONTRACT_MISSING_MAPPING", d.Node.Locate(contract),
				"declares its own `%s` and inherits its controller, which knows only its parent's; add `%s:` to map one to the other", contract, mapping)
		}
	}
}

// dispatchTarget returns the resource that a templated kind calls, or nil. It also reports whether
// the definition names its kind, without which Telo knows nothing of it.
func dispatchTarget(kind *program.Kind) (target *program.Resource, named bool) {
	body := kind.Body
	if called := cmp.Or(body.Targets["invoke"], body.Targets["provide"]); called != nil {
		target = bodyResource(body, called.Name)
		named = target != nil && target.Kind == kind.Module.FindKind(called.Node.Get("kind").Text())
	} else if body.Inherits && len(body.Block.Resources) > 0 {
		target = body.Block.Resources[0]
	}
	if target == nil || target.Kind == nil {
		return nil, false
	}
	return target, named
}

// checkMappings checks `inputs:` against the contract of the target, and `result:` against the kind's.
func (c *checker) checkMappings(kind *program.Kind) {
	if kind.Body == nil || kind.Body.Block.Definition != kind || c.subjects[kind.Body.Mapping] == nil {
		return
	}
	check := func(field, owner string, against contract) {
		mapping := c.subjects[kind.Body.Mapping].root.at(field)
		if mapping.object() == nil {
			return
		}
		for _, m := range c.mismatches(mapping, against) {
			c.aboutOwnKind(kind).fixedBy(m.Fix).fail("TEMPLATE_TARGET_MISMATCH", m.place.position(),
				"%s does not satisfy %s's contract: %s", field, owner, m.Violation)
		}
	}
	if target, _ := dispatchTarget(kind); target != nil {
		check("inputs", target.KindName, c.contractFor(target.Input))
	}
	owner := kind.Name
	if kind.Node.Get("outputType") == nil {
		owner = kind.Node.Get("extends").Text()
	}
	check("result", owner, c.contractFor(kind.Output))
}
