// Package config reads environment variables through resources.
package config

import (
	_ "embed"

	"github.com/telo-operator/telo-operator/kernel"
	"github.com/telo-operator/telo-operator/kernel/value"
)

//go:embed telo.yaml
var manifest string

// Module is the module "config".
var Module = kernel.Module{
	Name:     "config",
	Versions: "<0.11.0",
	Manifest: manifest,
	Controllers: map[string]kernel.Controller{
		"Env":                      kernel.Configured(newEnv),
		"EnvironmentVariableStore": kernel.Configured(newStore),
		"Variables":                selectionOf(false),
		"Secrets":                  selectionOf(true),
	},
	Checks: map[string]kernel.Check{"Variables": checkStoreRef, "Secrets": checkStoreRef},
}

// published is an instance that is nothing but its snapshot.
type published struct {
	kernel.NoInit
	values *value.Map
}

func (p published) Snapshot() (*value.Map, error) { return p.values, nil }
