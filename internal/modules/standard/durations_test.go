package standard_test

import (
	"fmt"
	"testing"

	"github.com/stretchr/testify/assert"

	"github.com/telo-operator/telo-operator/internal/modules/standard"
	"github.com/telo-operator/telo-operator/kernel/kerneltest"
)

func TestThePinDecidesWhetherADurationMayBeComputedAsText(t *testing.T) {
	const (
		keys   = "store: { kind: Keys.Store }, invoke: !ref nothing"
		cached = "store: { kind: Cached.Store }"
	)
	for _, test := range []struct{ module, before, since, resource string }{
		{"scheduler", "0.8.3", "0.12.3", "kind: M.Interval, invoke: !ref nothing, every: %s"},
		{"lease", "0.13.0", "0.15.4", "kind: M.Critical, " + keys + ", ttl: %s"},
		{"idempotency", "0.10.0", "0.12.3", "kind: M.Once, " + keys + ", ttl: 1h, claimTtl: %s"},
		{"idempotency", "0.10.0", "0.12.3", "kind: M.Once, " + keys + ", claimTtl: 1h, ttl: %s"},
		{"rate-limit", "0.12.4", "0.15.0", "kind: M.Guard, limit: 1, " + cached + ", window: %s"},
		{"rate-limit", "0.12.4", "0.15.0", "kind: M.Budget, limit: 1, " + cached + ", window: %s"},
		{"timer", "0.8.3", "0.10.0", "kind: Telo.Sequence, steps: [{ name: wait, invoke: { kind: M.Delay }, inputs: { duration: %s } }]"},
	} {
		refusal := func(version, duration string) error {
			targets := "[]"
			if test.module == "timer" {
				targets = "[!ref it]"
			}
			return kerneltest.New(t, fmt.Sprintf(`
kind: Telo.Application
metadata: { name: App }
imports: { M: "builtin:%s%s", Keys: builtin:kv-store-memory, Cached: builtin:cache-memory }
variables: { wait: { env: WAIT, type: string, default: 5ms } }
targets: %s
---
{ kind: Telo.Value, metadata: { name: nothing }, value: 1 }
---
{ metadata: { name: it }, `+test.resource+` }
`, test.module, version, targets, duration), standard.Modules()...).Refusal()
		}
		for _, version := range []string{"", "@" + test.before, "@" + test.since} {
			where := test.resource + version
			assert.NoError(t, refusal(version, "5ms"), where)
			assert.NoError(t, refusal(version, `!cel "duration(variables.wait)"`), where)
			assert.Error(t, refusal(version, "soon"), where)
			assert.Equal(t, version == "@"+test.since, refusal(version, "!cel variables.wait") != nil, where)
		}
	}
}

func TestTheCachesDurationsAreReadUnderEveryPin(t *testing.T) {
	for _, version := range []string{"", "@0.12.3", "@0.15.0"} {
		for ttl, fine := range map[string]bool{"1d": true, "soon": false} {
			err := kerneltest.New(t, `
kind: Telo.Application
metadata: { name: App }
imports: { Cache: "builtin:cache`+version+`", Memory: builtin:cache-memory }
---
{ kind: Cache.Entry, metadata: { name: it }, store: { kind: Memory.Store }, ttl: `+ttl+` }
`, standard.Modules()...).Refusal()
			assert.Equal(t, fine, err == nil, "%s %s: %v", version, ttl, err)
		}
	}
}
