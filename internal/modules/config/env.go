package config

import (
	"context"
	"fmt"
	"strings"

	"github.com/telo-operator/telo-operator/kernel"
	"github.com/telo-operator/telo-operator/kernel/fault"
	"github.com/telo-operator/telo-operator/kernel/value"
)

// newEnv reports all its problems at once. They are fatal, since the environment of a boot is fixed.
func newEnv(_ context.Context, r *kernel.Resource, config struct{ Variables, Secrets *value.Map }) (kernel.Instance, error) {
	entries := config.Variables.Merge(config.Secrets)
	values := value.NewMap(entries.Len())
	var problems []string
	for _, key := range entries.Keys() {
		entry := entries.Map(key)
		v, err := readEntry(r, entry)
		if err != nil {
			problems = append(problems, fmt.Sprintf("%s: environment variable %s %v", key, entry.Text("env"), err))
		}
		if config.Secrets.Has(key) {
			r.Secrets().AddFields(value.MapOf("text", r.Host().Env[entry.Text("env")], "value", v))
		}
		values.Set(key, v)
	}
	if problems != nil {
		return nil, fault.New(fault.Fatal, "%s", strings.Join(problems, "; "))
	}
	return published{values: values}, nil
}

func readEntry(r *kernel.Resource, entry *value.Map) (any, error) {
	v, hasDefault := entry.Get("default")
	if text, set := r.Host().Env[entry.Text("env")]; set {
		var err error
		if v, err = kernel.ParseEnvironmentValue(text, entry.Text("type")); err != nil {
			return nil, err
		}
	} else if !hasDefault {
		return nil, errUnset
	}
	return v, check(r, v, entry.Without("env", "default"))
}

func check(r *kernel.Resource, v any, document *value.Map) error {
	_, validator, err := r.Schema(document)
	if err != nil {
		return fmt.Errorf("has a broken schema: %w", err)
	}
	if err := validator.Check(v); err != nil {
		return fmt.Errorf("is invalid: %w", err)
	}
	return nil
}
