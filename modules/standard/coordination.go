package standard

import (
	"github.com/telo-operator/telo-operator/kernel"
	"github.com/telo-operator/telo-operator/modules/cache"
	"github.com/telo-operator/telo-operator/modules/cachememory"
	"github.com/telo-operator/telo-operator/modules/cacheredis"
	"github.com/telo-operator/telo-operator/modules/idempotency"
	"github.com/telo-operator/telo-operator/modules/kvstore"
	"github.com/telo-operator/telo-operator/modules/kvstorememory"
	"github.com/telo-operator/telo-operator/modules/kvstoreredis"
	"github.com/telo-operator/telo-operator/modules/lease"
	"github.com/telo-operator/telo-operator/modules/ratelimit"
	"github.com/telo-operator/telo-operator/modules/scheduler"
)

func coordination() []kernel.Module {
	return []kernel.Module{
		cache.Module, cachememory.Module, cacheredis.Module, ratelimit.Module,
		kvstore.Module, kvstorememory.Module, kvstoreredis.Module, idempotency.Module, lease.Module,
		scheduler.Module,
	}
}
