package httpserver

import (
	"bytes"
	"cmp"
	"context"
	"errors"
	"io"
	"net/http"
	"os"
	"strings"
	"sync"

	"github.com/go-json-experiment/json/jsontext"

	"github.com/telo-operator/telo-operator/internal/modules/httpdispatch"
	"github.com/telo-operator/telo-operator/internal/modules/internal/charset"
	"github.com/telo-operator/telo-operator/kernel"
	"github.com/telo-operator/telo-operator/kernel/expr"
	"github.com/telo-operator/telo-operator/kernel/value"
)

// unmeasuredBodyBytes is the first buffer for a body without a Content-Length.
const unmeasuredBodyBytes = 2 << 10

type parserConfig struct {
	ContentType string
	Parser      *kernel.Ref
	Stream      bool
}

// parseFunc turns a request's body into a value.
type parseFunc func(context.Context, *exchange) (any, error)

// parser reads the bodies of one media type. The zero parser stands for none.
type parser struct {
	parse   parseFunc
	streams bool
}

var streamParser = parser{parse: streamBody, streams: true}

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
		return streamParser
	case c.Parser == nil:
		return parser{parse: textBody}
	}
	return parser{parse: func(ctx context.Context, x *exchange) (any, error) {
		text, err := textBody(ctx, x)
		if err != nil {
			return nil, err
		}
		return c.Parser.Invoke(ctx, value.MapOf("body", text))
	}}
}

// find lets a route's schema decide whether its body is a stream, and otherwise the server.
func (p parsers) find(contentType string, in *intake) parser {
	if in.streamsBody {
		return streamParser
	}
	essence := httpdispatch.Essence(contentType)
	declared, isDeclared := p[essence]
	switch {
	case isDeclared && (!declared.streams || in.body.schema == nil):
		return declared
	case essence == "application/json":
		return parser{parse: jsonBody}
	case essence == "text/plain":
		return parser{parse: textBody}
	case isDeclared || strings.HasPrefix(essence, "multipart/"):
		return streamParser
	}
	if _, catchesAll := p["*"]; essence == "application/merge-patch+json" && !catchesAll {
		return parser{parse: jsonBody}
	}
	return p["*"]
}

func carriesBody(method string) bool {
	return method != http.MethodGet && method != http.MethodHead && method != http.MethodTrace
}

// receiveBody chooses how the body will be parsed, and reads it unless it is to be a stream.
func (x *exchange) receiveBody(in *intake) error {
	if !carriesBody(x.request.Method) {
		return nil
	}
	contentType := x.header("Content-Type")
	if contentType == "" && x.request.ContentLength == 0 && !in.streamsBody {
		return nil
	}
	chosen := x.server.parsers.find(contentType, in)
	x.parse, x.bodyLimit = chosen.parse, x.server.bodyLimit(in, chosen.streams)
	switch {
	case chosen.parse != nil && x.isPastLimit(x.request.ContentLength):
		return &bodyTooLarge{x.bodyLimit}
	case chosen.streams && x.isBuffered:
		x.parse = streamBuffered
		return nil
	case chosen.parse != nil && x.isBuffered:
		return nil
	case chosen.streams:
		return x.held.holdStream()
	case chosen.parse != nil:
		return x.readBody()
	case x.route == nil:
		return nil
	}
	return &refusal{http.StatusUnsupportedMediaType, "FST_ERR_CTP_INVALID_MEDIA_TYPE", "The server accepts no body of this Content-Type"}
}

// bufferBody reads the whole body before its type is known. The route then gets these very bytes.
func (x *exchange) bufferBody() error {
	x.isBuffered, x.bodyLimit = true, x.server.bodyLimit(cmp.Or(x.route.intake, &intake{}), false)
	if x.isPastLimit(x.request.ContentLength) {
		return &bodyTooLarge{x.bodyLimit}
	}
	return x.readBody()
}

func streamBuffered(_ context.Context, x *exchange) (any, error) {
	return value.StreamBytes(io.NopCloser(bytes.NewReader(x.received))), nil
}

func (x *exchange) isPastLimit(bytes int64) bool { return x.bodyLimit > 0 && bytes > x.bodyLimit }

