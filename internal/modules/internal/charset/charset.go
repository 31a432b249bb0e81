// Package charset turns bytes into text and back, and refuses where that would lose a character.
package charset

import (
	"bytes"
	"errors"
	"fmt"
	"mime"
	"strings"
	"unicode/utf8"

	"golang.org/x/text/encoding"
	"golang.org/x/text/encoding/charmap"
	"golang.org/x/text/encoding/htmlindex"
	"golang.org/x/text/encoding/unicode"
	"golang.org/x/text/transform"
)

// ErrUnknown is the error for a charset that browsers do not know either.
var ErrUnknown = errors.New("the charset is unknown")

// declared returns the charset of a Content-Type, or nil for UTF-8, which is also the default.
func declared(contentType string) (_ encoding.Encoding, name string, _ error) {
	_, parameters, _ := strings.Cut(contentType, ";")
	if parameters == "" || strings.EqualFold(parameters, " charset=utf-8") {
		return nil, "utf-8", nil
	}
	// Malformed parameters declare nothing.
	_, parsed, _ := mime.ParseMediaType(contentType)
	if parsed["charset"] == "" {
		return nil, "utf-8", nil
	}
	found, err := htmlindex.Get(parsed["charset"])
	if err != nil {
		return nil, "", ErrUnknown
	}
	if name, err = htmlindex.Name(found); name == "utf-8" {
		return nil, name, err
	}
	return found, name, err
}

// Decode returns content as UTF-8, without a byte order mark. It reads it in the charset that a
// Content-Type declares, which may be empty.
func Decode(content []byte, contentType string) ([]byte, error) {
	charset, name, err := declared(contentType)
	if err != nil {
		return nil, err
	}
	var valid bool
	if charset == nil {
		valid = utf8.Valid(content)
	} else {
		// A decoder does not fail: it puts U+FFFD for what it cannot read.
		content, _, err = transform.Bytes(unicode.BOMOverride(charset.NewDecoder()), content)
		valid = err == nil && !bytes.Contains(content, []byte("\ufffd"))
	}
	if !valid {
		return nil, fmt.Errorf("it is not valid %s", strings.ToUpper(name))
	}
	return bytes.TrimPrefix(content, []byte("\ufeff")), nil
}

// Encode returns text, which is UTF-8, in the charset that a Content-Type declares. Under one that is
// unknown, such as `binary`, the text stays as it is.
func Encode(text []byte, contentType string) ([]byte, error) {
	charset, name, _ := declared(contentType)
	if charset == nil {
		return text, nil
	}
	encoded, err := charset.NewEncoder().Bytes(text)
	if err != nil {
		return nil, fmt.Errorf("it holds a character that %s lacks", strings.ToUpper(name))
	}
	return encoded, nil
}

// Header returns the text of a header. Bytes that are not UTF-8 are ISO-8859-1, HTTP's old default.
func Header(raw string) string {
	if utf8.ValidString(raw) {
		return raw
	}
	// Every byte is a character of it.
	text, _ := charmap.ISO8859_1.NewDecoder().String(raw)
	return text
}
