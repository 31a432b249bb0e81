package test_test

import (
	"strings"
	"testing"

	"github.com/stretchr/testify/assert"
	"github.com/stretchr/testify/require"

	assertions "github.com/telo-operator/telo-operator/internal/modules/assert"
	"github.com/telo-operator/telo-operator/internal/modules/test"
	"github.com/telo-operator/telo-operator/kernel/kerneltest"
)

func suiteOf(config string) string {
	return `kind: Telo.Application
metadata: { name: Suite }
imports: { Test: builtin:test }
targets: [!ref all]
---
{ kind: Test.Suite, metadata: { name: all }, ` + config + ` }
`
}

func expecting(text string) string {
	return `kind: Telo.Application
metadata: { name: Case }
imports: { Assert: builtin:assert }
variables: { a: { env: A, type: string }, b: { env: B, type: string } }
targets: [{ invoke: !ref Assert.equals, inputs: { actual: "${{ variables.a }} ${{ variables.b }}", expected: ` + text + ` } }]
`
}

func newSuite(t *testing.T, config string, args ...string) *kerneltest.Fixture {
	t.Helper()
	f := kerneltest.New(t, suiteOf(config)+
		"-- tests/.env --\nA=file\nB=file\n"+
		"-- tests/good.yaml --\n"+expecting("file host")+
		"-- tests/wrong.yaml --\n"+expecting("other")+
		"-- lib/tests/broken.yaml --\nkind: [\n"+
		"-- __fixtures__/tests/skipped.yaml --\nkind: [\n"+
		"-- nested.yaml --\n"+suiteOf("include: [nested.yaml, telo.yaml, good.yaml]"),
		test.Module, assertions.Module)
	f.Host.Env["B"], f.Host.Args = "host", args
	return f
}

func TestASuiteRunsEveryTestAndShowsTheOutputOfFailures(t *testing.T) {
	f := newSuite(t, "")
	require.ErrorContains(t, f.Run(), "2 of 3 tests failed")
	assert.Regexp(t, `^PASS tests/good.yaml \(\d+ms\)\n\nTest Suite Results\n  Passed: 1  Failed: 2  Total: 3\n$`, f.Stdout.String())
	assert.Regexp(t, `FAIL tests/wrong.yaml .*\nAssert.Equals.equals: assertion failed`, f.Stderr.String())
	assert.Regexp(t, `FAIL lib/tests/broken.yaml .*\n.*MANIFEST_PARSE_FAILED`, f.Stderr.String())
}

func TestTheOnlyTestPrintsAsItGoes(t *testing.T) {
	for _, f := range []*kerneltest.Fixture{
		newSuite(t, "filter: good"),
		newSuite(t, "include: [tests/*.yaml], exclude: [wrong.*]"),
		newSuite(t, "filter: wrong", "good"),
		newSuite(t, "", "wrong", "-f", "good"),
		newSuite(t, "", "--filter=good"),
	} {
		assert.Regexp(t, `^Assert.Equals.equals: assertion passed\n.*\nPASS tests/good.yaml \(\d+ms\)\n$`, f.Output())
	}
}

func TestSuitesThatMatchEachOtherEnd(t *testing.T) {
	assert.Regexp(t, `PASS tests/good.yaml .*\nPASS nested.yaml .*\n$`, newSuite(t, "include: ['/*.yaml']").Output())
}

func TestTheSuitesEnvWinsOverAllOthers(t *testing.T) {
	assert.Contains(t, newSuite(t, `filter: !cel "'go' + 'od'", env: { B: host }`).Output(), "PASS")
	assert.ErrorContains(t, newSuite(t, "filter: good, env: { B: suite }").Run(), "1 of 1 tests failed")
}

func TestWhatThePinChanges(t *testing.T) {
	run := func(version, config string, args ...string) error {
		suite := strings.Replace(suiteOf(config), "builtin:test", "builtin:test@"+version, 1)
		f := kerneltest.New(t, suite+"-- tests/broken.yaml --\nkind: [\n", test.Module)
		f.Host.Args = args
		return f.Run()
	}
	require.NoError(t, run("0.10.3", "", "nothing"))
	require.ErrorContains(t, run("0.14.1", "", "nothing"), "1 of 1 tests failed")
	require.NoError(t, run("0.13.1", "filter: nothing"))
	require.ErrorContains(t, run("0.13.1", "filter: nothing, allowEmpty: false"), "no tests found")
	require.ErrorContains(t, run("0.14.1", "filter: nothing"), "no tests found")
	require.NoError(t, run("0.14.1", "filter: nothing, allowEmpty: true"))
}
