// Package lease lets one caller at a time run a body for a key.
package lease

import (
	"context"
	_ "embed"
	"errors"
	"fmt"
	"sync"
	"time"

	"github.com/google/uuid"

	"github.com/telo-operator/telo-operator/internal/modules/internal/tick"
	"github.com/telo-operator/telo-operator/internal/modules/kvstore"
	"github.com/telo-operator/telo-operator/kernel"
	"github.com/telo-operator/telo-operator/kernel/fault"
	"github.com/telo-operator/telo-operator/kernel/value"
)

//go:embed telo.yaml
var manifest string

// Module is the module "lease".
var Module = kernel.Module{
	Name:        "lease",
	Versions:    ">=0.6.0 <0.16.0",
	Manifest:    manifest,
	Controllers: map[string]kernel.Controller{"Critical": kernel.Configured(newCritical)},
	Checks:      map[string]kernel.Check{"Critical": kernel.CheckDurations("ttl")},
}

// renewals is how often a running body renews its lease within one ttl.
const renewals = 3

var errLost = errors.New("the lease could not be renewed in time, so its body was cancelled")

type config struct {
	Store, Invoke *kernel.Ref
	TTL           time.Duration `telo:"ttl"`
	Detach        bool
}

type critical struct {
	config
	r     *kernel.Resource
	store kvstore.Store
	// running holds the *detached body of each key.
	running sync.Map
}

type detached struct {
	holder string
	cancel context.CancelFunc
}

type request struct {
	Op, Key string
	Holder  *string
	Inputs  *value.Map
}

func newCritical(_ context.Context, r *kernel.Resource, config config) (kernel.Instance, error) {
	store, err := kernel.As[kvstore.Store](config.Store)
	c := &critical{config: config, r: r, store: store}
	return kernel.Func[request](c.call), err
}

func (c *critical) call(ctx context.Context, asked request) (any, error) {
	switch {
	case asked.Key == "":
		c.r.Logger().Warn("Refused a call whose key is empty")
		return value.MapOf("acquired", false), nil
	case asked.Op == "cancel":
		return c.cancel(asked), nil
	case asked.Holder == nil:
		asked.Holder = new(uuid.NewString())
	}
	key := "lease:" + c.r.Name() + ":" + asked.Key
	if ours, err := tick.Claim(ctx, c.store, key, c.TTL); !ours {
		return value.MapOf("acquired", false, "holder", nil), err
	}
	claim, occupant, err := kvstore.Take(ctx, c.store, key, *asked.Holder, c.TTL)
	switch {
	case err != nil:
		return nil, err
	case occupant.Settled:
		return nil, fmt.Errorf("the lease's key %q holds a settled result: another user of the store has keys that start with 'lease:'", asked.Key)
	case claim == nil:
		c.r.Logger().Debug("The lease is taken", "lease.key", asked.Key, "lease.holder", occupant.Holder)
		return value.MapOf("acquired", false, "holder", occupant.Holder), nil
	case c.Detach:
		return value.MapOf("acquired", true, "holder", nil), c.detach(ctx, claim, asked)
	}
	defer c.release(ctx, claim, asked.Key)
	result, err := c.runHolding(ctx, claim, asked)
	return value.MapOf("acquired", true, "holder", nil, "result", result), err
}

// runHolding runs the body and renews its lease. If the lease is lost all the same, because the store could
// not be reached in time, it cancels the body: the next holder may have started.
func (c *critical) runHolding(ctx context.Context, claim *kvstore.Claim, asked request) (any, error) {
	// A cancelled body may still be cleaning up, and keeps its lease until it has.
	running, stop := context.WithCancel(context.WithoutCancel(ctx))
	ctx, cancel := context.WithCancelCause(ctx)
	defer cancel(nil)
	var renewer sync.WaitGroup
	defer renewer.Wait()
	defer stop()
	renewer.Go(func() {
		if !c.renew(running, claim, asked.Key) {
			cancel(errLost)
		}
	})
	result, err := c.r.InvokeInZone(ctx, "invoke", c.Invoke, asked.Inputs)
	if err != nil && errors.Is(context.Cause(ctx), errLost) {
		return nil, errLost
	}
	return result, err
}

// renew keeps a lease until ctx ends, and reports whether it could.
func (c *critical) renew(ctx context.Context, claim *kvstore.Claim, key string) bool {
	clock := c.r.Host().Clock
	expires := clock.Now().Add(c.TTL)
	for clock.Sleep(ctx, max(c.TTL/renewals, time.Millisecond)) == nil {
		began := clock.Now()
		switch held, err := claim.Renew(ctx); {
		case held:
			expires = began.Add(c.TTL)
		case err == nil || !clock.Now().Before(expires):
			return false
		default:
			c.r.Logger().Warn("Could not renew a lease", "lease.key", key, "error", err.Error())
		}
	}
	return true
}

func (c *critical) detach(ctx context.Context, claim *kvstore.Claim, asked request) error {
	// The body can be cancelled as soon as this call returns, which may be before it has started.
	cancelled, cancel := context.WithCancel(context.Background())
	body := &detached{holder: *asked.Holder, cancel: cancel}
	c.running.Store(asked.Key, body)
	finish := func(ctx context.Context) {
		// If the lease has expired, the entry may be that of the next holder.
		c.running.CompareAndDelete(asked.Key, body)
		c.release(ctx, claim, asked.Key)
	}
	err := c.r.Detach(func(ctx context.Context) error {
		defer finish(ctx)
		ctx, stop := context.WithCancelCause(ctx)
		defer stop(nil)
		defer context.AfterFunc(cancelled, func() { stop(fault.Throw(fault.Cancelled, "the holder of the lease was cancelled by a caller")) })()
		_, err := c.runHolding(ctx, claim, asked)
		if cancelled.Err() != nil && fault.CodeOf(err) == fault.Cancelled {
			return nil
		}
		return err
	})
	if err != nil {
		finish(ctx)
	}
	return err
}

func (c *critical) cancel(asked request) *value.Map {
	found, _ := c.running.Load(asked.Key)
	body, running := found.(*detached)
	if !running {
		return value.MapOf("acquired", false, "cancelled", false)
	}
	matches := asked.Holder == nil || *asked.Holder == body.holder
	if matches {
		c.r.Logger().Info("Cancelling the holder of a lease", "lease.key", asked.Key, "lease.holder", body.holder)
		body.cancel()
	}
	return value.MapOf("acquired", false, "cancelled", matches, "holder", body.holder)
}

// release does not fail the call: the body's outcome stands, and the lease ends by itself.
func (c *critical) release(ctx context.Context, claim *kvstore.Claim, key string) {
	if err := claim.Release(ctx); err != nil {
		c.r.Logger().Warn("Could not free a lease before its ttl", "lease.key", key, "error", err.Error())
	}
}
