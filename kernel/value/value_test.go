package value_test

import (
	"errors"
	"fmt"
	"io"
	"math"
	"strings"
	"testing"
	"time"

	"github.com/stretchr/testify/assert"
	"github.com/stretchr/testify/require"

	"github.com/telo-operator/telo-operator/kernel/fault"
	"github.com/telo-operator/telo-operator/kernel/value"
)

func parse(t *testing.T, text string) any {
	t.Helper()
	v, err := value.ParseJSON([]byte(text))
	require.NoError(t, err)
	return v
}

func encode(t *testing.T, v any) string {
	t.Helper()
	text, err := value.AppendJSON(nil, v)
	require.NoError(t, err)
	return string(text)
}

func TestJSONKeepsOrderWideIntegersAndMarkup(t *testing.T) {
	const text = `{"z":1,"2":[9007199254740993,18446744073709551615,-0.5,1e+21,25000000],"1":"<a href=\"x\">&é","n":null,"e":{},"l":[]}`
	assert.Equal(t, text, encode(t, parse(t, text)))
	assert.IsType(t, 1.0, parse(t, "1"))
	assert.Equal(t, int64(9007199254740993), parse(t, "9007199254740993"))
}

func TestJSONOfValuesThatItLacks(t *testing.T) {
	moment := time.Date(2026, 1, 2, 3, 4, 5, 0, time.FixedZone("", 3600))
	assert.JSONEq(t, `[null,"aGk=","2026-01-02T02:04:05.000Z","1.5s"]`, encode(t, []any{math.NaN(), []byte("hi"), moment, 1500 * time.Millisecond}))
	_, err := value.AppendJSON(nil, value.StreamOf())
	require.ErrorContains(t, err, "stream")
}

func TestBadJSONIsRefused(t *testing.T) {
	for _, text := range []string{"", "{", `{"a":}`, "[1,]", "1 2", "nul"} {
		_, err := value.ParseJSON([]byte(text))
		require.Error(t, err, text)
	}
	_, err := value.ParseJSON([]byte(strings.Repeat("[", 300) + strings.Repeat("]", 300)))
	assert.Equal(t, fault.LimitExceeded, fault.CodeOf(err))
}

func TestCopiesOfAMapDoNotDisturbEachOther(t *testing.T) {
	for _, size := range []int{3, 40} {
		base := value.NewMap(100)
		for i := range size {
			base.Set(fmt.Sprint("k", i), float64(i))
		}
		left, right := base.With("left", true), base.With("right", true).With("k0", "changed")

		assert.Equal(t, size, base.Len())
		assert.False(t, base.Has("left") || right.Has("left") || left.Has("right"))
		assert.Equal(t, "left", left.Keys()[size])
		assert.Equal(t, []any{0.0, "changed"}, []any{base.At("k0"), right.At("k0")})
	}
}

func TestEqualGoesAcrossNumbersAndOrder(t *testing.T) {
	assert.True(t, value.Equal(value.MapOf("a", int64(1), "b", []any{uint64(2)}), parse(t, `{"b":[2],"a":1}`)))
	assert.False(t, value.Equal(int64(1<<53+1), float64(1<<53)))
	assert.False(t, value.Equal(math.NaN(), math.NaN()))
	assert.False(t, value.Equal("1", 1.0))
	assert.False(t, value.Equal(nil, []any{}))
}

func TestWalksOfAnExponentialValueEnd(t *testing.T) {
	var doubled any = make([]any, 100_000)
	for range 100 {
		doubled = []any{doubled, doubled}
	}
	assert.Equal(t, fault.LimitExceeded, fault.CodeOf(value.CheckLimits(doubled)))
	assert.False(t, value.Equal(doubled, doubled))
}

func TestDecode(t *testing.T) {
	type common struct{ Name string }
	var target struct {
		common
		BaseURL string `telo:"baseUrl"`
		Limit   *int
		Unset   *int
		Wait    time.Duration
		Rows    []struct{ Ratio float64 }
		Labels  map[string]string
		Raw     *value.Map
		Body    []byte
	}
	require.NoError(t, value.Decode(parse(t, `{"name":"n","baseUrl":"u","limit":0,"unset":null,"wait":"1.5s",
		"rows":[{"ratio":2}],"labels":{"a":"b"},"raw":{"k":1},"body":"hi"}`), &target))
	assert.Equal(t, []any{"n", "u", 0, 1500 * time.Millisecond, 2.0, "b", 1.0, "hi"},
		[]any{target.Name, target.BaseURL, *target.Limit, target.Wait, target.Rows[0].Ratio, target.Labels["a"], target.Raw.At("k"), string(target.Body)})
	assert.Nil(t, target.Unset)

	require.EqualError(t, value.Decode(parse(t, `{"rows":[{"ratio":"x"}]}`), &target), "/rows/0/ratio: expected number, got string")
	require.EqualError(t, value.Decode(parse(t, `{"limit":1.5}`), &target), "/limit: expected integer, got number")
	require.ErrorContains(t, value.Decode(parse(t, `{"wait":"soon"}`), &target), "invalid duration")
}

type source struct {
	io.Reader
	closed int
}

func (s *source) Close() error {
	s.closed++
	return nil
}

func TestAStreamReleasesItsSourceOnce(t *testing.T) {
	text := strings.Repeat("x", 100_000)
	whole := &source{Reader: strings.NewReader(text)}
	reader := value.StreamBytes(whole).Reader(t.Context())
	read, err := io.ReadAll(reader)
	require.NoError(t, errors.Join(err, reader.Close()))
	assert.Equal(t, text, string(read))
	assert.Equal(t, 1, whole.closed)

	abandoned := &source{Reader: strings.NewReader(text)}
	for range value.StreamBytes(abandoned).All(t.Context()) {
		break
	}
	assert.Equal(t, 1, abandoned.closed)
}

func TestObjectsThatShareKeysStayApart(t *testing.T) {
	const text = `[{"a":1,"b":{"a":2}},{"a":3,"b":{}},{"a":4},{"a":5,"b":6,"c":""},{"b":7,"a":8},{},{},{"b":[],"a":"a"},{"b":9,"a":"a"}]`
	parsed, err := value.ParseJSON([]byte(text))
	require.NoError(t, err)
	encoded, err := value.Text(parsed)
	require.NoError(t, err)
	assert.Equal(t, text, encoded)

	parsed, err = value.ParseJSON([]byte(`[{"a":1,"b":2,"c":3},{"a":4,"b":5,"c":6},{"a":7,"b":8,"a":9}]`))
	require.NoError(t, err)
	objects := parsed.([]any)
	objects[1].(*value.Map).Set("second", true)
	objects[0].(*value.Map).Set("first", true)
	encoded, err = value.Text(parsed)
	require.NoError(t, err)
	assert.JSONEq(t, `[{"a":1,"b":2,"c":3,"first":true},{"a":4,"b":5,"c":6,"second":true},{"a":9,"b":8}]`, encoded)
}

func BenchmarkParseJSON(b *testing.B) {
	const line = `{"sku":"A-1001","state":"paid","price":19.5,"tags":["red","gift"]}`
	text := []byte("[" + strings.Repeat(line+",", 99) + line + "]")
	b.ReportAllocs()
	for b.Loop() {
		_, err := value.ParseJSON(text)
		require.NoError(b, err)
	}
}
