package recordstream_test

import (
	"context"
	"errors"
	"fmt"
	"io"
	"strings"
	"testing"
	"testing/synctest"
	"time"

	"github.com/stretchr/testify/assert"
	"github.com/stretchr/testify/require"

	"github.com/telo-operator/telo-operator/internal/modules/internal/moduletest"
	"github.com/telo-operator/telo-operator/internal/modules/recordstream"
	"github.com/telo-operator/telo-operator/kernel/fault"
	"github.com/telo-operator/telo-operator/kernel/value"
)

func journalWith(t *testing.T, version, config string) *moduletest.App {
	var resources strings.Builder
	resources.WriteString("kind: RecordStream.Journal\nmetadata: { name: journal }\n" + config + "\n")
	for name, kind := range map[string]string{
		"claim": "Claim", "sink": "Sink", "source": "Source", "read": "Read", "cancel": "Cancel", "remove": "Removal", "expire": "Expiry",
	} {
		fmt.Fprintf(&resources, "---\nkind: RecordStream.Journal%s\nmetadata: { name: %s }\njournal: !ref journal\n", kind, name)
	}
	return moduletest.Pinned(t, version, resources.String(), recordstream.Module)
}

const inMemory = "store: { kind: RecordStream.MemoryJournalStore }\n"

func inBubble(t *testing.T, test func(t *testing.T, app *moduletest.App)) {
	synctest.Test(t, func(t *testing.T) {
		test(t, journalWith(t, "0.21.1", inMemory+"retention: 1h\nmarkerRetention: 1d").Boot())
	})
}

// stalled starts a sink whose source gives one record and then waits, and returns where its error arrives.
func stalled(app *moduletest.App, inputs ...any) <-chan error {
	first, closed, ended := true, make(chan struct{}), make(chan error, 1)
	input := value.NewStream(func(context.Context) (any, error) {
		if first {
			first = false
			return "a", nil
		}
		<-closed
		return nil, io.EOF
	}, func() { close(closed) })
	go func() {
		_, err := app.Try("sink", append(inputs, "input", input)...)
		ended <- err
	}()
	synctest.Wait()
	return ended
}

func codeOfReading(app *moduletest.App, reader *value.Stream) string {
	_, err := app.Items(reader)
	return fault.CodeOf(err)
}

func TestAFailedKeyIsContinuedOnlyOnRequest(t *testing.T) {
	inBubble(t, func(t *testing.T, app *moduletest.App) {
		assert.Equal(t, `{"state":"unknown","error":null,"lastId":0,"entries":[]}`, app.JSON("read", "key", "k"))
		_ = app.Failure("sink", "key", "k", "input", moduletest.Feed("a", fault.Throw("ERR_OWN", "own").WithData(1.0)).Stream)
		assert.Equal(t, `{"state":"failed","error":{"code":"ERR_OWN","message":"own","data":1},"lastId":1,"entries":[]}`, app.JSON("read", "key", "k", "limit", 0.0))
		assert.Equal(t, "ERR_OWN", codeOfReading(app, follow(app, "k", 0)))
		assert.Equal(t, "ERR_JOURNAL_KEY_BUSY", fault.CodeOf(app.Failure("sink", "key", "k", "input", value.StreamOf("b"))))

		assert.Equal(t, `{"key":"k","count":2}`, app.JSON("sink", "key", "k", "resume", true, "input", value.StreamOf("b", "c")))
		assert.Equal(t, `{"state":"finished","error":null,"lastId":3,"entries":[{"id":2,"data":"b"}]}`, app.JSON("read", "key", "k", "fromId", 1.0, "limit", 1.0))
		assert.Equal(t, "ERR_JOURNAL_KEY_BUSY", fault.CodeOf(app.Failure("sink", "key", "k", "resume", true, "input", value.StreamOf("d"))))
	})
}

func TestAClaimIsAdoptedByOneSinkOrRunsOut(t *testing.T) {
	inBubble(t, func(t *testing.T, app *moduletest.App) {
		for range 2 {
			assert.Equal(t, `{"key":"k","lastId":0,"error":null}`, app.JSON("claim", "key", "k", "writer", "ann"))
		}
		assert.Equal(t, "ERR_JOURNAL_KEY_BUSY", fault.CodeOf(app.Failure("claim", "key", "k", "writer", "bob", "resume", true)))
		assert.Equal(t, "ERR_JOURNAL_KEY_BUSY", fault.CodeOf(app.Failure("sink", "key", "k", "input", value.StreamOf())))
		assert.Equal(t, "ERR_JOURNAL_WRITER_LOST", codeOfReading(app, follow(app, "k", 0)))
		assert.Contains(t, app.JSON("claim", "key", "k", "writer", "bob", "resume", true), "ERR_JOURNAL_WRITER_LOST")

		ended := stalled(app, "key", "k", "writer", "bob")
		time.Sleep(time.Hour)
		assert.Equal(t, "open", app.Call("read", "key", "k").Text("state"))
		assert.Equal(t, "ERR_JOURNAL_KEY_BUSY", fault.CodeOf(app.Failure("sink", "key", "k", "writer", "bob", "input", value.StreamOf())))
		assert.Equal(t, `{"outcome":"requested"}`, app.JSON("cancel", "key", "k"))
		assert.Equal(t, "ERR_JOURNAL_CANCELLED", fault.CodeOf(<-ended))

		// The writer's own claim does not undo how its sink ended.
		assert.Contains(t, app.JSON("claim", "key", "k", "writer", "bob", "resume", true), "ERR_JOURNAL_CANCELLED")
		assert.Equal(t, "ERR_JOURNAL_CANCELLED", codeOfReading(app, follow(app, "k", 0)))
		assert.Equal(t, `{"outcome":"ended"}`, app.JSON("cancel", "key", "k"))
		assert.Equal(t, `{"outcome":"unknown"}`, app.JSON("cancel", "key", "other"))

		app.Result("claim", "key", "early", "writer", "ann")
		app.Result("cancel", "key", "early")
		assert.Equal(t, "ERR_JOURNAL_CANCELLED", fault.CodeOf(app.Failure("sink", "key", "early", "writer", "ann", "input", value.StreamOf("a"))))
	})
}

