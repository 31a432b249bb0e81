package ledger

import (
	"fmt"
	"slices"
	"strings"
	"testing"

	"github.com/stretchr/testify/assert"
	"github.com/stretchr/testify/require"

	"github.com/telo-operator/telo-operator/effects"
	"github.com/telo-operator/telo-operator/internal/revision"
	"github.com/telo-operator/telo-operator/internal/runner"
)

func TestTheFullestHeadFitsInASecretAndKeepsItsRefusals(t *testing.T) {
	// In JSON, each of these characters takes six bytes.
	long := strings.Repeat("<", maxMessage)
	resources := slices.Repeat([]runner.Resource{{Name: "db", Message: long}}, 100)
	head := &Head{UID: "uid", Job: &Job{Failure: long, Resources: resources}, RolledBack: &RolledBack{Cause: long, Resources: resources}}
	inputs := fmt.Appendf(nil, "%q", strings.Repeat("x", 500))
	for i := range maxEffects {
		head.Effects = append(head.Effects, effects.Record{
			ID: fmt.Sprint(i), State: effects.Undoing, Failure: long, Refusal: long, Steps: &effects.StepsRecord{Inputs: inputs},
		})
	}
	require.NoError(t, head.checkRoom(), "errors keep no effect from being recorded")

	data, err := head.encode()
	require.NoError(t, err)
	assert.LessOrEqual(t, len(data), revision.MaxPacked)
	stored, err := decodeHead(data)
	require.NoError(t, err)
	require.Len(t, stored.Effects, maxEffects)
	last := stored.Effects[maxEffects-1]
	assert.Regexp(t, "^<+… <+…$", last.Failure+" "+last.Refusal)
	assert.EqualValues(t, inputs, last.Steps.Inputs)
	assert.Equal(t, long, head.Effects[0].Refusal, "what is in memory stays whole")
}
