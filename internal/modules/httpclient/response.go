package httpclient

import (
	"context"
	"fmt"
	"io"
	"maps"
	"net/http"
	"slices"
	"strings"
	"sync/atomic"

	"github.com/telo-operator/telo-operator/internal/modules/internal/charset"
	"github.com/telo-operator/telo-operator/internal/modules/internal/flow"
	"github.com/telo-operator/telo-operator/kernel/expr"
	"github.com/telo-operator/telo-operator/kernel/fault"
	"github.com/telo-operator/telo-operator/kernel/value"
)

type response struct {
	status  int
	headers *value.Map
	cookies []any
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

// bufferedBody returns the body, or null for a stream, which only the caller may read.
func (r *response) bufferedBody() any {
	if _, isStream := r.body.(*value.Stream); isStream {
		return nil
	}
	return r.body
}

func headersOf(received *http.Response) *value.Map {
	headers := value.NewMap(len(received.Header))
	for _, name := range slices.Sorted(maps.Keys(received.Header)) {
		headers.Set(strings.ToLower(name), charset.Header(strings.Join(received.Header[name], ", ")))
	}
	if len(received.TransferEncoding) > 0 {
		headers.Set("transfer-encoding", strings.Join(received.TransferEncoding, ", "))
	}
	return headers
}

// cookiesOf keeps them apart. Joined as other headers are, they could not be told from the commas in their dates.
func cookiesOf(received *http.Response) (cookies []any) {
	for _, cookie := range received.Header.Values("Set-Cookie") {
		cookies = append(cookies, charset.Header(cookie))
	}
	return cookies
}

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
	mediaType := answer.headers.Text(contentType)
	isJSON := c.ResponseType != "text" && c.isJSON(strings.ToLower(mediaType))
	text, err := charset.Decode(data, mediaType)
	switch {
	case err != nil && (isJSON || c.ResponseType == "text"):
		return nil, fmt.Errorf("the response from %s (status %d) cannot be read as text: %w; `responseType: bytes` gives it as it is",
			displayed(c.url), answer.status, err)
	case err != nil:
		return data, nil //nolint:nilerr // Nobody asked for text, and this is none.
	case !isJSON:
		return string(text), expr.Spend(ctx, 0, int64(max(len(text)-len(data), 0)))
	case len(text) == 0:
		return nil, nil //nolint:nilnil // The body is null.
	}
	parsed, err := value.ParseJSONCharged(text, expr.Charge(ctx))
	if err != nil && fault.CodeOf(err) != fault.LimitExceeded {
		err = fmt.Errorf("the response from %s (status %d) is not the JSON that it claims to be: %w", displayed(c.url), answer.status, err)
	}
	return parsed, err
}

func (q *request) isJSON(mediaType string) bool {
	essence, _, _ := strings.Cut(mediaType, ";")
	return strings.Contains(mediaType, "application/json") || q.parsesSuffixedJSON && strings.HasSuffix(strings.TrimSpace(essence), "+json")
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
