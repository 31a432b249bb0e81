package program

import (
	"context"
	"fmt"
	"maps"
	"slices"
	"strings"

	"github.com/telo-operator/telo-operator/kernel/fault"
	"github.com/telo-operator/telo-operator/kernel/manifest"
	"github.com/telo-operator/telo-operator/kernel/value"
)

// ChildField returns the field in which resources of the kind name an application to run, or "". feeds
// points to the fields that hold that application's `variables`, `secrets`, `ports` and `needs`.
func (k *Kind) ChildField() (field string, feeds *value.Map) {
	if k == nil || k.Slots() == nil {
		return "", nil
	}
	for _, key := range slices.Sorted(maps.Keys(k.Slots().Fields)) {
		if annotation, found := k.Slots().Fields[key].Annotation("x-telo-application-source"); found {
			feeds, _ = annotation.(*value.Map)
			return key, feeds
		}
	}
	return "", nil
}

// FindApplication returns the manifest of the application that a module names by a path or a reference.
// Its errors have the codes that an import's would.
func FindApplication(ctx context.Context, from *Module, reference string, fetcher manifest.Fetcher) (manifest.Source, error) {
	var source manifest.Source
	var err error
	switch {
	case builtinReference().MatchString(reference):
		return source, fault.New(invalidImportTarget, "'%s' is a standard library, and only a Telo.Application can be run", reference)
	case !strings.Contains(reference, "://"):
		source, err = relativeImport(from.Source, reference, "")
	case fetcher == nil:
		err = fmt.Errorf("cannot fetch %s: this host fetches nothing; add it to the application's files", reference)
	default:
		source, err = fetcher.Fetch(ctx, reference)
	}
	switch {
	case err != nil:
		return source, fault.New(importUnresolved, "%w", err)
	case exists(source.Manifest()):
		return source.Manifest(), nil
	case looksLikeNoPath(reference):
		return source, fault.New(invalidImportSource, "'%s' is neither a relative path nor an oci:// or https:// reference", reference)
	}
	return source, fault.New(importUnresolved, "there is no application at %s", source.Manifest())
}

// CheckIsApplication returns an error if the program is a library.
func (p *Program) CheckIsApplication() error {
	if p.Root != nil && !p.Root.IsApplication {
		return fault.New(invalidImportTarget, "%s is a Telo.Library, and only a Telo.Application can be run", p.Root.Source)
	}
	return nil
}

// Declares reports whether any configuration of the program, or of its children, has a resource of a kind.
func (p *Program) Declares(kind string) bool { return p.declares(kind, map[*Program]bool{}) }

func (p *Program) declares(kind string, seen map[*Program]bool) bool {
	seen[p] = true
	for _, variant := range p.Configurations() {
		for _, module := range variant.Modules {
			for r := range module.Resources() {
				if r.Kind.Is(kind) {
					return true
				}
			}
		}
		for _, child := range variant.Children {
			if !seen[child] && child.declares(kind, seen) {
				return true
			}
		}
	}
	return false
}