func TestRemovalStopsTheSinkAndTheReaders(t *testing.T) {
	inBubble(t, func(t *testing.T, app *moduletest.App) {
		const removed = "ERR_JOURNAL_KEY_REMOVED"
		assert.Equal(t, `{"outcome":"unknown"}`, app.JSON("remove", "key", "k"))
		ended := stalled(app, "key", "k")
		reader := follow(app, "k", 0)
		for range 2 {
			assert.Equal(t, `{"outcome":"removed"}`, app.JSON("remove", "key", "k"))
		}
		assert.Equal(t, removed, fault.CodeOf(<-ended))
		assert.Equal(t, removed, fault.CodeOf(app.Failure("source", "key", "k")))
		assert.Equal(t, removed, fault.CodeOf(app.Failure("sink", "key", "k", "resume", true, "input", value.StreamOf())))
		time.Sleep(24 * time.Hour)
		app.Result("expire")
		assert.Equal(t, removed, codeOfReading(app, reader))
	})
}

func TestExpiryGivesTheMemoryBack(t *testing.T) {
	synctest.Test(t, func(t *testing.T) {
		app := journalWith(t, "0.21.1", inMemory+"retention: 1h")
		app.Host.Limits.StoreBytes = 3000
		app.Boot()
		for range 20 {
			app.Result("sink", "key", "k", "input", value.StreamOf(make([]byte, 2000)))
			assert.Equal(t, `{"count":0}`, app.JSON("expire"))
			for _, want := range [][2]string{{`{"count":1}`, "removed"}, {`{"count":0}`, "unknown"}} {
				time.Sleep(time.Hour)
				assert.Equal(t, want, [2]string{app.JSON("expire"), app.Call("read", "key", "k").Text("state")})
			}
		}
	})
}

func TestAJournalsMistakes(t *testing.T) {
	for config, want := range map[string]string{
		"":                           "needs a `store`",
		inMemory:                     "RECORD_STREAM_RETENTION_MISSING",
		inMemory + "retention: -1s":  "RECORD_STREAM_RETENTION_NEGATIVE",
		inMemory + "retention: soon": "SCHEMA_VIOLATION",
		inMemory + "retention: 1d\nwriterTimeout: 0s": "RECORD_STREAM_WRITER_TIMEOUT_NOT_POSITIVE",
	} {
		assert.ErrorContains(t, journalWith(t, "0.21.1", config).Refusal(), want)
	}
	assert.NoError(t, journalWith(t, "0.15.4", "").Refusal())
}

func TestTheEndHandlerRunsOnceHoweverTheStreamEnds(t *testing.T) {
	app := moduletest.New(t, `
kind: RecordStream.EndHandler
metadata: { name: watch }
handler: !ref body
inputs: { all: !cel "[records, outcome, context]" }
`, recordstream.Module).Boot()
	var handled []string
	var refusal error
	app.Body = func(ctx context.Context, inputs *value.Map) (any, error) {
		text, err := value.Text(inputs.At("all"))
		handled = append(handled, text)
		return nil, errors.Join(err, ctx.Err(), refusal)
	}
	assert.Equal(t, "ab", app.Text(app.Pipe("watch", value.StreamOf("a", "b"), "context", value.MapOf("id", 7.0))))
	_, err := app.Read(app.Pipe("watch", moduletest.Feed("a", errors.New("boom")).Stream))
	require.EqualError(t, err, "boom")

	for _, cancels := range []bool{false, true} {
		source := moduletest.Repeat("x", 9)
		output := app.Pipe("watch", source.Stream)
		ctx, cancel := context.WithCancel(t.Context())
		_, err = output.Next(ctx)
		require.NoError(t, err)
		if cancels {
			cancel()
		}
		output.Close()
		cancel()
		assert.True(t, source.Closed.Load())
	}
	assert.Equal(t, []string{
		`[["a","b"],{"state":"completed","error":null},{"id":7}]`,
		`[["a"],{"state":"failed","error":{"message":"boom"}},{}]`,
		`[["x"],{"state":"cancelled","error":null},{}]`,
		`[["x"],{"state":"cancelled","error":{"code":"ERR_INVOKE_CANCELLED","message":"context canceled"}},{}]`,
	}, handled)

	refusal = errors.New("cannot save")
	_, err = app.Read(app.Pipe("watch", value.StreamOf("a")))
	assert.ErrorContains(t, err, "cannot save")
}
