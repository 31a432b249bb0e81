// Package multipart writes and reads bodies of several parts.
package multipart

import (
	"bytes"
	"context"
	_ "embed"
	"errors"
	"fmt"
	"io"
	"sync"

	"github.com/telo-operator/telo-operator/kernel"
	"github.com/telo-operator/telo-operator/kernel/value"
	"github.com/telo-operator/telo-operator/modules/internal/flow"
)

//go:embed telo.yaml
var manifest string

// Module is the module "multipart".
var Module = kernel.Module{
	Name:     "multipart",
	Versions: "<0.4.0",
	Manifest: manifest,
	Controllers: map[string]kernel.Controller{
		"Encoder": kernel.Stateless(encode),
		"Decoder": flow.Controller(decode),
		"Reader":  flow.Controller(read),
	},
}

func decode(ctx context.Context, call flow.Call) (any, error) {
	defer call.Input.Close()
	boundary, err := boundaryOf(call.Inputs.Text("contentType"))
	if err != nil {
		return nil, err
	}
	limit, _ := value.AsInt(call.Inputs.At("maxPartBytes"))
	body, err := flow.ReadUpTo(ctx, flow.NewSource(call.Input).Under(ctx), min(limit, value.MaxBytes)+1)
	switch {
	case err != nil:
		return nil, err
	case int64(len(body)) > limit:
		return nil, fmt.Errorf("the payload exceeds maxPartBytes (%d)", limit)
	case len(body) > value.MaxBytes:
		return nil, flow.TooLarge("a multipart body that is read whole")
	}
	parts, list := newParser(bytes.NewReader(body), boundary), flow.List{Items: []any{}}
	for {
		fields, err := parts.next()
		if errors.Is(err, io.EOF) {
			return value.MapOf("parts", list.Items), nil
		} else if err != nil {
			return nil, err
		}
		content, err := io.ReadAll(parts)
		if err != nil {
			return nil, err
		}
		if err := list.Add(ctx, value.MapOf("content", content).Merge(fields)); err != nil {
			return nil, err
		}
	}
}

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

func read(_ context.Context, call flow.Call) (any, error) {
	boundary, err := boundaryOf(call.Inputs.Text("contentType"))
	if err != nil {
		return nil, err
	}
	source := flow.NewSource(call.Input)
	r := &reader{source: source, parser: newParser(source, boundary), current: &position{}}
	return value.MapOf("parts", value.NewStream(r.nextPart, call.Input.Close)), nil
}

func (r *reader) nextPart(ctx context.Context) (any, error) {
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
	content := value.NewStream(func(ctx context.Context) (any, error) { return r.nextChunk(ctx, part) }, nil)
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
