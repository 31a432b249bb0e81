package multipart

import (
	"bytes"
	"context"
	"crypto/rand"
	"errors"
	"fmt"
	"io"
	"mime"
	"mime/multipart"
	"slices"
	"strings"

	"golang.org/x/net/http/httpguts"

	"github.com/telo-operator/telo-operator/internal/modules/internal/flow"
	"github.com/telo-operator/telo-operator/kernel"
	"github.com/telo-operator/telo-operator/kernel/expr"
	"github.com/telo-operator/telo-operator/kernel/value"
)

// partBytes is about what the streams of one part take.
const partBytes = 1 << 10

type payload struct {
	Parts    []part
	Subtype  string
	Boundary *string
}

type part struct {
	Content        any
	ContentType    string
	Name, Filename *string
	Headers        *value.Map
}

// quoted keeps a name inside its quotes and on its line. Line breaks are written as browsers do.
var quoted = strings.NewReplacer(`\`, `\\`, `"`, `\"`, "\r", "%0D", "\n", "%0A")

func encode(ctx context.Context, _ *kernel.Resource, body payload) (any, error) {
	result, err := body.encode(ctx)
	if err != nil {
		body.close()
	}
	return result, err
}

func (b payload) encode(ctx context.Context) (*value.Map, error) {
	boundary := "----TeloBoundary" + rand.Text()
	if b.Boundary != nil {
		boundary = *b.Boundary
	}
	if err := multipart.NewWriter(io.Discard).SetBoundary(boundary); err != nil {
		return nil, fmt.Errorf("the boundary %q cannot be used: %w", boundary, err)
	}
	contentType := mime.FormatMediaType("multipart/"+b.Subtype, map[string]string{"boundary": boundary})
	if contentType == "" {
		return nil, fmt.Errorf("%q is not a subtype", b.Subtype)
	}
	var pieces []*value.Stream
	for _, p := range b.Parts {
		head, err := p.head()
		if err == nil {
			err = expr.Spend(ctx, 1, int64(partBytes+len(head)))
		}
		if err != nil {
			return nil, err
		}
		content, err := p.content(boundary)
		if err != nil {
			return nil, err
		}
		pieces = append(pieces, literal("--"+boundary+"\r\n"+head+"\r\n"), content, literal("\r\n"))
	}
	output := value.NewStream(inTurn(append(pieces, literal("--"+boundary+"--\r\n"))), b.close)
	return value.MapOf("output", output, "contentType", contentType, "boundary", boundary), nil
}

func (b payload) close() {
	for _, p := range b.Parts {
		if stream, isStream := p.Content.(*value.Stream); isStream {
			stream.Close()
		}
	}
}

func literal(text string) *value.Stream { return value.StreamOf([]byte(text)) }

func inTurn(streams []*value.Stream) func(context.Context) (any, error) {
	return func(ctx context.Context) (any, error) {
		for ; len(streams) > 0; streams = streams[1:] {
			if item, err := streams[0].Next(ctx); !errors.Is(err, io.EOF) {
				return item, err
			}
		}
		return nil, io.EOF
	}
}

func (p part) head() (string, error) {
	headers := value.NewMap(2)
	if p.Name != nil || p.Filename != nil {
		headers.Set("Content-Disposition", "form-data"+parameterText("name", p.Name)+parameterText("filename", p.Filename))
	}
	if p.ContentType != "" {
		headers.Set("Content-Type", p.ContentType)
	}
	for _, derived := range headers.Keys() {
		if slices.ContainsFunc(p.Headers.Keys(), func(name string) bool { return strings.EqualFold(name, derived) }) {
			headers = headers.Without(derived)
		}
	}
	headers = headers.Merge(p.Headers)
	var head strings.Builder
	for _, name := range headers.Keys() {
		if !httpguts.ValidHeaderFieldName(name) || !httpguts.ValidHeaderFieldValue(headers.Text(name)) {
			return "", fmt.Errorf("the header %q of a part has an invalid name, or a line break or control character in its value", name)
		}
		head.WriteString(name + ": " + headers.Text(name) + "\r\n")
	}
	return head.String(), nil
}

func parameterText(name string, text *string) string {
	if text == nil {
		return ""
	}
	return "; " + name + `="` + quoted.Replace(*text) + `"`
}

// content refuses a part that holds the boundary, and could so pass for several.
func (p part) content(boundary string) (*value.Stream, error) {
	collision := fmt.Errorf("the boundary '%s' occurs inside a part: leave 'boundary' out to get a random one", boundary)
	switch whole := p.Content.(type) {
	case []byte:
		if bytes.Contains(whole, []byte(boundary)) {
			return nil, collision
		}
		return value.StreamOf(whole), nil
	case string:
		if strings.Contains(whole, boundary) {
			return nil, collision
		}
		return flow.Pieces(whole), nil
	}
	stream, isStream := p.Content.(*value.Stream)
	if !isStream {
		return nil, fmt.Errorf("a part's 'content' must be a string, bytes or a byte stream, not %s", value.TypeName(p.Content))
	}
	delimiter := []byte("--" + boundary)
	var seam []byte
	return flow.Map(stream, func(item any) (any, error) {
		chunk, isBytes := flow.Bytes(item)
		if !isBytes {
			return nil, fmt.Errorf("expected bytes in a part's stream, got %s", value.TypeName(item))
		}
		// The delimiter may lie across chunks, so the end of each is checked with the start of the next.
		edge := min(len(chunk), len(delimiter))
		seam = append(seam[max(len(seam)-len(delimiter), 0):], chunk[:edge]...)
		if bytes.Contains(seam, delimiter) || bytes.Contains(chunk, delimiter) {
			return nil, collision
		}
		if len(chunk) > edge {
			seam = append(seam[:0], chunk[len(chunk)-edge:]...)
		}
		return chunk, nil
	}), nil
}
