package schema

import (
	"fmt"
	"strings"
	"testing"

	"github.com/stretchr/testify/require"

	"github.com/telo-operator/telo-operator/kernel/value"
)

const (
	orderSchema = `{"type": "object", "required": ["id", "qty"], "additionalProperties": false, "properties": {
		"id": {"type": "string", "minLength": 1, "maxLength": 40},
		"qty": {"type": "integer", "minimum": 1},
		"price": {"type": "number", "exclusiveMinimum": 0},
		"unit": {"enum": ["piece", "box"], "default": "piece"},
		"gift": {"type": "boolean"}}}`
	orderValue = `{"id": "a-1001", "qty": 3, "price": 9.5, "unit": "box", "gift": false}`
)

func measureLoop(b *testing.B, name string, succeeds func() bool) {
	b.Run(name, func(b *testing.B) {
		b.ReportAllocs()
		for b.Loop() {
			if !succeeds() {
				b.Fatal("failed")
			}
		}
	})
}

func BenchmarkLoad(b *testing.B) {
	s := schemaOf(b, orderSchema)
	entry, native := encodeEntry(s.Key(), baked(b, s)), value.ToNative(s.Document())
	b.Logf("the entry takes %d bytes", len(entry))
	measureLoop(b, "entry", func() bool { return decodeEntry(s.Key(), entry) != nil })
	measureLoop(b, "key", func() bool { _, err := New(s.Document(), nil); return err == nil })
	measureLoop(b, "library", func() bool { return withLibrary(b, native) != nil })
}

func BenchmarkCheck(b *testing.B) {
	s, v := schemaOf(b, orderSchema), parse(b, orderValue)
	validator, library, native := baked(b, s), withLibrary(b, value.ToNative(s.Document())), value.ToNative(v)
	measureLoop(b, "baked", func() bool { return validator.Check(v) == nil })
	measureLoop(b, "library", func() bool { return library.Validate(native) == nil })
	measureLoop(b, "accept", func() bool { _, err := s.Accept(v, nil); return err == nil })
	measureLoop(b, "filter", func() bool { _, err := s.Filter(v, nil); return err == nil })
}

// BenchmarkBoot gets the validators of an application's types, keys included, with and without a warm folder.
func BenchmarkBoot(b *testing.B) {
	for _, count := range []int{10, 500} {
		documents := make([]any, count)
		for i := range documents {
			documents[i] = parse(b, strings.Replace(orderSchema, "gift", fmt.Sprint("gift", i), 1))
		}
		bootAll := func(store Store) Stats {
			cache := NewCache(CacheOptions{Store: store})
			for _, document := range documents {
				s, err := New(document, nil)
				require.NoError(b, err)
				_, err = cache.Persisted(s)
				require.NoError(b, err)
			}
			return cache.Stats()
		}
		folder := NewFolder(b.TempDir(), true)
		bootAll(folder)
		measureLoop(b, fmt.Sprintf("%d types/compiled", count), func() bool { return bootAll(nil).Compiles == int64(count) })
		measureLoop(b, fmt.Sprintf("%d types/cached", count), func() bool { return bootAll(folder).Compiles == 0 })
	}
}
