package mail

import (
	"cmp"
	"crypto/rand"
	"encoding/base64"
	"errors"
	"fmt"
	"io"
	"mime"
	"mime/quotedprintable"
	"net/url"
	"path"
	"slices"
	"strings"

	"github.com/emersion/go-message/textproto"
)

const (
	maxFilenameBytes = 255
	// So many bytes make a line of 76 in base64.
	base64LineBytes = 57
)

// part is a MIME entity. Its body is encoded while it is sent, so an attachment is never copied.
type part struct {
	header    textproto.Header
	writeBody func(w io.Writer) error
}

func (p part) writeTo(w io.Writer) error {
	if err := textproto.WriteHeader(w, p.header); err != nil {
		return err
	}
	return p.writeBody(w)
}

// content returns the bodies and the attachments of a message as one part.
func (m message) content() (part, error) {
	// A reader prefers the last alternative.
	var bodies []part
	if m.Text != nil {
		bodies = append(bodies, textPart("text/plain", *m.Text))
	}
	if m.HTML != nil {
		bodies = append(bodies, textPart("text/html", *m.HTML))
	}
	parts := []part{combine("multipart/alternative", bodies)}
	for i, file := range m.Attachments {
		attached, err := file.part()
		if err != nil {
			return part{}, fmt.Errorf("attachment %d %w", i+1, err)
		}
		parts = append(parts, attached)
	}
	return combine("multipart/mixed", parts), nil
}

func textPart(mediaType, text string) part {
	p := part{writeBody: func(w io.Writer) error {
		encoder := quotedprintable.NewWriter(w)
		if _, err := io.WriteString(encoder, text); err != nil {
			return err
		}
		return encoder.Close()
	}}
	p.header.Set("Content-Type", mediaType+"; charset=utf-8")
	p.header.Set("Content-Transfer-Encoding", "quoted-printable")
	return p
}

func (a attachment) part() (part, error) {
	name := oneLine(a.Filename)
	if name == "" || len(name) > maxFilenameBytes {
		return part{}, fmt.Errorf("needs a 'filename' of 1 to %d bytes", maxFilenameBytes)
	}
	written := cmp.Or(a.ContentType, mime.TypeByExtension(path.Ext(name)), "application/octet-stream")
	mediaType, parameters, err := mime.ParseMediaType(oneLine(written))
	contentType := mime.FormatMediaType(mediaType, parameters)
	if err != nil || !strings.Contains(mediaType, "/") || len(contentType) > maxWordBytes {
		return part{}, errors.New("has a 'contentType' that is no media type")
	}
	if strings.HasPrefix(mediaType, "multipart/") {
		return part{}, errors.New("may not be of a multipart type")
	}
	p := part{writeBody: func(w io.Writer) error {
		var line []byte
		for chunk := range slices.Chunk(a.Content, base64LineBytes) {
			line = append(base64.StdEncoding.AppendEncode(line[:0], chunk), "\r\n"...)
			if _, err := w.Write(line); err != nil {
				return err
			}
		}
		return nil
	}}
	p.header.Set("Content-Type", contentType)
	p.header.Set("Content-Disposition", disposition(name))
	p.header.Set("Content-Transfer-Encoding", "base64")
	return p, nil
}

// disposition names an attachment. Readers decode the words of RFC 2047 even in a quoted file name, so a name
// that looks like one is escaped by RFC 2231, which package mime does only for names that are not ASCII.
func disposition(name string) string {
	if strings.Contains(name, "=?") {
		return "attachment; filename*=utf-8''" + strings.ReplaceAll(url.QueryEscape(name), "+", "%20")
	}
	return mime.FormatMediaType("attachment", map[string]string{"filename": name})
}

// combine returns a multipart of parts, or the only one.
func combine(mediaType string, parts []part) part {
	if len(parts) == 1 {
		return parts[0]
	}
	boundary := rand.Text()
	p := part{writeBody: func(w io.Writer) error {
		whole := textproto.NewMultipartWriter(w)
		if err := whole.SetBoundary(boundary); err != nil {
			return err
		}
		for _, inner := range parts {
			body, err := whole.CreatePart(inner.header)
			if err != nil {
				return err
			}
			if err := inner.writeBody(body); err != nil {
				return err
			}
		}
		return whole.Close()
	}}
	p.header.Set("Content-Type", mediaType+"; boundary="+boundary)
	return p
}
