package program

import (
	"slices"

	"github.com/telo-operator/telo-operator/kernel/manifest"
)

// Telo checks a library less strictly than an application, and published libraries rely on that. A mistake
// that Telo lets pass, and that can run, is therefore only a warning here.

// UnusedKindInvalid is the code of a mistake in the body of a kind that no resource has.
const UnusedKindInvalid = "UNUSED_KIND_INVALID"

// isUnchecked reports whether Telo's checker passes over the resource: it reads only those of the
// root that stand outside scopes, steps and bodies.
func (l *lowering) isUnchecked() bool {
	return l.isImported() || l.resource.Block.Parent != nil || l.resource.EventName != ""
}

// isImported reports whether the module in hand is a library that another imports, and not the root.
func (m *moduleCompiler) isImported() bool { return len(m.loading) > 1 }

// tolerateLast marks the latest diagnostic as one that Telo lets pass, which makes a warning of a tolerable
// one. In a fetched library it drops the diagnostic, because the library's users could do nothing about it.
func (m *moduleCompiler) tolerateLast() {
	last := len(m.Diagnostics) - 1
	m.Diagnostics[last].Tolerated = true
	if m.isImported() && m.module.Builtin == nil && m.module.Source.Bundle.Origin != "" {
		m.Diagnostics = m.Diagnostics[:last]
	}
}

// noteBodyProblems remembers which of the diagnostics from an index on would stop only an instance of
// the kind, which may be nil.
func (c *compilation) noteBodyProblems(kind *Kind, from int) {
	for i := from; kind != nil && i < len(c.Diagnostics); i++ {
		if slices.Contains([]string{undefinedKind, kindNotExported, unresolvedReference, schemaViolation, schemaCompileError}, c.Diagnostics[i].Code) {
			c.bodyProblems[kind.Body] = append(c.bodyProblems[kind.Body], i)
		}
	}
}

// tolerateUnusedBodies makes warnings of the problems in bodies that no boot can reach.
func (c *compilation) tolerateUnusedBodies() {
	if len(c.bodyProblems) == 0 {
		return
	}
	used := c.UsedBodies()
	for body, problems := range c.bodyProblems {
		if !used[body] {
			for _, i := range problems {
				c.Diagnostics[i].Code = UnusedKindInvalid
			}
		}
	}
}

// borrowImport gives a library that lacks an alias the built-in module that its nearest importer has
// under that alias. It returns nil if there is none.
func (m *moduleCompiler) borrowImport(alias string) *Resource {
	for _, importer := range slices.Backward(m.loading[:len(m.loading)-1]) {
		source := importer.Document.Node.Get("imports").Get(alias)
		if source == nil {
			continue
		}
		if source.Shape == manifest.Map {
			source = source.Get("source")
		}
		builtin, version, _ := m.compiler.findBuiltin(source.Text())
		if builtin == nil || m.module.Block.Lookup(alias) != nil {
			return nil
		}
		at := m.module.Document.At
		m.Diagnostics.Errorf("IMPORT_ALIAS_BORROWED", m.module.Name, at, "the library uses the alias '%s' of '%s', which imports it; add `%s: %s` to its own imports",
			alias, importer.Name, alias, source.Text())
		borrowed := m.addImport(alias, at, source)
		borrowed.Import, borrowed.Version = m.addBuiltin(builtin), version
		m.lowerResource(borrowed)
		return borrowed
	}
	return nil
}
