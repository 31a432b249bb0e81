package standard

import (
	"github.com/telo-operator/telo-operator/kernel"
	"github.com/telo-operator/telo-operator/modules/crud"
	"github.com/telo-operator/telo-operator/modules/kvstoresql"
	"github.com/telo-operator/telo-operator/modules/postgres"
	"github.com/telo-operator/telo-operator/modules/sql"
	"github.com/telo-operator/telo-operator/modules/sqlite"
	"github.com/telo-operator/telo-operator/modules/sqlrepository"
)

func data() []kernel.Module {
	return []kernel.Module{
		sql.Module, sql.Legacy, sqlite.Module, sqlite.Legacy, postgres.Module, postgres.Legacy,
		sqlrepository.Module, sqlrepository.Legacy, crud.Module, kvstoresql.Module,
	}
}
