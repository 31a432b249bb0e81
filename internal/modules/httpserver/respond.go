package httpserver

import (
	"context"
	"fmt"
	"io"
	"net/http"
	"strconv"
	"strings"

	"github.com/telo-operator/telo-operator/internal/modules/httpdispatch"
	"github.com/telo-operator/telo-operator/internal/modules/internal/charset"
	"github.com/telo-operator/telo-operator/kernel/value"
)

const (
	// net/http works out the Content-Length of a body up to this size.
	measuredBytes = 2048
	// A larger buffer is not worth keeping for the next response.
	maxPooledBytes = 64 << 10
)

// reply is a response that waits for its call to end. The zero reply stands for none.
type reply struct {
	httpdispatch.Response
	content []byte
	// buffer goes back to the server's pool afterwards.
	buffer *[]byte
	// write, if it is set, makes the whole response by itself.
	write func()
}

func (r *reply) discard(s *server) {
	if r.buffer != nil {
		s.buffers.Put(r.buffer)
	}
	*r = reply{}
}

// send writes a stream, and leaves any other response for deliver. If it fails before the response
// has begun, it leaves no trace.
func (x *exchange) send(ctx context.Context, response httpdispatch.Response) (err error) {
	x.reply.discard(x.server)
	x.held.releaseBytes()
	var content []byte
	switch body := response.Body.(type) {
	case nil:
	case *value.Stream:
		return x.sendStream(ctx, response, body)
	case []byte:
		content = body
	default:
		if content, err = x.encode(body, response.ContentType); err != nil {
			return fmt.Errorf("the response cannot be sent: %w", err)
		}
	}
	response.Body = nil
	x.reply.Response, x.reply.content = response, content
	return nil
}

// encode writes text as it is, and anything else as JSON.
func (x *exchange) encode(body any, contentType string) (encoded []byte, err error) {
	buffer, _ := x.server.buffers.Get().(*[]byte)
	x.reply.buffer = buffer
	encoded = (*buffer)[:0]
	switch text, isText := body.(string); {
	case isText:
		encoded = append(encoded, text...)
	case x.server.plainJSON:
		encoded, err = value.AppendPlainJSON(encoded, body, x.held.holdBytes)
	default:
		encoded, err = value.AppendJSONCharged(encoded, body, x.held.holdBytes)
	}
	if err != nil {
		return nil, err
	}
	if cap(encoded) <= maxPooledBytes {
		*buffer = encoded
	}
	return charset.Encode(encoded, contentType)
}

// deliver writes the reply, at the client's pace.
func (x *exchange) deliver() error {
	if x.reply.write != nil {
		x.reply.write()
		return nil
	}
	if x.reply.Status == 0 {
		return nil
	}
	// Text and bytes have been counted by the call until now.
	content := x.reply.content
	if err := x.held.holdBytes(max(int64(len(content))-x.held.bytes, 0)); err != nil {
		return fmt.Errorf("the response cannot be sent: %w", err)
	}
	header, err := x.setHeaders(x.reply.Response)
	if err != nil {
		return err
	}
	if len(content) > measuredBytes {
		header["Content-Length"] = []string{strconv.Itoa(len(content))}
	} else if x.reply.Headers != nil && x.request.Method != http.MethodHead {
		delete(header, "Content-Length")
	}
	x.WriteHeader(x.reply.Status)
	// It fails if the client has left, or if the status allows no body.
	_, _ = x.writer.Write(content)
	return nil
}

// sendStream flushes each chunk as it comes, and pulls the next only once the client has room for it.
func (x *exchange) sendStream(ctx context.Context, response httpdispatch.Response, chunks *value.Stream) error {
	defer chunks.Close()
	if err := x.held.holdStream(); err != nil {
		return err
	}
	if x.cancelWork != nil {
		// The handler has returned, and what is left is only for the client.
		defer context.AfterFunc(x.request.Context(), func() { x.cancelWork(errHungUp) })()
	}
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
		connected = err == nil && control.Flush() == nil
		if !connected {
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

func headersOf(declared *value.Map) (http.Header, error) {
	if declared.Len() == 0 {
		return nil, nil
	}
	header := make(http.Header, declared.Len())
	for name, given := range declared.All() {
		if !strings.EqualFold(name, "Set-Cookie") {
			header.Del(name)
		}
		for _, v := range httpdispatch.HeaderValues(given) {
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
