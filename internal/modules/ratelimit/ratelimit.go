// Package ratelimit limits requests and spending. The store decides each call in one step, so the
// limits hold for parallel calls and across replicas.
package ratelimit

import (
	"context"
	_ "embed"
	"errors"
	"math"
	"time"

	"github.com/telo-operator/telo-operator/internal/modules/cache"
	"github.com/telo-operator/telo-operator/kernel"
	"github.com/telo-operator/telo-operator/kernel/value"
)

//go:embed telo.yaml
var manifest string

// Module is the module "rate-limit".
var Module = kernel.Module{
	Name:     "rate-limit",
	Versions: "<0.16.0",
	Manifest: manifest,
	Controllers: map[string]kernel.Controller{
		"Guard":  controller(limiter.guard),
		"Budget": controller(limiter.budget),
	},
	Checks: map[string]kernel.Check{"Guard": kernel.CheckDurations("window"), "Budget": kernel.CheckDurations("window")},
}

type config struct {
	Store  *kernel.Ref
	Limit  int64
	Window time.Duration
}

type limiter struct {
	config
	r     *kernel.Resource
	store cache.Store
}

type request struct {
	Op, Key  string
	Amount   int64
	Reserved *int64
}

func controller(decide func(limiter, context.Context, request) (*value.Map, error)) kernel.Controller {
	return kernel.Configured(func(_ context.Context, r *kernel.Resource, config config) (kernel.Instance, error) {
		store, err := kernel.As[cache.Store](config.Store)
		config.Limit = min(config.Limit, cache.MaxCount)
		l := limiter{config: config, r: r, store: store}
		return kernel.Func[request](func(ctx context.Context, asked request) (any, error) {
			if asked.Key == "" {
				r.Logger().Warn("Refused a call whose key is empty")
			}
			return decide(l, ctx, asked)
		}), err
	})
}

func (l limiter) guard(ctx context.Context, asked request) (*value.Map, error) {
	if asked.Key == "" {
		return refusal(l.Window), nil
	}
	admission, err := l.store.Admit(ctx, "ratelimit:"+l.r.Identity()+":"+asked.Key, l.Limit, l.Window)
	if err != nil {
		return nil, err
	}
	if !admission.Admitted {
		l.r.Logger().Debug("Over the rate limit", "ratelimit.key", asked.Key)
		return refusal(admission.Wait), nil
	}
	return l.permission(admission.Count), nil
}

func (l limiter) budget(ctx context.Context, asked request) (*value.Map, error) {
	if asked.Key == "" {
		return refusal(l.Window).With("reserved", int64(0)), nil
	}
	key := "budget:" + l.r.Identity() + ":" + asked.Key
	if asked.Op == "settle" {
		return l.settle(ctx, key, asked)
	}
	total, added, err := l.store.Add(ctx, key, asked.Amount, l.Limit, l.Window)
	if err != nil {
		return nil, err
	}
	if !added {
		l.r.Logger().Debug("Over the budget", "ratelimit.key", asked.Key, "ratelimit.requested", asked.Amount)
		return refusal(l.Window).With("reserved", int64(0)), nil
	}
	return l.permission(total).With("reserved", asked.Amount), nil
}

// settle may take the total above the limit: the cost has been incurred.
func (l limiter) settle(ctx context.Context, key string, asked request) (*value.Map, error) {
	if asked.Reserved == nil {
		return nil, errors.New("'settle' requires 'reserved', as the matching 'reserve' returned it")
	}
	total, added, err := l.store.Add(ctx, key, asked.Amount-*asked.Reserved, cache.MaxCount, l.Window)
	if err == nil && !added {
		err = errors.New("the amount is too large to count")
	}
	return value.MapOf("settled", true, "total", total), err
}

func (l limiter) permission(used int64) *value.Map {
	return value.MapOf("allowed", true, "remaining", l.Limit-used, "retryAfter", int64(0))
}

func refusal(wait time.Duration) *value.Map {
	return value.MapOf("allowed", false, "remaining", int64(0), "retryAfter", max(int64(math.Ceil(wait.Seconds())), 1))
}
