package program

import (
	"context"
	"slices"
	"strings"

	"github.com/telo-operator/telo-operator/kernel/expr"
	"github.com/telo-operator/telo-operator/kernel/fault"
	"github.com/telo-operator/telo-operator/kernel/manifest"
	"github.com/telo-operator/telo-operator/kernel/value"
)

// moduleCompiler compiles one module. All its names are declared before any is resolved, so the
// order of documents does not matter.
type moduleCompiler struct {
	*compilation
	module *Module
	// unread holds the kinds that have been declared and not yet read; false while one is being read.
	unread map[*Kind]bool
	// hoisted holds the imports that were written in a scope.
	hoisted map[*manifest.Node]bool
	// use tells how the module's importer configures it, for its choices.
	use *moduleUse
	// mentioned holds the inputs that are read by a choice, or by a sketch.
	mentioned map[[2]string]bool
	// warned holds the old spellings that have been reported.
	warned map[*manifest.Node]bool
	// typeLinks are the `$ref`s to named types, which are checked once every type is known.
	typeLinks []typeLink
	// unlinked is the work that waits for the names of inline resources.
	unlinked []func()
	dialect  expr.Dialect
	// calling is the chain of functions whose bodies are being compiled.
	calling []*Resource
}

// compile runs all stages on one module; the package comment lists them. Each relies on those before it.
func (m *moduleCompiler) compile(ctx context.Context, documents []*manifest.Node) {
	module := m.module
	header := module.Document.Node
	if m.core == nil {
		m.core = module
	}
	m.dialect, module.DeclaresIntegers = dialectOf(module), module.Speaks(DeclaredIntegers)
	m.unread, m.hoisted = map[*Kind]bool{}, map[*manifest.Node]bool{}
	for _, entry := range header.Get("imports").Entries() {
		m.declareImport(ctx, entry.Key, entry.At, entry.Value)
	}
	var resources []*manifest.Node
	for _, document := range documents {
		switch document.Get("kind").Text() {
		case importKind:
			m.declareImport(ctx, document.Get("metadata").Get("name").Text(), document.At, document)
		case definitionKind, abstractKind:
			m.declareKind(document)
		case needTypeKind:
			m.declareNeedType(document)
		case keyedTranslationsKind:
			m.declareKeyedTranslations(document)
		default:
			resources = append(resources, document)
		}
	}
	for _, document := range resources {
		m.declareScopedImports(ctx, document)
	}
	resources, module.migrations = m.migrate(resources), readMigrations(module)
	m.declareGiven()
	m.Modules = append(m.Modules, module)
	for _, document := range resources {
		m.declareNamed(module.Block, document)
	}
	m.lowerFunctions()

	for _, kind := range module.Kinds {
		m.readKind(kind)
	}
	for _, kind := range module.Kinds {
		m.finishKind(kind)
	}
	m.resolveGiven()
	m.markExpanding()
	for _, kind := range module.Kinds {
		m.lowerBody(kind)
	}
	m.lowerBlock(module.Block)
	m.lowerDocument()
	for _, link := range m.unlinked {
		link()
	}
	m.checkSupplies()
	m.readExports()
	m.projectContracts()
	m.finishTypes()
	m.order(module.Block)
	m.validate()
	m.checkMigrations()
	m.countBootedResources()
}

// onceNamed runs work once all the module's names are known. Lowering declares inline resources, which
// others may refer to, so that is after lowering. In a body the work is done at once, so that its problems
// count as the body's.
func (m *moduleCompiler) onceNamed(block *Block, work func()) {
	if block.Definition != nil {
		work()
		return
	}
	m.unlinked = append(m.unlinked, work)
}

// declareImport adds an import, written as its source alone or as a map.
func (m *moduleCompiler) declareImport(ctx context.Context, alias string, at fault.Position, node *manifest.Node) {
	if _, taken := m.module.Imports[alias]; taken {
		m.Diagnostics.Errorf("DUPLICATE_IMPORT_ALIAS", alias, at, "the alias '%s' is declared twice", alias)
		return
	}
	resource := m.addImport(alias, at, node)
	resource.Import, resource.Version = m.loadImport(ctx, m.module, resource.Node.Get("source").Text(), resource.Node.Get("integrity").Text(), at)
}

func (m *moduleCompiler) addImport(alias string, at fault.Position, node *manifest.Node) *Resource {
	if node.Shape != manifest.Map {
		node = &manifest.Node{Shape: manifest.Map, At: at, Fields: []manifest.Field{{Key: "source", At: at, Value: node}}}
	}
	resource := &Resource{Name: alias, KindName: importKind, Kind: m.core.kindsByName["Import"], Node: node, At: at}
	m.module.Imports[alias] = resource
	m.add(m.module.Block, resource)
	return resource
}

