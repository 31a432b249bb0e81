package blob

import (
	"context"
	"errors"
	"io"

	"github.com/telo-operator/telo-operator/internal/modules/internal/flow"
	"github.com/telo-operator/telo-operator/kernel/expr"
	"github.com/telo-operator/telo-operator/kernel/fault"
	"github.com/telo-operator/telo-operator/kernel/value"
)

var errChanged = errors.New("it was replaced or deleted before its first byte was read")

func get(ctx context.Context, store Store, asked request) (any, error) {
	info, err := describe(ctx, store, asked.Key)
	if err != nil {
		return nil, err
	}
	if most := asked.MaxBytes; most != nil && info.Size > *most {
		return nil, fault.Throw("ERR_BLOB_TOO_LARGE", "the blob '%s' has %d bytes, which is more than %d", asked.Key, info.Size, *most).
			WithData(value.MapOf("key", asked.Key, "size", info.Size, "maxBytes", *most))
	}
	if err := expr.Spend(ctx, 0, min(info.Size, flow.ChunkSize)); err != nil {
		return nil, err
	}
	return value.MapOf("output", download(ctx, store, asked.Key, info), "size", info.Size, "contentType", mediaType(info.ContentType)), nil
}

// download returns a stream that opens the blob at its first read, so one that is never read holds
// nothing open. What it has opened is closed with the stream, or with the call.
func download(call context.Context, store Store, key string, described Info) *value.Stream {
	lifetime, end := context.WithCancel(call)
	var (
		content io.Reader
		chunker flow.Chunker
		unread  = described.Size
	)
	return value.NewStream(func(ctx context.Context) (any, error) {
		defer context.AfterFunc(ctx, end)()
		if content == nil {
			var err error
			if content, err = openDescribed(lifetime, store, key, described); err != nil {
				return nil, failed(ctx, "read", key, err)
			}
		}
		if unread == 0 {
			return nil, io.EOF
		}
		chunk, err := chunker.Read(io.LimitReader(content, unread))
		if errors.Is(err, io.EOF) {
			err = io.ErrUnexpectedEOF
		}
		if err != nil {
			return nil, failed(ctx, "read", key, err)
		}
		unread -= int64(len(chunk))
		return chunk, nil
	}, end)
}

// openDescribed opens a blob until ctx ends, if it still has the size and the type that the caller was told.
func openDescribed(ctx context.Context, store Store, key string, described Info) (io.Reader, error) {
	content, found, err := store.Open(ctx, key)
	if errors.Is(err, ErrNotFound) {
		return nil, errChanged
	} else if err != nil {
		return nil, err
	}
	context.AfterFunc(ctx, func() { _ = content.Close() })
	if found != described {
		return nil, errChanged
	}
	return content, nil
}
