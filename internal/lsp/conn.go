package lsp

import (
	"context"
	"errors"
	"io"

	"go.lsp.dev/jsonrpc2"
	"go.lsp.dev/protocol"
)

func newConn(in io.Reader, out io.Writer) jsonrpc2.Conn {
	stream := jsonrpc2.NewStream(struct {
		io.ReadCloser
		io.Writer
	}{io.NopCloser(in), out})
	return jsonrpc2.NewConn(forgivingStream{stream}, jsonrpc2.WithCodec(codec{}))
}

// forgivingStream answers a message that cannot be decoded with an error, and reads on. Only a broken header
// ends it, since nothing then says where the next message starts.
type forgivingStream struct{ jsonrpc2.Stream }

func (s forgivingStream) Read(ctx context.Context) (jsonrpc2.Message, int64, error) {
	for {
		message, size, err := s.Stream.Read(ctx)
		undecodable, found := errors.AsType[*jsonrpc2.Error](err)
		if !found {
			return message, size, err
		}
		if _, err := s.Write(ctx, jsonrpc2.NewResponse(jsonrpc2.ID{}, nil, undecodable)); err != nil {
			return nil, 0, err
		}
	}
}

// codec knows the protocol's unions, which plain JSON does not.
type codec struct{}

func (codec) Marshal(v any) ([]byte, error)      { return protocol.Marshal(v) }
func (codec) Unmarshal(data []byte, v any) error { return protocol.Unmarshal(data, v) }
