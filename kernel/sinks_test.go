package kernel_test

import (
	"context"
	"os"
	"path/filepath"
	"strings"
	"testing"

	"github.com/stretchr/testify/assert"
	"github.com/stretchr/testify/require"

	"github.com/telo-operator/telo-operator/kernel"
	"github.com/telo-operator/telo-operator/kernel/logging"
	"github.com/telo-operator/telo-operator/kernel/value"
)

func chatty() *probe {
	p := newProbe()
	p.hooks["a run"] = func(_ context.Context, r *kernel.Resource) error {
		log := r.Logger()
		log.Debug("detail")
		for range 5 {
			log.Info("again")
		}
		log.Warn("two\nlines", "user.name", "ann", "items", []any{value.MapOf("token", "t", "id", 1.0)}, logging.EventKey, "probe.warned")
		return nil
	}
	return p
}

func TestSinksLevelsRedactionAndSampling(t *testing.T) {
	f := chatty().fixture(t, `
targets: [!ref a ]
logging:
  attributes: { team: core }
  redact: { paths: ["items[*].token", user.name] }
  sampling: { first: 1, thereafter: 3, tick: 1h }
  sinks:
    - { kind: Telo.ConsoleSink, destination: stdout, encoding: pretty, level: warn }
    - !ref audit
---
kind: Telo.FileSink
metadata: { name: audit }
destination: logs/audit.jsonl
level: debug
`+things("a"))
	assert.Regexp(t, `^[\d:.]+ WARN  Probe.Thing.a  "two\\nlines"  team=core user.name=\[redacted\] items=.*\n$`, f.Output())
	assert.Empty(t, f.Stderr.String())

	written, err := os.ReadFile(filepath.Join(f.Dir, "logs/audit.jsonl"))
	require.NoError(t, err)
	lines := strings.Split(strings.TrimSpace(string(written)), "\n")
	require.Len(t, lines, 4, "detail, the first and the fourth 'again', and the warning")
	assert.Contains(t, lines[3], `"level":"WARN","severity":13,"msg":"two\nlines","resource":{"kind":"Probe.Thing","name":"a","id":"Probe.Thing.a"},`+
		`"attributes":{"items":[{"token":"[redacted]","id":1}],"team":"core","user.name":"[redacted]"},"event_name":"probe.warned"}`)
}

func TestAnImportSetsTheLevelOfItsKinds(t *testing.T) {
	f := chatty().files(t, `
kind: Telo.Application
metadata: { name: Test }
imports: { P: { source: builtin:probe, logging: { level: warn } } }
logging: { level: debug }
targets: [!ref a ]
`+things("a"))
	f.Output()
	assert.Equal(t, 1, strings.Count(f.Stderr.String(), "\n"))
	assert.Contains(t, f.Stderr.String(), "probe.warned")
}
