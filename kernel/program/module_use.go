package program

import (
	"cmp"
	"fmt"
	"slices"

	"github.com/telo-operator/telo-operator/kernel/expr"
	"github.com/telo-operator/telo-operator/kernel/fault"
	"github.com/telo-operator/telo-operator/kernel/manifest"
	"github.com/telo-operator/telo-operator/kernel/value"
)

// maxCopies bounds how often libraries are compiled again, for imports that make them choose otherwise.
const maxCopies = 256

// moduleUse is a module together with the chain of imports that leads to it. A library's choices read its
// variables, whose values its importer writes, and the importer's in turn. This is the chain along which
// those are followed.
type moduleUse struct {
	compiler *moduleCompiler
	// importer and imported, which is the entry of its import, are nil for the root.
	importer *moduleUse
	imported *manifest.Node
	// asked lists the inputs that the module's choices have read, each as its section and its name.
	asked [][2]string
}

func (u *moduleUse) header() *manifest.Node { return u.compiler.module.Document.Node }

// through returns the use of the module that a chain of imports leads to.
func (u *moduleUse) through(imports []*Resource) *moduleUse {
	for _, imported := range imports {
		u = &moduleUse{compiler: u.compiler.compilers[imported.Import], importer: u, imported: imported.Node}
	}
	return u
}

// input returns the fact for one of the module's variables, secrets, ports or given resources. In the
// application that is an open input. In a library it is what the import writes, or else the default.
func (u *moduleUse) input(section, name string, at fault.Position) (fact, error) {
	declaration, supplied := u.header().Get(section).Get(name), section
	if section == "resources" && declaration == nil {
		declaration, supplied = u.header().Get("needs").Get(name), "needs"
	}
	switch {
	case declaration == nil && section == "resources":
		return fact{}, undecidable(at, "resources.%s is not known before the application starts", name)
	case declaration == nil && u.imported.Get(section) == nil:
		return fact{}, fault.Locate(fmt.Errorf("%s.%s is not declared", section, name), "", at)
	case u.importer == nil:
		return fact{input: &openInput{compiler: u.compiler, section: section, name: name, declaration: declaration}, at: at}, nil
	case supplied == "needs" && u.imported.Get(supplied).Get(name) == nil:
		return fact{}, undecidable(at, "a library can choose by the need '%s' only if its import supplies that", name)
	}
	if !slices.Contains(u.asked, [2]string{section, name}) {
		u.asked = append(u.asked, [2]string{section, name})
	}
	given, err := fact{node: u.imported, site: site{use: u.importer, block: u.importer.compiler.module.Block}}.child(supplied)
	if err == nil {
		given, err = given.child(name)
	}
	if err == nil && section == "resources" && given.node != nil && given.node.Tag == manifest.TagRef {
		// What the importer passes on may itself be absent.
		if passed, err := u.importer.input(section, referencedName(given.node), given.node.At); err == nil {
			return passed, nil
		} else if u.importer.header().Get("needs").Get(referencedName(given.node)).Get("optional").Value() == true {
			return fact{}, err
		}
	}
	fallback := declaration.Get("default")
	if err != nil || fallback == nil {
		return given, err
	}
	if present, err := given.value(expr.InPresence); present != nil || err != nil {
		return given, err
	}
	return fact{node: fallback, site: site{use: u}}, nil
}

// choosesLike reports whether a library that was compiled for u would come out the same for another import.
func (u *moduleUse) choosesLike(importer *moduleUse, imported *manifest.Node) bool {
	other := &moduleUse{compiler: u.compiler, importer: importer, imported: imported}
	return !slices.ContainsFunc(u.asked, func(input [2]string) bool { return u.origin(input) != other.origin(input) })
}

// origin returns a key for the value of an input. Two uses with the same key have the same value in every
// configuration.
func (u *moduleUse) origin(input [2]string) string {
	given, err := u.input(input[0], input[1], fault.Position{})
	switch {
	case err != nil:
		return "unknown"
	case given.input != nil:
		return fmt.Sprint(given.input.section, given.input.name, given.member)
	case input[0] == "resources":
		return fmt.Sprint(given.node != nil)
	case given.node.Contains(func(node *manifest.Node) bool { return node.Tag != "" || holdsExpression(node) }):
		return fmt.Sprintf("%p %p", given.site.use, given.node)
	}
	text, _ := value.AppendJSON(nil, given.node.Value())
	return string(text)
}

// importAt returns the use of the module that is being compiled, and its import that stands at a position.
func (c *compilation) importAt(at fault.Position) (*moduleUse, *manifest.Node) {
	if len(c.loading) == 0 {
		return nil, nil
	}
	importer := c.loading[len(c.loading)-1]
	var entry *manifest.Node
	for _, resource := range slices.Backward(importer.Block.Resources) {
		if resource.At == at {
			entry = resource.Node
			break
		}
	}
	return c.compilers[importer].use, cmp.Or(entry, &manifest.Node{Shape: manifest.Map})
}

// copyFor returns the compiled library that suits the import at a position, or nil.
func (c *compilation) copyFor(source manifest.Source, at fault.Position) *Module {
	importer, imported := c.importAt(at)
	for _, module := range c.Modules {
		if m := c.compilers[module]; m != nil && module.Source == source && m.use.choosesLike(importer, imported) {
			return module
		}
	}
	return nil
}

// markPresent notes that an optional input is present in this configuration.
func (m *Module) markPresent(section, name string) {
	if !m.Proves(section, name) {
		m.present = append(m.present, [2]string{section, name})
	}
}

// Proves reports whether a choice has found that an input is present, so that it needs no guard in this
// configuration. The section is variables, secrets or resources.
func (m *Module) Proves(section, name string) bool {
	return slices.Contains(m.present, [2]string{section, name})
}

// MayBeAbsent reports whether the resource is an optional need or an optional resource of a library, which no
// choice has found present.
func (r *Resource) MayBeAbsent() bool {
	return r.Given != nil && r.Given.Optional && !r.Block.Module.Proves("resources", r.Name)
}
