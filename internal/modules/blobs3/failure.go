package blobs3

import (
	"errors"
	"fmt"
	"net/http"
	"strings"

	"github.com/aws/smithy-go"
	smithyhttp "github.com/aws/smithy-go/transport/http"

	"github.com/telo-operator/telo-operator/internal/kernel/lazy"
	"github.com/telo-operator/telo-operator/internal/modules/internal/netfault"
)

var (
	errTimeout = errors.New("it was silent for longer than 'timeout'")
	errNotS3   = errors.New("the answer is not that of an S3 service")
)

func connectionFailure(err error) error {
	return fmt.Errorf("the connection to the service failed: %w", netfault.Cause(err))
}

// refusal is a service's error. It leaves out the message, in which services quote keys' ids and tokens.
type refusal struct {
	status int
	code   string
}

func (r refusal) Error() string {
	return strings.TrimSpace(fmt.Sprintf("the service answered %d %s", r.status, r.code))
}

var codeForm = lazy.Regexp(`^[A-Za-z0-9.]+$`)

const maxCodeLength = 64

// reworded returns the cause of an error of the SDK, without the service's own words.
func reworded(err error) error {
	if cancelled, found := errors.AsType[*smithy.CanceledError](err); found {
		return cancelled.Err
	}
	if unsent, found := errors.AsType[*smithyhttp.RequestSendError](err); found {
		return unsent.Err
	}
	answered, found := errors.AsType[*smithyhttp.ResponseError](err)
	if !found {
		return err
	}
	refused := refusal{status: answered.HTTPStatusCode()}
	if refused.status < http.StatusMultipleChoices {
		return errNotS3
	}
	if coded, found := errors.AsType[smithy.APIError](err); found {
		if code := coded.ErrorCode(); len(code) <= maxCodeLength && codeForm().MatchString(code) {
			refused.code = code
		}
	}
	return refused
}

// isMissing reports whether an object or an upload is absent from a bucket that exists.
func isMissing(err error) bool {
	refused, isRefusal := errors.AsType[refusal](reworded(err))
	return isRefusal && refused.status == http.StatusNotFound && refused.code != "NoSuchBucket"
}
