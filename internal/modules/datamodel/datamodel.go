// Package datamodel describes collections of records, whatever serves them.
package datamodel

import (
	"context"
	_ "embed"

	"github.com/telo-operator/telo-operator/kernel"
	"github.com/telo-operator/telo-operator/kernel/program"
	"github.com/telo-operator/telo-operator/kernel/value"
)

//go:embed telo.yaml
var manifest string

// Module is the module "data-model". None of its versions changes what another means.
var Module = kernel.Module{
	Name:        "data-model",
	Versions:    "<0.4.0",
	Manifest:    manifest,
	Controllers: map[string]kernel.Controller{"Collection": newCollection},
	Checks:      map[string]kernel.Check{"Collection": checkCollection},
}

func newCollection(_ context.Context, r *kernel.Resource) (kernel.Instance, error) {
	collection, err := Read(r.Config(), r.Program().Resolve)
	if err != nil {
		return nil, err
	}
	return collection, collection.Problems().Refusal(r.Declaration())
}

func checkCollection(declared *program.Resource) error {
	if collection := ReadWritten(declared); collection != nil {
		return collection.Problems().Diagnostics(declared)
	}
	return nil
}

// Snapshot lets expressions read what the collection declares.
func (c *Collection) Snapshot() (*value.Map, error) {
	return value.MapOf("key", c.Key, "query", c.written.At("query")), nil
}
