package httpserver

import (
	"context"
	"fmt"
	"io"
	"net/http"
	"strconv"
	"strings"

	"github.com/telo-operator/telo-operator/kernel/value"
	"github.com/telo-operator/telo-operator/modules/httpdispatch"
)

const (
	// net/http works out the Content-Length of a body up to this size.
	measuredBytes = 2048
	// A larger buffer is not worth keeping for the next response.
	maxPooledBytes = 64 << 10
)

// send writes a response. If it fails before the response has begun, it leaves no trace.
func (x *exchange) send(ctx context.Context, response httpdispatch.Response) error {
	switch body := response.Body.(type) {
	case nil:
		return x.sendBytes(response, nil)
	case []byte:
		return x.sendBytes(response, body)
	case *value.Stream:
		return x.sendStream(ctx, response, body)
	}
	buffer, _ := x.server.buffers.Get().(*[]byte)
	defer x.server.buffers.Put(buffer)
	encoded, err := appendBody((*buffer)[:0], response.Body)
	if err != nil {
		return fmt.Errorf("the response cannot be sent as JSON: %w", err)
	}
	if cap(encoded) <= maxPooledBytes {
		*buffer = encoded
	}
	return x.sendBytes(response, encoded)
}

func appendBody(out []byte, body any) ([]byte, error) {
	if text, isText := body.(string); isText {
		return append(out, text...), nil
	}
	return value.AppendJSON(out, body)
}

func (x *exchange) sendBytes(response httpdispatch.Response, body []byte) error {
	header, err := x.setHeaders(response)
	if err != nil {
		return err
	}
	if len(body) > measuredBytes {
		header["Content-Length"] = []string{strconv.Itoa(len(body))}
	} else if response.Headers != nil && x.request.Method != http.MethodHead {
		delete(header, "Content-Length")
	}
	x.WriteHeader(response.Status)
	// It fails if the client has left, or if the status allows no body.
	_, _ = x.writer.Write(body)
	return nil
}

// sendStream flushes each chunk as it comes, and pulls the next only once the client has room for it.
func (x *exchange) sendStream(ctx context.Context, response httpdispatch.Response, chunks *value.Stream) error {
	defer chunks.Close()
	if _, err := x.setHeaders(response); err != nil {
		return err
	}
	if x.upload != nil {
		x.upload.duplex()
	}
	x.WriteHeader(response.Status)
	if x.request.Method == http.MethodHead {
		return nil
	}
	control := http.NewResponseController(x.writer)
	connected := control.Flush() == nil
	for chunk, err := range chunks.All(ctx) {
		if err != nil || !connected {
			return err
		}
		switch chunk := chunk.(type) {
		case []byte:
			_, err = x.writer.Write(chunk)
		case string:
			_, err = io.WriteString(x.writer, chunk)
		default:
			return fmt.Errorf("the response's stream must hold bytes or text, but holds %s", value.TypeName(chunk))
		}
		if connected = err == nil && control.Flush() == nil; !connected {
			break
		}
	}
	return nil
}

func (x *exchange) setHeaders(response httpdispatch.Response) (http.Header, error) {
	declared, err := headersOf(response.Headers)
	if err != nil {
		return nil, err
	}
	header := x.writer.Header()
	if response.ContentType != "" {
		header["Content-Type"] = []string{response.ContentType}
	}
	if response.Negotiated {
		header.Add("Vary", "Accept")
	}
	for name, values := range declared {
		switch name {
		case "Vary":
			header[name] = append(header[name], values...)
		case "Transfer-Encoding":
			// Framing is the server's.
		default:
			header[name] = values
		}
	}
	return header, nil
}

// headersOf turns a list into a repeated header, and null into none.
func headersOf(declared *value.Map) (http.Header, error) {
	if declared.Len() == 0 {
		return nil, nil
	}
	header := make(http.Header, declared.Len())
	for name, given := range declared.All() {
		values, isList := given.([]any)
		if !isList && given != nil {
			values = []any{given}
		}
		header.Del(name)
		for _, v := range values {
			text, err := value.Text(v)
			if err != nil {
				return nil, fmt.Errorf("the header %s: %w", name, err)
			}
			header.Add(name, strings.Map(blankControl, text))
		}
	}
	return header, nil
}

// blankControl keeps a user's text on its header's line.
func blankControl(r rune) rune {
	if r < ' ' && r != '\t' || r == 0x7f {
		return ' '
	}
	return r
}

// Header, WriteHeader and Write make an exchange an http.ResponseWriter that knows its status.

func (x *exchange) Header() http.Header { return x.writer.Header() }

func (x *exchange) WriteHeader(status int) {
	x.status = status
	x.writer.WriteHeader(status)
}

func (x *exchange) Write(p []byte) (int, error) { return x.writer.Write(p) }
