package httpclient

import (
	"bytes"
	"context"
	"fmt"
	"io"
	"maps"
	"net/http"
	"slices"
	"strings"
	"sync/atomic"
	"unicode/utf8"

	"github.com/telo-operator/telo-operator/kernel/value"
	"github.com/telo-operator/telo-operator/modules/internal/flow"
)

type response struct {
	status  int
	headers *value.Map
	body    any
	// succeeded is the verdict of `success`.
	succeeded bool
}

// discard frees the connection under a response that the caller will not get.
func (r *response) discard() {
	if stream, isStream := r.body.(*value.Stream); isStream {
		stream.Close()
	}
}

func headersOf(received *http.Response) *value.Map {
	headers := value.NewMap(len(received.Header))
	for _, name := range slices.Sorted(maps.Keys(received.Header)) {
		headers.Set(strings.ToLower(name), validText(strings.Join(received.Header[name], ", ")))
	}
	if len(received.TransferEncoding) > 0 {
		headers.Set("transfer-encoding", strings.Join(received.TransferEncoding, ", "))
	}
	return headers
}

func validText(text string) string { return strings.ToValidUTF8(text, string(utf8.RuneError)) }

// read buffers a body and decodes it as the call asks.
func (c *call) read(ctx context.Context, answer *response, body io.ReadCloser) (any, error) {
	defer func() { _ = body.Close() }()
	data, err := flow.ReadUpTo(ctx, body, value.MaxBytes+1)
	if err != nil {
		return nil, networkFailure(err, c.url)
	}
	if len(data) > value.MaxBytes {
		return nil, flow.TooLarge("a response whose responseType is not stream")
	}
	if c.ResponseType == "bytes" {
		return data, nil
	}
	data = bytes.TrimPrefix(data, []byte("\ufeff"))
	if c.ResponseType == "text" || !strings.Contains(strings.ToLower(answer.headers.Text(contentType)), "application/json") {
		return validText(string(data)), nil
	}
	if len(data) == 0 {
		return nil, nil //nolint:nilnil // The body is null.
	}
	parsed, err := value.ParseJSON(data)
	if err != nil {
		return nil, fmt.Errorf("the response from %s (status %d) is not the JSON that it claims to be: %w", displayed(c.url), answer.status, err)
	}
	return parsed, nil
}

// streamOf reads a body on demand. abort ends its request, and so interrupts a read that is waiting.
func streamOf(body io.ReadCloser, abort func()) *value.Stream {
	chunks := value.StreamBytes(body)
	return value.NewStream(func(ctx context.Context) (any, error) {
		defer context.AfterFunc(ctx, abort)()
		return chunks.Next(ctx)
	}, func() {
		abort()
		chunks.Close()
	})
}

// upload is a streamed request body. The transport reads it on a goroutine of its own, where a panic
// would end the process, and reports its failure as one of the connection.
type upload struct {
	io.ReadCloser
	failure atomic.Pointer[error]
}

func (u *upload) Read(p []byte) (n int, err error) {
	defer func() {
		if panicked := recover(); panicked != nil {
			err = fmt.Errorf("the request's stream panicked: %v", panicked)
		}
		if err != nil && err != io.EOF { //nolint:errorlint // A reader returns io.EOF itself.
			u.failure.Store(new(err))
		}
	}()
	return u.ReadCloser.Read(p)
}
