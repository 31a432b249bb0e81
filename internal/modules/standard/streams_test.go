package standard_test

import (
	"context"
	"crypto/rand"
	"io"
	"os"
	"runtime"
	"strconv"
	"strings"
	"testing"

	"github.com/stretchr/testify/assert"
	"github.com/stretchr/testify/require"

	"github.com/telo-operator/telo-operator/internal/modules/codec"
	"github.com/telo-operator/telo-operator/internal/modules/gzip"
	"github.com/telo-operator/telo-operator/internal/modules/internal/moduletest"
	"github.com/telo-operator/telo-operator/internal/modules/multipart"
	"github.com/telo-operator/telo-operator/internal/modules/ndjsoncodec"
	"github.com/telo-operator/telo-operator/internal/modules/octetcodec"
	"github.com/telo-operator/telo-operator/internal/modules/plaintextcodec"
	"github.com/telo-operator/telo-operator/internal/modules/recordstream"
	"github.com/telo-operator/telo-operator/internal/modules/ssecodec"
	"github.com/telo-operator/telo-operator/internal/modules/stream"
	"github.com/telo-operator/telo-operator/kernel/value"
)

const stages = `
kind: Stream.Chunk
metadata: { name: chunk }
size: 262144
---
kind: PlainTextCodec.Encoder
metadata: { name: text }
---
kind: OctetCodec.Encoder
metadata: { name: octets }
---
kind: NdjsonCodec.Encoder
metadata: { name: lines }
---
kind: SseCodec.Encoder
metadata: { name: events }
---
kind: Gzip.Encoder
metadata: { name: pack }
---
kind: Gzip.Decoder
metadata: { name: unpack }
---
kind: Multipart.Encoder
metadata: { name: join }
---
kind: Multipart.Reader
metadata: { name: split }
---
kind: RecordStream.ExtractText
metadata: { name: words }
records: { say: { do: emit, field: words } }
---
kind: RecordStream.Tee
metadata: { name: tee }
`

func startStages(t *testing.T) *moduletest.App {
	return moduletest.New(t, stages, codec.Module, stream.Module, plaintextcodec.Module, octetcodec.Module, ndjsoncodec.Module,
		ssecodec.Module, gzip.Module, multipart.Module, recordstream.Module).Boot()
}

// chains lead a stream of records through every kind that need not hold all of it.
func chains(t *testing.T, app *moduletest.App) map[string]func(records *value.Stream) *value.Stream {
	through := func(names ...string) func(*value.Stream) *value.Stream {
		return func(input *value.Stream) *value.Stream {
			for _, name := range names {
				input = app.Pipe(name, input)
			}
			return input
		}
	}
	return map[string]func(*value.Stream) *value.Stream{
		"ndjson": through("lines"),
		"sse":    through("events"),
		"chunk":  through("words", "text", "octets", "chunk"),
		"gzip":   through("words", "text", "pack", "unpack"),
		"multipart": func(records *value.Stream) *value.Stream {
			joined := app.Call("join", "parts", []any{value.MapOf("content", through("words", "text")(records))})
			parts := moduletest.Stream(app.Call("split", "input", joined.At("output"), "contentType", joined.At("contentType")), "parts")
			part, err := parts.Next(t.Context())
			require.NoError(t, err)
			return value.NewStream(moduletest.Stream(part.(*value.Map), "content").Next, parts.Close)
		},
		"tee": func(records *value.Stream) *value.Stream {
			branches := app.Call("tee", "input", records)
			a, b := moduletest.Stream(branches, "outputA"), moduletest.Stream(branches, "outputB")
			return value.NewStream(func(ctx context.Context) (any, error) {
				_, _ = a.Next(ctx)
				return b.Next(ctx)
			}, func() { a.Close(); b.Close() })
		},
	}
}

const recordBytes = 64 << 10

// records gives so many bytes of text, and notes the most memory that is live meanwhile.
func records(total int64, peak *uint64) *moduletest.Source {
	line := strings.Repeat(rand.Text(), recordBytes)[:recordBytes]
	count := total / recordBytes
	return moduletest.Generate(func(i int64) (any, error) {
		if i%(count/4) == 0 {
			var stats runtime.MemStats
			runtime.GC()
			runtime.ReadMemStats(&stats)
			*peak = max(*peak, stats.HeapAlloc)
		}
		if i == count {
			return nil, io.EOF
		}
		return value.MapOf("type", "say", "words", strings.Clone(line)), nil
	})
}

// TELO_TEST_STREAM_MIB=1024 repeats this with 1 GiB.
func TestStreamsPassInLittleMemory(t *testing.T) {
	mebibytes, _ := strconv.ParseInt(os.Getenv("TELO_TEST_STREAM_MIB"), 10, 64)
	total, app := max(mebibytes, 24)<<20, startStages(t)
	for name, chain := range chains(t, app) {
		var before, peak uint64
		_, _ = records(total, &before).Next(t.Context())
		source := records(total, &peak)
		for _, err := range chain(source.Stream).All(t.Context()) {
			require.NoError(t, err, name)
		}
		assert.Equal(t, total/recordBytes+1, source.Pulled.Load(), name)
		assert.Less(t, peak, before+8<<20, name)
	}
}

func TestClosingAChainClosesItsSource(t *testing.T) {
	for name, chain := range chains(t, startStages(t)) {
		source := records(1<<30, new(uint64))
		output := chain(source.Stream)
		_, err := output.Next(t.Context())
		require.NoError(t, err, name)
		assert.False(t, source.Closed.Load(), name)
		output.Close()
		assert.True(t, source.Closed.Load(), name)
	}
}
