package console

import (
	"strings"
	"testing"

	"github.com/stretchr/testify/assert"
)

func TestRender(t *testing.T) {
	for _, test := range []struct{ text, plain, coloured string }{
		{"{red a} b", "a b", "<31ma<39m b"},
		{"{bold.bgBrightBlue a}", "a", "<1m<104ma<49m<22m"},
		{"{gray a {underline ż}}", "a ż", "<90ma <4mż<24m<39m"},
		{"{#ff8000 a}{bg#000001 b}", "ab", "<38;2;255;128;0ma<39m<48;2;0;0;1mb<49m"},
		{`\{red a\} \\ \n \`, `{red a} \ \n \`, `{red a} \ \n \`},
		{`{red {odd {blue \{}} b}`, `{odd {blue \{}} b`, `<31m{odd {blue \{}} b<39m`},
		{"{red a} {red {blue b}", "a {red {blue b}", "<31ma<39m {red {blue b}"},
		{`{"a": {}} {red} { a} {#fff a} {bg a} }`, `{"a": {}} {red} { a} {#fff a} {bg a} }`, `{"a": {}} {red} { a} {#fff a} {bg a} }`},
	} {
		assert.Equal(t, test.plain, string(render(test.text, false)))
		assert.Equal(t, test.coloured, strings.ReplaceAll(string(render(test.text, true)), "\x1b[", "<"))
	}
}

func TestRenderTakesAnyDepth(t *testing.T) {
	text := strings.Repeat("{odd ", 50_000) + strings.Repeat("}", 50_000)
	assert.Equal(t, text, string(render(text, true)))
}

func TestJSONIsNoMarkup(t *testing.T) {
	for _, text := range []string{`{"text":"C:\\users {red hi}"}`, `"\\\\host {bold a}"`, "[\"{red a}\"]\n{\n  \"b\": \"\\\\\"\n}\n"} {
		assert.Equal(t, text, string(render(text, true)))
	}
	assert.Equal(t, "[1] done", string(render("[1] {red done}", false)))
}
