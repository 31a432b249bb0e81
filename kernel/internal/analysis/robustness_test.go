package analysis_test

import (
	"fmt"
	"maps"
	"math/rand/v2"
	"os"
	"path/filepath"
	"regexp"
	"slices"
	"strings"
	"testing"

	"github.com/stretchr/testify/assert"
	"github.com/stretchr/testify/require"

	"github.com/telo-operator/telo-operator/kernel/fault"
)

var scalarField = regexp.MustCompile(`[\w-]+: (!\w+ )?([\w./@:-]+|"[^"]*"|\{ [^{}]* \}|\[[^\[\]]*\])`)

// damage puts values of the wrong shape into a few fields of an archive.
func damage(random *rand.Rand, archive string) string {
	wrong := []string{"null", "[]", "{}", "7", "true", "Self.Nope", "!ref nobody", "!ref main", `!cel "1 +"`, "!cel self", "[[null]]", "{ kind: No.Kind }", `""`}
	for range 1 + random.IntN(4) {
		fields := scalarField.FindAllStringIndex(archive, -1)
		field := fields[random.IntN(len(fields))]
		key, _, _ := strings.Cut(archive[field[0]:], ": ")
		archive = archive[:field[0]] + key + ": " + wrong[random.IntN(len(wrong))] + archive[field[1]:]
	}
	return archive
}

func TestDamagedManifestsCauseNoPanic(t *testing.T) {
	random, all := rand.New(rand.NewPCG(1, 2)), archives(t)
	for _, name := range slices.Sorted(maps.Keys(all)) {
		for range 15 {
			damaged := damage(random, all[name])
			require.NotPanics(t, func() { check(t, filesOf(damaged), nil) }, damaged)
		}
	}
}

// chain returns an application of sequences that each call the next and throw a code of their own.
func chain(length int, read string) string {
	var text strings.Builder
	text.WriteString("kind: Telo.Application\nmetadata: { name: Chain }\nimports: { Run: \"builtin:run\", Http: \"builtin:http-server\" }\n" +
		"---\nkind: Http.Api\nmetadata: { name: api }\n" +
		"routes: [{ request: { path: /, method: GET }, handler: !ref s0, returns: [{ status: 204 }], catches: [{ status: 500 }] }]\n")
	for i := range length {
		fmt.Fprintf(&text, "---\nkind: Run.Sequence\nmetadata: { name: s%d }\nsteps:\n  - { name: next, invoke: !ref s%d }\n"+
			"  - { name: stop, throw: { code: E%[1]d, data: !cel %[3]s } }\n", i, (i+1)%length, read)
	}
	return text.String()
}

func TestALongChainHasNoProblems(t *testing.T) {
	assert.Empty(t, check(t, filesOf(chain(1000, "steps.next.result")), nil))
}

func TestProblemsAreBounded(t *testing.T) {
	assert.Len(t, check(t, filesOf(chain(300, "resources.nobody")), nil), 200)
}

func TestARequestIsFollowedThroughCallsThatDouble(t *testing.T) {
	var text strings.Builder
	text.WriteString(`kind: Telo.Application
metadata: { name: Doubling }
imports: { Run: "builtin:run", Http: "builtin:http-server", Sql: "builtin:sql", SQLite: "builtin:sqlite" }
---
kind: Http.Api
metadata: { name: api }
routes: [{ request: { path: /, method: GET }, handler: !ref s0, returns: [{ status: 204 }] }]
---
kind: Sql.Query
metadata: { name: s40 }
connection: { kind: SQLite.Connection }
`)
	for i := range 40 {
		fmt.Fprintf(&text, "---\nkind: Run.Sequence\nmetadata: { name: s%d }\nsteps:\n"+
			"  - { name: left, invoke: !ref s%d, inputs: { sql: !cel json(inputs), a: !cel inputs, b: !cel inputs } }\n"+
			"  - { name: right, invoke: !ref s%[2]d, inputs: { c: !cel inputs, d: !cel inputs } }\n", i, i+1)
	}
	problems := check(t, filesOf(text.String()), nil)
	require.NotEmpty(t, problems)
	assert.Equal(t, "SQL_INJECTION", problems[0].Code)
}

func TestARuleThatNeverEndsIsStopped(t *testing.T) {
	condition := strings.Repeat("self.rows.all(r, ", 12) + "true" + strings.Repeat(")", 12)
	expectDiagnostics(t, filesOf(`kind: Telo.Application
metadata: { name: Endless }
---
kind: Telo.Definition
metadata: { name: Table }
schema:
  x-telo-resource-rules:
    - { code: A, message: m, condition: "`+condition+`" } # error RESOURCE_RULE_INVALID: simplify
---
kind: Self.Table
metadata: { name: table }
rows: [0, 1, 2, 3, 4, 5, 6, 7, 8, 9]
`))
}

func BenchmarkCompileChain(b *testing.B) {
	for _, length := range []int{500, 5000} {
		b.Run(fmt.Sprint(length), func(b *testing.B) {
			files := filesOf(chain(length, "steps.next.result"))
			for b.Loop() {
				require.Empty(b, check(b, files, nil))
			}
		})
	}
}

func TestEveryCodeHasASeverity(t *testing.T) {
	sources, err := filepath.Glob("../../program/*.go")
	require.NoError(t, err)
	own, err := filepath.Glob("*.go")
	require.NoError(t, err)
	code := regexp.MustCompile(`(?:"|(?:error|warning) )([A-Z]+(?:_[A-Z]+)+)\b`)
	severities := fault.Severities()
	texts := slices.Collect(maps.Values(archives(t)))
	for _, path := range slices.Concat(sources, own) {
		if source, err := os.ReadFile(path); assert.NoError(t, err) && !strings.HasSuffix(path, "_test.go") {
			texts = append(texts, string(source))
		}
	}
	for _, match := range code.FindAllStringSubmatch(strings.Join(texts, "\n"), -1) {
		// The first is only ever thrown, and the second is a library's own.
		if match[1] != "ERR_SCHEMA_PROJECTION_UNRESOLVED" && match[1] != "SHOP_LABEL" {
			assert.NotEmpty(t, severities[match[1]], match[1])
		}
	}
}
