package confine

import (
	"fmt"
	"os"
	"path"
	"path/filepath"
	"strings"
	"sync"

	"github.com/telo-operator/telo-operator/internal/runner"
	"github.com/telo-operator/telo-operator/kernel/fault"
)

// StateMissing is the code of the refusal to boot without the files that an application has written.
const StateMissing = "ERR_STATE_MISSING"

// stateFolder holds the files that an application writes. It is made by the first write.
type stateFolder struct {
	path string
	// wrote is called after each write has been prepared, and does something only the first time.
	wrote func()
}

// Folder returns the folder that is an application's, and the name by which people know it. A shared
// application works in the folder files below it. It may remove all of that, so the one above shows
// that nothing was lost.
func (c *Confiner) Folder(app string) (folder, location string) {
	if c.options.Files == "" || c.options.Dedicated {
		return c.options.Files, c.options.Location
	}
	return filepath.Join(c.options.Files, app), path.Join(c.options.Location, app)
}

// openState returns nil if the runner has no place for files.
func (c *Confiner) openState(boot Boot) (*stateFolder, error) {
	folder, location := c.Folder(boot.App)
	if boot.FilesAt != "" {
		if err := c.checkFiles(boot, folder, location); err != nil {
			return nil, err
		}
	}
	if folder == "" {
		return nil, nil
	}
	state := &stateFolder{path: folder, wrote: func() {}}
	if !c.options.Dedicated {
		state.path = filepath.Join(folder, "files")
	}
	if boot.FilesAt == "" {
		state.wrote = sync.OnceFunc(func() { boot.Wrote(location) })
	}
	return state, nil
}

// checkFiles refuses a boot that would start with an empty database, or with an old copy.
func (c *Confiner) checkFiles(boot Boot, folder, location string) error {
	annotate := fmt.Sprintf("kubectl annotate telo %s -n %s", boot.App, c.options.Namespace)
	startEmpty := fmt.Sprintf("or start without them: %s telo.run/has-files-", annotate)
	if folder == "" {
		return fault.New(StateMissing, "the application has files in %s, but its runner has no volume; give it that volume back, %s", boot.FilesAt, startEmpty)
	}
	if boot.FilesAt != location && (strings.HasPrefix(boot.FilesAt, runner.ClaimPrefix) || c.options.Dedicated) {
		return fault.New(StateMissing, "the application's files are in %s, and this runner would look in %s. To take them along, copy that folder "+
			"while nothing writes to it, and then say so: %s --overwrite telo.run/has-files=%[2]s; %[4]s", boot.FilesAt, location, annotate, startEmpty)
	}
	if _, err := os.Stat(folder); err != nil {
		return fault.New(StateMissing, "the application's files, last seen in %s, are not in %s; restore them there, %s", boot.FilesAt, location, startEmpty)
	}
	return nil
}

// prepare makes the folder before it is reported, so that a crash between the two leaves nothing to miss.
func (s *stateFolder) prepare() error {
	if err := os.MkdirAll(s.path, 0o770); err != nil {
		return err
	}
	s.wrote()
	return nil
}
