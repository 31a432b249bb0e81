package testrun

import (
	"context"
	"encoding/xml"
	"strings"
	"testing"

	"github.com/stretchr/testify/assert"
	"github.com/stretchr/testify/require"
)

// scripts runs each test as a line of shell.
var scripts = Options{Command: []string{"sh", "-c"}, Parallel: 1, Cause: strings.TrimSpace, Ended: func(Result) {}}

func TestJUnitIsValidWhateverATestPrints(t *testing.T) {
	const hostile = `printf '<a> & ]]> \033[31m \000 \377 \357\277\276 é'`
	report := Run(t.Context(), []string{hostile, hostile + "; exit 3"}, scripts)
	document, err := report.JUnit()
	require.NoError(t, err)

	var read struct {
		Suite junitSuite `xml:"testsuite"`
	}
	require.NoError(t, xml.Unmarshal(document, &read))
	const want = "<a> & ]]> \uFFFD[31m \uFFFD \uFFFD \uFFFD é"
	require.Len(t, read.Suite.Cases, 2)
	assert.Equal(t, 1, read.Suite.Failures)
	assert.Equal(t, want, read.Suite.Cases[0].Output)
	assert.Equal(t, &junitNote{Message: "exit status 3", Text: want}, read.Suite.Cases[1].Failure)
}

func TestOnlyAnOrdinaryFailureIsExplainedByItsOutput(t *testing.T) {
	tests := Run(t.Context(), []string{"echo why; exit 1", "exit 1", "echo why; exit 2"}, scripts).Tests
	assert.Equal(t, []string{"why", "exit status 1", "exit status 2"}, []string{tests[0].Reason, tests[1].Reason, tests[2].Reason})
}

func TestTheEndOfALongOutputIsKept(t *testing.T) {
	output := Run(t.Context(), []string{"yes | head -c 3000000; echo the cause"}, scripts).Tests[0].Output
	assert.True(t, strings.HasPrefix(output, "(the start of the output is left out)\n"))
	assert.True(t, strings.HasSuffix(output, "y\nthe cause\n"))
	assert.Less(t, len(output), maxOutput+100)
}

func TestAnInterruptedRunSkipsTheRestAndIsNotOK(t *testing.T) {
	ctx, cancel := context.WithCancel(t.Context())
	defer cancel()
	interrupted := scripts
	interrupted.Ended = func(Result) { cancel() }
	report := Run(ctx, []string{"true", "true"}, interrupted)
	assert.False(t, report.OK)
	assert.Equal(t, []int{1, 0, 1}, []int{report.Passed, report.Failed, report.Skipped})
}
