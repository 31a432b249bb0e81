package durablejournalfile

import (
	"bytes"
	"errors"
	"io"
	"io/fs"
	"maps"
	"os"
	"time"

	"github.com/telo-operator/telo-operator/internal/modules/durablelocal"
	"github.com/telo-operator/telo-operator/kernel/fault"
	"github.com/telo-operator/telo-operator/kernel/replay"
)

// summary is what is kept in memory of a run's file: all but its values. It is not changed once it is shared.
// The zero summary is that of a file without a run.
type summary struct {
	id, workflow, generation string
	createdAt                time.Time
	state
	// waits holds the tokens by their paths. That of a closed wait is empty.
	waits map[string]string
	// states counts the lines that hold one.
	states  int
	damaged bool

	// whole is how much of the file has been read. size and modified are how the file was then.
	whole, size int64
	modified    time.Time
}

func (s *summary) exists() bool { return s.id != "" }

func (s *summary) isUnfinished() bool { return s.exists() && !s.Status.Finished() }

// after returns the summary with more lines.
func (s *summary) after(lines []line) *summary {
	next := *s
	next.waits = maps.Clone(s.waits)
	for _, l := range lines {
		if l.Header != nil {
			next.id, next.workflow, next.generation, next.createdAt = l.Run, l.Workflow, l.Generation, l.CreatedAt
		}
		if _, known := next.waits[l.Path]; l.Token != "" && !known {
			if next.waits == nil {
				next.waits = map[string]string{}
			}
			next.waits[l.Path] = l.Token
		}
		if _, known := next.waits[l.Closes]; known {
			next.waits[l.Closes] = ""
		}
		if l.State != nil {
			next.state, next.Outcome, next.states = *l.State, nil, next.states+1
		}
	}
	if next.Status.Finished() {
		next.waits = nil
	}
	return &next
}

// summarize reads what a file has gained since a summary of it, which may be nil.
func summarize(file *os.File, known *summary) (*summary, error) {
	info, err := file.Stat()
	if err != nil {
		return nil, err
	}
	if known == nil || !known.exists() || known.whole > info.Size() || !hasGeneration(file, known.generation) {
		known = &summary{}
	}
	lines, whole, damaged, err := readFrom(file, known.whole, info.Size())
	if err != nil {
		return nil, err
	}
	next := known.after(lines)
	next.whole, next.size, next.modified, next.damaged = known.whole+whole, info.Size(), info.ModTime(), known.damaged || damaged
	return next, nil
}

func hasGeneration(file *os.File, generation string) bool {
	start := make([]byte, 64)
	n, _ := file.ReadAt(start, 0) // What cannot be read does not match.
	return bytes.Contains(start[:n], []byte(generation))
}

func readFrom(file *os.File, offset, size int64) (lines []line, whole int64, damaged bool, _ error) {
	text := make([]byte, size-offset)
	n, err := file.ReadAt(text, offset)
	if err != nil && !errors.Is(err, io.EOF) {
		return nil, 0, false, err
	}
	lines, whole, damaged = decode(text[:n])
	// A file with less than a line was cut off while its run was admitted.
	if offset == 0 && bytes.ContainsRune(text[:n], '\n') && (lines == nil || lines[0].Header == nil || lines[0].Format != format) {
		return nil, 0, false, fault.New(replay.Undecodable, "%s is not a run in format %d, which this release reads", file.Name(), format)
	}
	return lines, whole, damaged, nil
}

// contents is all of a run's file.
type contents struct {
	header  Header
	state   state
	entries []durablelocal.Entry
	// damage, unless it is nil, says that entries may be missing.
	damage error
}

// read needs no lock, because a file only grows, or is replaced as a whole.
func (j *journal) read(id string) (contents, error) {
	read := contents{header: Header{Run: id}, state: state{Status: durablelocal.Unknown}}
	file, err := j.root.Open(fileOf(id))
	if errors.Is(err, fs.ErrNotExist) {
		return read, nil
	} else if err != nil {
		return read, err
	}
	defer file.Close()
	info, err := file.Stat()
	if err != nil {
		return read, err
	}
	lines, _, damaged, err := readFrom(file, 0, info.Size())
	if damaged {
		read.damage = fault.New(replay.Undecodable, "a line of %s is damaged", fileOf(id))
	}
	places := map[string]int{}
	for _, l := range lines {
		if l.Header != nil {
			read.header = *l.Header
		}
		if _, known := places[l.Path]; l.Path != "" && !known {
			places[l.Path] = len(read.entries)
			read.entries = append(read.entries, durablelocal.Entry{Path: l.Path, Kind: l.Kind, Data: string(l.Data), Token: l.Token, Answer: string(l.Answer)})
		}
		if i, known := places[l.Closes]; known {
			read.entries[i].Token, read.entries[i].Answer = "", string(l.Answer)
		}
		if l.State != nil {
			read.state = *l.State
		}
	}
	return read, err
}

func (c contents) run() durablelocal.Run {
	return durablelocal.Run{
		ID: c.header.Run, Workflow: c.header.Workflow, Inputs: string(c.header.Inputs), CreatedAt: c.header.CreatedAt,
		Status: c.state.Status, DueAt: c.state.DueAt, Park: durablelocal.Park{Path: c.state.ParkedAt, Resource: c.state.ParkedOn},
		Stuck: c.state.Stuck, Outcome: string(c.state.Outcome),
	}
}
