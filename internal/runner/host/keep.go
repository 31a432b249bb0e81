package host

import (
	"encoding/json"
	"errors"
	"fmt"
	"io/fs"
	"maps"
	"os"
	"path/filepath"
	"strings"

	"github.com/go-logr/logr"

	"github.com/telo-operator/telo-operator/effects"
	"github.com/telo-operator/telo-operator/internal/archive"
	"github.com/telo-operator/telo-operator/internal/runner"
)

const (
	keptFormat = 1
	// maxKept is what the Secret that a dedicated pod mounts has room for.
	maxKept = 1000 << 10

	keptSettings, keptRevision, keptValidators = "kept.json", "revision.tar.gz", "validators"
)

// kept is all that booting a ready revision takes, without a manager.
type kept struct {
	Format          int
	Revision, Basis string
	Records         []effects.Record
	Objects         map[string]keptObject
	Lookups         map[string]keptLookup `json:",omitempty"`
	Ports           []runner.Port
	Files           runner.Files
	// Volume is the Location of the runner that it was ready in.
	Volume string

	archive    []byte
	validators map[string][]byte
}

func (k kept) encode() ([]byte, error) {
	settings, err := json.Marshal(k)
	if err != nil {
		return nil, err
	}
	return archive.Folders{"": {keptSettings: settings, keptRevision: k.archive}, keptValidators: k.validators}.Pack()
}

// encodeWithin is for the copy that is stored in the application's namespace. It leaves out what can be
// done without, until it fits, and returns nil if it never does.
func (k kept) encodeWithin(limit int) []byte {
	k.Lookups = maps.Clone(k.Lookups)
	maps.DeleteFunc(k.Lookups, func(_ string, answer keptLookup) bool { return answer.Foreign })
	for _, drop := range []func(){func() {}, func() { k.validators = nil }, func() { k.Objects, k.Lookups = nil, nil }} {
		drop()
		if data, err := k.encode(); err == nil && len(data) <= limit {
			return data
		}
	}
	return nil
}

func decodeKept(data []byte) (*kept, error) {
	folders, err := archive.Unpack(data)
	if err != nil {
		return nil, err
	}
	k := &kept{archive: folders[""][keptRevision], validators: folders[keptValidators]}
	if err := json.Unmarshal(folders[""][keptSettings], k); err != nil || k.Format != keptFormat {
		return nil, errors.New("it is of another release")
	}
	if k.validators == nil {
		k.validators = map[string][]byte{}
	}
	return k, nil
}

// keep stores a boot that has begun to serve. A job serves nobody, so it is not kept.
func (a *application) keep(b *boot) {
	keeper, dedicated := a.host.keeper, a.host.options.Dedicated != ""
	if b.progress.Job {
		keeper.remove(a.name)
	}
	if b.progress.Job || b.compiled == nil || keeper.folder == "" && !dedicated {
		return
	}
	packed, err := b.compiled.contents.Pack()
	if err != nil {
		keeper.complain(a.name, err)
		return
	}
	k := kept{
		Format: keptFormat, Revision: b.revision, Basis: b.basis, Records: b.ledger.known(), Objects: b.objects.snapshot(), Lookups: b.lookups.snapshot(),
		Ports: a.ports.List(), Files: a.assignment.Files, Volume: a.host.options.Location,
		archive: packed.Archive, validators: b.compiled.store.used(),
	}
	if dedicated {
		b.kept, b.unsent = k.encodeWithin(maxKept), true
	}
	data, err := k.encode()
	keeper.complain(a.name, err)
	keeper.write(a.name, revisionSuffix, data)
}

// The files of an application in the keeper's folder.
const (
	revisionSuffix   = ".tar.gz"
	assignmentSuffix = ".json"
	// suspicionSuffix has one byte for each time that the application may have ended the process.
	suspicionSuffix = ".suspected"
	// admittedFile shows that the pod has been ready.
	admittedFile = "admitted"
)

// keeper is the folder that outlives the process, as long as its pod lasts. Without a folder it keeps
// nothing. It only logs its failures: the manager has everything, and boots what the folder lacks.
type keeper struct {
	folder string
	log    logr.Logger
}

func (k keeper) complain(app string, err error) {
	if err != nil && !errors.Is(err, fs.ErrNotExist) {
		k.log.Error(err, "Cannot keep a revision for a restart", "application", app)
	}
}

func (k keeper) write(app, suffix string, data []byte) {
	if k.folder == "" {
		return
	}
	name := filepath.Join(k.folder, app+suffix)
	err := os.WriteFile(name+".new", data, 0o600)
	if err == nil {
		err = os.Rename(name+".new", name)
	}
	if err != nil {
		// What was there is out of date, and must not come back.
		k.complain(app, fmt.Errorf("%w (%w)", err, os.Remove(name)))
	}
}

func (k keeper) read(app, suffix string) []byte {
	if k.folder == "" {
		return nil
	}
	data, err := os.ReadFile(filepath.Join(k.folder, app+suffix))
	k.complain(app, err)
	return data
}

func (k keeper) delete(app string, suffixes ...string) {
	for _, suffix := range suffixes {
		if k.folder != "" {
			k.complain(app, os.Remove(filepath.Join(k.folder, app+suffix)))
		}
	}
}

func (k keeper) remove(app string) { k.delete(app, revisionSuffix, suspicionSuffix) }

func (k keeper) saveAssignment(app string, assignment runner.Assignment) {
	// Peers may have changed by the time that this is read.
	lasting := runner.Assignment{Cron: assignment.Cron, Files: assignment.Files}
	if lasting.Cron == (runner.CronDuty{}) && lasting.Files == (runner.Files{}) {
		k.delete(app, assignmentSuffix)
		return
	}
	data, err := json.Marshal(lasting)
	k.complain(app, err)
	k.write(app, assignmentSuffix, data)
}

func (k keeper) suspect(app string) {
	k.write(app, suspicionSuffix, append(k.read(app, suspicionSuffix), '!'))
}
func (k keeper) acquit(app string) { k.delete(app, suspicionSuffix) }

func (k keeper) admit()            { k.write(admittedFile, "", []byte("yes")) }
func (k keeper) wasAdmitted() bool { return len(k.read(admittedFile, "")) > 0 }

func (k keeper) applications() (names []string) {
	entries, _ := os.ReadDir(k.folder) // Without a folder nothing was kept.
	for _, entry := range entries {
		if name, isRevision := strings.CutSuffix(entry.Name(), revisionSuffix); isRevision {
			names = append(names, name)
		}
	}
	return names
}
