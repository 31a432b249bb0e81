package standard_test

import (
	"context"
	"encoding/base64"
	"errors"
	"fmt"
	"log/slog"
	"maps"
	"math/rand/v2"
	"net"
	"os"
	"path/filepath"
	"slices"
	"strings"
	"testing"
	"time"

	"github.com/stretchr/testify/assert"
	"github.com/stretchr/testify/require"

	"github.com/telo-operator/telo-operator/effects"
	"github.com/telo-operator/telo-operator/internal/kernel/local"
	"github.com/telo-operator/telo-operator/internal/modules/standard"
	"github.com/telo-operator/telo-operator/kernel"
	"github.com/telo-operator/telo-operator/kernel/expr"
	"github.com/telo-operator/telo-operator/kernel/fault"
	"github.com/telo-operator/telo-operator/kernel/kerneltest"
	"github.com/telo-operator/telo-operator/kernel/value"
)

func TestNoEightCharactersOfASecretShowHoweverItEntersAndFails(t *testing.T) {
	random := rand.New(rand.NewPCG(12, 1))
	runtime := kernel.NewRuntime(standard.Modules()...)
	ways := slices.Sorted(maps.Keys(entrances))
	failures := failuresByName()
	for _, name := range slices.Sorted(maps.Keys(failures)) {
		// Each failure meets every derivation and every entrance, in pairs that differ between failures.
		for i, j := range random.Perm(len(derivations)) {
			way, derivation, secret := ways[i%len(ways)], derivations[j], newSecret(random)
			t.Run(name+"/"+way+"/"+derivation, func(t *testing.T) {
				files := entrances[way].application(failures[name], derivation)
				shown := shownByFailing(t, runtime, files, secret, entrances[way].fromSecret)
				assertNoPieceOf(t, secret, shown)
				assertNoPieceOf(t, derive(t, derivation, secret), shown)
			})
		}
	}
}

func TestTheSampleManifestsFailWithoutShowingTheirSecret(t *testing.T) {
	runtime := kernel.NewRuntime(standard.Modules()...)
	samples, err := filepath.Glob("testdata/secrets/*.yaml")
	require.NoError(t, err)
	require.NotEmpty(t, samples)
	for _, sample := range samples {
		t.Run(filepath.Base(sample), func(t *testing.T) {
			text, err := os.ReadFile(sample)
			require.NoError(t, err)
			secret := "Zq8mVx2Lr7-Kd4wNb9Tf3Hs6"
			if filepath.Base(sample) == "json-key.yaml" {
				secret = `{"Zq8mVx2Lr7":"Kd4wNb9Tf3Hs6"}`
			}
			shown := shownByFailing(t, runtime, map[string]string{"telo.yaml": string(text)}, secret, true)
			assertNoPieceOf(t, strings.ToUpper(secret), strings.ToUpper(shown))
		})
	}
}

func TestAShortSecretIsNotQuotedAndLeavesMessagesReadable(t *testing.T) {
	for step, want := range map[string]string{
		`throw: { code: E1, message: "pin ${{ secrets.pin }} failed 1 time on 10.0.0.1" }`: "E1: pin [REDACTED] failed 1 time on 10.0.0.1",
		`value: !cel "timestamp(secrets.pin)"`:                                             "such as '2026-01-31T12:00:00Z' (in `timestamp(secrets.pin)`)",
		`value: !cel "dyn({'a': 1})[secrets.pin]"`:                                         "No such key: the value of 'secrets.pin' in",
		`value: !cel "[7][1]"`:                                                             "index out of bounds: 1 in '[7]', which is a list of size 1",
		`invoke: { kind: Fs.File }, inputs: { path: !cel secrets.pin }`:                    "cannot read '[REDACTED]'",
	} {
		f := kerneltest.New(t, `
kind: Telo.Application
metadata: { name: App }
imports: { Run: builtin:run, Fs: builtin:fs }
secrets: { pin: { env: PIN, type: string } }
targets: [!ref main ]
---
kind: Run.Sequence
metadata: { name: main }
steps: [{ name: step1, `+step+` }]`, standard.Modules()...)
		f.Host.Env["PIN"] = "1"
		assert.Contains(t, fault.Describe(f.Run()), want)
	}
}

