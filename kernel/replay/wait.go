package replay

import (
	"cmp"
	"context"
	"strconv"
	"time"

	"github.com/telo-operator/telo-operator/kernel/fault"
	"github.com/telo-operator/telo-operator/kernel/value"
)

const (
	// Up to these lengths a sleep and the pause before a retry are spent in the process.
	briefSleep = 100 * time.Millisecond
	briefPause = 30 * time.Second
)

// Wait is where a branch of a run has parked.
type Wait struct {
	Path, Resource string
	// Until is zero if only a delivery ends the wait.
	Until time.Time
}

// Call returns the context for an attempt of the step's call. It first writes the buffered records, so that
// a later try reaches this same call. It parks the run instead if the worker is stopping. With nil it
// returns ctx.
func (c *Cursor) Call(ctx context.Context, retries int) (context.Context, error) {
	if c == nil {
		return ctx, nil
	}
	if err := c.run.flush(ctx); err != nil {
		return nil, err
	}
	if c.mayHandOver() {
		select {
		case <-c.run.options.Stopping:
			return nil, c.suspend(func(r *Report) { r.HandedOver = true })
		default:
		}
	}
	attempt := c.Below("")
	if retries > 0 {
		attempt.attempt += "#" + strconv.Itoa(c.depth) + "." + strconv.Itoa(retries)
	}
	return attempt.Onward(ctx), nil
}

func (c *Cursor) mayHandOver() bool { return !c.collapsed && c.noSuspend == "" }

// Retries returns how often the step has been retried in earlier tries of the run, after waiting for what is
// left of the last pause. The cursor may be nil.
func (c *Cursor) Retries(ctx context.Context, resource string) (retries int, _ error) {
	if c == nil {
		return 0, nil
	}
	for c.run.recall(c.pathOf(c.retrySegment(retries))) != nil {
		retries++
	}
	if retries == 0 {
		return 0, nil
	}
	return retries, c.Pause(ctx, resource, retries-1, 0)
}

// Pause records that an attempt has failed, and waits before the next. A long pause parks the run, if it may.
func (c *Cursor) Pause(ctx context.Context, resource string, retries int, length time.Duration) error {
	pinned, err := c.Pin(ctx, c.retrySegment(retries), func() (any, error) { return c.now().Add(length), nil })
	if err != nil {
		return err
	}
	until, _ := pinned.(time.Time)
	return c.wait(ctx, Wait{Path: c.path, Resource: resource, Until: until}, briefPause)
}

func (c *Cursor) retrySegment(retries int) string {
	return indexed("@retry", int64(retries)) + c.attempt
}

// Sleep parks the run until a time, which is computed once. It returns that time when it has come.
func (c *Cursor) Sleep(ctx context.Context, resource string, compute func() (time.Time, error)) (time.Time, error) {
	if err := c.maySuspend(resource); err != nil {
		return time.Time{}, err
	}
	pinned, err := c.Pin(ctx, "@until", func() (any, error) { return compute() })
	if err != nil {
		return time.Time{}, err
	}
	until, _ := pinned.(time.Time)
	return until, c.wait(ctx, Wait{Path: c.path, Resource: resource, Until: until}, briefSleep)
}

// wait parks the run until a time. If less than brief is left, or parking is forbidden here, it sleeps in the
// process instead. A worker that stops meanwhile parks the run if it may.
func (c *Cursor) wait(ctx context.Context, wait Wait, brief time.Duration) error {
	if err := c.run.flush(ctx); err != nil {
		return err
	}
	left := wait.Until.Sub(c.now())
	switch {
	case left <= 0:
		return nil
	case left >= brief && c.noSuspend == "":
		return c.park(wait)
	case !c.mayHandOver():
		return c.run.options.Clock.Sleep(ctx, left)
	}
	sleeping, wake := context.WithCancel(ctx)
	defer wake()
	go func() {
		select {
		case <-c.run.options.Stopping:
			wake()
		case <-sleeping.Done():
		}
	}()
	err := c.run.options.Clock.Sleep(sleeping, left)
	if err != nil && ctx.Err() == nil {
		return c.park(wait)
	}
	return err
}

// Await parks the run until a delivery comes for a token, or a deadline passes. Both are computed once, and
// the deadline may be zero.
func (c *Cursor) Await(ctx context.Context, resource string, open func() (token string, deadline time.Time, _ error)) (payload any, answered bool, _ error) {
	if err := c.maySuspend(resource); err != nil {
		return nil, false, err
	}
	entry, until, err := c.openWait(ctx, open)
	if err != nil {
		return nil, false, err
	}
	if entry.Token != "" {
		if until.IsZero() || c.now().Before(until) {
			return nil, false, c.park(Wait{Path: c.path, Resource: resource, Until: until})
		}
		entry.Answer, err = c.run.options.Store.Withdraw(entry.Path)
		if err != nil {
			return nil, false, c.run.haltOn(err)
		}
	}
	if entry.Answer == "" {
		return nil, false, nil
	}
	c.run.note(func(r *Report) { r.ReplayedSteps++ })
	answer, err := c.run.decode(ctx, entry.Answer)
	return answer.At("value"), true, err
}

// openWait returns the stored entry of a wait, and creates it the first time. Each attempt of a retried
// step has its own.
func (c *Cursor) openWait(ctx context.Context, open func() (string, time.Time, error)) (entry Entry, until time.Time, err error) {
	path := c.pathOf("@wait" + c.attempt)
	if recorded := c.run.recall(path); recorded != nil {
		fields, err := c.run.decode(ctx, recorded.Data)
		until, _ = fields.At("until").(time.Time)
		return *recorded, until, err
	}
	entry = Entry{Path: path, Kind: kindWait}
	entry.Token, until, err = open()
	if err != nil {
		return entry, until, err
	}
	fields := value.NewMap(1)
	if !until.IsZero() {
		fields.Set("until", until)
	}
	return entry, until, cmp.Or(c.keep(ctx, entry, fields), c.run.flush(ctx))
}

func (c *Cursor) maySuspend(resource string) error {
	if c.noSuspend != "" {
		return fault.Throw(SuspendForbidden, "'%s' cannot wait inside %s", resource, c.noSuspend)
	}
	return nil
}

func (c *Cursor) park(wait Wait) error {
	return c.suspend(func(r *Report) { r.Waits = append(r.Waits, wait) })
}

func (c *Cursor) suspend(note func(*Report)) error {
	c.run.note(note)
	for at := c; at != nil; at = at.parent {
		at.suspended.Store(true)
	}
	return errSuspended
}

func (c *Cursor) now() time.Time { return c.run.options.Clock.Now() }
