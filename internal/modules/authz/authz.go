// Package authz decides by rules what a caller may do.
package authz

import (
	"context"
	_ "embed"
	"fmt"

	"github.com/telo-operator/telo-operator/kernel"
	"github.com/telo-operator/telo-operator/kernel/value"
)

//go:embed telo.yaml
var manifest string

// Module is the module "authz".
var Module = kernel.Module{
	Name:        "authz",
	Versions:    "<0.3.0",
	Manifest:    manifest,
	Controllers: map[string]kernel.Controller{"CelPolicy": kernel.Configured(newPolicy)},
}

type config struct {
	Rules []*value.Map
}

type rule struct {
	when     kernel.Template
	decision *value.Map
}

type policy struct {
	kernel.NoInit
	r     *kernel.Resource
	rules []rule
}

var unmatched = value.MapOf("allow", false, "reason", "no rule matched")

func newPolicy(_ context.Context, r *kernel.Resource, config config) (kernel.Instance, error) {
	p := &policy{r: r}
	for _, written := range config.Rules {
		p.rules = append(p.rules, rule{kernel.NewTemplate(written.At("when")), value.MapOf("allow", true).Merge(written.Without("when"))})
	}
	return p, nil
}

func (p *policy) Invoke(ctx context.Context, inputs *value.Map) (any, error) {
	scope := p.r.Scope()
	for name, v := range inputs.All() {
		scope = scope.With(name, v)
	}
	for i, rule := range p.rules {
		verdict, err := rule.when.Eval(ctx, scope)
		if err != nil {
			return nil, err
		}
		// Passing over a rule that denies would leave the decision to one that allows.
		applies, isBoolean := verdict.(bool)
		if !isBoolean {
			return nil, fmt.Errorf("rules[%d].when must be true or false, and is of the type %s", i, value.TypeName(verdict))
		}
		if applies {
			return rule.decision, nil
		}
	}
	return unmatched, nil
}
