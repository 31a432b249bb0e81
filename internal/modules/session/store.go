package session

import (
	"context"
	"crypto/rand"
	"encoding/json"
	"errors"
	"fmt"
	"slices"
	"time"

	"github.com/telo-operator/telo-operator/internal/modules/kvstore"
	"github.com/telo-operator/telo-operator/kernel"
	"github.com/telo-operator/telo-operator/kernel/fault"
)

const (
	// format is the version of the JSON of records and rosters.
	format = 1
	// afterlife is how long a record outlasts its session, so that a refusal can say what became of it.
	afterlife = time.Minute
	// writeTries bounds the tries at a roster that others are changing too.
	writeTries = 8
)

// store reads and writes one set's records and rosters.
type store struct {
	r    *kernel.Resource
	keys kvstore.Store
	name string
}

// envelope is what a key holds.
type envelope struct {
	Format int             `json:"format"`
	Value  json.RawMessage `json:"value"`
}

func (s store) recordKey(id string) string { return s.name + "/s/" + id }

func (s store) rosterKey(owner string) string { return s.name + "/u/" + owner }

func (s store) now() time.Time { return s.r.Host().Clock.Now().UTC() }

// unavailable gives a failure of the store its code. A call that was cancelled, or is past a limit, keeps its own.
func unavailable(ctx context.Context, err error) error {
	if !kernel.Catchable(ctx, err) || fault.CodeOf(err) == fault.LimitExceeded {
		return err
	}
	return fault.Throw("ERR_SESSION_STORE_UNAVAILABLE", "the store of the sessions failed: %w", err)
}

// read returns an empty version if the key is free.
func read[T any](ctx context.Context, keys kvstore.Store, key string) (content T, version string, _ error) {
	held, found, err := keys.Get(ctx, key)
	if !found || err != nil {
		return content, "", unavailable(ctx, err)
	}
	var outer envelope
	err = json.Unmarshal([]byte(held.Data), &outer)
	switch {
	case outer.Format > format:
		err = fmt.Errorf("'%s' was written by a later release", key)
	case err != nil || outer.Format != format || json.Unmarshal(outer.Value, &content) != nil:
		err = fmt.Errorf("'%s' cannot be read", key)
	}
	return content, held.Version, unavailable(ctx, err)
}

// write replaces what the key held at a version, and reports whether it still did. It is kept a little past its end.
func write[T any](ctx context.Context, s store, key, version string, content T, end time.Time) (bool, error) {
	inner, innerErr := json.Marshal(content)
	data, outerErr := json.Marshal(envelope{Format: format, Value: inner})
	if err := errors.Join(innerErr, outerErr); err != nil {
		return false, err
	}
	ttl := max(end.Add(afterlife).Sub(s.now()), afterlife)
	won, err := kvstore.Replace(ctx, s.keys, key, version, kvstore.Record{Data: string(data), Version: rand.Text()}, ttl)
	return won, unavailable(ctx, err)
}

// record returns nil if there is none.
func (s store) record(ctx context.Context, id string) (_ *record, version string, _ error) {
	return read[*record](ctx, s.keys, s.recordKey(id))
}

func (s store) putRecord(ctx context.Context, id, version string, session *record) (bool, error) {
	return write(ctx, s, s.recordKey(id), version, session, session.expiresAt())
}

// roster leaves out the sessions that are past their deadlines.
func (s store) roster(ctx context.Context, owner string) (_ roster, version string, _ error) {
	listed, version, err := read[roster](ctx, s.keys, s.rosterKey(owner))
	now := s.now()
	return slices.DeleteFunc(listed, func(e entry) bool { return !now.Before(e.Deadline) }), version, err
}

// amend changes a roster in one write. edit returns the new roster and the ids that it has ended, and is called
// again whenever another writer came first.
func (s store) amend(ctx context.Context, owner string, edit func(roster) (next roster, ended []string)) (ended []string, _ error) {
	for range writeTries {
		listed, version, err := s.roster(ctx, owner)
		if err != nil {
			return nil, err
		}
		next, ended := edit(slices.Clone(listed))
		if slices.Equal(next, listed) {
			return nil, nil
		}
		var last time.Time
		if len(next) > 0 {
			last = slices.MaxFunc(next, func(a, b entry) int { return a.Deadline.Compare(b.Deadline) }).Deadline
		}
		won, err := write(ctx, s, s.rosterKey(owner), version, next, last)
		if err != nil {
			return nil, err
		}
		if won {
			s.retire(ctx, ended)
			return ended, nil
		}
	}
	return nil, fault.Throw("ERR_SESSION_CONTENDED", "other calls kept changing the user's sessions")
}

// retire lets the records of ended sessions go soon, or a user who signs in again and again would fill the store.
// The sessions are over whether or not that works, so a failure does not fail the call.
func (s store) retire(ctx context.Context, ids []string) {
	for _, id := range ids {
		session, version, err := s.record(ctx, id)
		if err == nil && session != nil {
			_, err = write(ctx, s, s.recordKey(id), version, session, s.now())
		}
		if err != nil {
			s.r.Logger().WarnContext(ctx, "The records of ended sessions stay until they expire", "code", fault.CodeOf(err))
			return
		}
	}
}
