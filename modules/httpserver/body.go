package httpserver

import (
	"bytes"
	"context"
	"errors"
	"io"
	"net/http"
	"os"
	"strings"

	"github.com/telo-operator/telo-operator/kernel"
	"github.com/telo-operator/telo-operator/kernel/expr"
	"github.com/telo-operator/telo-operator/kernel/value"
	"github.com/telo-operator/telo-operator/modules/httpdispatch"
)

const (
	maxBodyBytes = 1 << 20
	// A Content-Length is believed up to this size before its bytes have come.
	eagerBodyBytes = 64 << 10
)

type parserConfig struct {
	ContentType string
	Parser      *kernel.Ref
	Stream      bool
}

// parser turns the body of one media type into a value.
type parser func(context.Context, *exchange) (any, error)

// parsers holds those that a server declares, by media type.
type parsers map[string]parser

func newParsers(declared []parserConfig) parsers {
	all := make(parsers, len(declared))
	for _, config := range declared {
		all[httpdispatch.Essence(config.ContentType)] = config.parser()
	}
	return all
}

func (c parserConfig) parser() parser {
	switch {
	case c.Stream:
		return streamBody
	case c.Parser == nil:
		return textBody
	}
	return func(ctx context.Context, x *exchange) (any, error) {
		text, err := textBody(ctx, x)
		if err != nil {
			return nil, err
		}
		return c.Parser.Invoke(ctx, value.MapOf("body", text))
	}
}

func (p parsers) find(contentType string) parser {
	switch essence := httpdispatch.Essence(contentType); {
	case p[essence] != nil:
		return p[essence]
	case essence == "application/json":
		return jsonBody
	case essence == "text/plain":
		return textBody
	case strings.HasPrefix(essence, "multipart/"):
		return streamBody
	}
	return p["*"]
}

func carriesBody(method string) bool {
	return method != http.MethodGet && method != http.MethodHead && method != http.MethodTrace
}

// body returns the request's body, and whether it has one. A JSON body may be null.
func (x *exchange) body(ctx context.Context) (_ any, present bool, _ error) {
	if !carriesBody(x.request.Method) {
		return nil, false, nil
	}
	contentType := x.header("Content-Type")
	if contentType == "" && x.request.ContentLength == 0 {
		return nil, false, nil
	}
	if parse := x.server.parsers.find(contentType); parse != nil {
		body, err := parse(ctx, x)
		return body, true, err
	}
	if x.route == nil {
		return nil, false, nil
	}
	return nil, false, &refusal{http.StatusUnsupportedMediaType, "FST_ERR_CTP_INVALID_MEDIA_TYPE", "The server accepts no body of this Content-Type"}
}

func jsonBody(ctx context.Context, x *exchange) (any, error) {
	data, err := x.readBody(ctx)
	if err != nil {
		return nil, err
	}
	if len(data) == 0 {
		return nil, &refusal{http.StatusBadRequest, "FST_ERR_CTP_EMPTY_JSON_BODY", "The Content-Type is JSON, but the body is empty"}
	}
	body, err := value.ParseJSON(bytes.TrimPrefix(data, []byte("\ufeff")))
	if err != nil {
		return nil, &refusal{http.StatusBadRequest, "FST_ERR_CTP_INVALID_JSON_BODY", "The body is not valid JSON: " + err.Error()}
	}
	return body, nil
}

func textBody(ctx context.Context, x *exchange) (any, error) {
	data, err := x.readBody(ctx)
	return validText(string(data)), err
}

func (x *exchange) readBody(ctx context.Context) ([]byte, error) {
	var data bytes.Buffer
	var err error
	if declared := x.request.ContentLength; declared <= maxBodyBytes {
		data.Grow(int(min(declared, eagerBodyBytes)) + bytes.MinRead)
		_, err = data.ReadFrom(io.LimitReader(x.request.Body, maxBodyBytes+1))
	}
	switch {
	case x.request.ContentLength > maxBodyBytes || data.Len() > maxBodyBytes:
		return nil, &refusal{http.StatusRequestEntityTooLarge, "FST_ERR_CTP_BODY_TOO_LARGE", "The body is larger than 1 MiB"}
	case err != nil:
		return nil, unreadable(err)
	}
	return data.Bytes(), expr.Spend(ctx, 0, int64(data.Len()))
}

func unreadable(err error) *refusal {
	if errors.Is(err, os.ErrDeadlineExceeded) {
		return &refusal{status: http.StatusRequestTimeout, message: "The request's body did not arrive in time"}
	}
	return &refusal{status: http.StatusBadRequest, message: "The request's body ended early, or is malformed"}
}
