package httpclient

import (
	"context"
	"crypto/tls"
	"errors"
	"io"
	"net"
	"net/url"
	"os"
	"strings"
	"syscall"

	"github.com/telo-operator/telo-operator/internal/kernel/lazy"
	"github.com/telo-operator/telo-operator/kernel/fault"
	"github.com/telo-operator/telo-operator/kernel/value"
)

var errTimeout = errors.New("the request timed out")

// networkError marks the failures that a retry policy covers.
type networkError struct{ error }

func (e *networkError) Unwrap() error { return e.error }

// networkFailure gives an error of the transport its code. One that has a code already, such as a
// limit, is no fault of the network, and nor is a cancellation.
func networkFailure(err error, to *url.URL) error {
	if _, coded := errors.AsType[*fault.Error](err); coded || errors.Is(err, context.Canceled) {
		return err
	}
	code, summary := "CONNECTION_REFUSED", "The connection failed"
	switch {
	case errors.Is(err, errTimeout):
		return &networkError{fault.New("TIMEOUT", "Request timed out: %s", displayed(to))}
	case has[*net.DNSError](err):
		code, summary = "DNS_RESOLUTION_FAILED", "ENOTFOUND"
	case errors.Is(err, context.DeadlineExceeded) || errors.Is(err, os.ErrDeadlineExceeded):
		code, summary = "TIMEOUT", "Request timed out"
	case has[*tls.CertificateVerificationError](err) || has[tls.RecordHeaderError](err) || isAlert(err):
		code, summary = "SSL_ERROR", "TLS failed"
	case errors.Is(err, syscall.ECONNREFUSED):
		summary = "ECONNREFUSED"
	}
	if code == "CONNECTION_REFUSED" && quotation().MatchString(err.Error()) {
		// net/http quotes what it cannot read, and a server that echoes would so give away the request.
		err = errors.New(quotation().ReplaceAllString(err.Error(), "…"))
	}
	return &networkError{fault.New(code, "%s: %s: %w", summary, displayed(to), err)}
}

var quotation = lazy.Regexp(`".*"`)

func has[E error](err error) bool {
	_, found := errors.AsType[E](err)
	return found
}

// isAlert reports whether the server broke the handshake off, as it does without a client's certificate.
func isAlert(err error) bool {
	operation, found := errors.AsType[*net.OpError](err)
	return has[tls.AlertError](err) || found && operation.Op == "remote error"
}

// statusError describes a response that is no success.
func (c *call) statusError(answer *response, body any) *fault.Error {
	data := value.MapOf("status", int64(answer.status), "url", displayed(c.url), "headers", answer.headers, "body", body)
	return fault.Throw("ERR_HTTP_STATUS", "HTTP %d error from %s", answer.status, displayed(c.url)).WithData(data)
}

// maxExcerptBytes is enough for a server's explanation.
const maxExcerptBytes = 8 << 10

// refusal is the error of `throwOnHttpError`. Its message, which is logged, quotes nothing of the response.
func (c *call) refusal(ctx context.Context, answer *response) error {
	if !c.throwsStatus {
		return errors.New(c.statusError(answer, nil).Message)
	}
	var excerpt []byte
	// The status is the error, so a body that cannot be read only makes for a shorter excerpt.
	switch body := answer.body.(type) {
	case nil:
	case []byte:
		excerpt = body
	case *value.Stream:
		ctx, cancel := context.WithTimeout(ctx, c.Timeout)
		defer cancel()
		excerpt, _ = io.ReadAll(io.LimitReader(body.Reader(ctx), maxExcerptBytes))
	default:
		text, _ := value.Text(body)
		excerpt = []byte(text)
	}
	return c.statusError(answer, strings.ToValidUTF8(string(excerpt[:min(len(excerpt), maxExcerptBytes)]), ""))
}
