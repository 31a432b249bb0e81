package multipart

import (
	"context"
	"errors"
	"io"
	"sync"

	"github.com/telo-operator/telo-operator/internal/modules/internal/flow"
	"github.com/telo-operator/telo-operator/kernel/fault"
	"github.com/telo-operator/telo-operator/kernel/value"
)

// reader shares one position in the body among the stream of parts and the stream of each.
type reader struct {
	mu      sync.Mutex
	source  *flow.Source
	parser  *parser
	chunker flow.Chunker
	current *position
}

// position tells a part's stream that the reader has gone on.
type position struct{ ended error }

var errSkipped = errors.New("the content of this part was skipped: read it before going on to the next part")

func newReader(call flow.Call, coded bool) (*reader, error) {
	limits, err := readingRules(call.Inputs, coded)
	if err != nil {
		return nil, err
	}
	r := &reader{source: flow.NewSource(call.Input), current: &position{}}
	r.parser, err = newParser(r.source, call.Inputs.Text("contentType"), limits)
	return r, err
}

func read(_ context.Context, call flow.Call, coded bool) (any, error) {
	r, err := newReader(call, coded)
	if err != nil {
		return nil, err
	}
	next := func(ctx context.Context) (any, error) { return r.nextPart(ctx, nil) }
	return value.MapOf("parts", value.NewStream(next, call.Input.Close)), nil
}

// readPart skips to the first part of a name. That part's stream then stands for the whole input.
func readPart(ctx context.Context, call flow.Call) (any, error) {
	r, err := newReader(call, true)
	if err != nil {
		return nil, err
	}
	for name := call.Inputs.Text("name"); ; {
		part, err := r.nextPart(ctx, call.Input.Close)
		switch {
		case errors.Is(err, io.EOF):
			return nil, fault.Throw("ERR_MULTIPART_PART_MISSING", "the payload has no part named '%s'", name).WithData(value.MapOf("name", name))
		case err != nil:
			return nil, err
		case part.At("name") == name:
			return part, nil
		}
	}
}

// nextPart skips what is left of this part. release, which may be nil, is that of the next one's stream.
func (r *reader) nextPart(ctx context.Context, release func()) (*value.Map, error) {
	r.mu.Lock()
	defer r.mu.Unlock()
	r.source.Under(ctx)
	skipped, err := io.Copy(io.Discard, r.parser)
	if r.current.ended = io.EOF; skipped > 0 || err != nil {
		r.current.ended = errSkipped
	}
	if err != nil {
		return nil, err
	}
	fields, err := r.parser.next()
	if err != nil {
		return nil, err
	}
	part := &position{}
	r.current = part
	content := value.NewStream(func(ctx context.Context) (any, error) { return r.nextChunk(ctx, part) }, release)
	return value.MapOf("content", content).Merge(fields), nil
}

func (r *reader) nextChunk(ctx context.Context, part *position) (any, error) {
	r.mu.Lock()
	defer r.mu.Unlock()
	if part.ended != nil {
		return nil, part.ended
	}
	r.source.Under(ctx)
	return r.chunker.Read(r.parser)
}
