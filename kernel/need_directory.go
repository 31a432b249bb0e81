package kernel

import (
	"cmp"
	"errors"
	"fmt"
	"io/fs"
	"log/slog"
	"os"
	"path"
	"slices"
	"strings"

	"github.com/telo-operator/telo-operator/kernel/fault"
	"github.com/telo-operator/telo-operator/kernel/logging"
	"github.com/telo-operator/telo-operator/kernel/program"
	"github.com/telo-operator/telo-operator/kernel/value"
)

// needsFolder returns the folder that holds one for each Telo.DurableDirectory, or "".
func (in *inputResolver) needsFolder() string {
	state := cmp.Or(in.host.Env[stateDirVariable], in.host.StateDir)
	if state == "" {
		return ""
	}
	return path.Join(state, "needs")
}

// directoryOf returns a need's folder under the state directory. A renamed need would start empty beside
// the files that it had, so a new folder is refused while there is one that no need names.
func (in *inputResolver) directoryOf(declared program.OpenNeed, open []program.OpenNeed) (string, error) {
	folder := in.needsFolder()
	if folder == "" {
		return "", nil
	}
	own := path.Join(folder, declared.Path)
	existing, err := fs.ReadDir(in.host.Disk, folder)
	if err != nil && !errors.Is(err, fs.ErrNotExist) {
		return "", fault.New(directoryUnusable, "the need '%s' cannot use %s: %w", declared.Path, own, err)
	}
	orphans := orphansAmong(existing, folder, open)
	if len(orphans) > 0 && !slices.ContainsFunc(existing, func(entry fs.DirEntry) bool { return entry.Name() == declared.Path }) {
		return "", fault.New("ERR_NEED_ORPHANED", "the need '%s' would start empty in %s, while no need names %s; move or delete that, or choose the need's folder with %s",
			declared.Path, own, strings.Join(orphans, ", "), declared.Variables())
	}
	return own, nil
}

func orphansAmong(existing []fs.DirEntry, folder string, open []program.OpenNeed) (orphans []string) {
	named := ofType(open, program.DurableDirectory)
	for _, entry := range existing {
		if !slices.ContainsFunc(named, func(need program.OpenNeed) bool { return need.Path == entry.Name() }) {
			orphans = append(orphans, path.Join(folder, entry.Name()))
		}
	}
	return orphans
}

// warnOfOrphans tells of the folders under the state directory that no need names any more.
func (a *App) warnOfOrphans() {
	if len(a.inputs.needs) == 0 || a.inputs.needsFolder() == "" || a.host.Rehearsal != nil {
		return
	}
	existing, _ := fs.ReadDir(a.host.Disk, a.inputs.needsFolder())
	log := slog.New(a.logs.Handler(logging.Origin{Module: a.program.Root.Name}, a.root.logPolicy))
	for _, orphan := range orphansAmong(existing, a.inputs.needsFolder(), a.program.OpenNeeds()) {
		log.Warn("No need names this directory; its files are kept", "code", "NEED_ORPHANED", "path", orphan)
	}
}

const directoryUnusable = "ERR_NEED_DIRECTORY_UNUSABLE"

// prepareDirectory makes the folder of a Telo.DurableDirectory, and gives the need its absolute path.
func (in *inputResolver) prepareDirectory(need *Need) error {
	written := need.Fields.Text("path")
	located, err := in.host.Disk.Locate(written)
	if err == nil {
		err = makeWritable(located)
	}
	if err != nil {
		return fault.New(directoryUnusable, "the directory %s, from %s, cannot be used: %w", written, need.source, err)
	}
	need.Fields = value.MapOf("path", located)
	return nil
}

func makeWritable(folder string) error {
	if err := os.MkdirAll(folder, 0o770); err != nil {
		return err
	}
	probe, err := os.CreateTemp(folder, ".telo-probe-")
	if err != nil {
		return fmt.Errorf("it is not writable: %w", errors.Unwrap(err))
	}
	return errors.Join(probe.Close(), os.Remove(probe.Name()))
}
