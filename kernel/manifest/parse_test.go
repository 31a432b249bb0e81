package manifest_test

import (
	"fmt"
	"strings"
	"testing"

	"github.com/stretchr/testify/assert"
	"github.com/stretchr/testify/require"
	"golang.org/x/text/encoding/unicode"

	"github.com/telo-operator/telo-operator/kernel/fault"
	"github.com/telo-operator/telo-operator/kernel/manifest"
	"github.com/telo-operator/telo-operator/kernel/value"
)

func asJSON(t *testing.T, text string) string {
	t.Helper()
	documents, err := new(manifest.Parser).Parse("telo.yaml", []byte(text))
	require.NoError(t, err)
	var values []any
	for _, document := range documents {
		values = append(values, document.Value())
	}
	encoded, err := value.Text(values)
	require.NoError(t, err)
	return encoded
}

func TestScalarsFollowTheCoreSchema(t *testing.T) {
	for written, want := range map[string]string{
		"no": `"no"`, "on": `"on"`, "1_000": `"1_000"`, "2026-01-02": `"2026-01-02"`, "1:30": `"1:30"`, "0b1": `"0b1"`,
		"010": "10", "0o10": "8", "0x1F": "31", "1e3": "1000", "+.5": "0.5", "9007199254740993": "9007199254740993",
		"~": "null", "True": "true", `"true"`: `"true"`, "!!str 1": `"1"`, "!cel 1": `"1"`,
	} {
		assert.Equal(t, `[{"v":`+want+"}]", asJSON(t, "v: "+written), written)
	}
}

func TestMergesYieldToWrittenKeysAndEarlierMerges(t *testing.T) {
	assert.Contains(t, asJSON(t, "a: &a {x: 1, y: 1}\nb: &b {y: 2, z: 2}\nc: {<<: [*a, *b], x: 3, '<<': 4}"), `"c":{"x":3,"y":1,"z":2,"<<":4}`)
}

func TestAFileReadsTheSameHoweverItWasSaved(t *testing.T) {
	const clean = "a: é\ntext: |\n  one\n  two\n---\nb: 1\n"
	utf16 := func(order unicode.Endianness) string {
		encoded, err := unicode.UTF16(order, unicode.UseBOM).NewEncoder().String(clean)
		require.NoError(t, err)
		return encoded
	}
	for name, saved := range map[string]string{
		"byte order mark": "\ufeff" + clean,
		"CRLF":            strings.ReplaceAll(clean, "\n", "\r\n"),
		"UTF-16LE":        utf16(unicode.LittleEndian),
		"UTF-16BE":        utf16(unicode.BigEndian),
		"YAML 1.2":        "%YAML 1.2 # core\r\n%TAG !e! tag:example.com:\n---\n" + strings.Replace(clean, "---", "...\n%YAML 1.2\n---", 1),
		"empty documents": "---\n# nothing\n---\n" + clean + "---\n",
	} {
		assert.Equal(t, asJSON(t, clean), asJSON(t, saved), name)
	}
}

func TestSurrogatePairsAreEscapesOnlyInDoubleQuotes(t *testing.T) {
	const pair = `\ud83d\uDE00`
	for written, want := range map[string]string{
		`"a` + pair + pair + `b"`:         "a😀😀b",
		`!literal "` + pair + `"`:         "😀",
		`"\\` + pair + `"`:                `\😀`,
		`"\\ud83d\\uDE00"`:                pair,
		`'` + pair + `'`:                  pair,
		pair:                              pair,
		"|-\n  " + pair + "\n  %YAML 1.2": pair + "\n%YAML 1.2",
	} {
		documents, err := new(manifest.Parser).Parse("telo.yaml", []byte("v: "+written))
		require.NoError(t, err, written)
		assert.Equal(t, want, documents[0].Get("v").Scalar, written)
	}

	documents, err := new(manifest.Parser).Parse("telo.yaml", []byte(`{"`+pair+`": 1, b: 2}`))
	require.NoError(t, err)
	assert.Equal(t, []string{"😀", "b"}, documents[0].Object().Keys())
	assert.Equal(t, 21, documents[0].Locate("b").Column)

	_, err = new(manifest.Parser).Parse("telo.yaml", []byte(`v: "\ud83d"`))
	assert.ErrorContains(t, err, "invalid Unicode character escape")
}

