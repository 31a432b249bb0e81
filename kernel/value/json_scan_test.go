package value_test

import (
	"bytes"
	"errors"
	"fmt"
	"io"
	"math/rand/v2"
	"slices"
	"testing"

	"github.com/go-json-experiment/json/jsontext"
	"github.com/stretchr/testify/require"

	"github.com/telo-operator/telo-operator/kernel/value"
)

var jsonSamples = []string{
	`[{"a":1,"b":[true,false,null]},{"a":-0,"b":[]},{"a":0.50,"c":{}},{"a":1e3},{"a":2E-2,"a":255,"b":256},{}]`,
	` { "t\u0061b" : "a\tb\"\\\/" ,` + "\r\n\t" + `"é😀" : [ "\ud83d\ude00" , "\ud83d" , "" , "` + "\xff\x7f" + `" ] } `,
	`[{"k\"":"same","x":"same"},{"k\"":"sane","x":[{"y":[[1]]}]},{"k\"":"\n"}]`,
	`[{"a\\b":1,"c":2},{"a\b":1,"c":2},{"c\":":3},{"c":":3"},{"":0},{"":0},{"":0 ,"d":1},{"" :0,"d":1},{"é":1},{"é":1}]`,
	`["seven b","eight by","nine byte","sixteen bytes lo","eight by\n","nine byte\"","ünïcödé after é","fifteen bytes é!#[]"]`,
	`[999999999999999,9007199254740993,18446744073709551615,-9223372036854775808,1e999,-12.5e+1,0]`,
	`"a string that is too long to be worth sharing with others"`, `120`, `null`,
}

func TestParsingAgreesWithJSONTextOnMutations(t *testing.T) {
	const alphabet = "{}[],:\"\\ \n\x00\x1f\xc3-+.019eEunt"
	random := rand.New(rand.NewPCG(1, 2))
	for _, sample := range jsonSamples {
		for length := range len(sample) + 1 {
			requireAgreement(t, []byte(sample[:length]))
		}
		for range 1500 {
			text := []byte(sample)
			for range 1 + random.IntN(2) {
				at := random.IntN(len(text))
				text = slices.Replace(text, at, at+random.IntN(2), []byte{alphabet[random.IntN(len(alphabet))]}[:random.IntN(2)]...)
			}
			requireAgreement(t, text)
		}
	}
}

func FuzzParseJSON(f *testing.F) {
	for _, sample := range jsonSamples {
		f.Add([]byte(sample))
	}
	f.Fuzz(func(t *testing.T, text []byte) {
		if bytes.Count(text, []byte("["))+bytes.Count(text, []byte("{")) <= value.MaxDepth {
			requireAgreement(t, text)
		}
	})
}

func requireAgreement(t *testing.T, text []byte) {
	t.Helper()
	got, err := value.ParseJSON(text)
	decoder := jsontext.NewDecoder(bytes.NewReader(text), jsontext.AllowDuplicateNames(true), jsontext.AllowInvalidUTF8(true))
	want, wantErr := fromTokens(decoder)
	if wantErr != nil {
		require.Error(t, err, "%q", text)
		if syntax, is := errors.AsType[*jsontext.SyntacticError](wantErr); is && !errors.Is(wantErr, io.ErrUnexpectedEOF) {
			require.ErrorContains(t, err, fmt.Sprintf("after %d bytes", syntax.ByteOffset), "%q", text)
		}
		return
	}
	if _, wantErr := decoder.ReadToken(); !errors.Is(wantErr, io.EOF) {
		require.ErrorContains(t, err, "goes on after its value", "%q", text)
		return
	}
	require.NoError(t, err, "%q", text)
	require.Equal(t, spelled(want), spelled(got), "%q", text)
}

// spelled shows the order of keys, and the type and the sign of each number.
func spelled(v any) string {
	members, _ := v.([]any)
	text := fmt.Sprintf("%T", v)
	if object, isMap := v.(*value.Map); isMap {
		members, text = object.Values(), fmt.Sprintf("%q", object.Keys())
	} else if members == nil {
		text += fmt.Sprintf("(%#v)", v)
	}
	for _, member := range members {
		text += "<" + spelled(member) + ">"
	}
	return text
}

func fromTokens(decoder *jsontext.Decoder) (any, error) {
	token, err := decoder.ReadToken()
	if err != nil {
		return nil, err
	}
	switch kind := token.Kind(); kind {
	case '"':
		return token.String(), nil
	case '0':
		return value.ParseNumber(token.String())
	case 't', 'f':
		return token.Bool(), nil
	case '[', '{':
		members := []any{}
		for next := decoder.PeekKind(); next != ']' && next != '}'; next = decoder.PeekKind() {
			member, err := fromTokens(decoder)
			if err != nil {
				return nil, err
			}
			members = append(members, member)
		}
		if _, err := decoder.ReadToken(); err != nil || kind == '[' {
			return members, err
		}
		return value.MapOf(members...), nil
	}
	return nil, nil
}
