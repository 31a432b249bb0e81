package standard

import (
	"github.com/telo-operator/telo-operator/kernel"
	"github.com/telo-operator/telo-operator/modules/sql"
	"github.com/telo-operator/telo-operator/modules/sqlite"
)

func data() []kernel.Module {
	return []kernel.Module{sql.Module, sql.Legacy, sqlite.Module, sqlite.Legacy}
}
