package program

import (
	"context"
	"crypto/sha256"
	"encoding/base64"
	"fmt"
	"io/fs"
	"strings"

	"github.com/telo-operator/telo-operator/kernel/fault"
	"github.com/telo-operator/telo-operator/kernel/manifest"
)

// loadImport returns the library that an import names, and the version that it pins if it is built in.
func (c *compilation) loadImport(ctx context.Context, importer *Module, reference, pin string, at fault.Position) (*Module, string) {
	builtin, version, err := c.compiler.findBuiltin(reference)
	if builtin != nil {
		return c.addBuiltin(builtin), version
	}
	var source manifest.Source
	switch {
	case err != nil:
	case reference == "":
		err = fault.New(invalidImportSource, "the import needs a source: a relative path, or an oci:// or https:// reference")
	case !strings.Contains(reference, "://"):
		source, err = relativeImport(importer.Source, reference, pin)
	case c.Fetcher == nil:
		err = fmt.Errorf("cannot fetch %s: this host fetches no libraries; add it to the application's files", reference)
	case pin != "" && !strings.Contains(reference, "#"):
		source, err = c.Fetcher.Fetch(ctx, reference+"#"+pin)
	default:
		source, err = c.Fetcher.Fetch(ctx, reference)
	}
	if err != nil {
		c.report(err, importUnresolved, "", at)
		return nil, ""
	}
	if looksLikeNoPath(reference) && !exists(source.Manifest()) {
		c.Diagnostics.Errorf(invalidImportSource, "", at, "'%s' is not a recognized module reference: write a relative path, or an oci:// or https:// reference", reference)
		return nil, ""
	}
	return c.load(ctx, source.Manifest(), nil, at), ""
}

func looksLikeNoPath(reference string) bool {
	return !strings.HasPrefix(reference, ".") && !strings.HasPrefix(reference, "/") && !strings.Contains(reference, "://")
}

func exists(source manifest.Source) bool {
	_, err := fs.Stat(source.Bundle.Files, source.Path)
	return err == nil
}

// relativeImport resolves a path and checks its pin. In a fetched library the fetcher has done that.
func relativeImport(importer manifest.Source, reference, pin string) (manifest.Source, error) {
	path, digest, inline := strings.Cut(reference, "#sha256-")
	if !inline {
		digest = strings.TrimPrefix(pin, "sha256-")
	}
	source, err := importer.Sibling(path)
	if err != nil || digest == "" || source.Bundle.Origin != "" {
		return source, err
	}
	data, err := source.Manifest().Read(manifest.MaxBytes)
	sum := sha256.Sum256(data)
	if actual := base64.RawURLEncoding.EncodeToString(sum[:]); err == nil && actual != digest {
		err = fmt.Errorf("%s does not match its pin: it has sha256-%s", path, actual)
	}
	return source, err
}
