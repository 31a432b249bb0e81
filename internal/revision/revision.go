// Package revision is the stored form of one version of an application. The manager holds revisions
// packed, so that its memory does not depend on how well their files compress. Runners unpack them.
package revision

import (
	"encoding/json"
	"fmt"
	"strings"

	"github.com/telo-operator/telo-operator/internal/archive"
	"github.com/telo-operator/telo-operator/kernel/fault"
)

const (
	// MaxPacked leaves room for the rest of a Secret, which may have 1 MiB.
	MaxPacked = 900 << 10
	// MaxFiles bounds the files before they are compressed.
	MaxFiles = 16 << 20
	// MaxImports does so for the libraries that are fetched.
	MaxImports = 16 << 20
	// FileCost is counted for each file, beside its content, so that many small ones are bounded too.
	FileCost = 512

	settingsFile  = "revision.json"
	librariesFile = "libraries"
	filesFolder   = "files"
	importsFolder = "imports"
	envFolder     = "env"
)

// Settings are all of a revision but its files and its environment.
type Settings struct {
	ID string `json:"id"`
	// Spec stands for the spec and the files, without the values that the environment refers to.
	Spec string `json:"spec"`
	// Entry is the manifest's path among the files.
	Entry          string `json:"entry"`
	ServiceAccount string `json:"serviceAccount"`
	// Args are the application's command line.
	Args []string `json:"args,omitempty"`
	// Sensitive names the variables that come from Secrets.
	Sensitive []string `json:"sensitive,omitempty"`
	// Runner names a TeloRunner, and is empty for the default one.
	Runner string `json:"runner,omitempty"`
	// Pods holds the PodSettings of a dedicated revision. It is JSON, so that runners need not link
	// the types of Kubernetes.
	Pods json.RawMessage `json:"pods,omitempty"`
	// Libraries are the first of those that were fetched for it.
	Libraries []Library `json:"libraries,omitempty"`
}

// Revision is all that booting one version of an application takes. It is not changed once it is shared.
type Revision struct {
	Settings
	// Archive is a tar.gz of the settings and the contents.
	Archive []byte
}

// Contents are a revision, unpacked.
type Contents struct {
	Settings
	// Files go by path, and Imports, which are known once the manifests are compiled, by URL.
	Files, Imports, Env map[string][]byte
}

// Pack fails with ERR_LIMIT_EXCEEDED if the revision is too large to be stored.
func (c *Contents) Pack() (*Revision, error) {
	settings, err := json.Marshal(c.Settings)
	if err != nil {
		return nil, err
	}
	packed, err := archive.Folders{"": {settingsFile: settings}, filesFolder: c.Files, importsFolder: c.Imports, envFolder: c.Env}.Pack()
	if err != nil {
		return nil, err
	}
	if len(packed) > MaxPacked {
		return nil, fault.Limit("an application's files, imports and environment must compress to under %d KiB; these take %d KiB",
			MaxPacked>>10, len(packed)>>10)
	}
	return &Revision{Settings: c.Settings, Archive: packed}, nil
}

// Open checks an archive and reads its settings.
func Open(packed []byte) (*Revision, error) {
	root, err := archive.Root(packed)
	if err != nil {
		return nil, err
	}
	r := &Revision{Archive: packed}
	return r, json.Unmarshal(root[settingsFile], &r.Settings)
}

// Unpack returns the contents of an archive.
func Unpack(packed []byte) (*Contents, error) {
	folders, err := archive.Unpack(packed)
	if err != nil {
		return nil, err
	}
	c := &Contents{Files: folders[filesFolder], Imports: folders[importsFolder], Env: folders[envFolder]}
	return c, json.Unmarshal(folders[""][settingsFile], &c.Settings)
}

// PackImports returns the libraries that a runner has fetched, as it sends them to the manager. Of
// their files, manifests names those that imports have asked for.
func PackImports(imports map[string][]byte, manifests ...string) ([]byte, error) {
	return archive.Folders{"": {librariesFile: []byte(strings.Join(manifests, "\n"))}, importsFolder: imports}.Pack()
}

// WithImports returns the revision with the result of PackImports added. It takes nothing else from
// that archive, so a runner cannot change a revision's settings.
func (r *Revision) WithImports(packed []byte) (*Revision, error) {
	const headers = 4 << 20
	fetched, err := archive.UnpackWithin(packed, MaxImports+headers)
	if err != nil {
		return nil, fmt.Errorf("cannot read the imports that its runner fetched: %w", err)
	}
	contents, err := Unpack(r.Archive)
	if err != nil {
		return nil, err
	}
	contents.Imports = fetched[importsFolder]
	contents.Libraries = librariesOf(contents.Imports, string(fetched[""][librariesFile]))
	return contents.Pack()
}
