// Package kvstoreredis is a key-value store in Redis.
package kvstoreredis

import (
	"context"
	_ "embed"
	"encoding/json"
	"errors"
	"fmt"
	"time"

	"github.com/redis/go-redis/v9"

	"github.com/telo-operator/telo-operator/internal/modules/internal/redisconn"
	"github.com/telo-operator/telo-operator/internal/modules/kvstore"
	"github.com/telo-operator/telo-operator/kernel"
	"github.com/telo-operator/telo-operator/kernel/expr"
	"github.com/telo-operator/telo-operator/kernel/value"
)

//go:embed telo.yaml
var manifest string

// Module is the module "kv-store-redis".
var Module = kernel.Module{
	Name:        "kv-store-redis",
	Versions:    "<0.10.0",
	Manifest:    manifest,
	Controllers: map[string]kernel.Controller{"Store": kernel.Configured(newStore)},
}

// swap replaces the record at the version ARGV[1] by ARGV[2], or deletes it if that is absent. The
// version is the last member of a record, so the server need not parse the rest.
const swap = `
local ending = ',"version":' .. ARGV[1] .. '}'
if redis.call('GETRANGE', KEYS[1], -#ending, -1) ~= ending then
  return 0
elseif ARGV[2] then
  redis.call('SET', KEYS[1], ARGV[2], 'PX', ARGV[3])
else
  redis.call('DEL', KEYS[1])
end
return 1`

const putIfAbsent = `return redis.call('SET', KEYS[1], ARGV[1], 'PX', ARGV[2], 'NX') and 1 or 0`

type store struct {
	client *redisconn.Client
	prefix string
}

func newStore(ctx context.Context, r *kernel.Resource, config redisconn.Config) (kernel.Instance, error) {
	client, err := redisconn.Open(ctx, r, config)
	return store{client: client, prefix: config.KeyPrefix}, err
}

func (s store) Init(ctx context.Context) error { return s.client.Ping(ctx) }

func (s store) Get(ctx context.Context, key string) (kvstore.Record, bool, error) {
	text, err := s.client.Do(ctx, "get", s.prefix+key).Text()
	if errors.Is(err, redis.Nil) {
		return kvstore.Record{}, false, nil
	} else if err != nil {
		return kvstore.Record{}, false, err
	}
	if err := expr.Spend(ctx, 0, int64(len(text))); err != nil {
		return kvstore.Record{}, false, err
	}
	var cell struct {
		Value   json.RawMessage
		Version string
	}
	if err := json.Unmarshal([]byte(text), &cell); err != nil {
		return kvstore.Record{}, false, fmt.Errorf("the Redis key %q holds something other than a record: %w", s.prefix+key, err)
	}
	return kvstore.Record{Data: string(cell.Value), Version: cell.Version}, true, nil
}

func (s store) PutIfAbsent(ctx context.Context, key string, record kvstore.Record, ttl time.Duration) (bool, error) {
	return s.client.Eval(ctx, putIfAbsent, s.prefix+key, encode(record), redisconn.Millis(ttl)).Bool()
}

func (s store) CompareAndSet(ctx context.Context, key, expected string, record kvstore.Record, ttl time.Duration) (bool, error) {
	return s.client.Eval(ctx, swap, s.prefix+key, value.AppendQuoted(nil, expected), encode(record), redisconn.Millis(ttl)).Bool()
}

func (s store) CompareAndDelete(ctx context.Context, key, expected string) (bool, error) {
	return s.client.Eval(ctx, swap, s.prefix+key, value.AppendQuoted(nil, expected)).Bool()
}

// encode writes a record as Telo does, so that both can work on one server.
func encode(record kvstore.Record) []byte {
	return append(value.AppendQuoted([]byte(`{"value":`+record.Data+`,"version":`), record.Version), '}')
}
