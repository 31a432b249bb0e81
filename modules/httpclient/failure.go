package httpclient

import (
	"context"
	"crypto/tls"
	"errors"
	"net"
	"net/url"
	"os"
	"regexp"
	"syscall"

	"github.com/telo-operator/telo-operator/kernel/fault"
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
	if code == "CONNECTION_REFUSED" && quotation.MatchString(err.Error()) {
		// net/http quotes what it cannot read, and a server that echoes would so give away the request.
		err = errors.New(quotation.ReplaceAllString(err.Error(), "…"))
	}
	return &networkError{fault.New(code, "%s: %s: %w", summary, displayed(to), err)}
}

var quotation = regexp.MustCompile(`".*"`)

func has[E error](err error) bool {
	_, found := errors.AsType[E](err)
	return found
}

// isAlert reports whether the server broke the handshake off, as it does without a client's certificate.
func isAlert(err error) bool {
	operation, found := errors.AsType[*net.OpError](err)
	return has[tls.AlertError](err) || found && operation.Op == "remote error"
}
