package analysis

import (
	"slices"

	"github.com/telo-operator/telo-operator/kernel/expr"
	"github.com/telo-operator/telo-operator/kernel/fault"
	"github.com/telo-operator/telo-operator/kernel/manifest"
	"github.com/telo-operator/telo-operator/kernel/program"
	"github.com/telo-operator/telo-operator/kernel/schema"
	"github.com/telo-operator/telo-operator/kernel/value"
)

// typeParameters has every value type, with the names of its parameters.
var typeParameters = map[string][]string{
	schema.BytesType: nil, schema.DurationType: schema.DurationBounds, schema.TimestampType: nil, schema.Uint64Type: nil,
	schema.TCPPortType: nil, schema.UDPPortType: nil,
	schema.StreamType: {"of"}, schema.HostPathType: {"entry", "mediaType"}, schema.URLType: {"scheme"},
}

func (a annotation) checkTypeArguments() {
	const invalid = "X_TELO_TYPE_ARGUMENT_INVALID"
	name, entries := a.Value.Get("name").Text(), []string{"file", "directory"}
	for _, argument := range a.Value.Without("name").Fields {
		switch text, parameters := argument.Value.Text(), typeParameters[name]; {
		case !slices.Contains(parameters, argument.Key):
			has := "it has none"
			if parameters != nil {
				has = "it has " + quoted(parameters)
			}
			a.fail("X_TELO_TYPE_ARGUMENT_UNKNOWN", argument.At, "%s: '%s' declares no type parameter '%s'; %s", a, name, argument.Key, has)
		case argument.Key == "of" && text != "":
			a.checkValueTypeName(text, argument.Value.At)
		case argument.Key == "entry" && !slices.Contains(entries, text):
			a.fixedBy(fault.Nearest(text, entries)).fail(invalid, argument.Value.At, "%s: 'entry' is one of %s%s", a, quoted(entries), fault.Hint(text, entries))
		case argument.Key == "mediaType" && !slices.Contains(schema.MediaTypes, text):
			a.fail(invalid, argument.Value.At, "%s: 'mediaType' is one of %s", a, quoted(schema.MediaTypes))
		case name == schema.DurationType:
			if _, reads := schema.ReadDuration(argument.Value.Value()); !reads {
				a.fail(invalid, argument.Value.At, "%s: '%s' is a duration, such as 30s", a, argument.Key)
			}
		case argument.Key == "scheme" && argument.Value.Shape != manifest.Map:
			a.fail(invalid, argument.Value.At, "%s: 'scheme' is a schema, such as { enum: [http, https] }", a)
		}
	}
}

// checkInputTypes checks the value types that a module's variables and secrets declare.
func (c *checker) checkInputTypes(module *program.Module) {
	// The oldest language did not read the annotation here.
	report := c.aboutModule(module).enforcedIf(module.Language != program.OldestLanguageVersion)
	for _, section := range []string{"variables", "secrets"} {
		for _, entry := range module.Document.Node.Get(section).Entries() {
			report.visitAnnotations(entry.Value, []string{section, entry.Key}, func(a annotation) {
				a.checkValueTypes()
				if !module.IsApplication {
					a.checkPathDefault()
				}
			})
		}
	}
}

// checkPathDefault refuses a relative default where nothing resolves one.
func (a annotation) checkPathDefault() {
	name, _ := schema.ValueType(a.schema.Object())
	written := a.schema.Get("default")
	if a.Key == "x-telo-type" && name == schema.HostPathType && a.schema.Get(schema.SinceKeyword) == nil &&
		written.Text() != "" && written.Tag == "" && !schema.IsAbsolute(written.Text()) {
		a.fixedBy("!module-path "+written.Text()).fail(expr.CodePathRelative, written.At,
			"the default at '%s' is a relative path; use !module-path for a file of this module, or require the value", program.DottedPath(a.path))
	}
}

