package multipart

import (
	"bytes"
	"errors"
	"fmt"
	"io"
	"maps"
	"mime/multipart"
	"slices"
	"strings"

	"github.com/telo-operator/telo-operator/internal/kernel/lazy"
	"github.com/telo-operator/telo-operator/internal/modules/internal/charset"
	"github.com/telo-operator/telo-operator/kernel/fault"
	"github.com/telo-operator/telo-operator/kernel/value"
)

const (
	// maxHeaderBytes bounds what is read on the way to a part's content.
	maxHeaderBytes = 64 << 10
	// maxBoundary is more than the standard's 70, which some senders pass.
	maxBoundary = 200
	// tailBytes has room for the closing boundary.
	tailBytes = 2 * maxBoundary
)

var errTruncated = errors.New("the payload ends without a closing boundary: it is truncated")

// parser reads a body part by part. As an io.Reader it gives the content of the current one.
type parser struct {
	rules
	body     *watched
	parts    *multipart.Reader
	boundary string

	current *multipart.Part
	// count is how many parts have begun. name and size are those of the current one.
	count int64
	name  any
	size  int64
}

func newParser(body io.Reader, contentType string, limits rules) (*parser, error) {
	boundary, _ := parameter(contentType, "boundary")
	switch {
	case boundary == "":
		return nil, limits.malformed("boundary-missing", fmt.Errorf("the contentType '%s' declares no boundary", contentType))
	case len(boundary) > maxBoundary:
		return nil, limits.malformed("boundary-missing", fault.Limit("a boundary may have %d characters", maxBoundary))
	}
	w := &watched{Reader: body, rules: limits}
	return &parser{rules: limits, body: w, parts: multipart.NewReader(w, boundary), boundary: boundary}, nil
}

// next goes on from a part that has been read to its end, and returns all but the next one's content.
func (p *parser) next() (*value.Map, error) {
	p.body.limit = p.body.read + maxHeaderBytes
	part, err := p.parts.NextRawPart()
	p.body.limit = 0
	switch {
	case p.body.failure != nil && err != nil:
		return nil, p.body.failure
	case err != nil:
		return nil, p.explain(err)
	case p.MaxParts > 0 && p.count == p.MaxParts:
		return nil, exceeded("maxParts", p.MaxParts, value.MapOf("part", p.count))
	}
	fields := describe(part)
	p.current, p.name, p.size = part, fields.At("name"), 0
	p.count++
	return fields, nil
}

// explain tells why the library has found no next part. It returns io.EOF after the last.
func (p *parser) explain(err error) error {
	switch {
	// The library reports a body that stops inside a part's headers as it does one that is complete.
	case errors.Is(err, io.EOF) && (!p.body.ended || bytes.Contains(p.body.tail, []byte("--"+p.boundary+"--"))):
		return io.EOF
	case p.body.ended && p.current == nil:
		return p.malformed("truncated", fmt.Errorf("the boundary '%s' does not occur in the payload, or that is truncated", p.boundary))
	case p.body.ended:
		return p.malformed("truncated", errTruncated)
	}
	return p.malformed("header-malformed", fmt.Errorf("the payload is not multipart: %w", err))
}

// Read repeats its error, so whoever goes on past a part that has failed fails too.
func (p *parser) Read(content []byte) (int, error) {
	if p.current == nil {
		return 0, io.EOF
	}
	n, err := p.current.Read(content)
	p.size += int64(n)
	switch {
	case p.MaxPartBytes > 0 && p.size > p.MaxPartBytes:
		where := value.MapOf("part", p.count-1)
		if p.name != nil {
			where.Set("name", p.name)
		}
		return 0, exceeded("maxPartBytes", p.MaxPartBytes, where)
	case errors.Is(err, io.ErrUnexpectedEOF) && p.body.ended:
		return n, p.malformed("truncated", errTruncated)
	}
	return n, err
}

// watched remembers how a body ended, and stops a read at a limit if there is one.
type watched struct {
	io.Reader
	rules       rules
	read, limit int64
	tail        []byte
	ended       bool
	failure     error
}

func (w *watched) Read(p []byte) (int, error) {
	if w.limit > 0 && w.read > w.limit {
		w.failure = w.rules.malformed("header-too-large", fault.Limit("a part's header block may take %d KiB: is the boundary right?", maxHeaderBytes>>10))
		return 0, w.failure
	}
	n, err := w.Reader.Read(p)
	w.read += int64(n)
	if tooLarge := w.rules.checkTotal(w.read); tooLarge != nil {
		n, err = 0, tooLarge
	}
	w.tail = append(w.tail, p[max(n-tailBytes, 0):n]...)
	w.tail = w.tail[max(len(w.tail)-tailBytes, 0):]
	if w.ended = errors.Is(err, io.EOF); !w.ended {
		w.failure = err
	}
	return n, err
}

func describe(part *multipart.Part) *value.Map {
	headers := value.NewMap(len(part.Header))
	for _, name := range slices.Sorted(maps.Keys(part.Header)) {
		values := part.Header[name]
		headers.Set(strings.ToLower(name), charset.Header(values[len(values)-1]))
	}
	fields := value.NewMap(4)
	if contentType := headers.Text("content-type"); contentType != "" {
		fields.Set("contentType", contentType)
	}
	for _, name := range []string{"name", "filename"} {
		if text, found := parameter(headers.Text("content-disposition"), name); found {
			fields.Set(name, text)
		}
	}
	fields.Set("headers", headers)
	return fields
}

// Package mime refuses a whole header for one value that lacks its quotes, as `boundary=--=_1` often does.
var (
	parameterSyntax = lazy.Regexp(`(?:^|;)\s*([^\s=;"]+)=(?:"((?:[^"\\]|\\.)*)"|([^;]*))`)
	escaped         = lazy.Regexp(`\\([\\"])`)
)

func parameter(header, name string) (string, bool) {
	for _, match := range parameterSyntax().FindAllStringSubmatch(header, -1) {
		if strings.EqualFold(match[1], name) {
			return escaped().ReplaceAllString(match[2], "$1") + strings.TrimSpace(match[3]), true
		}
	}
	return "", false
}
