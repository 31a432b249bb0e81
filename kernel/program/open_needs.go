package program

import (
	"cmp"
	"slices"
	"strings"

	"github.com/telo-operator/telo-operator/internal/kernel/lazy"
	"github.com/telo-operator/telo-operator/kernel/fault"
)

// OpenNeed is a need that no import supplies, so that whoever runs the application must.
type OpenNeed struct {
	*Resource
	// Path is the need's name behind the aliases that lead to its module, as in Orders.database. A shared
	// library stands under its own name, whoever imports it.
	Path string
	// From is where the root leads to the need: the need itself, or the first import on the way.
	From fault.Position
}

var wordBoundary = lazy.Regexp(`([a-z0-9])([A-Z])|([A-Z])([A-Z][a-z])`)

// Env returns the environment variable that one of the need's fields is read from, and whether the
// application has chosen that name.
func (n OpenNeed) Env(field string) (name string, chosen bool) {
	if bound := n.Node.Get("env").Get(field).Text(); bound != "" && n.Block.Module.IsApplication {
		return bound, true
	}
	name = strings.ReplaceAll(n.Path+"."+field, ".", "__")
	// Matches may not overlap, so a word of one letter takes a second pass.
	for range 2 {
		name = wordBoundary().ReplaceAllString(name, "${1}${3}_${2}${4}")
	}
	return "TELO_NEED_" + strings.ToUpper(name), false
}

// OpenNeeds returns the needs of the root, and those of its libraries that their imports leave unsupplied.
func (p *Program) OpenNeeds() []OpenNeed {
	if !slices.ContainsFunc(p.Modules, func(module *Module) bool { return len(module.Needs) > 0 }) {
		return nil
	}
	walk := needWalk{shared: map[*Module]bool{}}
	walk.module(p.Root, nil, "", fault.Position{})
	return walk.open
}

type needWalk struct {
	open   []OpenNeed
	shared map[*Module]bool
	// visits ends the walk of a graph of imports that the compiler has refused as too large.
	visits int
}

func (w *needWalk) module(module *Module, imported *Resource, prefix string, from fault.Position) {
	w.visits++
	if w.visits > MaxResources || w.shared[module] {
		return
	}
	if module.Shared && imported != nil {
		w.shared[module], prefix = true, module.Name+"."
	}
	for _, need := range module.Needs {
		if imported == nil || !imported.Config.Map("needs").Has(need.Name) {
			w.open = append(w.open, OpenNeed{Resource: need, Path: prefix + need.Name, From: cmp.Or(from, need.At)})
		}
	}
	for _, resource := range module.Block.Resources {
		if resource.Import != nil {
			w.module(resource.Import, resource, prefix+resource.Name+".", cmp.Or(from, resource.At))
		}
	}
}

// Variables lists the environment variables of the need's required fields, or of all if it requires none.
func (n OpenNeed) Variables() string {
	var required, all []string
	for _, field := range n.Kind.NeedType.Fields {
		name, _ := n.Env(field.Name)
		all = append(all, name)
		if field.Required {
			required = append(required, name)
		}
	}
	return cmp.Or(strings.Join(required, " and "), strings.Join(all, " or "))
}