func TestTheKeysOfAJSONSecretAreNotListed(t *testing.T) {
	for read, want := range map[string]string{
		"secrets.db.usr":                  "No such key: usr in 'secrets.db'",
		"parseJson(json(secrets.db)).usr": "No such key: usr in 'parseJson(json(secrets.db))'",
		"variables.plain.usr":             "No such key: usr in 'variables.plain' (available: eu, us); did you mean 'us'?",
	} {
		f := kerneltest.New(t, `
kind: Telo.Application
metadata: { name: App }
imports: { Console: builtin:console }
variables: { plain: { env: PLAIN, type: object } }
secrets: { db: { env: DB, type: object } }
targets: [{ invoke: !ref Console.writeLine , inputs: { output: !cel "`+read+`" } }]`, standard.Modules()...)
		f.Host.Env["DB"], f.Host.Env["PLAIN"] = `{"user": "app", "pw": "hunter2"}`, `{"eu": 1, "us": 2}`
		assert.EqualError(t, f.Run(), want)
	}
}

// newSecret returns a token, or a password with characters that get escaped.
func newSecret(random *rand.Rand) string {
	alphabet := []rune("abcdefghijklmnopqrstuvwxyzABCDEFGHIJKLMNOPQRSTUVWXYZ0123456789")
	secret := []rune{alphabet[random.IntN(52)]}
	if random.IntN(2) == 0 {
		alphabet = append(alphabet, []rune(` "'\/+=&%?#@:-_.<żß`)...)
	}
	for range 20 + random.IntN(20) {
		secret = append(secret, alphabet[random.IntN(len(alphabet))])
	}
	return string(secret) + "z"
}

func derive(t *testing.T, derivation, secret string) string {
	t.Helper()
	e, err := expr.Compile(strings.ReplaceAll(derivation, "$S", "secret"))
	require.NoError(t, err)
	derived, err := e.Eval(t.Context(), expr.NewScope(time.Now).With("secret", secret))
	require.NoError(t, err)
	return strings.TrimSuffix(strings.TrimPrefix(fmt.Sprint(derived), "before"), "after")
}

func assertNoPieceOf(t *testing.T, secret, shown string) {
	t.Helper()
	characters := []rune(secret)
	for start := 0; start+8 <= len(characters); start++ {
		piece := string(characters[start : start+8])
		for line := range strings.Lines(shown) {
			require.NotContains(t, line, piece, "of the secret %q", secret)
		}
	}
}

// failuresByName returns resources that fail because of the value $V. One of them is named main.
func failuresByName() map[string]string {
	failures := map[string]string{}
	for name, fields := range failingResources {
		failures["init "+name] = "{ metadata: { name: broken }, " + fields + " }\n---\n" +
			"{ kind: Run.Sequence, metadata: { name: main }, steps: [{ name: nothing, value: 1 }] }"
	}
	// The value takes a detour through `steps`, where only its text tells that it is secret. The failure
	// is logged as that of detached work, caught and printed, and then ends the target.
	for name, step := range failingSteps {
		failures[name] = `
{ kind: SQLite.Connection, metadata: { name: db }, file: ":memory:" }
---
kind: Run.Sequence
metadata: { name: attempt }
steps:
  - { name: kept, value: !cel "$V" }
  - { name: fail, ` + strings.ReplaceAll(step, "$V", "string(steps.kept.result)") + ` }
---
kind: Run.Sequence
metadata: { name: main }
steps:
  - { name: logged, invoke: { kind: Run.Detach, invoke: !ref attempt } }
  - name: caught
    try: [{ name: first, invoke: !ref attempt }]
    catch: [{ name: print, invoke: !ref Console.writeLine , inputs: { output: !cel json(error) } }]
  - { name: fail, ` + step + ` }`
	}
	return failures
}

const allImports = `imports: { Assert: builtin:assert, Config: builtin:config, Console: builtin:console, Fs: builtin:fs,
  Http: builtin:http-client, JS: builtin:javascript, Kube: builtin:kube, Postgres: builtin:postgres, Redis: builtin:cache-redis,
  Run: builtin:run, Schedule: builtin:scheduler, Shell: builtin:shell, Sql: builtin:sql, SQLite: builtin:sqlite,
  Starlark: builtin:starlark, Timer: builtin:timer, Yaml: builtin:yaml }
`

