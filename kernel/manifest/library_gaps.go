package manifest

import (
	"bytes"
	"strconv"
	"strings"
	"unicode/utf16"

	"go.yaml.in/yaml/v4"

	"github.com/telo-operator/telo-operator/internal/kernel/lazy"
)

// The YAML library refuses two things that YAML 1.2 allows: the directive that names that version, and
// JSON's way to escape a character beyond U+FFFF as a surrogate pair. Both are respelled before the
// library reads a file, character for character, so that every position stays what it was.

// maskedBackslash is a noncharacter, which Unicode sets aside for a program's own use.
const maskedBackslash = "\ufdd0"

var (
	versionDirective = lazy.Regexp(`(?m)^(%YAML[ \t]+1\.)2([ \t\r\n](?:\s|#.*|%.*)*^---)`)
	// The first alternative keeps an escaped backslash from starting a pair.
	surrogatePair = lazy.Regexp(`\\\\|\\u[dD][89abAB][[:xdigit:]]{2}\\u[dD][c-fC-F][[:xdigit:]]{2}`)
	maskedPair    = lazy.Regexp(maskedBackslash + `u([[:xdigit:]]{4})` + maskedBackslash + `u([[:xdigit:]]{4})`)
)

// respell rewrites what the YAML library would refuse. A surrogate pair is an escape only inside double
// quotes, and only the parser can tell where those are. So the backslashes of every pair are masked here,
// and unmask decides afterwards.
func respell(text []byte) []byte {
	if bytes.Contains(text, []byte("%YAML")) {
		text = versionDirective().ReplaceAll(text, []byte("${1}1$2"))
	}
	return surrogatePair().ReplaceAllFunc(text, func(match []byte) []byte {
		if string(match) == `\\` {
			return match
		}
		return bytes.ReplaceAll(match, []byte(`\`), []byte(maskedBackslash))
	})
}

// unmask returns a scalar's text, with each masked pair as its character or as it was written.
func unmask(source *yaml.Node) string {
	if !strings.Contains(source.Value, maskedBackslash) {
		return source.Value
	}
	return maskedPair().ReplaceAllStringFunc(source.Value, func(pair string) string {
		if source.Style&yaml.DoubleQuotedStyle == 0 {
			return strings.ReplaceAll(pair, maskedBackslash, `\`)
		}
		halves := maskedPair().FindStringSubmatch(pair)
		return string(utf16.DecodeRune(codeUnit(halves[1]), codeUnit(halves[2])))
	})
}

func codeUnit(hexDigits string) rune {
	unit, _ := strconv.ParseUint(hexDigits, 16, 16)
	return rune(uint16(unit))
}
