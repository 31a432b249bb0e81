package kernel

import (
	"context"
	"fmt"
	"strconv"

	"github.com/telo-operator/telo-operator/effects"
	"github.com/telo-operator/telo-operator/kernel/expr"
	"github.com/telo-operator/telo-operator/kernel/fault"
	"github.com/telo-operator/telo-operator/kernel/program"
	"github.com/telo-operator/telo-operator/kernel/value"
)

// Item is one element of a resource's `forEach`, with the configuration that the resource has for it.
type Item struct {
	// Label tells the item from the others in a message, as in forEach[2].
	Label  string
	Config *value.Map
	Source Source
	// Scope is the resource's, with `item`.
	Scope *expr.Scope
}

// bindConfig binds the configuration. For a kind with items it leaves the expressions that may read `item`
// unevaluated, because Items evaluates them once for each.
func (r *Resource) bindConfig(ctx context.Context, written any) (any, error) {
	field := r.node.decl.Kind.ItemsField()
	config, isMap := written.(*value.Map)
	if field == "" || !isMap {
		return r.node.in.bind(ctx, written)
	}
	// What a body only hands on is the same for all items. It may be unset, or hold the instance's own
	// expressions, which each item then evaluates in its place.
	bound, err := value.Rewrite(config, func(leaf any) (any, bool, error) {
		e, computed := leaf.(*program.Expr)
		if !computed || e.Phase != program.Startup || e.Path[0] != field && e.SelfPath() == nil {
			return nil, false, nil
		}
		replacement, err := r.node.in.bindLeaf(ctx, e)
		return replacement, true, err
	})
	if err != nil {
		return nil, err
	}
	return withoutUnset(config, bound), nil
}

// Items evaluates the configuration once for each item, and leaves out those whose `when` is false. It is
// only for a kind that has items. When they come from a map, each has the fields `key` and `value`.
func (r *Resource) Items(ctx context.Context) ([]Item, error) {
	field := r.node.decl.Kind.ItemsField()
	items, err := r.listItems(field)
	if err != nil {
		return nil, err
	}
	validator, err := r.app.host.Validators.Persisted(r.node.decl.Kind.Schema())
	if err != nil {
		return nil, err
	}
	varying := r.config.Without(field, "when")
	for _, key := range r.config.Keys() {
		if slot := r.node.decl.Kind.Slots().Field(key); slot != nil && slot.Phase == program.Runtime {
			varying = varying.Without(key)
		}
	}
	when, fields := NewTemplate(r.config.At("when")), NewTemplate(varying)
	configure := func(scope *expr.Scope) (config *value.Map, wanted bool, _ error) {
		verdict, err := when.Eval(ctx, scope)
		if err != nil || r.config.Has("when") && (verdict == nil || verdict == false) {
			return nil, false, err
		}
		config, err = fields.Inputs(ctx, scope)
		if err != nil {
			return nil, false, err
		}
		config = r.config.Merge(config)
		if verdict != nil {
			config = config.With("when", verdict)
		}
		checked, err := validateEvaluated(validator, config)
		if err != nil {
			return nil, false, r.invalidConfig(err)
		}
		config, _ = checked.(*value.Map)
		return config, config.At("when") != false, nil
	}
	var configured []Item
	for _, item := range items {
		config, wanted, err := configure(item.Scope)
		if err != nil {
			return nil, item.Explain(err)
		}
		if wanted {
			item.Config = config
			configured = append(configured, item)
		}
	}
	return configured, nil
}

// listItems returns the items without their configurations. It refuses a null, because treating that as an
// empty list would delete every item's object.
func (r *Resource) listItems(field string) ([]Item, error) {
	collection := r.config.At(field)
	if lazy, isObject := collection.(value.Object); isObject {
		var err error
		collection, err = lazy.Fields()
		if err != nil {
			return nil, err
		}
	}
	members, isList := collection.([]any)
	entries, isMap := collection.(*value.Map)
	switch {
	case isMap:
		members = entries.Values()
	case !isList:
		return nil, fault.New(fault.ConfigInvalid, "%s must be a list or a map, not %s; for no items, give []", field, value.TypeName(collection))
	}
	if len(members) > effects.MaxRecords {
		return nil, fault.Limit("%s has %d items, and may have %d", field, len(members), effects.MaxRecords)
	}
	items, from := make([]Item, len(members)), r.Source().At(field)
	for i, member := range members {
		key := strconv.Itoa(i)
		if isMap {
			key = entries.Keys()[i]
			member = value.MapOf("key", key, "value", member)
		}
		source := r.Source()
		source.item = &itemSource{value: member, from: from.member(key), isEntry: isMap}
		items[i] = Item{Label: fmt.Sprintf("%s[%s]", field, key), Source: source, Scope: r.scope.With(program.ItemVariable, member)}
	}
	return items, nil
}

// Explain says which item an error is about, and keeps its code and its place.
func (i Item) Explain(err error) error {
	if err == nil || i.Label == "" || isDeferral(err) {
		return err
	}
	explained := fault.From(err)
	explained.Message = i.Label + ": " + explained.Message
	return explained
}
