package analysis

import (
	"github.com/telo-operator/telo-operator/kernel/expr"
	"github.com/telo-operator/telo-operator/kernel/fault"
	"github.com/telo-operator/telo-operator/kernel/logging"
	"github.com/telo-operator/telo-operator/kernel/program"
)

// checkTypes checks the named types of a module.
func (c *checker) checkTypes(module *program.Module) {
	for _, resource := range module.Block.Resources {
		s := c.subjects[resource]
		if s == nil || s.Inline || s.Declares == nil {
			continue
		}
		report := c.about(s, topLevel)
		if kind := c.kindsByID[module.ID+"/"+s.Name]; kind != nil {
			report.enforcedIf(kind.Node.Get("schema") != nil).fail("DUPLICATE_SCHEMA_ID", s.Node.Locate("metadata", "name"),
				"type '%s' collides with the kind '%s', and a `$ref` to it would find the kind; rename one", s.Name, kind.QualifiedName())
		}
		env := expr.Env{Variables: map[string]expr.Type{"this": loosened(c.declaredType(s.Declares))}, Resolve: c.program.Resolve}
		for _, rule := range s.Declares.Rules {
			for _, problem := range rule.Condition.CheckCondition(env) {
				report.enforcedIf(false).fixedBy(problem.Fix).problem(problem, rule.At, "rule '"+rule.Code+"': ")
			}
		}
	}
}

// checkUnused finds the inputs of an application that no expression reads.
func (c *checker) checkUnused() {
	root := c.program.Root
	// After an error of the compiler, some expressions may not have been read.
	if !root.IsApplication || len(c.brokenAt) > 0 {
		return
	}
	read := map[string]bool{}
	for _, s := range c.checked {
		if s.module() != root {
			continue
		}
		for _, e := range append(computedNames(s), s.Exprs...) {
			for _, chain := range e.Reads() {
				read[program.DottedPath(chain[:min(len(chain), 2)])] = true
			}
		}
	}
	for section, inputs := range map[string][]*program.Input{"variables": root.Variables, "secrets": root.Secrets, "ports": root.Ports} {
		for _, input := range inputs {
			if name := section + "." + input.Name; !read[section] && !read[name] {
				c.aboutModule(root).warn("UNUSED_DECLARATION", input.At, "%s is declared but never referenced by an expression", name)
			}
		}
	}
}

func (c *checker) checkLogging(s *subject) {
	if s.Kind.Is(program.Sink) && s.Config.At("on_full") == "block" {
		c.about(s, documents|exported).fail("LOG_SINK_ON_FULL_UNSUPPORTED", s.Node.Locate("on_full"), "on_full: block is not supported; use drop_new or drop_old")
	}
	if s.Import == nil && s.Resource != s.module().Document {
		return
	}
	for _, p := range s.root.at("logging", "redact", "paths").items() {
		if path, isText := p.value.(string); isText {
			if _, err := logging.ParsePath(path); err != nil {
				c.about(s, everywhere).fail("INVALID_REDACTION_PATH", p.position(), "%s", fault.From(err).Message)
			}
		}
	}
}
