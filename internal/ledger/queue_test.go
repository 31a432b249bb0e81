package ledger

import (
	"fmt"
	"testing"

	"github.com/stretchr/testify/assert"
	"github.com/stretchr/testify/require"

	"github.com/telo-operator/telo-operator/effects"
	"github.com/telo-operator/telo-operator/internal/revision"
	"github.com/telo-operator/telo-operator/kernel/fault"
)

func intent(id string) *request {
	put := Put{Author{Revision: &revision.Settings{}}, effects.Record{ID: id, State: effects.Pending, Object: &effects.ObjectRecord{}}}
	return &request{change: put.put, ofObject: true, effect: id, done: make(chan error, 1)}
}

func TestABatchRefusesOnlyWhatDoesNotFit(t *testing.T) {
	head := &Head{}
	for i := range maxEffects - 2 {
		require.NoError(t, intent(fmt.Sprint(i)).change(head))
	}
	batch := []*request{intent("a"), intent("b"), intent("c"), intent("0")}
	next, refusals := applyBatch(head, batch)
	assert.Len(t, next.Effects, maxEffects)
	assert.Len(t, refusals, 1)
	assert.Equal(t, fault.LimitExceeded, fault.CodeOf(refusals[batch[2]]))
	assert.Len(t, head.Effects, maxEffects-2)
}

func TestARefusedChangeLeavesNothingInItsBatch(t *testing.T) {
	halfDone := &request{change: func(head *Head) error {
		head.Deleting = true
		return errChanged
	}}
	next, refusals := applyBatch(&Head{}, []*request{intent("a"), halfDone, intent("b")})
	assert.Equal(t, map[*request]error{halfDone: errChanged}, refusals)
	assert.False(t, next.Deleting)
	assert.Len(t, next.Effects, 2)
}

func TestANoteOutlastsAFailedWriteButNotADeposition(t *testing.T) {
	for failure, kept := range map[error]int{nil: 0, errChanged: 1, ErrDeposed: 0} {
		note := &request{effect: "a"}
		q := &queue{notes: map[string]*request{"a": note}}
		q.finish([]*request{note}, nil, failure)
		assert.Len(t, q.requests, kept, failure)
		assert.Len(t, q.notes, kept, failure)
	}
}
