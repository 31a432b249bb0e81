package httpserver

import (
	"cmp"
	"fmt"
	"net/http"

	"github.com/telo-operator/telo-operator/internal/modules/httpdispatch"
	"github.com/telo-operator/telo-operator/kernel/fault"
	"github.com/telo-operator/telo-operator/kernel/value"
)

const defaultMaxBodyBytes = 1 << 20

// bodyLimit returns how many bytes the body of a request may have, or zero for any number.
func (s *server) bodyLimit(in *intake, isStream bool) int64 {
	declared := cmp.Or(in.maxBodyBytes, s.MaxBodyBytes)
	switch {
	case !isStream:
		return min(cmp.Or(declared, defaultMaxBodyBytes), value.MaxBytes)
	case s.boundsStreams:
		return cmp.Or(declared, defaultMaxBodyBytes)
	}
	return declared
}

const bodyTooLargeCode = "ERR_REQUEST_BODY_TOO_LARGE"

// bodyTooLarge is the error for a body past its limit. No `catches` see it.
type bodyTooLarge struct{ limit int64 }

func (b *bodyTooLarge) Error() string {
	if b.limit == defaultMaxBodyBytes {
		return "The body is larger than 1 MiB"
	}
	return fmt.Sprintf("The body is larger than %d bytes", b.limit)
}

func (b *bodyTooLarge) response(x *exchange) httpdispatch.Response {
	response := (&refusal{http.StatusRequestEntityTooLarge, "FST_ERR_CTP_BODY_TOO_LARGE", b.Error()}).response(x)
	if x.server.boundsStreams {
		data := value.MapOf("maxBodyBytes", b.limit)
		if x.request.ContentLength >= 0 {
			data.Set("contentLength", x.request.ContentLength)
		}
		response = x.coded(http.StatusRequestEntityTooLarge, fault.Throw(bodyTooLargeCode, "%s", b.Error()).WithData(data))
	}
	// The rest of the body is still on its way.
	response.Headers = value.MapOf("Connection", "close")
	return response
}
