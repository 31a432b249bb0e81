// Package scaffold writes the project that `telo init` starts with: the templates in project/.
package scaffold

import (
	"bytes"
	"embed"
	"errors"
	"fmt"
	"io/fs"
	"os"
	"path/filepath"
	"slices"
	"strings"
	"text/template"

	"github.com/telo-operator/telo-operator/internal/kernel/lazy"
)

//go:embed all:project
var templates embed.FS

// maxName is the limit of a TeloRunner's name, which is the lowest among the project's objects.
const maxName = 51

var serviceName = lazy.Regexp(`^[a-z]([-a-z0-9]*[a-z0-9])?$`)

// notText are the words that Kubernetes' YAML reads as booleans or as null.
var notText = []string{"y", "n", "yes", "no", "on", "off", "true", "false", "null"}

// names are what the templates see.
type names struct {
	// Name is for Kubernetes, as in order-api. Title is for Telo, as in OrderApi.
	Name, Title string
}

func namesFor(name string) (names, error) {
	switch {
	case !serviceName().MatchString(name) || len(name) > maxName:
		return names{}, fmt.Errorf("%q cannot name an application: use at most %d lower-case letters, digits and hyphens, "+
			"with a letter first and no hyphen last", name, maxName)
	case slices.Contains(notText, name):
		return names{}, fmt.Errorf("%q cannot name an application: Kubernetes' YAML does not read it as text", name)
	case name == "default":
		return names{}, errors.New(`"default" cannot name an application here: its runner would be that of the whole namespace`)
	}
	n := names{Name: name}
	for word := range strings.FieldsFuncSeq(name, func(r rune) bool { return r == '-' }) {
		n.Title += strings.ToUpper(word[:1]) + word[1:]
	}
	return n, nil
}

type file struct {
	name string
	data []byte
}

// Create writes a project that is named after its folder, which may exist, and returns the names of
// its files. It writes all of them or none, and replaces nothing.
func Create(folder string) ([]string, error) {
	absolute, err := filepath.Abs(folder)
	if err != nil {
		return nil, err
	}
	n, err := namesFor(filepath.Base(absolute))
	if err != nil {
		return nil, err
	}
	files, err := render(n)
	if err != nil {
		return nil, err
	}
	var all, existing []string
	for _, f := range files {
		all = append(all, f.name)
		if _, err := os.Lstat(filepath.Join(folder, f.name)); err == nil {
			existing = append(existing, f.name)
		}
	}
	if existing != nil {
		return nil, fmt.Errorf("%s already has %s; nothing was written", folder, strings.Join(existing, ", "))
	}
	for i, f := range files {
		if err := create(filepath.Join(folder, f.name), f.data); err != nil {
			for _, written := range all[:i] {
				err = errors.Join(err, os.Remove(filepath.Join(folder, written)))
			}
			return nil, err
		}
	}
	return all, nil
}

func render(n names) (files []file, _ error) {
	err := fs.WalkDir(templates, "project", func(name string, entry fs.DirEntry, err error) error {
		if err != nil || entry.IsDir() {
			return err
		}
		// Go's usual delimiters are those of Telo's expressions.
		parsed, err := template.New(entry.Name()).Delims("[[", "]]").ParseFS(templates, name)
		if err != nil {
			return err
		}
		var text bytes.Buffer
		err = parsed.Execute(&text, n)
		files = append(files, file{name: strings.TrimSuffix(strings.TrimPrefix(name, "project/"), ".tmpl"), data: text.Bytes()})
		return err
	})
	return files, err
}

func create(name string, data []byte) error {
	if err := os.MkdirAll(filepath.Dir(name), 0o777); err != nil {
		return err
	}
	created, err := os.OpenFile(name, os.O_WRONLY|os.O_CREATE|os.O_EXCL, 0o666)
	if err != nil {
		return err
	}
	_, err = created.Write(data)
	if err := errors.Join(err, created.Close()); err != nil {
		return errors.Join(err, os.Remove(name))
	}
	return nil
}
