package command

import (
	"context"
	"errors"
	"fmt"
	"io/fs"
	"path"
	"path/filepath"
	"slices"
	"strings"

	"github.com/telo-operator/telo-operator/internal/kernel/envfile"
	"github.com/telo-operator/telo-operator/internal/kernel/glob"
	"github.com/telo-operator/telo-operator/internal/modules/test"
	"github.com/telo-operator/telo-operator/kernel/fault"
	"github.com/telo-operator/telo-operator/kernel/manifest"
	"github.com/telo-operator/telo-operator/kernel/program"
	"github.com/telo-operator/telo-operator/kernel/value"
)

// gatherer collects the files of this machine that an application reaches.
type gatherer struct {
	*session
	with  compiler
	files map[string][]byte
	size  int
	// followed holds the manifests that resources name, once they are compiled.
	followed map[string]bool
}

// reach returns the files by their paths from the root of the file system.
func (s *session) reach(ctx context.Context, compiled *program.Program, with compiler) (map[string][]byte, error) {
	g := &gatherer{session: s, with: with, files: map[string][]byte{}, followed: map[string]bool{}}
	return g.files, g.program(ctx, compiled)
}

func (g *gatherer) program(ctx context.Context, compiled *program.Program) error {
	for _, source := range compiled.Sources {
		if source.Bundle.Rooted && isEnvFile(source) {
			return fmt.Errorf("the manifests read %s, and .env files are never packed; use spec.envFrom", source)
		}
		if err := g.file(source); err != nil {
			return err
		}
	}
	for _, shipped := range compiled.Shipped {
		if err := g.shipped(shipped); err != nil {
			return err
		}
	}
	for _, variant := range compiled.Configurations() {
		if err := g.modules(ctx, variant.Modules); err != nil {
			return err
		}
		for _, child := range variant.Children {
			if err := g.child(ctx, child); err != nil {
				return err
			}
		}
	}
	return nil
}

func (g *gatherer) child(ctx context.Context, child *program.Program) error {
	if g.followed[child.Root.Source.Path] {
		return nil
	}
	g.followed[child.Root.Source.Path] = true
	return g.program(ctx, child)
}

func (g *gatherer) modules(ctx context.Context, modules []*program.Module) error {
	for _, module := range modules {
		if !module.Source.Bundle.Rooted {
			continue
		}
		if err := errors.Join(g.listed(module, "files"), g.listed(module, "assets")); err != nil {
			return err
		}
		for resource := range module.Resources() {
			if err := g.resource(ctx, module.Source, resource); err != nil {
				return fmt.Errorf("%s (%s): %w", resource.Name, resource.At, err)
			}
		}
	}
	return nil
}

// withoutHidden selects the files of a folder but for the hidden ones, which may well hold secrets.
var withoutHidden = []string{"**", "!.*/", ".well-known/", "!.*"}

// shipped gathers the file or the folder that a `!module-path` names.
func (g *gatherer) shipped(source manifest.Source) error {
	if !source.Bundle.Rooted {
		return nil
	}
	if info, err := fs.Stat(source.Bundle.Files, source.Path); err != nil || !info.IsDir() {
		if isEnvFile(source) {
			return fmt.Errorf("the manifests name %s, and .env files are never packed; use spec.envFrom", source)
		}
		return g.file(source)
	}
	names, err := g.folder(source, path.Base(source.Path), withoutHidden...)
	if err == nil && len(names) == 0 {
		err = fault.New("MODULE_PATH_EMPTY", "the folder %s has no files to pack, so it would not exist where they are used", source)
	}
	return err
}

// listed gathers what the patterns in a field of a module select.
func (g *gatherer) listed(module *program.Module, field string) error {
	written := module.Document.Node.Get(field).Elements()
	patterns := make([]string, len(written))
	for i, pattern := range written {
		patterns[i] = pattern.Text()
	}
	names, err := g.folder(module.Source, ".", patterns...)
	for i, pattern := range patterns {
		if err == nil && !strings.HasPrefix(pattern, "!") && !slices.ContainsFunc(names, glob.Compile(pattern).Match) {
			g.stderr.printf("%s: '%s' selects no file.\n", written[i].At, printable(pattern))
		}
	}
	return err
}

