package program

import (
	"crypto/sha256"
	"fmt"
	"io/fs"
	"path"
	"slices"
	"strings"

	"github.com/telo-operator/telo-operator/kernel/fault"
	"github.com/telo-operator/telo-operator/kernel/manifest"
)

// shippedRoot is the virtual folder under which files appear that are on no disk, such as those of a
// fetched library.
const shippedRoot = "/telo/modules/"

// modulePath returns the absolute path of the file or the folder that a `!module-path` names.
func (m *moduleCompiler) modulePath(node *manifest.Node, owner string) string {
	written, _ := node.Scalar.(string)
	source, err := m.ownFile(written, "MODULE_PATH_INVALID", "MODULE_PATH_ESCAPES_MODULE")
	if err == nil {
		if _, statErr := fs.Stat(source.Bundle.Files, source.Path); statErr != nil {
			err = fault.New("MODULE_PATH_NOT_FOUND", "the module has no file or folder '%s'", written)
		}
	}
	if err != nil {
		m.report(err, LoadFailed, owner, node.At)
		return shippedRoot
	}
	if !slices.Contains(m.Shipped, source) {
		m.Shipped = append(m.Shipped, source)
	}
	return rootOf(source.Bundle) + source.Path
}

// ownFile resolves a path from the module's folder. Its errors have one of the two codes.
func (m *moduleCompiler) ownFile(written, invalid, escapes string) (manifest.Source, error) {
	clean := path.Clean(strings.TrimSpace(written))
	if clean == "." || strings.Contains(written, "://") || strings.ContainsAny(written, "*?[{") {
		return manifest.Source{}, fault.New(invalid, "'%s' must name one file of this module", written)
	}
	if !fs.ValidPath(clean) {
		return manifest.Source{}, fault.New(escapes, "'%s' lies outside the module's folder", written)
	}
	return m.module.Source.Sibling(clean)
}

// rootOf returns what stands before the paths of a bundle. It depends only on where the bundle came from.
func rootOf(bundle *manifest.Bundle) string {
	switch {
	case bundle.Rooted:
		return "/"
	case bundle.Origin == "":
		return shippedRoot + "app/"
	}
	return fmt.Sprintf("%s%.8x/", shippedRoot, sha256.Sum256([]byte(bundle.Origin)))
}

// ShippedFile returns the file behind a path that a `!module-path` gave, or that lies under one.
func (p *Program) ShippedFile(absolute string) (manifest.Source, bool) {
	clean := path.Clean(absolute)
	for _, shipped := range p.Shipped {
		name, inBundle := strings.CutPrefix(clean, rootOf(shipped.Bundle))
		if inBundle && (name == shipped.Path || strings.HasPrefix(name, shipped.Path+"/")) {
			return manifest.Source{Bundle: shipped.Bundle, Path: name}, true
		}
	}
	return manifest.Source{}, false
}
