package console

import (
	"encoding/hex"
	"errors"
	"fmt"
	"io"
	"slices"
	"strconv"
	"strings"

	"github.com/go-json-experiment/json/jsontext"

	"github.com/telo-operator/telo-operator/internal/kernel/lazy"
)

var tagOpening = lazy.Regexp(`^\{([a-zA-Z0-9#]+(?:\.[a-zA-Z0-9#]+)*)\.? `)

// tag is an open `{style content}`.
type tag struct {
	// from and to are where it starts in the text and in the output.
	from, to int
	reset    string
	// verbatim is set if one of its styles is unknown, or if it lies in such a tag.
	verbatim bool
}

// render replaces markup by escape codes, or else removes it. A tag that is not closed or that has
// an unknown style stays as it was written, with all that is in it. So does text that is JSON.
func render(text string, colours bool) []byte {
	out := make([]byte, 0, len(text)+1)
	if !strings.ContainsAny(text, `{\`) || isJSON(text) {
		return append(out, text...)
	}
	var open []tag
	inVerbatim := func() bool { return len(open) > 0 && open[len(open)-1].verbatim }
	for i := 0; i < len(text); i++ {
		switch c := text[i]; {
		case c == '\\' && i+1 < len(text) && strings.IndexByte(`{}\`, text[i+1]) >= 0:
			i++
			out = append(out, text[i])
		case c == '{' && tagOpening().MatchString(text[i:]):
			opening := tagOpening().FindStringSubmatch(text[i:])
			set, reset, known := escapeCodes(opening[1])
			if !colours {
				set, reset = "", ""
			}
			open = append(open, tag{from: i, to: len(out), reset: reset, verbatim: !known || inVerbatim()})
			out = append(out, set...)
			i += len(opening[0]) - 1
		case c == '}' && len(open) > 0:
			closed := open[len(open)-1]
			open = open[:len(open)-1]
			if out = append(out, closed.reset...); closed.verbatim && !inVerbatim() {
				out = append(out[:closed.to], text[closed.from:i+1]...)
			}
		default:
			out = append(out, c)
		}
	}
	if len(open) > 0 {
		out = append(out[:open[0].to], text[open[0].from:]...)
	}
	return out
}

// isJSON reports whether text is nothing but JSON values, such as a line of a log or several.
func isJSON(text string) bool {
	values := jsontext.NewDecoder(strings.NewReader(text), jsontext.AllowDuplicateNames(true), jsontext.AllowInvalidUTF8(true))
	for {
		if err := values.SkipValue(); err != nil {
			return errors.Is(err, io.EOF)
		}
	}
}

// escapeCodes returns what turns a chain of styles such as `red.bold` on, and off again.
func escapeCodes(chain string) (set, reset string, known bool) {
	var sets, resets []string
	for style := range strings.SplitSeq(chain, ".") {
		on, off := parameters(style)
		if on == "" {
			return "", "", false
		}
		sets, resets = append(sets, "\x1b["+on+"m"), append(resets, "\x1b["+off+"m")
	}
	slices.Reverse(resets)
	return strings.Join(sets, ""), strings.Join(resets, ""), true
}

// parameters returns the SGR parameters of a style (ECMA-48), or "" if it is unknown.
func parameters(style string) (on, off string) {
	switch style {
	case "bold":
		return "1", "22"
	case "dim":
		return "2", "22"
	case "italic":
		return "3", "23"
	case "underline":
		return "4", "24"
	case "reverse":
		return "7", "27"
	case "strikethrough":
		return "9", "29"
	}
	if name, background := strings.CutPrefix(style, "bg"); background && name != "" {
		return colour(strings.ToLower(name[:1])+name[1:], 40), "49"
	}
	return colour(style, 30), "39"
}

// colour counts from base, which is black in the foreground or in the background.
func colour(name string, base int) string {
	if digits, isHex := strings.CutPrefix(name, "#"); isHex {
		if rgb, err := hex.DecodeString(digits); err == nil && len(rgb) == 3 {
			return fmt.Sprintf("%d;2;%d;%d;%d", base+8, rgb[0], rgb[1], rgb[2])
		}
	}
	if name == "gray" || name == "grey" {
		name = "brightBlack"
	}
	for i, plain := range []string{"Black", "Red", "Green", "Yellow", "Blue", "Magenta", "Cyan", "White"} {
		switch name {
		case strings.ToLower(plain):
			return strconv.Itoa(base + i)
		case "bright" + plain:
			return strconv.Itoa(base + 60 + i)
		}
	}
	return ""
}
