// Package gzip compresses and decompresses streams.
package gzip

import (
	"bufio"
	"bytes"
	"compress/flate"
	"compress/gzip"
	"context"
	_ "embed"
	"errors"
	"fmt"
	"io"

	"github.com/telo-operator/telo-operator/internal/modules/internal/flow"
	"github.com/telo-operator/telo-operator/kernel"
	"github.com/telo-operator/telo-operator/kernel/expr"
	"github.com/telo-operator/telo-operator/kernel/value"
)

//go:embed telo.yaml
var manifest string

// Module is the module "gzip".
var Module = kernel.Module{
	Name:        "gzip",
	Versions:    "<0.10.0",
	Manifest:    manifest,
	Controllers: map[string]kernel.Controller{"Encoder": flow.Controller(encode), "Decoder": flow.Controller(decode)},
}

const (
	// What a call is charged: the state of each direction, and a unit of work for so many plain bytes.
	deflaterBytes, inflaterBytes = 1 << 20, 96 << 10
	bytesPerWork                 = 64

	magic = "\x1f\x8b"
)

func encode(ctx context.Context, call flow.Call) (any, error) {
	input := call.OnlyBytes()
	source, plain := flow.NewSource(input), make([]byte, flow.ChunkSize)
	var packed bytes.Buffer
	deflater := gzip.NewWriter(&packed)
	return flow.Output(value.NewStream(func(ctx context.Context) (any, error) {
		for packed.Reset(); packed.Len() == 0; {
			n, err := source.Under(ctx).Read(plain)
			if errors.Is(err, io.EOF) {
				// Only the first Close writes anything.
				if err = deflater.Close(); packed.Len() == 0 {
					err = io.EOF
				}
			} else if err == nil {
				_, err = deflater.Write(plain[:n])
			}
			if err == nil {
				err = expr.Spend(ctx, int64(n/bytesPerWork), 0)
			}
			if err != nil {
				return nil, err
			}
		}
		return bytes.Clone(packed.Bytes()), nil
	}, input.Close)), expr.Spend(ctx, 0, deflaterBytes)
}

func decode(ctx context.Context, call flow.Call) (any, error) {
	input := call.OnlyBytes()
	source := flow.NewSource(input)
	members := &members{packed: bufio.NewReader(source)}
	var chunker flow.Chunker
	return flow.Output(value.NewStream(func(ctx context.Context) (any, error) {
		source.Under(ctx)
		plain, err := chunker.Read(members)
		if err != nil {
			return nil, explain(err)
		}
		return plain, expr.Spend(ctx, int64(len(plain)/bytesPerWork), 0)
	}, input.Close)), expr.Spend(ctx, 0, inflaterBytes)
}

// members reads gzip files that follow each other as one. Like gunzip, and unlike the library on its
// own, it accepts padding after the last.
type members struct {
	packed          *bufio.Reader
	inflater        gzip.Reader
	started, inside bool
}

func (m *members) Read(p []byte) (int, error) {
	if !m.inside {
		if err := m.open(); err != nil {
			return 0, err
		}
	}
	n, err := m.inflater.Read(p)
	if errors.Is(err, io.EOF) {
		m.inside, err = false, nil
	}
	return n, err
}

func (m *members) open() error {
	switch next, err := m.packed.Peek(len(magic)); {
	case err != nil && !errors.Is(err, io.EOF):
		return err
	case m.started && string(next) != magic:
		return io.EOF
	}
	if err := m.inflater.Reset(m.packed); errors.Is(err, io.EOF) {
		return io.ErrUnexpectedEOF
	} else if err != nil {
		return err
	}
	m.inflater.Multistream(false)
	m.started, m.inside = true, true
	return nil
}

func explain(err error) error {
	if _, corrupt := errors.AsType[flate.CorruptInputError](err); corrupt || errors.Is(err, io.ErrUnexpectedEOF) {
		return fmt.Errorf("the gzip data is damaged or cut short: %w", err)
	}
	return err
}
