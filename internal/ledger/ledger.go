package ledger

import (
	"context"
	"errors"
	"fmt"
	"maps"
	"reflect"
	"slices"
	"sync"
	"sync/atomic"
	"time"

	apierrors "k8s.io/apimachinery/pkg/api/errors"
	metav1 "k8s.io/apimachinery/pkg/apis/meta/v1"
	"k8s.io/apimachinery/pkg/types"

	"github.com/telo-operator/telo-operator/internal/revision"
)

const (
	writeTimeout = 30 * time.Second
	// deposedFor is longer than a manager outlives its lease. One that still runs then is the leader.
	deposedFor = time.Minute
	// fenceLife is how long a write covers the actions that wait for their turn. It is well within a lease.
	fenceLife = 2 * time.Second
	maxTries  = 3
)

// ErrDeposed refuses the writes of a manager whose ledger another has claimed.
var ErrDeposed = errors.New("another manager has claimed it")

// ErrArrived is for a ledger that has been restored since it was opened as a new one. Nothing has been
// done under the new one, so it is opened again.
var ErrArrived = errors.New("its ledger has just been restored")

var errClosed = errors.New("the application is gone")

// Ledger is the ledger of one application. It is safe for concurrent use.
type Ledger struct {
	store        *Store
	namespaceUID types.UID
	key          types.NamespacedName
	head         atomic.Pointer[Head]
	turns        turns
	queue        queue
	closed       atomic.Bool
	// marked is set once the application has its mark, and marking is held while that is written.
	marked  atomic.Bool
	marking sync.Mutex
	// fencedAt is when the last write began, if it has succeeded.
	fencedAt atomic.Pointer[time.Time]

	// mu is held while writing, and guards the rest.
	mu sync.Mutex
	// version and secretUID are those of the head's Secret, and empty while there is none.
	version   string
	secretUID types.UID
	// examined is the last version by somebody else that Mend has looked into.
	examined string
	// opening is set during the write that claims it.
	opening bool
	// doubted is set when the Secret may differ from head, so that no write may be skipped.
	doubted   bool
	deposedAt time.Time
	// stored has the revisions that exist as Secrets, with their content once it has been at hand.
	stored map[string]*revision.Revision
	// strays are the names of Secrets to delete, unless the head needs them.
	strays map[string]bool
}

func newLedger(store *Store, key types.NamespacedName, head *Head, secret metav1.ObjectMeta, namespace types.UID) *Ledger {
	l := &Ledger{
		store: store, key: key, namespaceUID: namespace, version: secret.ResourceVersion, secretUID: secret.UID,
		stored: map[string]*revision.Revision{},
	}
	l.head.Store(head)
	for id := range head.revisions() {
		l.stored[id] = nil
	}
	return l
}

// Head returns the present state, which the caller must not change. It never blocks.
func (l *Ledger) Head() *Head { return l.head.Load() }

// Revision returns a revision that the ledger keeps, or nil if it keeps none with that id.
func (l *Ledger) Revision(ctx context.Context, id string) (*revision.Revision, error) {
	l.mu.Lock()
	defer l.mu.Unlock()
	known, kept := l.stored[id]
	if !kept && l.Head().revisions()[id] {
		// A restore may bring it after the head.
		cached, _ := l.store.secretsOf(ctx, l.key)
		kept = cached[revisionName(l.key, id)]
	}
	if !kept || known != nil {
		return known, nil
	}
	found, _, err := read(ctx, l.store, revisionName(l.key, id), revisionKey, revision.Open)
	if apierrors.IsNotFound(err) || errors.Is(err, errUnreadable) {
		delete(l.stored, id) // A boot that has its content stores it again.
	} else if err == nil {
		l.stored[id] = found
	}
	return found, err
}

// Close keeps a late request from writing the ledger of an application that is gone. It waits for a
// write that is under way.
func (l *Ledger) Close() {
	l.closed.Store(true)
	l.Grant("", false)
	l.mu.Lock()
	defer l.mu.Unlock()
	l.turns.headChanged()
}

