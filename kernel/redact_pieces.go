package kernel

import (
	"encoding/base64"
	"encoding/hex"
	"html"
	"math/bits"
	"net/url"
	"slices"
	"strconv"
	"strings"
	"unicode"
	"unicode/utf8"

	"golang.org/x/text/cases"
	"golang.org/x/text/language"

	"github.com/telo-operator/telo-operator/kernel/value"
)

const (
	// pieceBytes is the length of a piece, which so fits a uint64.
	pieceBytes = 8
	// A piece takes about 30 bytes, so large secrets get fewer. Past maxThoroughBytes, the pieces of other
	// spellings do not overlap. Past maxPlainBytes a secret is bulky: it has no other spellings, and its own
	// pieces do not overlap. Once there are maxSpelledPieces, no secret gets other spellings.
	maxThoroughBytes = 512
	maxPlainBytes    = 8 << 10
	maxSpelledPieces = 200_000

	filterBits = 15
)

// pieceSet holds every run of eight bytes in the spellings of secrets, and the whole of shorter
// spellings. One pass over a text finds them all, however many secrets there are.
type pieceSet struct {
	known map[piece]struct{}
	// lengths has the bit n set if there is a piece of n bytes.
	lengths uint
	// filter is a Bloom filter with one hash. Most positions of a text miss it, and so need no map lookup.
	filter []uint64
}

// piece is up to eight bytes packed into an integer, with ASCII letters in lower case. The last byte is the
// lowest, so the piece at the next position of a text is one shift away.
type piece struct {
	bytes  uint64
	length int
}

func shiftIn(bytes uint64, next byte) uint64 {
	if 'A' <= next && next <= 'Z' {
		next += 'a' - 'A'
	}
	return bytes<<8 | uint64(next)
}

func (p piece) filterBit() (word, mask uint64) {
	const goldenRatio = 0x9e3779b97f4a7c15
	hash := p.bytes * goldenRatio >> (64 - filterBits)
	return hash / 64, 1 << (hash % 64)
}

// addSecret indexes a secret and its other spellings, as thoroughly as its size allows.
func (s *pieceSet) addSecret(secret string, bulky bool) {
	if bulky {
		s.add(secret, pieceBytes)
		return
	}
	s.add(secret, 1)
	if len(s.known) > maxSpelledPieces {
		return
	}
	step := 1
	if len(secret) > maxThoroughBytes {
		step = pieceBytes
	}
	for _, spelling := range spellingsOf(secret) {
		// A shorter spelling could be any word.
		if len(spelling) >= minEmbedded {
			s.add(spelling, step)
		}
	}
}

// add indexes the pieces of a text that start at every step-th byte, and always the last one.
func (s *pieceSet) add(text string, step int) {
	if s.known == nil {
		s.known, s.filter = map[piece]struct{}{}, make([]uint64, 1<<filterBits/64)
	}
	next := piece{length: min(len(text), pieceBytes)}
	s.lengths |= 1 << next.length
	for i := range len(text) {
		next.bytes = shiftIn(next.bytes, text[i])
		if start := i + 1 - next.length; start >= 0 && (start%step == 0 || i == len(text)-1) {
			word, mask := next.filterBit()
			s.filter[word] |= mask
			s.known[next] = struct{}{}
		}
	}
}

// find returns where text holds pieces, in order. Those that overlap are joined.
func (s *pieceSet) find(text string) (found []textRange) {
	var last uint64
	for i := range len(text) {
		last = shiftIn(last, text[i])
		for lengths := s.lengths; lengths != 0; lengths &= lengths - 1 {
			length := bits.TrailingZeros(lengths)
			candidate := piece{bytes: last & (1<<(8*length) - 1), length: length}
			if word, mask := candidate.filterBit(); s.filter[word]&mask == 0 || length > i+1 {
				continue
			}
			at := textRange{i + 1 - length, i + 1}
			if _, known := s.known[candidate]; known && (length >= minEmbedded || at.isWordIn(text)) {
				found = appendRange(found, at)
			}
		}
	}
	return found
}

