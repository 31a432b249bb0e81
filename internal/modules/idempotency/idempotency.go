// Package idempotency runs work once for each key, and replays its result.
package idempotency

import (
	"context"
	_ "embed"
	"fmt"
	"sync"
	"time"

	"github.com/google/uuid"

	"github.com/telo-operator/telo-operator/internal/modules/kvstore"
	"github.com/telo-operator/telo-operator/kernel"
	"github.com/telo-operator/telo-operator/kernel/fault"
	"github.com/telo-operator/telo-operator/kernel/value"
)

//go:embed telo.yaml
var manifest string

// Module is the module "idempotency".
var Module = kernel.Module{
	Name:        "idempotency",
	Versions:    "<0.13.0",
	Manifest:    manifest,
	Controllers: map[string]kernel.Controller{"Once": kernel.Configured(newOnce)},
	Checks:      map[string]kernel.Check{"Once": kernel.CheckDurations("claimTtl", "ttl")},
}

// renewals is how often a claim is renewed in its own time, so that one renewal may fail.
const renewals = 3

type config struct {
	Store, Invoke *kernel.Ref
	ClaimTTL      time.Duration `telo:"claimTtl"`
	TTL           time.Duration `telo:"ttl"`
}

type once struct {
	config
	r     *kernel.Resource
	store kvstore.Store
}

type request struct {
	Key    string
	Inputs *value.Map
}

func newOnce(_ context.Context, r *kernel.Resource, config config) (kernel.Instance, error) {
	store, err := kernel.As[kvstore.Store](config.Store)
	return kernel.Func[request](once{config: config, r: r, store: store}.call), err
}

func (o once) call(ctx context.Context, asked request) (any, error) {
	claim, occupant, err := kvstore.Take(ctx, o.store, asked.Key, uuid.NewString(), o.ClaimTTL)
	switch {
	case err != nil:
		return nil, err
	case claim != nil:
		// A body that is cut halfway would do its first half again on the retry.
		return o.r.Outlast(ctx, func(ctx context.Context) (any, error) { return o.execute(ctx, claim, asked) })
	case occupant.Settled:
		o.r.Logger().Info("Replayed a result", "idempotency.key", asked.Key)
		return value.MapOf("executed", false, "state", "replayed", "result", occupant.Result), nil
	}
	o.r.Logger().Info("Another call is running the body", "idempotency.key", asked.Key, "idempotency.holder", occupant.Holder)
	return value.MapOf("executed", false, "state", "in-flight", "holder", occupant.Holder), nil
}

func (o once) execute(ctx context.Context, claim *kvstore.Claim, asked request) (any, error) {
	result, err := o.runRenewing(ctx, claim, asked)
	if err != nil {
		if refusal := claim.Release(ctx); refusal != nil {
			o.r.Logger().Warn("Could not free the key of a failed call before claimTtl", "idempotency.key", asked.Key, "error", refusal.Error())
		}
		return nil, err
	}
	// The work is done, so from here on the key is never freed: that would invite a second run.
	switch held, err := claim.Settle(ctx, result, o.TTL); {
	case err != nil:
		return nil, fmt.Errorf("the body of '%s' has run, but its result could not be recorded: %w", o.r.Name(), err)
	case !held:
		o.r.Logger().Error("A claim expired while its body ran", "idempotency.key", asked.Key)
		return nil, fault.Throw("ERR_CLAIM_LOST",
			"the body of '%s' has run, but its claim on %q was no longer held, so it may run again: raise claimTtl", o.r.Name(), asked.Key)
	}
	return value.MapOf("executed", true, "state", "fresh", "result", result), nil
}

// runRenewing runs the body and keeps its claim alive. No renewal is under way when it returns.
func (o once) runRenewing(ctx context.Context, claim *kvstore.Claim, asked request) (any, error) {
	// A cancelled body may still be cleaning up, and keeps its key until it has.
	running, stop := context.WithCancel(context.WithoutCancel(ctx))
	var renewer sync.WaitGroup
	defer renewer.Wait()
	defer stop()
	renewer.Go(func() {
		for o.r.Host().Clock.Sleep(running, max(o.ClaimTTL/renewals, time.Millisecond)) == nil {
			if held, err := claim.Renew(running); err != nil {
				o.r.Logger().Warn("Could not renew a claim", "idempotency.key", asked.Key, "error", err.Error())
			} else if !held {
				return
			}
		}
	})
	return o.r.InvokeInZone(ctx, "invoke", o.Invoke, asked.Inputs)
}