// declareScopedImports moves the imports in a resource's `with` to the module. Telo makes their
// aliases known there too.
func (m *moduleCompiler) declareScopedImports(ctx context.Context, resource *manifest.Node) {
	for _, entry := range resource.Get("with").Elements() {
		alias := entry.Get("metadata").Get("name").Text()
		if entry.Get("kind").Text() != importKind {
			m.declareScopedImports(ctx, entry)
			continue
		}
		known := m.module.Imports[alias]
		if known == nil || !value.Equal(known.Node.Without("kind", "metadata").Value(), entry.Without("kind", "metadata").Value()) {
			m.declareImport(ctx, alias, entry.At, entry)
		}
		m.hoisted[entry] = true
	}
}

// lowerDocument reads the module's own document.
func (m *moduleCompiler) lowerDocument() {
	module, document := m.module, m.module.Document
	document.Kind = m.core.kindsByName[strings.TrimPrefix(document.KindName, "Telo.")]
	lowered := []string{"targets", "logging", "tracing", "translations"}
	evaluated := &manifest.Node{Shape: manifest.Map, At: document.At}
	for _, field := range document.Node.Fields {
		if slices.Contains(lowered, field.Key) {
			evaluated.Fields = append(evaluated.Fields, field)
		}
	}
	m.lowerConfig(document, evaluated)
	m.lowerBlock(module.Block)
	m.refuseEmbeds(document.Node.Without("imports").Without(lowered...))
	module.Variables, module.Secrets, module.Ports = m.inputs("variables"), m.inputs("secrets"), m.inputs("ports")
	m.checkArguments()
}

// inputs reads the module's variables, secrets or ports.
func (m *moduleCompiler) inputs(section string) []*Input {
	var inputs []*Input
	for _, entry := range m.module.Document.Node.Get(section).Entries() {
		declaration, _ := m.data(entry.Value).(*value.Map)
		input := &Input{Section: section, Name: entry.Key, At: entry.At, Env: declaration.Text("env"), Declaration: declaration}
		input.Default, input.HasDefault = declaration.Get("default")
		input.Arg = m.argumentOf(input, entry.Value)
		switch {
		case section == "ports":
			input.Schema = m.newSchema(value.MapOf("type", "integer", "minimum", 1.0, "maximum", 65535.0), "", entry.At)
		case m.module.IsApplication:
			input.Schema = m.newSchema(declaration.Without("env", "arg", "default"), "", entry.At)
		case declaration.Has("env"):
			m.Diagnostics.Errorf("LIBRARY_ENV_KEY_REJECTED", m.module.Name, entry.Value.Locate("env"),
				"%s/%s: 'env:' is only permitted on Telo.Application entries; the importer passes the value", section, entry.Key)
		}
		inputs = append(inputs, input)
	}
	return inputs
}

// readExports resolves the kinds and the resources that importers may use.
func (m *moduleCompiler) readExports() {
	module := m.module
	exports := module.Document.Node.Get("exports")
	if exports.Get("kinds") != nil {
		module.exportedKinds = map[string]kindLink{}
	}
	for _, entry := range exports.Get("kinds").Elements() {
		name := entry.Text()
		if _, short, passedOn := strings.Cut(name, "."); passedOn {
			module.exportedKinds[short] = m.findKind(name, module.Name, entry.At)
		} else if kind, found := module.kindsByName[name]; found {
			module.exportedKinds[name] = kindLink{Kind: kind}
		}
	}
	for _, entry := range exports.Get("resources").Elements() {
		name, before := entry.Text(), len(m.Diagnostics)
		if name == "" {
			m.Diagnostics.Errorf("INVALID_EXPORT", module.Name, entry.At, "an export is a plain name, such as db or Alias.db")
		} else if own := module.Block.Lookup(name); own != nil && own.Given != nil && !own.IsNeed() {
			m.Diagnostics.Errorf("RESOURCE_INPUT_EXPORTED", module.Name, entry.At, "'%s' is borrowed from the importer, so the library cannot export it", name)
		} else if ref := m.findResource(module.Block, name, module.Name, entry.At); ref.Target != nil {
			module.Exports[name[strings.IndexByte(name, '.')+1:]] = ref
		} else if !strings.Contains(name, ".") && len(m.Diagnostics) > before {
			// It matters only to an importer that uses it, which gets an error of its own.
			m.Diagnostics[before].Code = "EXPORT_UNRESOLVED"
		}
	}
}

// countBootedResources counts the resources that one import of the module boots, and refuses too many. Libraries that each
// import the next one twice are small on disk, and exponential when booted.
func (m *moduleCompiler) countBootedResources() {
	weight := len(m.module.Block.Resources)
	for _, imported := range m.module.Imports {
		weight += m.bootedResources[imported.Import]
	}
	if weight > MaxResources {
		m.reportTooMany(m.module.Document.At)
		weight = 0
	}
	m.bootedResources[m.module] = weight
}

func (m *moduleCompiler) reportTooMany(at fault.Position) {
	if !slices.ContainsFunc(m.Diagnostics, func(d fault.Diagnostic) bool { return d.Code == fault.LimitExceeded }) {
		m.report(fault.Limit("an application may have %d resources", MaxResources), "", "", at)
	}
}