// appendRange appends next to spans, merged with those at the end that it touches.
func appendRange(spans []textRange, next textRange) []textRange {
	for len(spans) > 0 && spans[len(spans)-1].end >= next.start {
		next.start = min(next.start, spans[len(spans)-1].start)
		spans = spans[:len(spans)-1]
	}
	return append(spans, next)
}

// spellingsOf returns what libraries and expressions make of a secret: it is escaped, unescaped, put in
// another case or reversed, and each of those may then be encoded.
func spellingsOf(secret string) []string {
	unquote := func(quoted string) string { return quoted[1 : len(quoted)-1] }
	unescaped, _ := url.PathUnescape(secret)
	reversed := []rune(secret)
	slices.Reverse(reversed)
	plain := []string{
		secret, strings.ToUpper(secret), cases.Upper(language.Und).String(secret), strings.ToLower(secret),
		string(reversed), unescaped,
		unquote(strconv.Quote(secret)), unquote(strconv.QuoteToASCII(secret)), unquote(string(value.AppendQuoted(nil, secret))),
		strings.ReplaceAll(secret, "'", "''"), html.EscapeString(secret),
		url.QueryEscape(secret), url.PathEscape(secret), strings.ReplaceAll(url.QueryEscape(secret), "+", "%20"),
	}
	if len(secret) >= minEmbedded {
		plain = append(plain, base64.StdEncoding.EncodeToString([]byte(secret)))
	}
	slices.Sort(plain)
	plain = slices.Compact(plain)

	spellings := slices.Clone(plain)
	for _, text := range plain {
		if len(text) >= minDistinct && (text == secret || len(secret) <= maxThoroughBytes) {
			spellings = append(spellings, encodingsOf([]byte(text))...)
		}
	}
	return spellings
}

// encodingsOf returns the hex and base64 spellings of a secret.
func encodingsOf(secret []byte) []string {
	encoded := []string{hex.EncodeToString(secret)}
	for _, encoding := range []*base64.Encoding{base64.RawStdEncoding, base64.RawURLEncoding} {
		encoded = append(encoded, encoding.EncodeToString(secret))
		// Inside a longer base64 text, a secret has one of three spellings, by where it starts.
		for skipped := range 3 {
			rest := secret[skipped:]
			encoded = append(encoded, encoding.EncodeToString(rest[:len(rest)-len(rest)%3]))
		}
	}
	return encoded
}

// partsOf returns the secrets inside one, which are worth hiding even if they are shorter than a piece:
// the values of JSON, the password of a URL, and the text that base64 stands for.
func partsOf(secret string) (parts []any) {
	if strings.ContainsAny(secret[:1], `{["`) {
		parsed, _ := value.ParseJSON([]byte(secret))
		parts = append(parts, parsed)
	}
	if address, err := url.Parse(secret); err == nil {
		password, _ := address.User.Password()
		parts = append(parts, password, address.Query().Get("password"))
	}
	if decoded, err := base64.StdEncoding.DecodeString(secret); err == nil && len(decoded) >= minEmbedded && utf8.Valid(decoded) {
		parts = append(parts, decoded)
	}
	return parts
}

// textRange is a range of bytes in a text.
type textRange struct{ start, end int }

func isSeparator(r rune) bool {
	return r < utf8.RuneSelf && !unicode.IsLetter(r) && !unicode.IsDigit(r)
}

// widened returns the span with the rest of the words that it starts and ends in.
func (s textRange) widened(text string) textRange {
	for s.start > 0 && !isSeparator(rune(text[s.start])) && !isSeparator(rune(text[s.start-1])) {
		s.start--
	}
	for s.end < len(text) && !isSeparator(rune(text[s.end-1])) && !isSeparator(rune(text[s.end])) {
		s.end++
	}
	return s
}

func (s textRange) isWordIn(text string) bool {
	return (s.start == 0 || isSeparator(rune(text[s.start-1]))) && (s.end == len(text) || isSeparator(rune(text[s.end])))
}

// isQuotedIn reports whether the span stands as messages show a value: alone, in quotes, or at the end
// after a colon.
func (s textRange) isQuotedIn(text string) bool {
	before, after := text[:s.start], text[s.end:]
	if after == "" {
		return before == "" || strings.HasSuffix(before, ": ")
	}
	return strings.ContainsAny(after[:1], "'\"`") && strings.HasSuffix(before, after[:1])
}