func TestErrorsInDataQuoteNoneOfIt(t *testing.T) {
	for text, want := range map[string]string{
		"hunter2: 1\nhunter2: 2": "duplicate key: it is already set on line 1",
		"a: *hunter2":            "unknown anchor referenced",
		"a: &hunter2 [*hunter2]": "the alias stands inside its own anchor",
		"a: hunter\x01":          "control characters are not allowed",
		"a: [hunter2":            "did not find expected ',' or ']' while parsing a flow sequence",
	} {
		_, err := (&manifest.Parser{Data: true}).Parse("", []byte(text))
		assert.EqualError(t, err, want)
	}
}

func TestBadYAMLNamesItsLine(t *testing.T) {
	for text, want := range map[string]string{
		"a: 1\nb: 2\na: 3":   "telo.yaml:3: MANIFEST_PARSE_FAILED: duplicate key 'a': it is already set on line 1",
		"a:\n\tb: 1":         "telo.yaml:2: MANIFEST_PARSE_FAILED: a line is indented with a tab",
		"a:\u00a01\nb: 2":    "telo.yaml:1: MANIFEST_PARSE_FAILED: a no-break space",
		"```yaml\na: 1":      "telo.yaml:1: MANIFEST_PARSE_FAILED: ``` belongs",
		"a: 1\nb: [1, 2\n":   "MANIFEST_PARSE_FAILED",
		"a: 1\nb: !cel [1]":  "telo.yaml:2: MANIFEST_PARSE_FAILED: the tag !cel takes text",
		"a: &a [*a]":         "telo.yaml:1: MANIFEST_PARSE_FAILED",
		"a: 1\nb: {{ x }}\n": "telo.yaml:2: MANIFEST_PARSE_FAILED: a key must be a scalar",
	} {
		_, err := new(manifest.Parser).Parse("telo.yaml", []byte(text))
		require.Error(t, err, text)
		assert.Contains(t, fault.Describe(err), want)
	}
}

func TestLimits(t *testing.T) {
	var laughs, tower strings.Builder
	laughs.WriteString("l0: &l0 [x]\n")
	tower.WriteString("l0: &l0 x\n")
	for i := range 30 {
		fmt.Fprintf(&laughs, "l%d: &l%[1]d [*l%d, *l%[2]d]\n", i+1, i)
		fmt.Fprintf(&tower, "l%d: &l%[1]d [[[[[[[[[[*l%d]]]]]]]]]]\n", i+1, i)
	}
	for want, text := range map[string]string{
		"1000000 nodes": laughs.String(),
		"256 levels":    strings.Repeat("[", 300) + strings.Repeat("]", 300),
		"levels deep":   tower.String(),
		"16 MiB":        strings.Repeat("#", manifest.MaxBytes+1),
	} {
		_, err := new(manifest.Parser).Parse("telo.yaml", []byte(text))
		require.ErrorContains(t, err, want)
		assert.Equal(t, fault.LimitExceeded, fault.CodeOf(err))
	}
}

func FuzzParse(f *testing.F) {
	f.Add("kind: A\nv: &a {x: !cel '1'}\nw: {<<: *a}\n---\n- [1, 0x2]\n- |\n  text\n")
	f.Fuzz(func(t *testing.T, text string) {
		documents, err := new(manifest.Parser).Parse("telo.yaml", []byte(text))
		if err != nil {
			require.Equal(t, "telo.yaml", fault.From(err).At.File)
		}
		for _, document := range documents {
			require.Positive(t, document.Locate("v", "0").Line)
		}
	})
}
