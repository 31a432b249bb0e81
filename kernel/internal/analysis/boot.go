package analysis

import (
	"cmp"
	"slices"

	"github.com/telo-operator/telo-operator/kernel/fault"
	"github.com/telo-operator/telo-operator/kernel/program"
)

// ScriptInvalid is the code with which a module's check reports a script that does not parse.
const ScriptInvalid = "SCRIPT_INVALID"

// aboutBoot reports what keeps a resource from being created. That counts in a fetched library too,
// unless the resource may never be created.
func (c *checker) aboutBoot(s *subject) reporter {
	report := c.about(s, everywhere)
	inScope := s.Block.Parent != nil && s.Block.Definition == nil
	return report.enforcedIf(!report.unused && !inScope)
}

// checkController finds a resource that nothing in this runtime implements.
func (c *checker) checkController(s *subject) {
	if s.isMapping() || s.Resource == s.module().Document {
		return
	}
	if problem := s.Unimplemented(); problem != nil {
		c.aboutBoot(s).fail(fault.ControllerNotFound, s.Node.Locate("kind"), "%s", problem.Message)
	}
}

// checkImportInputs finds the variables and secrets that a library requires, and its import leaves out.
func (c *checker) checkImportInputs(s *subject) {
	if s.Import == nil {
		return
	}
	for section, inputs := range map[string][]*program.Input{"variables": s.Import.Variables, "secrets": s.Import.Secrets} {
		if _, computed := s.Config.At(section).(*program.Expr); computed {
			continue
		}
		for _, input := range inputs {
			if !input.HasDefault && !s.Config.Map(section).Has(input.Name) {
				c.aboutBoot(s).fail("IMPORT_INPUT_MISSING", s.At, "the library requires %s.%s (%s), and the import does not provide it", section, input.Name, input.At)
			}
		}
	}
}

// checkWithModule finds what the resource's controller would refuse.
func (c *checker) checkWithModule(s *subject) {
	if c.broken[s.Name] || s.Forwards {
		return
	}
	err := c.moduleCheck(s.Resource)
	several := []error{err}
	if joined, isJoined := err.(interface{ Unwrap() []error }); isJoined {
		several = joined.Unwrap()
	}
	for _, err := range several {
		c.reportRefusal(s, err)
	}
}

func (c *checker) reportRefusal(s *subject, err error) {
	switch {
	case fault.CodeOf(err) == ScriptInvalid:
		c.aboutBoot(s).warn(ScriptInvalid, fault.From(err).At, "%s", err)
	case err != nil:
		c.aboutBoot(s).fail(refusalCode(err), fault.Locate(err, "", s.At).At, "%s", err)
	}
}

// refusalCode lets a module's check name a diagnostic. It needs that for a rule which only some of the
// module's versions have, since all of them share one schema.
func refusalCode(err error) string {
	if code := fault.CodeOf(err); code != fault.LimitExceeded && fault.Severities()[code] != "" {
		return code
	}
	return "RESOURCE_INVALID"
}

// checkDefaults finds a default of the application that its own schema refuses. It stops only a boot
// whose environment leaves the variable unset.
func (c *checker) checkDefaults(module *program.Module) {
	for _, input := range slices.Concat(module.Variables, module.Secrets) {
		if input.Schema == nil || input.Default == nil {
			continue
		}
		// The compiler reports a schema that does not compile.
		if validator, err := c.validators.Persisted(input.Schema); err == nil {
			// checkInputTypes reports a relative path in a library.
			resolved, _ := validator.ResolvePaths(input.Default, "/")
			if _, err := validator.Apply(resolved); err != nil {
				c.aboutModule(module).warn("DEFAULT_INVALID", input.At, "the default of '%s' breaks its own schema, so the boot fails unless %s is set: %s", input.Name, cmp.Or(input.Env, "its argument"), err)
			}
		}
	}
}
