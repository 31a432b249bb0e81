package javascript_test

import (
	"fmt"
	"math"
	"os"
	"strings"
	"testing"
	"time"

	"github.com/stretchr/testify/assert"
	"github.com/stretchr/testify/require"
	"go.uber.org/goleak"

	"github.com/telo-operator/telo-operator/internal/modules/internal/moduletest"
	"github.com/telo-operator/telo-operator/internal/modules/javascript"
	"github.com/telo-operator/telo-operator/kernel/fault"
	"github.com/telo-operator/telo-operator/kernel/value"
)

func TestMain(m *testing.M) { goleak.VerifyTestMain(m) }

// scripts declares a script for each pair of a name and its code.
func scripts(t testing.TB, pairs ...string) *moduletest.App {
	var documents []string
	for i := 0; i < len(pairs); i += 2 {
		documents = append(documents, fmt.Sprintf("kind: JavaScript.Script\nmetadata: { name: %s }\ncode: !literal %q\n", pairs[i], pairs[i+1]))
	}
	return moduletest.New(t, strings.Join(documents, "---\n"), javascript.Module)
}

func started(t testing.TB, pairs ...string) *moduletest.App {
	f := scripts(t, pairs...)
	f.Start()
	return f
}

func TestValuesComeBackAsTheyWentIn(t *testing.T) {
	inputs := []any{
		"z", nil, "10", true, "2", 1.5, "__proto__", value.MapOf("a", "é😀"), "int", int64(math.MinInt64), "uint", uint64(math.MaxUint64),
		"bytes", []byte{0, 255}, "at", time.UnixMilli(1234).UTC(), "for", 1500 * time.Millisecond, "list", []any{[]any{}, 2.0},
		"stream", value.StreamOf(),
	}
	result := started(t, "echo", `const main = (input) => input`).Result("echo", inputs...).(*value.Map)
	assert.Equal(t, value.MapOf(inputs...).Keys(), result.Keys())
	assert.Equal(t, value.MapOf(inputs...).Values(), result.Values())
}

func TestAScriptChangesOnlyItsOwnCopyOfTheInputs(t *testing.T) {
	raw, list := []byte{1}, []any{1.0}
	f := started(t, "change", `function main(input) { input.raw[0]++; input.list.push(2); delete input[1]; return input }`)
	assert.JSONEq(t, `{"raw":"Ag==","list":[1,2]}`, f.JSON("change", "raw", raw, "1", true, "list", list))
	assert.Equal(t, []byte{1}, raw)
	assert.Len(t, list, 1)
}

func TestResults(t *testing.T) {
	for expression, want := range map[string]string{
		`({ a: undefined, f() {}, holes: [, undefined] })`:      `{"holes":[null,null]}`,
		`[new Map([["k", new Set([1])]]), new Date(NaN)]`:       `[{"k":[1]},null]`,
		`[Buffer.from("abc").subarray(1), Int16Array.of(-1)]`:   `["YmM=",[-1]]`,
		`[new URL("http://a/b"), new (class { x = 1 })()]`:      `["http://a/b",{"x":1}]`,
		`Object.assign(new RangeError("far"), { code: "E1" })`:  `{"name":"RangeError","message":"far","code":"E1"}`,
		`JSON.stringify({ n: [2n ** 62n] }, (_, v) => v)`:       `{"n":[4611686018427387904]}`,
		`[typeof require, process.env, Stream === telo.Stream]`: `["undefined",{},true]`,
	} {
		assert.Equal(t, want, started(t, "s", "const main = () => "+expression).JSON("s"), expression)
	}
}

func TestADateKeepsItsMicrosecondsUnlessItIsChanged(t *testing.T) {
	at := time.Date(2027, 1, 5, 10, 0, 0, 123456000, time.UTC)
	app := started(t, "s", "function main({ a, b }) { b.setUTCSeconds(1); return [a, b] }")
	assert.Equal(t, `["2027-01-05T10:00:00.123456Z","2027-01-05T10:00:01.123Z"]`, app.JSON("s", "a", at, "b", at))
}

