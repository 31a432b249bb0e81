package blobs3

import (
	"encoding/xml"
	"errors"
	"fmt"
	"net/http"
	"regexp"
	"strings"

	"github.com/telo-operator/telo-operator/internal/modules/internal/netfault"
)

var (
	errConnection = errors.New("the connection to the service failed")
	errTimeout    = errors.New("it was silent for longer than 'timeout'")
)

func connectionFailure(err error) error {
	return fmt.Errorf("%w: %w", errConnection, netfault.Cause(err))
}

// refusal is a service's error. It leaves out the message, in which services quote keys' ids and tokens.
type refusal struct {
	status int
	code   string
}

func (r refusal) Error() string {
	return strings.TrimSpace(fmt.Sprintf("the service answered %d %s", r.status, r.code))
}

var codeForm = regexp.MustCompile(`^[A-Za-z0-9.]+$`)

const maxCodeLength = 64

// errorCode reports whether a document is an error, with its code if that looks like one.
func errorCode(document []byte) (code string, isError bool) {
	var parsed struct {
		XMLName xml.Name `xml:"Error"`
		Code    string
	}
	if xml.Unmarshal(document, &parsed) != nil {
		return "", false
	}
	if len(parsed.Code) > maxCodeLength || !codeForm.MatchString(parsed.Code) {
		return "", true
	}
	return parsed.Code, true
}

func isMissingObject(err error) bool {
	refused, isRefusal := errors.AsType[refusal](err)
	return isRefusal && refused.status == http.StatusNotFound && refused.code != "NoSuchBucket"
}

func isRetryable(err error) bool {
	refused, isRefusal := errors.AsType[refusal](err)
	if !isRefusal {
		return errors.Is(err, errConnection)
	}
	switch refused.status {
	case http.StatusTooManyRequests, http.StatusInternalServerError, http.StatusBadGateway, http.StatusServiceUnavailable, http.StatusGatewayTimeout:
		return true
	}
	return refused.code == "InternalError" || refused.code == "SlowDown" || refused.code == "RequestTimeout"
}
