package main

import (
	"context"
	_ "embed"
	"strings"
	"unicode"

	"github.com/telo-operator/telo-operator/kernel"
	"github.com/telo-operator/telo-operator/kernel/fault"
	"github.com/telo-operator/telo-operator/kernel/value"
)

//go:embed slug.yaml
var slugManifest string

// slugModule is what manifests import as builtin:slug.
var slugModule = kernel.Module{
	Name:        "slug",
	Manifest:    slugManifest,
	Controllers: map[string]kernel.Controller{"Maker": kernel.Configured(newMaker)},
}

type makerConfig struct{ Separator string }

type makerInputs struct{ Text string }

// newMaker is called for each resource of the kind, once its fields have met the schema.
func newMaker(_ context.Context, _ *kernel.Resource, config makerConfig) (kernel.Instance, error) {
	return kernel.Func[makerInputs](func(_ context.Context, inputs makerInputs) (any, error) {
		words := strings.FieldsFunc(strings.ToLower(inputs.Text), func(r rune) bool {
			return !unicode.In(r, unicode.Letter, unicode.Mark, unicode.Digit)
		})
		if len(words) == 0 {
			return nil, fault.Throw("ERR_SLUG_EMPTY", "the text has no letter or digit")
		}
		return value.MapOf("slug", strings.Join(words, config.Separator)), nil
	}), nil
}