func (l *Ledger) setHead(head *Head) {
	l.head.Store(head)
	l.turns.headChanged()
}

// Record commits a change. Any of the given revisions that the new head needs is stored first.
func (l *Ledger) Record(ctx context.Context, change Change, revisions ...*revision.Revision) error {
	if drop, drops := change.(DropPermits); drops {
		// An undo that is under way here has written its permit, and may not have told its runner yet.
		change = slices.DeleteFunc(slices.Clone(drop), func(p Permit) bool { return l.turns.isTaken(p.Effect) })
	}
	return l.update(ctx, change.Apply, revisions...)
}

// Restock stores a revision again that the head needs, and whose Secret was lost.
func (l *Ledger) Restock(ctx context.Context, lost *revision.Revision) error {
	return l.update(ctx, changeNothing, lost)
}

// fence commits a change that comes before some action, with a write even if nothing changes.
func (l *Ledger) fence(ctx context.Context, change func(*Head) error, revisions ...*revision.Revision) error {
	return l.commit(ctx, &request{change: change, revisions: revisions, fences: true})
}

// confirm is the fence of one object among many. It writes only if no write has begun and succeeded
// since a moment, or the last is so long ago that another manager may lead by now.
func (l *Ledger) confirm(ctx context.Context, since time.Time) error {
	if at := l.fencedAt.Load(); at != nil && at.After(since) && time.Since(*at) < fenceLife && !l.closed.Load() {
		return nil
	}
	return l.commit(ctx, &request{change: changeNothing, fences: true, ofObject: true})
}

// update commits a change, which may be called more than once. Any of the given revisions that the
// new head needs is stored first.
func (l *Ledger) update(ctx context.Context, change func(*Head) error, revisions ...*revision.Revision) error {
	return l.commit(ctx, &request{change: change, revisions: revisions})
}

// writeBatch returns the errors of the changes that were refused, and that of the write of the others.
func (l *Ledger) writeBatch(ctx context.Context, batch []*request) (map[*request]error, error) {
	ctx, cancel := context.WithTimeout(ctx, writeTimeout)
	defer cancel()
	l.mu.Lock()
	defer l.mu.Unlock()
	if l.closed.Load() {
		return nil, errClosed
	}
	var revisions []*revision.Revision
	for _, r := range batch {
		revisions = append(revisions, r.revisions...)
	}
	for try := 1; ; try++ {
		next, refusals := applyBatch(l.Head(), batch)
		if len(refusals) == len(batch) {
			return refusals, nil
		}
		l.doubted = l.doubted || slices.ContainsFunc(batch, func(r *request) bool { return r.fences && refusals[r] == nil })
		err := l.write(ctx, next, revisions)
		if raced := apierrors.IsConflict(err) || apierrors.IsAlreadyExists(err) || apierrors.IsNotFound(err); raced && try < maxTries {
			if revisions, err = l.catchUp(ctx, revisions); err == nil {
				continue
			}
		}
		if err != nil {
			l.fencedAt.Store(nil)
			err = fmt.Errorf("cannot write the ledger's Secret %s/%s: %w", l.store.namespace, headName(l.key), err)
		}
		return refusals, err
	}
}

// isFinal tells the failures after which this manager's changes are of no use.
func isFinal(err error) bool { return errors.Is(err, ErrDeposed) || errors.Is(err, errClosed) }

func (l *Ledger) write(ctx context.Context, next *Head, revisions []*revision.Revision) error {
	needed := next.revisions()
	for _, given := range revisions {
		if _, stored := l.stored[given.ID]; needed[given.ID] && !stored {
			if err := l.save(ctx, given); err != nil {
				return err
			}
		}
	}
	if !l.doubted && reflect.DeepEqual(next, l.Head()) {
		return nil
	}
	isNew, hadUID := l.version == "", next.SecretUID != ""
	if err := l.put(ctx, next); err != nil {
		return err
	}
	// The head can name its Secret only once that exists. A first intent is soon followed by its result.
	// If this write fails, the change is committed all the same.
	if isNew && (hadUID || next.Ready != "") {
		_ = l.put(ctx, next.Clone())
	}
	l.collect(ctx, needed)
	return nil
}

