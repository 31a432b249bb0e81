package program

import (
	"context"
	"time"

	"github.com/telo-operator/telo-operator/kernel/expr"
	"github.com/telo-operator/telo-operator/kernel/manifest"
	"github.com/telo-operator/telo-operator/kernel/value"
)

// A kind that extends Telo.JsonSchema may compute its type in `base`. Contracts are checked before
// anything boots, so the compiler evaluates that `base`, which therefore sees only `self` and `module`.

// fillNamedType reads the type that a resource of the given kind declares.
func (m *moduleCompiler) fillNamedType(t *Type, resource *Resource, kind *Kind) {
	site, node := m.siteIn(resource, resource.Block), resource.Node
	for ; kind != nil; kind = kind.Parent {
		if kind.typeBase == nil {
			continue
		}
		self, _ := site.read(node.Without("kind", "metadata")).(*value.Map)
		if isComputed(self) {
			m.Diagnostics.Errorf(typeNotFound, resource.Name, resource.At, "the fields of a %s must be written out, because its type is computed from them", resource.KindName)
			return
		}
		self = withDefaults(self, kind.Document).With("name", resource.Name)
		scope := expr.NewScope(time.Now).With("module", kind.Module.Metadata).With("self", self)
		base := typeBase{moduleCompiler: m, resource: resource, self: self, scope: scope}
		// What it gives is canonical already.
		node, site.read = base.evaluate(kind.typeBase), (*manifest.Node).Value
	}
	m.fillType(t, site, node)
}

func withDefaults(config, document *value.Map) *value.Map {
	properties := document.Map("properties")
	for name := range properties.All() {
		if fallback, declared := properties.Map(name).Get("default"); declared && !config.Has(name) {
			config = config.With(name, fallback)
		}
	}
	return config
}

// typeBase evaluates a kind's `base` for one resource.
type typeBase struct {
	*moduleCompiler
	resource *Resource
	self     *value.Map
	scope    *expr.Scope
}

// evaluate returns a part of `base` as if the resource had been written so. It returns nil for a field
// of `self` that is absent, and after a failure.
func (b typeBase) evaluate(written any) *manifest.Node {
	computed, _ := written.(*Expr)
	if text, isText := written.(string); isText {
		computed = b.expression(&manifest.Node{Scalar: text, At: b.resource.At}, b.resource.Name)
	}
	if computed == nil {
		return b.node(written, b.evaluate)
	}
	if path := computed.SelfPath(); len(computed.Parts) == 0 || (path != nil && !b.self.Has(path[0])) {
		return nil
	}
	result, err := computed.Eval(expr.WithBudget(context.Background(), b.evalBudget), b.scope)
	if err != nil {
		b.report(err, typeNotFound, b.resource.Name, b.resource.At)
		return nil
	}
	return b.literal(result)
}

func (b typeBase) literal(v any) *manifest.Node { return b.node(v, b.literal) }

func (b typeBase) node(v any, member func(any) *manifest.Node) *manifest.Node {
	node := &manifest.Node{Shape: manifest.Scalar, At: b.resource.At}
	if !b.spendEffort(1, node.At) {
		return node
	}
	switch v := v.(type) {
	case *value.Map:
		node.Shape = manifest.Map
		for key, field := range v.All() {
			if child := member(field); child != nil {
				node.Fields = append(node.Fields, manifest.Field{Key: key, At: node.At, Value: child})
			}
		}
	case []any:
		node.Shape = manifest.List
		for _, item := range v {
			if child := member(item); child != nil {
				node.Items = append(node.Items, child)
			}
		}
	default:
		node.Scalar = v
	}
	return node
}
