package blob

import (
	"context"
	"crypto/sha256"
	"encoding/hex"
	"hash"
	"io"

	"github.com/telo-operator/telo-operator/internal/modules/internal/flow"
	"github.com/telo-operator/telo-operator/kernel/fault"
	"github.com/telo-operator/telo-operator/kernel/value"
)

func put(ctx context.Context, store Store, asked request) (any, error) {
	stream, isStream := asked.Content.(*value.Stream)
	if !isStream {
		stream = value.StreamOf(asked.Content)
	}
	content := &upload{source: flow.NewSource(flow.Map(stream, onlyBytes)).Under(ctx), asked: asked, digest: sha256.New()}
	err := store.Put(ctx, asked.Key, asked.ContentType, content)
	switch {
	case content.failure != nil:
		return nil, content.failure
	case err != nil:
		return nil, failed(ctx, "write", asked.Key, err)
	}
	digest := hex.EncodeToString(content.digest.Sum(nil))
	return value.MapOf("key", asked.Key, "size", content.size, "sha256", digest, "contentType", asked.ContentType), nil
}

func onlyBytes(item any) (any, error) {
	if _, isBytes := item.([]byte); !isBytes {
		return nil, fault.Throw(fault.InputInvalid, "'content' must be bytes or a stream of bytes, but has %s", value.TypeName(item))
	}
	return item, nil
}

// upload counts, hashes and bounds what a store reads, and tells the source's failure from the store's.
type upload struct {
	source  io.Reader
	asked   request
	digest  hash.Hash
	size    int64
	failure error
}

func (u *upload) Read(p []byte) (int, error) {
	n, err := u.source.Read(p)
	u.size += int64(n)
	if most := u.asked.MaxBytes; most != nil && u.size > *most {
		n, err = 0, fault.Throw("ERR_BLOB_TOO_LARGE", "the content for the blob '%s' has more than %d bytes", u.asked.Key, *most).
			WithData(value.MapOf("key", u.asked.Key, "maxBytes", *most))
	}
	u.digest.Write(p[:n])
	if err != nil && err != io.EOF { //nolint:errorlint // A failure may wrap the io.EOF of a connection.
		u.failure = err
	}
	return n, err
}
