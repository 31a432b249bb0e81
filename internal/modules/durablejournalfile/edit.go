package durablejournalfile

import (
	"context"
	"crypto/rand"
	"errors"
	"io/fs"
	"os"

	"github.com/telo-operator/telo-operator/internal/modules/durablelocal"
	"github.com/telo-operator/telo-operator/internal/modules/internal/folder"
)

// edit is a run's file while it is locked.
type edit struct {
	*summary
	j    *journal
	name string
	// file is nil if there is none.
	file *os.File
}

// edit calls change with a run's file locked, and its summary up to date.
func (j *journal) edit(ctx context.Context, id string, flags int, change func(*edit) error) (err error) {
	e := &edit{summary: &summary{state: state{Status: durablelocal.Unknown}}, j: j, name: fileOf(id)}
	e.file, err = j.lock(ctx, e.name, flags)
	if errors.Is(err, fs.ErrNotExist) && flags&os.O_CREATE == 0 {
		j.index.store(e.name, e.summary)
		return change(e)
	} else if err != nil {
		return err
	}
	defer func() { _ = e.file.Close() }()
	if err := e.catchUp(); err != nil {
		return err
	}
	return change(e)
}

// editClaimed is edit for the worker whose claim holds the run.
func (j *journal) editClaimed(ctx context.Context, held durablelocal.Claim, change func(*edit) error) error {
	return j.edit(ctx, held.Run, 0, func(e *edit) error {
		if held.Token == "" || e.Claim.Token != held.Token {
			return durablelocal.ErrLost
		}
		return change(e)
	})
}

func (e *edit) catchUp() error {
	current, err := summarize(e.file, e.j.index.find(e.name))
	if err != nil {
		return err
	}
	e.summary = current
	if !e.exists() {
		e.Status = durablelocal.Unknown
	}
	e.j.index.store(e.name, current)
	return nil
}

// add appends lines, in place of any that were torn. Those that need not outlast the machine, as a claim
// need not, are not waited for.
func (e *edit) add(lasting bool, lines ...line) error {
	text, err := encode(lines)
	if err != nil {
		return err
	}
	if e.size > e.whole {
		if err := e.file.Truncate(e.whole); err != nil {
			return err
		}
	}
	if _, err = e.file.WriteAt(text, e.whole); err == nil && lasting {
		err = e.file.Sync()
	}
	if err != nil {
		return errors.Join(err, e.file.Truncate(e.whole))
	}
	info, err := e.file.Stat()
	if err != nil {
		return err
	}
	e.summary = e.after(lines)
	e.whole, e.size, e.modified = info.Size(), info.Size(), info.ModTime()
	e.j.index.store(e.name, e.summary)
	return nil
}

// rewrite replaces the file with one that has the run's state, and the entries that keep returns.
func (e *edit) rewrite(ctx context.Context, keep func([]durablelocal.Entry) []durablelocal.Entry) error {
	old, err := e.j.read(e.id)
	if err != nil || old.damage != nil {
		return errors.Join(err, old.damage)
	}
	old.header.Generation = rand.Text()
	lines := []line{{Header: &old.header, State: &old.state}}
	for _, entry := range keep(old.entries) {
		lines = append(lines, entryLine(entry))
	}
	text, err := encode(lines)
	if err != nil {
		return err
	}
	draft, err := e.j.lock(ctx, e.name+draftExtension, os.O_CREATE|os.O_TRUNC)
	if err != nil {
		return err
	}
	if _, err = draft.Write(text); err == nil {
		err = draft.Sync()
	}
	if err == nil {
		err = e.j.root.Rename(e.name+draftExtension, e.name)
	}
	if err != nil {
		return errors.Join(err, draft.Close())
	}
	_ = e.file.Close()
	e.file = draft
	return errors.Join(folder.Sync(e.j.root.Name()), e.catchUp())
}

func (e *edit) remove() error {
	_ = e.j.root.Remove(e.name + draftExtension) // Only a crash leaves one.
	if err := e.j.root.Remove(e.name); err != nil {
		return err
	}
	e.j.index.store(e.name, &summary{})
	return nil
}
