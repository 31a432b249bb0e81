package mail

import (
	"encoding/base64"
	"fmt"
	"slices"
	"strings"
	"unicode"
	"unicode/utf8"
)

const (
	maxHeaderNameBytes = 64
	maxHeaderBytes     = 32 << 10
	// A longer word does not fit beside a header's name in a line of 998 bytes.
	maxWordBytes = 900
	// So many bytes make an encoded word that fits beside "Subject: " in a line of 76.
	encodedWordBytes = 39
)

// ownHeaders come from a message's fields, or say where it goes and how it is read.
var ownHeaders = []string{"from", "to", "cc", "bcc", "reply-to", "subject", "return-path", "mime-version"}

// checkHeaderName refuses a key of `headers` that is no name, or is not the caller's to set.
func checkHeaderName(name string) error {
	isForeign := func(r rune) bool { return r <= ' ' || r > '~' || r == ':' }
	if name == "" || len(name) > maxHeaderNameBytes || strings.ContainsFunc(name, isForeign) {
		return fmt.Errorf("%.80q is not the name of a header", name)
	}
	lower := strings.ToLower(name)
	describesContent := strings.HasPrefix(lower, "content-") && lower != "content-language"
	if describesContent || strings.HasPrefix(lower, "resent-") || slices.Contains(ownHeaders, lower) {
		return fmt.Errorf("'headers' may not set %s", name)
	}
	return nil
}

// headerText returns the value of a header that a reader decodes to text, on one line.
func headerText(text string) string {
	text = oneLine(text)
	if needsEncoding(text) {
		return encodeWords(text)
	}
	return text
}

// oneLine makes one space of each run of spaces and control characters. A long run of spaces could
// be folded into a blank line, which some readers take for the end of the headers.
func oneLine(text string) string {
	words := strings.FieldsFunc(strings.ToValidUTF8(text, "\uFFFD"), func(r rune) bool { return r == ' ' || unicode.IsControl(r) })
	return strings.Join(words, " ")
}

// needsEncoding reports whether a line would not reach a reader as it is.
func needsEncoding(line string) bool {
	for word := range strings.SplitSeq(line, " ") {
		if len(word) > maxWordBytes {
			return true
		}
	}
	_, rest, opensWord := strings.Cut(line, "=?")
	return !isASCII(line) || opensWord && strings.Contains(rest, "?=")
}

// encodeWords writes valid UTF-8 as the encoded words of RFC 2047. Package mime leaves all ASCII as it
// is, even text that a reader would then decode into something else.
func encodeWords(line string) string {
	var words []string
	for line != "" {
		end := min(encodedWordBytes, len(line))
		for end < len(line) && !utf8.RuneStart(line[end]) {
			end--
		}
		words = append(words, "=?utf-8?b?"+base64.StdEncoding.EncodeToString([]byte(line[:end]))+"?=")
		line = line[end:]
	}
	return strings.Join(words, " ")
}

func isASCII(text string) bool {
	return !strings.ContainsFunc(text, func(r rune) bool { return r > unicode.MaxASCII })
}
