package kernel_test

import (
	"fmt"
	"math/rand/v2"
	"runtime"
	"strings"
	"testing"

	"github.com/stretchr/testify/assert"

	"github.com/telo-operator/telo-operator/kernel"
	"github.com/telo-operator/telo-operator/kernel/fault"
	"github.com/telo-operator/telo-operator/kernel/value"
)

func TestPartsOfSecretsGoAndTheRestOfAMessageStays(t *testing.T) {
	var secrets kernel.Redactor
	secrets.Add([]any{"postgres://app:q7Zk@orders.internal/shop", `{"password": "hunter2"}`, "1", "true", strings.Repeat("long ", 200) + "Xk29fjQ0"})
	for text, want := range map[string]string{
		"lookup orders.internal: no such host":     "lookup [REDACTED]: no such host",
		"PostgreSQL refused the password":          "PostgreSQL refused the password",
		"INTERNAL_ERROR":                           "INTERNAL_ERROR",
		"q7Zk is wrong, and so is xHUNTER2x":       "[REDACTED] is wrong, and so is [REDACTED]",
		"line 1 of 10.0.0.1 must be true or false": "line 1 of 10.0.0.1 must be true or false",
		`near "1": no such column: 1`:              `near "[REDACTED]": no such column: [REDACTED]`,
		"it ends in xk29fjq0.":                     "it ends in[REDACTED].",
	} {
		assert.Equal(t, want, secrets.Text(text))
		assert.Equal(t, want, secrets.Text(want))
	}
}

func TestSecretsGoFromKeysBytesAndNumbers(t *testing.T) {
	var secrets kernel.Redactor
	secrets.Add([]any{"tok-4f9a77c1e0", 48151623.0, "200"})
	clean, err := value.Text(secrets.Value(value.MapOf("tok-4f9a77c1e0", []byte("4f9a77c1e0"), "pin", 48151623.0, "status", 200.0)))
	assert.NoError(t, err)
	assert.JSONEq(t, `{"[REDACTED]": "[REDACTED]", "pin": "[REDACTED]", "status": 200}`, clean)
}

func TestWhatTheManifestSpellsOutIsNoSecret(t *testing.T) {
	f := newProbe().fixture(t, `
secrets:
  hook: { env: HOOK, type: string }
  fallback: { env: FALLBACK, type: string, default: Zq8mVx2Lr7Kd4w }
# The route /api/v1/orders throws NOT_FOUND.
`)
	f.Host.Env["HOOK"] = "https://hooks.example/api/v1/not_found/Tf3Hs6Nb9"
	secrets := f.App().Secrets()
	assert.Equal(t, "GET /api/v1/orders", secrets.Text("GET /api/v1/orders"))
	assert.Equal(t, "NOT_FOUND", secrets.Error(fault.Throw("NOT_FOUND", "none")).Code)
	assert.Equal(t, "[REDACTED]", secrets.Text("Zq8mVx2Lr"))
}

func TestABulkySecretTakesLittleMemoryAndIsStillFound(t *testing.T) {
	random := rand.New(rand.NewPCG(1, 2))
	tokens := make([]string, 30_000)
	for i := range tokens {
		tokens[i] = fmt.Sprintf("%016x%016x", random.Uint64(), random.Uint64())
	}
	var secrets kernel.Redactor
	var before, after runtime.MemStats
	runtime.GC()
	runtime.ReadMemStats(&before)
	secrets.Add(`["` + strings.Join(tokens, `","`) + `"]`)
	runtime.GC()
	runtime.ReadMemStats(&after)
	assert.Less(t, after.HeapAlloc, before.HeapAlloc+24<<20)
	assert.Equal(t, "got [REDACTED]", secrets.Text("got "+tokens[77][3:18]))
}

func BenchmarkRedactingALogLine(b *testing.B) {
	var secrets kernel.Redactor
	secrets.Add([]any{"postgres://app:s3cr3t-pw@db/app", "tok-4f9a77c1e0"})
	attributes := value.MapOf("http.request.method", "GET", "url.path", "/api/orders/12345", "http.response.status_code", 200.0)
	b.ReportAllocs()
	for b.Loop() {
		secrets.Text("request completed")
		secrets.Value(attributes)
	}
}
