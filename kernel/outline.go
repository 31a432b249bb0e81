package kernel

import (
	"context"
	"slices"

	"github.com/telo-operator/telo-operator/kernel/internal/analysis"
	"github.com/telo-operator/telo-operator/kernel/manifest"
	"github.com/telo-operator/telo-operator/kernel/program"
)

// Site is what the compiler knows of one place in a manifest. It is for editors.
type Site = analysis.Site

// SiteAt compiles the manifest at entry without checking it, and describes a place in one of its files. The
// path holds a document of that file, and then each field on the way down, a list's item under its index.
// The result is nil if the manifest cannot be loaded. The fetcher may be nil.
func (rt *Runtime) SiteAt(ctx context.Context, entry manifest.Source, fetcher manifest.Fetcher, path []manifest.Field) *Site {
	return analysis.SiteAt(rt.compiler.Compile(ctx, entry, program.Options{Fetcher: fetcher}), path)
}

// Builtins returns the modules that manifests can import as builtin:<Name>.
func (rt *Runtime) Builtins() []*program.Builtin { return slices.Clone(rt.builtins) }
