package apikey

import (
	"context"
	"fmt"
	"time"

	"github.com/google/uuid"

	"github.com/telo-operator/telo-operator/kernel"
	"github.com/telo-operator/telo-operator/kernel/fault"
)

type declaredConfig struct {
	Settings
	Keys []struct {
		ID        string `telo:"id"`
		Digest    string
		Owner     Owner
		Scopes    []string
		ExpiresAt *time.Time
	}
}

type declaredKeys struct {
	kernel.NoInit
	settings Settings
	clock    kernel.Clock
	records  map[uuid.UUID]Record
}

// newDeclaredKeys repeats the kind's rules, which do not see what expressions give.
func newDeclaredKeys(_ context.Context, r *kernel.Resource, config declaredConfig) (kernel.Instance, error) {
	records := make(map[uuid.UUID]Record, len(config.Keys))
	for _, declared := range config.Keys {
		id, fits := parseID(declared.ID)
		if !fits {
			return nil, fmt.Errorf("no key can have the id %s; use the one that ApiKey.Generate returned", declared.ID)
		}
		if _, twice := records[id]; twice {
			return nil, fault.New("ERR_API_KEY_ID_DUPLICATE", "two keys have the id %s", declared.ID)
		}
		if err := config.checkScopes(declared.Scopes); err != nil {
			return nil, fmt.Errorf("the key %s: %w", declared.ID, err)
		}
		records[id] = Record{ID: id, Digest: declared.Digest, Owner: declared.Owner, Scopes: declared.Scopes, ExpiresAt: declared.ExpiresAt}
	}
	return &declaredKeys{settings: config.Settings, clock: r.Host().Clock, records: records}, nil
}

func (d *declaredKeys) Settings() Settings { return d.settings }

func (d *declaredKeys) Lookup(_ context.Context, id uuid.UUID) (Record, error) {
	record, found := d.records[id]
	if !found {
		return record, ErrNotFound
	}
	record.ReadAt = d.clock.Now()
	return record, nil
}
