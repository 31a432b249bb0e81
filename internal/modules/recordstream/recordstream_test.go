package recordstream_test

import (
	"context"
	"errors"
	"testing"
	"testing/synctest"

	"github.com/stretchr/testify/assert"
	"github.com/stretchr/testify/require"

	"github.com/telo-operator/telo-operator/internal/modules/internal/moduletest"
	"github.com/telo-operator/telo-operator/internal/modules/recordstream"
	"github.com/telo-operator/telo-operator/kernel/fault"
	"github.com/telo-operator/telo-operator/kernel/value"
)

func prepare(t *testing.T) *moduletest.App {
	return moduletest.New(t, `
kind: RecordStream.ExtractText
metadata: { name: text }
records: { say: { do: emit, field: words }, ping: { do: drop }, fail: { do: throw, field: why } }
---
kind: RecordStream.Tee
metadata: { name: tee }
---
kind: RecordStream.OnComplete
metadata: { name: watch }
handler: !ref body
---
kind: RecordStream.Journal
metadata: { name: journal }
---
kind: RecordStream.JournalSink
metadata: { name: sink }
journal: !ref journal
---
kind: RecordStream.JournalSource
metadata: { name: source }
journal: !ref journal
`, recordstream.Module)
}

func TestTextIsExtractedByRule(t *testing.T) {
	app := prepare(t).Boot()
	for expected, last := range map[string]any{
		"ERR_UNKNOWN_RECORD: ": value.MapOf("type", "other"),
		"INTERNAL_ERROR: boom": value.MapOf("type", "fail", "why", value.MapOf("message", "boom")),
		"INTERNAL_ERROR: bang": value.MapOf("type", "fail", "why", "bang"),
		"must be a string":     value.MapOf("type", "say", "words", 1.0),
		"must be objects":      "text",
	} {
		text, err := app.Read(app.Pipe("text", value.StreamOf(value.MapOf("type", "ping"), value.MapOf("type", "say", "words", "hi"), last)))
		assert.Equal(t, "hi", text)
		assert.Contains(t, fault.Describe(err), expected)
	}
	err := moduletest.New(t, "kind: RecordStream.ExtractText\nmetadata: { name: text }\nrecords: { a: { do: emit } }", recordstream.Module).Run()
	assert.ErrorContains(t, err, "requires `field`")
}

func TestOnlyACompleteStreamReachesTheHandler(t *testing.T) {
	app := prepare(t).Boot()
	var handled []string
	app.Body = func(_ context.Context, inputs *value.Map) (any, error) {
		text, err := value.Text(inputs)
		handled = append(handled, text)
		return nil, err
	}
	_, err := app.Read(app.Pipe("watch", moduletest.Feed("a", errors.New("boom")).Stream))
	assert.EqualError(t, err, "boom")
	_, err = app.Items(app.Pipe("watch", moduletest.Repeat(make([]byte, 1<<20), 100).Stream))
	assert.Equal(t, fault.LimitExceeded, fault.CodeOf(err))
	abandoned := app.Pipe("watch", value.StreamOf("a"))
	abandoned.Close()
	_, _ = app.Read(abandoned)
	assert.Equal(t, "ab", app.Text(app.Pipe("watch", value.StreamOf("a", "b"), "context", 7.0)))
	assert.Equal(t, []string{`{"records":["a","b"],"context":7}`}, handled)
}

func follow(app *moduletest.App, key string, fromID int) *value.Stream {
	return moduletest.Stream(app.Call("source", "key", key, "fromId", float64(fromID)), "output")
}

func TestParallelReadersOfAJournalMissNothing(t *testing.T) {
	const records = 200
	app := prepare(t).Boot()
	moduletest.Parallel(20, func(i int) bool {
		if i == 10 {
			return assert.Equal(t, int64(records), app.Call("sink", "key", "k", "input", moduletest.Repeat("x", records).Stream).At("count"))
		}
		items, err := app.Items(follow(app, "k", i))
		for n, item := range items {
			assert.Equal(t, []any{float64(i + n + 1), "x"}, item.(*value.Map).Values())
		}
		return assert.NoError(t, err) && assert.Len(t, items, records-i)
	})
	assert.ErrorContains(t, app.Failure("sink", "key", "k", "input", value.StreamOf("late")), "already finished")
	items, err := app.Items(follow(app, "k", records-1))
	require.NoError(t, err)
	assert.Len(t, items, 1)
}

func TestReadersGetTheFailureOfAFullJournal(t *testing.T) {
	app := prepare(t)
	app.Host.Limits.StoreBytes = 3500
	assert.Equal(t, fault.LimitExceeded, fault.CodeOf(app.Boot().Failure("sink", "key", "k", "input", moduletest.Repeat(make([]byte, 1000), 9).Stream)))
	items, err := app.Items(follow(app, "k", 0))
	assert.Len(t, items, 3)
	assert.Equal(t, fault.LimitExceeded, fault.CodeOf(err))
}

func TestAWaitingReaderEndsWithItsStreamOrItsJournal(t *testing.T) {
	synctest.Test(t, func(t *testing.T) {
		app, ended := prepare(t).Boot(), make(chan error)
		closing := follow(app, "k", 0)
		for _, reader := range []*value.Stream{closing, follow(app, "k", 0)} {
			go func() {
				_, err := app.Items(reader)
				ended <- err
			}()
		}
		synctest.Wait()
		closing.Close()
		assert.ErrorContains(t, <-ended, "closed")
		require.NoError(t, app.Running.Teardown(t.Context()))
		assert.Equal(t, fault.Cancelled, fault.CodeOf(<-ended))
	})
}
