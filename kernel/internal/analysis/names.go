package analysis

import (
	"regexp"
	"slices"
	"strings"
	"unicode"

	"github.com/telo-operator/telo-operator/internal/kernel/lazy"
	"github.com/telo-operator/telo-operator/kernel/fault"
	"github.com/telo-operator/telo-operator/kernel/program"
)

var (
	identifier = regexp.MustCompile(`^[A-Za-z_][A-Za-z0-9_]*$`)
	// wordsAndMarks matches the names that can be respelled without losing a letter.
	wordsAndMarks = lazy.Regexp(`^[\w. -]*$`)
)

func isKeyword(name string) bool {
	return slices.Contains([]string{
		"as", "break", "const", "continue", "else", "false", "for", "function", "if", "import", "in",
		"let", "loop", "namespace", "null", "package", "return", "true", "var", "void", "while",
	}, name)
}

func (c *checker) checkModuleNames(module *program.Module) {
	report := c.aboutModule(module)
	report.checkTypeName("module name", module.Name, module.Document.Node.Locate("metadata", "name"))
	for noun, inputs := range map[string][]*program.Input{"variable name": module.Variables, "secret name": module.Secrets, "port name": module.Ports} {
		for _, input := range inputs {
			report.checkValueName(noun, input.Name, input.At)
		}
	}
	for _, kind := range module.Kinds {
		c.aboutOwnKind(kind).checkTypeName("kind name", kind.Name, kind.Node.Locate("metadata", "name"))
	}
}

func (c *checker) checkNames(s *subject) {
	if s.standing == inBody {
		return
	}
	switch report, at := c.about(s, topLevel), s.Node.Locate("metadata", "name"); {
	case s.Inline || s.Resource == s.module().Document:
	case s.module().Imports[s.Name] == s.Resource:
		report.checkTypeName("import alias", s.Name, s.At)
	case s.Kind.Is(program.TypeKind):
		// Telo takes a resource for a type only if its kind says so itself.
		report.enforcedIf(s.Kind.Node.Get("capability") != nil).checkTypeName("resource name", s.Name, at)
	default:
		report.checkValueName("resource name", s.Name, at)
	}
	for _, p := range s.places {
		if name := p.object().Text("name"); name != "" && p.isStep() && !isPlainValueName(name) {
			c.about(s, topLevel|scoped).enforcedIf(!s.Inline && !p.inherited).checkValueName("step name", name, p.at("name").position())
		}
	}
}

func isPlainValueName(name string) bool {
	return identifier.MatchString(name) && !isKeyword(name) && unicode.IsLower(rune(name[0]))
}

func (r reporter) checkValueName(noun, name string, at fault.Position) {
	r = r.fixedBy(respell(name, unicode.ToLower))
	if r.checkIdentifier(noun, name, at) && !isPlainValueName(name) {
		r.warn("NAME_CASE_CONVENTION", at, "%s '%s' should start with a lowercase letter: camelCase is for values, and PascalCase for types", noun, name)
	}
}

func (r reporter) checkTypeName(noun, name string, at fault.Position) {
	r = r.fixedBy(respell(name, unicode.ToUpper))
	if name != "" && r.checkIdentifier(noun, name, at) && !unicode.IsUpper(rune(name[0])) {
		r.fail("INVALID_TYPE_NAME", at, "%s '%s' must start with an uppercase letter, because it names a type", noun, name)
	}
}

func (r reporter) checkIdentifier(noun, name string, at fault.Position) bool {
	why := "an expression could not read it"
	switch {
	case isKeyword(name):
		r.fail("INVALID_NAME", at, "%s '%s' is a CEL keyword, which no expression can read; rename it", noun, name)
		return false
	case identifier.MatchString(name):
		return true
	case !wordsAndMarks().MatchString(name):
		why = "it may hold only ASCII letters, digits and '_'"
	case strings.Contains(name, "-"):
		why = "CEL reads '-' as subtraction"
	case strings.Contains(name, "."):
		why = "a '.' separates an import's alias from a name"
	}
	if r.fix != "" {
		why += "; write '" + r.fix + "'"
	}
	r.fail("INVALID_NAME", at, "%s '%s' must match /%s/: %s", noun, name, identifier, why)
	return false
}

var nameWord = lazy.Regexp(`[A-Za-z0-9]+`)

// respell joins the words of a name in camel case. It returns "" if that makes no better name.
func respell(name string, initial func(rune) rune) string {
	var joined strings.Builder
	for _, word := range nameWord().FindAllString(name, -1) {
		if word == strings.ToUpper(word) {
			word = strings.ToLower(word)
		}
		joined.WriteString(string(initial(rune(word[0]))) + word[1:])
		initial = unicode.ToUpper
	}
	if respelled := joined.String(); respelled != name && wordsAndMarks().MatchString(name) && identifier.MatchString(respelled) && !isKeyword(respelled) {
		return respelled
	}
	return ""
}