// resource gathers for the built-in kinds whose configuration names files of their module.
func (g *gatherer) resource(ctx context.Context, module manifest.Source, resource *program.Resource) error {
	switch kind := resource.Kind; {
	case kind == nil:
	case kind.Is("builtin.http-server/Static"):
		if root, known := g.literal(resource, "root"); known && !isModulePath(resource.Node.Get("root")) {
			_, err := g.folder(module, root, withoutHidden...)
			return err
		}
	case kind.Is("builtin.assert/Manifest"):
		if source, known := g.literal(resource, "source"); known {
			return g.manifests(ctx, module, source)
		}
	case kind.Is("builtin.test/Suite"):
		var selection test.Selection
		if err := value.Decode(resource.Config, &selection); err != nil {
			return err
		}
		tests, err := selection.Find(module)
		if err != nil {
			return err
		}
		return g.manifests(ctx, module, tests...)
	}
	return nil
}

func isModulePath(node *manifest.Node) bool { return node != nil && node.Tag == manifest.TagModulePath }

func (g *gatherer) literal(resource *program.Resource, field string) (string, bool) {
	written, isText := resource.Config.At(field).(string)
	if !isText && resource.Config.Has(field) {
		g.stderr.printf("%s: the %s of '%s' is computed, so its files are packed only if `files:` lists them.\n", resource.At, field, resource.Name)
	}
	return written, isText
}

// manifests gathers manifests that are compiled at run time. A test may well want them broken.
func (g *gatherer) manifests(ctx context.Context, module manifest.Source, paths ...string) error {
	for _, written := range paths {
		source, err := module.Sibling(written)
		if err != nil {
			return err
		}
		if !g.followed[source.Path] {
			g.followed[source.Path] = true
			if err := g.program(ctx, g.runtime.Compile(ctx, source, g.with.host())); err != nil {
				return err
			}
		}
	}
	return nil
}

// folder gathers the files that patterns select in a folder, and returns their names.
func (g *gatherer) folder(module manifest.Source, written string, patterns ...string) ([]string, error) {
	if path.IsAbs(written) {
		return nil, fmt.Errorf("%s is an absolute path, which means nothing in a cluster", written)
	}
	folder, err := module.Sibling(written)
	if err != nil || len(patterns) == 0 {
		return nil, err
	}
	files, err := fs.Sub(folder.Bundle.Files, folder.Path)
	if err != nil {
		return nil, err
	}
	names, err := glob.Select(files, patterns)
	if err != nil {
		return nil, fmt.Errorf("cannot list %s: %w", folder, err)
	}
	for _, name := range names {
		file := manifest.Source{Bundle: folder.Bundle, Path: path.Join(folder.Path, name)}
		if isEnvFile(file) {
			g.stderr.printf("Left out %s, since .env files are never packed.\n", file)
		} else if err := g.file(file); err != nil {
			return nil, err
		}
	}
	return names, nil
}

// isEnvFile sees through links.
func isEnvFile(file manifest.Source) bool {
	target, _ := filepath.EvalSymlinks("/" + file.Path)
	return envfile.Is(file.Path) || envfile.Is(target)
}

func (g *gatherer) file(source manifest.Source) error {
	if _, held := g.files[source.Path]; held || !source.Bundle.Rooted {
		return nil
	}
	data, err := source.Read(manifest.MaxBytes)
	if err != nil {
		return err
	}
	if g.size += len(data); g.size > manifest.MaxBytes {
		return fault.Limit("with %s the files take more than %d MiB, far more than a cluster stores in one object", source, manifest.MaxBytes>>20)
	}
	g.files[source.Path] = data
	return nil
}
