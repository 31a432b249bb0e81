package config

import (
	"context"
	"errors"
	"fmt"
	"strings"

	"github.com/telo-operator/telo-operator/kernel"
	"github.com/telo-operator/telo-operator/kernel/expr"
	"github.com/telo-operator/telo-operator/kernel/fault"
	"github.com/telo-operator/telo-operator/kernel/program"
	"github.com/telo-operator/telo-operator/kernel/value"
)

var errUnset = errors.New("is not set, and there is no default")

// store publishes nothing, since any of its variables may be a secret.
type store struct {
	kernel.NoInit
	variables *value.Map
}

func newStore(_ context.Context, r *kernel.Resource, config struct{ Schema *value.Map }) (kernel.Instance, error) {
	variables := value.NewMap(config.Schema.Len())
	var problems []string
	for _, name := range config.Schema.Keys() {
		text, err := readVariable(r, name, config.Schema.Map(name))
		if err != nil {
			problems = append(problems, fmt.Sprintf("environment variable %s %v", name, err))
		}
		variables.Set(name, text)
	}
	if problems != nil {
		return nil, fault.New("ERR_INVALID_VALUE", "%s", strings.Join(problems, "; "))
	}
	return &store{variables: variables}, nil
}

func readVariable(r *kernel.Resource, name string, document *value.Map) (text string, err error) {
	text, set := r.Host().Env[name]
	if !set {
		if !document.Has("default") {
			return "", errUnset
		}
		if text, err = value.Text(document.At("default")); err != nil {
			return "", err
		}
	}
	return text, check(r, text, document.Without("default"))
}

type selectionConfig struct {
	StoreRef struct{ Name string }
	Keys     *value.Map
}

func checkStoreRef(declared *program.Resource) error {
	if name := declared.Config.Map("storeRef").Text("name"); name != "" && declared.Block.Lookup(name) == nil {
		return errNoStore(declared, name)
	}
	return nil
}

func errNoStore(declared *program.Resource, name string) error {
	return fault.New(fault.ResourceNotFound, "there is no store '%s'%s", name, fault.Hint(name, declared.Block.Names()))
}

// selectionOf returns the controller of Variables or of Secrets.
func selectionOf(secret bool) kernel.Controller {
	return kernel.Configured(func(ctx context.Context, r *kernel.Resource, config selectionConfig) (kernel.Instance, error) {
		ref, found := r.Named(config.StoreRef.Name)
		if !found {
			return nil, errNoStore(r.Declaration(), config.StoreRef.Name)
		}
		source, err := kernel.As[*store](ref)
		if err != nil {
			return nil, err
		}
		if secret {
			r.Secrets().Add(source.readBy(r.Declaration()))
		}
		values, err := source.selected(ctx, r.Scope(), config.Keys)
		if secret {
			r.Secrets().AddFields(values)
		}
		return published{values: values}, err
	})
}

// readBy returns the variables that a resource's expressions read. What a secret is made of is secret too.
func (s *store) readBy(declared *program.Resource) (read []any) {
	for _, e := range declared.Exprs {
		for _, path := range e.Reads() {
			read = append(read, s.variables.At(path[0]))
		}
	}
	return read
}

func (s *store) selected(ctx context.Context, scope *expr.Scope, keys *value.Map) (*value.Map, error) {
	for name, text := range s.variables.All() {
		scope = scope.With(name, text)
	}
	values := value.NewMap(keys.Len())
	var missing []string
	for key, written := range keys.All() {
		name, isName := written.(string)
		if !isName {
			computed, err := kernel.NewTemplate(written).Eval(ctx, scope)
			if err != nil {
				return values, err
			}
			values.Set(key, computed)
		} else if values.Set(key, s.variables.At(name)); !s.variables.Has(name) {
			missing = append(missing, fmt.Sprintf("%s (%s)", key, name))
		}
	}
	if missing != nil {
		return values, fmt.Errorf("required key(s) are not set, since the store does not declare them: %s", strings.Join(missing, ", "))
	}
	return values, nil
}
