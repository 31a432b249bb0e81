// Package envfile reads .env files.
//
// The format is that of Node's dotenv, which Telo uses. Go's libraries for it expand $NAME in values,
// which would quietly change a password.
package envfile

import (
	"errors"
	"fmt"
	"io/fs"
	"maps"
	"path"
	"regexp"
	"strings"

	"golang.org/x/text/encoding/unicode"
	"golang.org/x/text/transform"

	"github.com/telo-operator/telo-operator/kernel/manifest"
)

const maxBytes = 1 << 20

// Is reports whether a path names a file of environment variables, such as .env or .env.production.
func Is(name string) bool {
	name = strings.ToLower(path.Base(name))
	return strings.HasPrefix(name, ".env.") || strings.HasSuffix(name, ".env") || name == ".envrc"
}

// Read returns the variables of .env in a folder, with those of .env.local over them. Either may be
// absent.
func Read(folder manifest.Source) (map[string]string, error) {
	variables := map[string]string{}
	for _, name := range []string{".env", ".env.local"} {
		file := manifest.Source{Bundle: folder.Bundle, Path: path.Join(folder.Path, name)}
		// Python's virtual environments are often folders of this name.
		if info, err := fs.Stat(file.Bundle.Files, file.Path); errors.Is(err, fs.ErrNotExist) || err == nil && info.IsDir() {
			continue
		}
		data, err := file.Read(maxBytes)
		if err != nil {
			return nil, err
		}
		text, _, err := transform.Bytes(unicode.BOMOverride(transform.Nop), data)
		if err != nil {
			return nil, fmt.Errorf("cannot read %s: %w", file, err)
		}
		maps.Copy(variables, parse(string(text)))
	}
	return variables, nil
}

var assignment = regexp.MustCompile(`(?m)^[ \t]*(?:export[ \t]+)?([\w.-]+)(?:[ \t]*=|:[ \t])[ \t]*` +
	`(?:'((?:\\'|[^'])*)'|"((?:\\"|[^"])*)"|` + "`((?:\\\\`|[^`])*)`" + `|([^#\n]*))[ \t]*(?:#.*)?$`)

// parse skips lines that assign nothing.
func parse(text string) map[string]string {
	variables := map[string]string{}
	text = strings.NewReplacer("\r\n", "\n", "\r", "\n").Replace(text)
	escapes := strings.NewReplacer(`\n`, "\n", `\r`, "\r")
	for _, match := range assignment.FindAllStringSubmatch(text, -1) {
		name, single, double, backtick, bare := match[1], match[2], match[3], match[4], match[5]
		variables[name] = single + escapes.Replace(double) + backtick + strings.TrimSpace(bare)
	}
	return variables
}
