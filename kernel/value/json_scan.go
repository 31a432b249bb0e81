package value

import (
	"bytes"
	"encoding/binary"
	"errors"
	"fmt"
	"io"
	"math/bits"
	"unicode/utf8"

	"github.com/go-json-experiment/json/jsontext"
)

// errMalformed is all that a jsonScanner says of a mistake. explainMalformed finds the words.
var errMalformed = errors.New("the JSON text is malformed")

// jsonScanner reads the everyday tokens of JSON, which jsontext takes several times as long to check and hand
// out. Strings with escapes and all mistakes are left to jsontext, which is also the oracle of its tests.
type jsonScanner struct {
	data []byte
	at   int
	// decoder and unescaped are reused for each string that needs them.
	decoder   jsontext.Decoder
	source    bytes.Buffer
	unescaped []byte
}

// peek skips white space, and returns the next byte. At the end of the text it returns 0, which begins nothing.
func (s *jsonScanner) peek() byte {
	for ; s.at < len(s.data); s.at++ {
		if c := s.data[s.at]; c > ' ' || (c != ' ' && c != '\n' && c != '\t' && c != '\r') {
			return c
		}
	}
	return 0
}

// take passes over white space and c, if that comes next.
func (s *jsonScanner) take(c byte) bool {
	if s.peek() != c {
		return false
	}
	s.at++
	return true
}

// word passes over null, true or false.
func (s *jsonScanner) word(word string) bool {
	end := s.at + len(word)
	if end > len(s.data) || string(s.data[s.at:end]) != word {
		return false
	}
	s.at = end
	return true
}

// isPlain marks the ASCII characters that stand for themselves in a JSON string.
var isPlain = func() (plain [256]bool) {
	for c := ' '; c < utf8.RuneSelf; c++ {
		plain[c] = c != '"' && c != '\\'
	}
	return plain
}()

// plainLength counts the plain characters at the start of some text. It looks at eight at a time.
func plainLength(text []byte) (length int) {
	const ones, signs = 0x0101010101010101, 0x8080808080808080
	for ; length+8 <= len(text); length += 8 {
		// A byte gets its sign from being less than a space, a quote, a backslash or not ASCII. A borrow can
		// mark only bytes after the first such one.
		word := binary.LittleEndian.Uint64(text[length:])
		if special := (word | (word - ' '*ones) | ((word ^ '"'*ones) - ones) | ((word ^ '\\'*ones) - ones)) & signs; special != 0 {
			return length + bits.TrailingZeros64(special)/8
		}
	}
	for length < len(text) && isPlain[text[length]] {
		length++
	}
	return length
}

// compactKey passes over a plain key and its colon, if they come next with no white space.
func (s *jsonScanner) compactKey(key string, isFirst bool) bool {
	rest := s.data[s.at:]
	if !isFirst {
		if len(rest) == 0 || rest[0] != ',' {
			return false
		}
		rest = rest[1:]
	}
	end := len(key) + 1
	if len(rest) < end+2 || rest[0] != '"' || rest[end] != '"' || rest[end+1] != ':' || string(rest[1:end]) != key {
		return false
	}
	s.at = len(s.data) - len(rest) + end + 2
	return true
}

// quoted reads a string. The result is valid until the next call.
func (s *jsonScanner) quoted() (text []byte, ok bool) {
	if s.peek() != '"' {
		return nil, false
	}
	rest := s.data[s.at+1:]
	length := plainLength(rest)
	ascii := length
	for length < len(rest) && (rest[length] >= utf8.RuneSelf || isPlain[rest[length]]) {
		length++
	}
	if length < len(rest) && rest[length] == '"' && (length == ascii || utf8.Valid(rest[ascii:length])) {
		s.at += length + len(`""`)
		return rest[:length], true
	}
	s.decode(s.data[s.at:])
	token, err := s.decoder.ReadToken()
	if err != nil {
		return nil, false
	}
	s.at += int(s.decoder.InputOffset())
	s.unescaped = append(s.unescaped[:0], token.String()...)
	return s.unescaped, true
}

// decode points the decoder at some text, which it reads in place.
func (s *jsonScanner) decode(text []byte) {
	s.source = *bytes.NewBuffer(text)
	s.decoder.Reset(&s.source, jsontext.AllowDuplicateNames(true), jsontext.AllowInvalidUTF8(true))
}

// number reads a number.
func (s *jsonScanner) number() (any, error) {
	const exactDigits = 15
	start := s.at
	isNegative := s.skip('-', '-')
	// Nothing may follow a leading zero.
	if !s.skip('0', '0') && !s.digits() {
		return nil, errMalformed
	}
	wholeEnd := s.at
	if s.skip('.', '.') && !s.digits() {
		return nil, errMalformed
	}
	if s.skip('e', 'E') {
		s.skip('+', '-')
		if !s.digits() {
			return nil, errMalformed
		}
	}
	text := s.data[start:s.at]
	if isNegative || s.at > wholeEnd || len(text) > exactDigits {
		return ParseNumber(string(text))
	}
	var n int64
	for _, digit := range text {
		n = 10*n + int64(digit-'0')
	}
	return Whole(n), nil
}

// skip passes over the very next byte, if it is one of two.
func (s *jsonScanner) skip(one, other byte) bool {
	if s.at == len(s.data) || (s.data[s.at] != one && s.data[s.at] != other) {
		return false
	}
	s.at++
	return true
}

// digits passes over digits, and reports whether there were any.
func (s *jsonScanner) digits() bool {
	start := s.at
	for s.at < len(s.data) && '0' <= s.data[s.at] && s.data[s.at] <= '9' {
		s.at++
	}
	return s.at > start
}

// explainMalformed has the decoder find the mistake. Its own message quotes the text and its keys, which may be
// secret.
func (s *jsonScanner) explainMalformed() error {
	s.decode(s.data)
	err := s.decoder.SkipValue()
	syntax, isSyntax := errors.AsType[*jsontext.SyntacticError](err)
	switch {
	case errors.Is(err, io.ErrUnexpectedEOF):
		return errors.New("the JSON text ends before its value does")
	case errors.Is(err, io.EOF):
		return errors.New("the JSON text is empty")
	case isSyntax:
		return fmt.Errorf("the JSON text has an invalid character after %d bytes", syntax.ByteOffset)
	}
	return errMalformed
}