// application returns the files of an application in which the secret enters, is derived and fails.
func (e entrance) application(failure, derivation string) map[string]string {
	const head = "kind: Telo.Application\nmetadata: { name: App }\n"
	failure = strings.ReplaceAll(failure, "$V", "("+strings.ReplaceAll(derivation, "$S", e.read)+")")
	body := allImports + e.header + "\n---\n" + e.resources + "\n---\n" + failure
	if !e.inLibrary {
		return map[string]string{"telo.yaml": head + "targets: [!ref main ]\n" + body}
	}
	return map[string]string{
		"lib.yaml": "kind: Telo.Library\nmetadata: { name: Lib }\nexports: { resources: [main] }\n" + body,
		"telo.yaml": head + "variables: { token: { env: TOKEN, type: string } }\ntargets: [!ref Lib.main ]\n" +
			"imports: { Lib: { source: ./lib.yaml, secrets: { token: !cel variables.token } } }",
	}
}

// shownByFailing runs an application that must fail, and returns its error, report, log, output and events.
func shownByFailing(t *testing.T, runtime *kernel.Runtime, files map[string]string, secret string, fromSecret bool) string {
	t.Helper()
	dir, shown := t.TempDir(), &kerneltest.Buffer{}
	for name, text := range files {
		require.NoError(t, os.WriteFile(filepath.Join(dir, name), []byte(text), 0o600))
	}
	document := asJSON(value.MapOf("inner", value.MapOf("token", secret), "byKey", value.MapOf(secret, true)))
	host := local.Host(dir, map[string]string{"TOKEN": secret, "DOCUMENT": document})
	host.Stdout, host.Stderr, host.Log = shown, shown, slog.NewTextHandler(shown, &slog.HandlerOptions{Level: slog.LevelDebug})
	host.Network, host.Durable.Objects = unreachable{}, secretObject(secret)
	if fromSecret {
		host.SecretEnv = []string{"TOKEN", "DOCUMENT"}
	}
	compiled := runtime.Compile(t.Context(), local.Source(dir, "telo.yaml"), host)
	require.Empty(t, compiled.Diagnostics.Errors())
	app, err := runtime.New(compiled, host)
	require.NoError(t, err)
	app.Subscribe(func(event kernel.Event) { _, _ = fmt.Fprintln(shown, event.Name, asJSON(event.Payload)) })

	report, err := app.Run(t.Context())
	require.Error(t, err)
	require.True(t, len(report.RootCauses()) > 0 || fault.From(err).At.Line > 0, "the failure has no place")
	assert.NotContains(t, err.Error(), "Unknown variable")
	t.Log(fault.Describe(err))
	return fmt.Sprintln(shown, fault.Describe(err), asJSON(fault.From(err).Data), report)
}

func asJSON(v any) string {
	text, _ := value.AppendJSON(nil, v)
	return string(text)
}

// unreachable is a network that connects to nothing, and quotes the address as a real one does.
type unreachable struct{ kernel.Network }

func (unreachable) Dial(_ context.Context, _, address string) (net.Conn, error) {
	return nil, errors.New("dial tcp " + address + ": no such host")
}

// secretObject is a cluster in which every object is a Secret with this text under the key token.
type secretObject string

func (s secretObject) Resolve(context.Context, *value.Map, kernel.ObjectOptions) (kernel.Object, error) {
	return s, nil
}

func (secretObject) Key() string         { return "found" }
func (secretObject) Description() string { return "Secret found" }

func (s secretObject) Read(context.Context) (kernel.Observation, error) {
	data := value.MapOf("token", base64.StdEncoding.EncodeToString([]byte(s)))
	return kernel.Observation{Object: value.MapOf("apiVersion", "v1", "kind", "Secret", "data", data)}, nil
}

func (s secretObject) Apply(ctx context.Context, _ effects.Record) (kernel.Observation, error) {
	return s.Read(ctx)
}

func (secretObject) Follow(context.Context, effects.Record, func(kernel.Observation, error)) {}