func TestFailures(t *testing.T) {
	for body, want := range map[string]fault.Error{
		`throw Object.assign(new Error("no"), { code: "MINE" })`: {Code: fault.Internal, Message: "no"},
		`throw "text"`:     {Code: fault.Internal, Message: "text"},
		`undeclared = 1`:   {Code: fault.Internal, Message: "undeclared is not defined"},
		`return 2n ** 64n`: {Code: fault.Internal, Message: "BigInt of 65 bits"},
		`throw { message: "m", code: "MINE", [Symbol.for("telo.InvokeError")]: true }`: {Code: "MINE", Message: "m"},
		`await new Promise(() => setTimeout(() => { throw new Error("in a timer") }))`: {Code: fault.Internal, Message: "in a timer"},
		`await null; const f = () => f() + 1; f()`:                                     {Code: fault.LimitExceeded, Message: "Maximum call stack size"},
		`const f = () => [1].map(f); f()`:                                              {Code: fault.LimitExceeded, Message: "Maximum call stack size"},
		`const a = {}; a.a = a; return a`:                                              {Code: fault.LimitExceeded, Message: "nest 256 deep"},
		`const a = []; a.length = 4e9; return a`:                                       {Code: fault.LimitExceeded, Message: "elements"},
		`return Array(65).fill("x".repeat(1 << 20))`:                                   {Code: fault.LimitExceeded, Message: "64 MiB"},
	} {
		f := started(t, "s", "async function main() { "+body+" }", "other", `const main = async () => await "fine"`)
		err := f.Failure("s")
		assert.Equal(t, want.Code, fault.CodeOf(err), body)
		assert.ErrorContains(t, err, want.Message, body)
		assert.Equal(t, "fine", f.Result("other"), body)
	}
}

func TestCreationFails(t *testing.T) {
	assert.ErrorContains(t, scripts(t, "s", "function main() {\n  return 1 +* 2 }").Run(), "SyntaxError on line 2")
}

func TestASourceMapCommentReadsNoFile(t *testing.T) {
	comment := "\n//# sourceMappingURL=file://" + t.TempDir() + "/absent.map"
	assert.Equal(t, 1.0, started(t, "s", "const main = ({ code }) => eval(code)"+comment).Result("s", "code", "1"+comment))
}

func TestScriptsShareGlobalThisWithinOneApplication(t *testing.T) {
	count := `let own = 0; function main() { return [++own, globalThis.all = (globalThis.all ?? 0) + 1] }`
	f := started(t, "a", count, "b", count)
	assert.Equal(t, []string{"[1,1]", "[1,2]", "[1,3]"}, []string{f.JSON("a"), f.JSON("b"), f.JSON("a")})
	assert.Equal(t, "[1,1]", started(t, "a", count).JSON("a"))
}

func TestGlobalsBehaveAsInNode(t *testing.T) {
	code, err := os.ReadFile("testdata/globals.js")
	require.NoError(t, err)
	assert.Empty(t, started(t, "checks", string(code)).Result("checks"))
}

func TestOutput(t *testing.T) {
	f := started(t, "s", `function main() {
		console.log("%s has %d", "it", 2, { a: [1n, "b"], "c-d": null });
		console.error(new TypeError("bad"));
		Promise.reject(new Error("forgotten"));
	}`)
	f.Result("s")
	assert.Equal(t, "it has 2 { a: [ 1n, 'b' ], 'c-d': null }\n", f.Stdout.String())
	assert.Contains(t, f.Stderr.String(), "TypeError: bad\n")
	assert.Contains(t, f.Stderr.String(), "forgotten")
}

func BenchmarkCall(b *testing.B) {
	f := started(b, "s", `function main({ n }) { return { twice: n * 2 } }`)
	for b.Loop() {
		if _, err := f.Invoke(b.Context(), "s", "n", 1.0); err != nil {
			b.Fatal(err)
		}
	}
}