// checkSupplied checks the values that an import passes for the inputs that have value types.
func (c *checker) checkSupplied(s *subject) {
	if s.Import == nil {
		return
	}
	for section, inputs := range map[string][]*program.Input{"variables": s.Import.Variables, "secrets": s.Import.Secrets} {
		for _, input := range inputs {
			p := s.root.at(section, input.Name)
			if p.value == nil || !input.Schema.HasValueTypes() {
				continue
			}
			validator, _ := c.validators.Persisted(input.Schema)
			for _, m := range c.mismatches(p, contract{validator: validator}) {
				c.aboutBoot(s).fail(program.ValueTypeCode(m.Violation, "SCHEMA_VIOLATION"), m.place.position(), "'%s' does not suit the library: %s", p, m.Violation)
			}
			declared := schema.Root(input.Declaration)
			c.checkPathAt(p, append([]schema.Subschema{declared}, declared.Children(declared.Node.At("anyOf"), declared.Node.At("oneOf"))...), "")
		}
	}
}

// checkHostPath checks a field that takes a host path, as far as a validator cannot.
func (c *checker) checkHostPath(p *place) {
	if p.slot != nil && p.owner.Kind.Schema().HasValueTypes() {
		c.checkPathAt(p, p.slot.Schemas, p.owner.Version)
	}
}

func (c *checker) checkPathAt(p *place, schemas []schema.Subschema, version string) {
	field, takesPath := pathField(schemas, version)
	if !takesPath || c.brokenAt[p.position()] {
		return
	}
	if e, isExpr := p.value.(*program.Expr); isExpr && soleExpression(e) != nil {
		for _, problem := range e.Parts[0].CheckHostPath(field, c.envAt(p, e)) {
			c.about(p.owner, documents).problem(problem, e.At, "CEL at '"+p.String()+"' ")
		}
	}
	if shipped, found := c.program.ShippedFile(asText(p.value)); found {
		entry := schema.HostEntry{Path: shipped.Path, Entry: field.Entry, MediaType: field.MediaType}
		if wrong := entry.Check(shipped.Bundle.Files); wrong != nil && wrong.Code != schema.PathUnreadable {
			c.aboutBoot(p.owner).fail(wrong.Code, p.position(), "at '%s', %s", p, wrong.Message)
		}
	}
}

// pathField reads the schemas of one place. It reports false unless all their text is a host path or a constant.
func pathField(schemas []schema.Subschema, version string) (field expr.PathField, takesPath bool) {
	for _, sub := range schemas {
		switch name, arguments := schema.ValueType(sub.Node); {
		case name == schema.HostPathType && schema.TypedIn(sub.Node, version):
			field.Entry, field.MediaType, takesPath = arguments.Text("entry"), arguments.Text("mediaType"), true
		case sub.Node.Has("const"):
			field.Constants = append(field.Constants, sub.Node.At("const"))
		case sub.Node.Has("enum"):
			field.Constants = append(field.Constants, sub.Node.List("enum")...)
		case name == schema.HostPathType, sub.Node.Text("type") == "string" && sub.Node != schemas[0].Node:
			return field, false
		}
	}
	return field, takesPath
}

// checkTypedArgument finds an expression that gives text, or a number, for an input that takes a
// duration or a timestamp.
func (c *checker) checkTypedArgument(report reporter, input *place, field expr.Type) {
	e, _ := input.value.(*program.Expr)
	if name := field.ValueType(); (name != schema.DurationType && name != schema.TimestampType) || soleExpression(input.value) == nil {
		return
	}
	env := c.envAt(input, e)
	result, problems := e.Parts[0].Check(env)
	if problems != nil || result.ValueType() != "" {
		return
	}
	for _, problem := range result.Fit(field, env) {
		report.problem(problem, e.At, "CEL at '"+input.String()+"' ")
	}
}

// asPinned returns a field's schema as a version of its module has it: typed, or also taking its old form.
func asPinned(field *value.Map, version string) *value.Map {
	switch {
	case !field.Has(schema.SinceKeyword):
		return field
	case schema.TypedIn(field, version):
		return field.Without(schema.SinceKeyword)
	}
	return value.MapOf("anyOf", []any{field.Without(schema.SinceKeyword, "x-telo-type"), field.Without(schema.SinceKeyword)})
}