// readBody grows its buffer as the bytes come, so that a Content-Length alone holds little.
func (x *exchange) readBody() error {
	// One byte more than the body has lets a read find its end.
	most, first := int(x.request.ContentLength)+1, uncountedBytes
	if x.request.ContentLength < 0 {
		most, first = int(x.bodyLimit)+1, unmeasuredBodyBytes
	}
	var data []byte
	for {
		if len(data) == cap(data) {
			size := min(max(2*len(data), first), most)
			if err := x.held.holdBytes(int64(size - len(data))); err != nil {
				return overloaded("Too many bodies are on their way", err)
			}
			data = append(x.bufferOf(size), data...)
		}
		n, err := x.request.Body.Read(data[len(data):cap(data)])
		data = data[:len(data)+n]
		switch {
		case x.isPastLimit(int64(len(data))):
			return &bodyTooLarge{x.bodyLimit}
		case errors.Is(err, io.EOF):
			x.received = data
			return nil
		case err != nil:
			return unreadable(err)
		}
	}
}

// bodyBuffer takes the beginning of a body, and most bodies whole.
type bodyBuffer [uncountedBytes]byte

var bodyBuffers = sync.Pool{New: func() any { return new(bodyBuffer) }}

// bufferOf returns room for a body. Parsers copy what they keep, but a verifier gets the very bytes.
func (x *exchange) bufferOf(size int) []byte {
	if x.isBuffered || x.lent != nil || size > uncountedBytes {
		return make([]byte, 0, size)
	}
	x.lent, _ = bodyBuffers.Get().(*bodyBuffer)
	return x.lent[:0:size]
}

// dropBody lets go of a buffered body once it has been parsed, or will not be.
func (x *exchange) dropBody() {
	if x.lent != nil {
		bodyBuffers.Put(x.lent)
	}
	x.received, x.lent = nil, nil
}

// decodeBody returns the buffered body, as UTF-8.
func (x *exchange) decodeBody() ([]byte, error) {
	text, err := charset.Decode(x.received, x.header("Content-Type"))
	switch {
	case errors.Is(err, charset.ErrUnknown):
		return nil, &refusal{http.StatusUnsupportedMediaType, "FST_ERR_CTP_INVALID_MEDIA_TYPE", "The charset of the Content-Type is unknown"}
	case err != nil:
		return nil, &refusal{status: http.StatusBadRequest, message: "The body cannot be read: " + err.Error() + ". Declare its charset in Content-Type"}
	}
	return text, nil
}

func textBody(ctx context.Context, x *exchange) (any, error) {
	defer x.held.releaseBytes()
	defer x.dropBody()
	text, err := x.decodeBody()
	if err != nil {
		return nil, err
	}
	return string(text), chargeBody(ctx, int64(len(text)))
}

func jsonBody(ctx context.Context, x *exchange) (any, error) {
	defer x.held.releaseBytes()
	defer x.dropBody()
	text, err := x.decodeBody()
	switch {
	case err != nil:
		return nil, err
	case len(text) == 0:
		return nil, &refusal{http.StatusBadRequest, "FST_ERR_CTP_EMPTY_JSON_BODY", "The Content-Type is JSON, but the body is empty"}
	}
	body, err := value.ParseJSONCharged(text, func(bytes int64) error { return chargeBody(ctx, bytes) })
	if err == nil && splitsCharacter(text) {
		err = errors.New("it has half of a surrogate pair")
	}
	if _, refused := errors.AsType[*refusal](err); err != nil && !refused {
		err = &refusal{http.StatusBadRequest, "FST_ERR_CTP_INVALID_JSON_BODY", "The body is not valid JSON: " + err.Error()}
	}
	return body, err
}

// splitsCharacter reports whether JSON has an escape such as \ud83d alone, which parses as U+FFFD.
func splitsCharacter(json []byte) bool {
	return bytes.Contains(json, []byte(`\u`)) && !jsontext.Value(json).IsValid(jsontext.AllowDuplicateNames(true))
}

func chargeBody(ctx context.Context, bytes int64) error {
	if err := expr.Spend(ctx, 0, bytes); err != nil {
		return overloaded("There is not enough memory for the body", err)
	}
	return nil
}

func unreadable(err error) *refusal {
	if errors.Is(err, os.ErrDeadlineExceeded) {
		return &refusal{status: http.StatusRequestTimeout, message: "The request's body did not arrive in time"}
	}
	return &refusal{status: http.StatusBadRequest, message: "The request's body ended early, or is malformed"}
}
