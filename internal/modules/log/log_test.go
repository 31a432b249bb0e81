package log_test

import (
	"strings"
	"testing"

	"github.com/stretchr/testify/assert"
	"github.com/stretchr/testify/require"

	"github.com/telo-operator/telo-operator/internal/modules/internal/moduletest"
	"github.com/telo-operator/telo-operator/internal/modules/log"
	"github.com/telo-operator/telo-operator/kernel/fault"
	"github.com/telo-operator/telo-operator/kernel/kerneltest"
	"github.com/telo-operator/telo-operator/kernel/value"
)

func TestARecordFollowsTheApplicationsLevelAndHidesItsSecrets(t *testing.T) {
	f := kerneltest.New(t, `
kind: Telo.Application
metadata: { name: Shop }
imports: { Log: builtin:log }
secrets:
  key: { env: KEY, type: string, default: "" }
logging: { level: warn, redact: { paths: [card] } }
targets:
  - invoke: !ref Log.emit
    inputs: { level: info, message: Unimportant }
  - invoke: !ref Log.emit
    inputs:
      level: fatal
      message: !interpolate "Used ${{ secrets.key }}\n{}"
      attributes: { card: "4111", tries: [1, 2.5, null], key: !cel secrets.key }
`, log.Module)
	f.Host.Log, f.Host.Env["KEY"] = nil, "zq8wk3vb7xm2"
	require.NoError(t, f.Run())
	written := f.Stderr.String()
	assert.Equal(t, 1, strings.Count(written, "\n"), written)
	assert.Contains(t, written, `"level":"FATAL"`)
	assert.Contains(t, written, `"attributes":{"card":"[redacted]","key":"[REDACTED]","tries":[1,2.5,null]}`)
	assert.NotContains(t, written, "zq8wk3vb7xm2")
}

func TestAStreamIsNoAttribute(t *testing.T) {
	app := moduletest.New(t, "kind: Log.Emit\nmetadata: { name: it }", log.Module).Boot()
	err := app.Failure("it", "level", "info", "message", "Got", "attributes", value.MapOf("body", value.StreamOf("x")))
	assert.Equal(t, fault.InputInvalid, fault.CodeOf(err))
}
