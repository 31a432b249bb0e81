package command

import (
	"errors"
	"fmt"
	"io/fs"
	"maps"
	"path"
	"path/filepath"
	"slices"

	"github.com/telo-operator/telo-operator/internal/kernel/envfile"
	"github.com/telo-operator/telo-operator/internal/kernel/lazy"
	"github.com/telo-operator/telo-operator/internal/objectfile"
	"github.com/telo-operator/telo-operator/kernel"
	"github.com/telo-operator/telo-operator/kernel/fault"
	"github.com/telo-operator/telo-operator/kernel/manifest"
)

// workspaceMarker lets the .env files of its folder, and of those below, reach an application.
const workspaceMarker = "telo-workspace.yaml"

// environment returns the variables of a run: those of .env files, the nearest last, then the
// process's, then the literal ones of a TeloApplication.
func (s *session) environment(a application) (map[string]string, error) {
	env := map[string]string{}
	if a.given.Bundle.Rooted {
		for _, folder := range slices.Backward(envFolders(a.given)) {
			variables, err := envfile.Read(folder)
			if err != nil {
				return nil, err
			}
			maps.Copy(env, variables)
		}
	}
	maps.Copy(env, s.env)
	if a.object != nil {
		return env, setVariables(env, a.object)
	}
	return env, nil
}

// envFolders returns the manifest's folder, and those above it as far as the root of its workspace.
func envFolders(file manifest.Source) []manifest.Source {
	if resolved, err := filepath.EvalSymlinks("/" + file.Path); err == nil {
		file.Path = path.Join(".", resolved)
	}
	var folders []manifest.Source
	for folder := file; folder.Path != "."; {
		folder.Path = path.Dir(folder.Path)
		folders = append(folders, folder)
		if _, err := fs.Stat(folder.Bundle.Files, path.Join(folder.Path, workspaceMarker)); err == nil {
			return folders
		}
	}
	return folders[:1]
}

var variableReference = lazy.Regexp(`\$\$|\$\([^)]*\)`)

// setVariables adds the literal entries of spec.env. As in a container, $(NAME) stands for an earlier
// variable and $$ for a dollar sign.
func setVariables(env map[string]string, o *objectfile.Object) error {
	expand := func(reference string) string {
		if reference == "$$" {
			return "$"
		}
		if text, known := env[reference[2:len(reference)-1]]; known {
			return text
		}
		return reference
	}
	for _, entry := range o.Spec.Get("env").Elements() {
		if entry.Get("valueFrom") != nil {
			continue
		}
		name, written := entry.Get("name").Text(), entry.Get("value").Value()
		text, isText := written.(string)
		if written != nil && !isText {
			return fault.Locate(fmt.Errorf("the value of %s must be text; put it in quotes", name), "", entry.Locate("value"))
		}
		env[name] = variableReference().ReplaceAllStringFunc(text, expand)
	}
	return nil
}

// argumentsOf returns spec.args.
func argumentsOf(o *objectfile.Object) (args []string, _ error) {
	for _, entry := range o.Spec.Get("args").Elements() {
		text, isText := entry.Scalar.(string)
		if !isText {
			return nil, fault.Locate(errors.New("an argument must be text; put it in quotes"), "", entry.At)
		}
		args = append(args, text)
	}
	return args, nil
}

// objectDisk lets a TeloApplication read its own files as it would in a cluster. What it has written
// to the working folder comes first.
type objectDisk struct {
	kernel.Disk
	bundle  *manifest.Bundle
	workDir string
}

func (d objectDisk) Open(name string) (fs.File, error) {
	file, err := d.Disk.Open(name)
	if relative, relErr := filepath.Rel(d.workDir, name); relErr == nil && filepath.IsLocal(relative) {
		name = filepath.ToSlash(relative)
	}
	if own := path.Join(d.bundle.WorkDir, name); errors.Is(err, fs.ErrNotExist) && !path.IsAbs(name) && fs.ValidPath(own) {
		return d.bundle.Files.Open(own)
	}
	return file, err
}
