// Package apikeysql is a store of API keys in a SQL table. Each engine's module declares the table.
package apikeysql

import (
	"context"
	_ "embed"
	"time"

	"github.com/telo-operator/telo-operator/internal/modules/apikey"
	"github.com/telo-operator/telo-operator/internal/modules/internal/sqltable"
	"github.com/telo-operator/telo-operator/kernel"
)

//go:embed telo.yaml
var manifest string

// Module is the module "api-key-sql".
var Module = kernel.Module{Name: "api-key-sql", Versions: "<0.3.0", Manifest: manifest}

// StoreController is the controller of an engine's Store kind.
var StoreController = kernel.Configured(newStore)

type config struct {
	apikey.Settings
	sqltable.Config
	Retention time.Duration
}

func newStore(_ context.Context, r *kernel.Resource, config config) (kernel.Instance, error) {
	table, err := sqltable.Open(r, config.Config, "ERR_API_KEY_STORE_NAME_DUPLICATE")
	if err != nil {
		return nil, err
	}
	return &store{resource: r, settings: config.Settings, connection: table.Connection, table: table.Identifier, name: config.Name, retention: config.Retention}, nil
}
