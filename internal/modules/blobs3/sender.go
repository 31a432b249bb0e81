package blobs3

import (
	"bytes"
	"cmp"
	"context"
	"errors"
	"io"
	"net/http"
	"time"

	"github.com/aws/smithy-go/middleware"
)

// maxDocumentBytes bounds an answer that is not a blob. The SDK would read one of any size into memory.
const maxDocumentBytes = 64 << 10

// sender is the SDK's HTTP client. It follows no redirect, and gives up on a service that falls silent.
type sender struct {
	transport http.RoundTripper
	timeout   time.Duration
}

func (s sender) Do(request *http.Request) (*http.Response, error) {
	ctx, cancel := context.WithCancelCause(request.Context())
	request = request.Clone(ctx)
	// Without this the transport would unpack an object that was stored compressed.
	request.Header.Set("Accept-Encoding", "identity")
	request.Header.Set("User-Agent", "telo")

	silence := time.AfterFunc(s.timeout, func() { cancel(errTimeout) })
	response, err := s.transport.RoundTrip(request)
	silence.Stop()
	if err != nil {
		defer cancel(err)
		return nil, connectionFailure(cmp.Or(context.Cause(ctx), err))
	}
	body := &watchedBody{body: response.Body, timeout: s.timeout, cancel: cancel}
	if middleware.GetOperationName(ctx) == "GetObject" && response.StatusCode == http.StatusOK {
		response.Body = body
		return response, nil
	}
	defer body.Close()
	document, err := io.ReadAll(io.LimitReader(body, maxDocumentBytes))
	if err != nil {
		return nil, err
	}
	response.Body = io.NopCloser(bytes.NewReader(document))
	return response, nil
}

// watchedBody fails if the service falls silent. The reader may take its time.
type watchedBody struct {
	body    io.ReadCloser
	timeout time.Duration
	cancel  context.CancelCauseFunc
}

func (b *watchedBody) Read(p []byte) (int, error) {
	silence := time.AfterFunc(b.timeout, func() { b.cancel(errTimeout) })
	n, err := b.body.Read(p)
	if !silence.Stop() && err != nil {
		return n, connectionFailure(errTimeout)
	}
	if err != nil && !errors.Is(err, io.EOF) {
		return n, connectionFailure(err)
	}
	return n, err
}

func (b *watchedBody) Close() error {
	b.cancel(nil)
	return b.body.Close()
}
