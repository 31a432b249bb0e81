package program

import "testing"

// Every process compiles the core module before it reads a manifest.
func BenchmarkCore(b *testing.B) {
	for b.Loop() {
		compiler := NewCompiler(nil)
		if problems := compiler.compiled[compiler.core]().Diagnostics; problems != nil {
			b.Fatal(problems)
		}
	}
}
