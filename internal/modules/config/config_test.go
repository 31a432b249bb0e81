package config_test

import (
	"testing"

	"github.com/stretchr/testify/assert"
	"github.com/stretchr/testify/require"

	"github.com/telo-operator/telo-operator/internal/modules/config"
	"github.com/telo-operator/telo-operator/internal/modules/console"
	"github.com/telo-operator/telo-operator/kernel"
	"github.com/telo-operator/telo-operator/kernel/kerneltest"
)

// printing returns an application that prints what its resource `it` publishes.
func printing(t *testing.T, env map[string]string, resources string) *kerneltest.Fixture {
	t.Helper()
	f := kerneltest.New(t, `
kind: Telo.Application
metadata: { name: App }
imports: { Config: builtin:config, Console: builtin:console }
targets: [{ invoke: !ref Console.writeLine, inputs: { output: !cel json(resources.it) } }]
---`+resources, config.Module, console.Module)
	f.Host.Env = env
	return f
}

const typed = `
kind: Config.Env
metadata: { name: it }
variables:
  port: { env: PORT, type: integer, minimum: 1024 }
  debug: { env: DEBUG, type: boolean, default: false }
secrets:
  key: { env: KEY, type: string }
`

func TestEnvPublishesTypedValuesAndLearnsSecrets(t *testing.T) {
	f := printing(t, map[string]string{"PORT": "8080", "KEY": "hunter2"}, typed)
	app := f.Start()
	assert.JSONEq(t, `{"port": 8080, "debug": false, "key": "hunter2"}`, f.Stdout.String())
	assert.Equal(t, "8080 [REDACTED]", app.Secrets().Text("8080 hunter2"))
}

func TestEnvReportsEveryProblemAtOnce(t *testing.T) {
	err := printing(t, map[string]string{"PORT": "80", "DEBUG": "yes"}, typed).Run()
	assert.True(t, kernel.IsFatal(err))
	for _, want := range []string{"PORT is invalid", "DEBUG must be true or false", "KEY is not set"} {
		assert.ErrorContains(t, err, want)
	}
}

func selecting(kind, store, keys string) string {
	return `
{ kind: Config.` + kind + `, metadata: { name: it }, storeRef: { name: ` + store + ` }, keys: ` + keys + ` }
---
kind: Config.EnvironmentVariableStore
metadata: { name: store }
schema:
  HOST: { type: string, pattern: '^[a-z]+$' }
  PORT: { type: string, default: 5432 }
`
}

func TestKeysNameOrCombineTheVariablesOfAStore(t *testing.T) {
	for kind, shown := range map[string]string{"Variables": "database:5432", "Secrets": "[REDACTED]"} {
		f := printing(t, map[string]string{"HOST": "database"}, selecting(kind, "store", `{ port: PORT, address: "${{ HOST }}:${{ PORT }}" }`))
		app := f.Start()
		assert.JSONEq(t, `{"port": "5432", "address": "database:5432"}`, f.Stdout.String())
		assert.Equal(t, shown, app.Secrets().Text("database:5432"))
	}
}

func TestAStoreGivesOnlyWhatItDeclares(t *testing.T) {
	env := map[string]string{"HOST": "database", "OTHER": "set"}
	require.ErrorContains(t, printing(t, env, selecting("Variables", "store", "{ other: OTHER }")).Run(), "other (OTHER)")
	require.ErrorContains(t, printing(t, env, selecting("Variables", "stroe", "{}")).Refusal(), "did you mean 'store'?")
	require.ErrorContains(t, printing(t, nil, selecting("Variables", "store", "{}")).Run(), "HOST is not set")
	require.ErrorContains(t, printing(t, map[string]string{"HOST": "1"}, selecting("Variables", "store", "{}")).Run(), "HOST is invalid")
}