// put writes the head's Secret, if that is still as this manager last saw it.
func (l *Ledger) put(ctx context.Context, next *Head) error {
	next.Holder, next.NamespaceUID, next.SecretUID = l.store.holder, l.namespaceUID, l.secretUID
	data, err := next.encode()
	if err != nil {
		return err
	}
	secret, began := l.store.secret(l.key, headName(l.key), headKey, data), time.Now()
	if secret.ResourceVersion = l.version; l.version == "" {
		err = l.store.clients.Cached.Create(ctx, secret)
	} else {
		err = l.store.clients.Cached.Update(ctx, secret)
	}
	l.doubted = err != nil
	if err != nil {
		return err
	}
	l.version, l.secretUID, l.deposedAt = secret.ResourceVersion, secret.UID, time.Time{}
	l.fencedAt.Store(&began)
	l.setHead(next)
	return nil
}

// catchUp finds out why a write did not meet the Secret that it expected, and prepares the next try.
func (l *Ledger) catchUp(ctx context.Context, revisions []*revision.Revision) ([]*revision.Revision, error) {
	found, secret, err := l.store.readHead(ctx, l.key)
	switch {
	case apierrors.IsNotFound(err):
		// Somebody deleted it, and perhaps the revisions too. What is in memory is written again.
		for id, known := range l.stored {
			if known != nil {
				revisions = append(revisions, known)
				delete(l.stored, id)
			}
		}
	case err != nil:
		return nil, err
	case found.UID != l.Head().UID && (l.opening || l.version == "" && len(l.Head().Effects) == 0):
		return nil, ErrArrived
	case found.UID != l.Head().UID && l.isAlive(ctx):
		// A restore has written another application's head over this one's.
		if err := l.store.setAside(ctx, l.key, found); err != nil {
			return nil, err
		}
	case found.UID != l.Head().UID:
		return nil, ErrDeposed
	case found.Holder == l.store.holder:
	case found.Holder == l.Head().Holder || !l.deposedAt.IsZero() && time.Since(l.deposedAt) > deposedFor:
		l.setHead(found)
	default:
		if l.deposedAt.IsZero() {
			l.deposedAt = time.Now()
		}
		return nil, ErrDeposed
	}
	l.version, l.secretUID = secret.ResourceVersion, secret.UID
	return revisions, nil
}

// isAlive tells a head that was restored from one that a later manager has written for a successor.
func (l *Ledger) isAlive(ctx context.Context) bool {
	live := applicationStub(l.key)
	return l.store.clients.Live.Get(ctx, l.key, live) == nil && live.UID == l.Head().UID
}

func (l *Ledger) save(ctx context.Context, given *revision.Revision) error {
	secret := l.store.secret(l.key, revisionName(l.key, given.ID), revisionKey, given.Archive)
	l.strays[secret.Name] = true
	err := l.store.clients.Cached.Create(ctx, secret)
	if apierrors.IsAlreadyExists(err) {
		err = l.store.clients.Cached.Update(ctx, secret)
	}
	if err == nil {
		l.stored[given.ID] = given
	}
	return err
}

// collect deletes the revisions that are no longer needed. One that stays is tried after the next write.
func (l *Ledger) collect(ctx context.Context, needed map[string]bool) {
	for id := range l.stored {
		l.strays[revisionName(l.key, id)] = true
		if !needed[id] {
			delete(l.stored, id)
		}
	}
	delete(l.strays, headName(l.key))
	for id := range needed {
		delete(l.strays, revisionName(l.key, id))
	}
	maps.DeleteFunc(l.strays, func(name string, _ bool) bool { return l.store.delete(ctx, name) == nil })
}
