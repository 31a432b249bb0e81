package standard_test

import (
	"reflect"
	"testing"

	"github.com/stretchr/testify/require"

	"github.com/telo-operator/telo-operator/internal/modules/standard"
	"github.com/telo-operator/telo-operator/internal/workloads"
	"github.com/telo-operator/telo-operator/kernel/kerneltest"
	"github.com/telo-operator/telo-operator/kernel/manifest"
)

// Each process compiles the modules that its application imports, so they are most of its start.
func BenchmarkFirstCompile(b *testing.B) {
	for b.Loop() {
		require.Empty(b, kerneltest.New(b, workloads.Hello, standard.Modules()...).Compile().Diagnostics)
	}
}

type entries map[string][]byte

func (e entries) Load(key string) ([]byte, bool) { return e[key], e[key] != nil }

func (e entries) Save(key string, entry []byte) error {
	e[key] = entry
	return nil
}

func TestAKeptModuleReadsAsItsTextDoesAndADamagedOneIsAMiss(t *testing.T) {
	for _, module := range standard.Modules() {
		store := entries{}
		read := func() (_ []*manifest.Node, parsed bool) {
			var parser manifest.Parser
			documents, err := parser.ParseCached(store, "telo.yaml", []byte(module.Manifest))
			require.NoError(t, err)
			return documents, parser.Nodes() > 0
		}
		want, _ := read()
		kept, parsed := read()
		require.False(t, parsed, module.Name)
		require.True(t, reflect.DeepEqual(want, kept), module.Name)

		for _, entry := range store {
			entry[len(entry)/2]++
		}
		_, parsed = read()
		require.True(t, parsed, module.Name)
	}
}
