// Package standard lists the modules that both binaries carry.
package standard

import (
	"github.com/telo-operator/telo-operator/kernel"
	"github.com/telo-operator/telo-operator/modules/assert"
	"github.com/telo-operator/telo-operator/modules/cache"
	"github.com/telo-operator/telo-operator/modules/cachememory"
	"github.com/telo-operator/telo-operator/modules/cacheredis"
	"github.com/telo-operator/telo-operator/modules/codec"
	"github.com/telo-operator/telo-operator/modules/collection"
	"github.com/telo-operator/telo-operator/modules/config"
	"github.com/telo-operator/telo-operator/modules/console"
	"github.com/telo-operator/telo-operator/modules/crud"
	"github.com/telo-operator/telo-operator/modules/crypto"
	"github.com/telo-operator/telo-operator/modules/datamodel"
	"github.com/telo-operator/telo-operator/modules/effect"
	"github.com/telo-operator/telo-operator/modules/fs"
	"github.com/telo-operator/telo-operator/modules/gzip"
	"github.com/telo-operator/telo-operator/modules/httpclient"
	"github.com/telo-operator/telo-operator/modules/httpdispatch"
	"github.com/telo-operator/telo-operator/modules/httpserver"
	"github.com/telo-operator/telo-operator/modules/idempotency"
	"github.com/telo-operator/telo-operator/modules/javascript"
	"github.com/telo-operator/telo-operator/modules/jose"
	"github.com/telo-operator/telo-operator/modules/kube"
	"github.com/telo-operator/telo-operator/modules/kvstore"
	"github.com/telo-operator/telo-operator/modules/kvstorememory"
	"github.com/telo-operator/telo-operator/modules/kvstoreredis"
	"github.com/telo-operator/telo-operator/modules/kvstoresql"
	"github.com/telo-operator/telo-operator/modules/lease"
	"github.com/telo-operator/telo-operator/modules/multipart"
	"github.com/telo-operator/telo-operator/modules/ndjsoncodec"
	"github.com/telo-operator/telo-operator/modules/octetcodec"
	"github.com/telo-operator/telo-operator/modules/plaintextcodec"
	"github.com/telo-operator/telo-operator/modules/postgres"
	"github.com/telo-operator/telo-operator/modules/ratelimit"
	"github.com/telo-operator/telo-operator/modules/recordstream"
	"github.com/telo-operator/telo-operator/modules/run"
	"github.com/telo-operator/telo-operator/modules/scheduler"
	"github.com/telo-operator/telo-operator/modules/shell"
	"github.com/telo-operator/telo-operator/modules/sql"
	"github.com/telo-operator/telo-operator/modules/sqlite"
	"github.com/telo-operator/telo-operator/modules/sqlrepository"
	"github.com/telo-operator/telo-operator/modules/ssecodec"
	"github.com/telo-operator/telo-operator/modules/starlark"
	"github.com/telo-operator/telo-operator/modules/stream"
	"github.com/telo-operator/telo-operator/modules/tar"
	"github.com/telo-operator/telo-operator/modules/test"
	"github.com/telo-operator/telo-operator/modules/timer"
	"github.com/telo-operator/telo-operator/modules/types"
	"github.com/telo-operator/telo-operator/modules/yaml"
)

// Modules returns the standard library.
func Modules() []kernel.Module {
	return []kernel.Module{
		assert.Module,
		cache.Module,
		cachememory.Module,
		cacheredis.Module,
		codec.Module,
		collection.Module,
		config.Module,
		console.Module,
		crud.Module,
		crypto.Module,
		datamodel.Module,
		effect.Module,
		fs.Module,
		gzip.Module,
		httpclient.Module,
		httpdispatch.Module,
		httpserver.Module,
		idempotency.Module,
		javascript.Module,
		jose.Module,
		kube.Module,
		kvstore.Module,
		kvstorememory.Module,
		kvstoreredis.Module,
		kvstoresql.Module,
		lease.Module,
		multipart.Module,
		ndjsoncodec.Module,
		octetcodec.Module,
		plaintextcodec.Module,
		postgres.Module, postgres.Legacy,
		ratelimit.Module,
		recordstream.Module,
		run.Module,
		scheduler.Module,
		shell.Module,
		sql.Module,
		sqlite.Module, sqlite.Legacy,
		sqlrepository.Module,
		ssecodec.Module,
		starlark.Module,
		stream.Module,
		tar.Module,
		test.Module,
		timer.Module,
		types.Module,
		yaml.Module,
	}
}
