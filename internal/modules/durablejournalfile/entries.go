package durablejournalfile

import (
	"cmp"
	"context"
	"slices"

	"github.com/telo-operator/telo-operator/internal/modules/durablelocal"
)

func (j *journal) Entries(_ context.Context, id string) ([]durablelocal.Entry, error) {
	read, err := j.read(id)
	return read.entries, cmp.Or(err, read.damage)
}

func (j *journal) Append(ctx context.Context, held durablelocal.Claim, entries []durablelocal.Entry) error {
	return j.editClaimed(ctx, held, func(e *edit) error {
		var lines []line
		if next := e.state; next.Stuck != "" {
			next.Stuck = ""
			lines = append(lines, line{State: &next})
		}
		for _, entry := range entries {
			lines = append(lines, entryLine(entry))
		}
		return e.add(true, lines...)
	})
}

func (j *journal) Compact(ctx context.Context, held durablelocal.Claim, baseline durablelocal.Entry) error {
	return j.editClaimed(ctx, held, func(e *edit) error {
		return e.rewrite(ctx, func(entries []durablelocal.Entry) []durablelocal.Entry {
			return append(slices.DeleteFunc(entries, func(entry durablelocal.Entry) bool { return entry.Kind != durablelocal.Override }), baseline)
		})
	})
}

func (j *journal) Withdraw(ctx context.Context, held durablelocal.Claim, path string) (answer string, _ error) {
	err := j.editClaimed(ctx, held, func(e *edit) error {
		if e.waits[path] != "" {
			return e.add(true, line{Closes: path})
		}
		entries, err := j.Entries(ctx, held.Run)
		if i := slices.IndexFunc(entries, func(entry durablelocal.Entry) bool { return entry.Path == path }); i >= 0 {
			answer = entries[i].Answer
		}
		return err
	})
	return answer, err
}

func (j *journal) Deliver(ctx context.Context, token, answer string) (run string, _ error) {
	waits := func(s *summary) bool {
		for _, open := range s.waits {
			if open == token {
				return token != ""
			}
		}
		return false
	}
	err := j.editEach(ctx, false, waits, func(e *edit) (bool, error) {
		read, err := j.read(e.id)
		first := slices.IndexFunc(read.entries, func(entry durablelocal.Entry) bool { return entry.Token == token })
		if err != nil || first < 0 {
			return true, err
		}
		if err = e.add(true, line{Closes: read.entries[first].Path, Answer: raw(answer), State: j.woken(e.summary)}); err == nil {
			run = e.id
			j.announce()
		}
		return false, err
	})
	return run, err
}
