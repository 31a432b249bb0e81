package postgres_test

import (
	"fmt"
	"os"
	"testing"

	"github.com/stretchr/testify/assert"

	"github.com/telo-operator/telo-operator/internal/modules/postgres"
	"github.com/telo-operator/telo-operator/internal/modules/sql"
	"github.com/telo-operator/telo-operator/internal/modules/sql/sqltest"
	"github.com/telo-operator/telo-operator/kernel"
	"github.com/telo-operator/telo-operator/kernel/fault"
	"github.com/telo-operator/telo-operator/kernel/kerneltest"
)

// needing returns an application whose connection is over a need, which asks for some more.
func needing(t *testing.T, url, asks string) *kerneltest.Fixture {
	t.Helper()
	app := kerneltest.New(t, fmt.Sprintf(`kind: Telo.Application
metadata: { name: Test }
imports: { Postgres: builtin:postgres@0.12.1 }
needs:
  store: { kind: Postgres.DatabaseAccess, %s }
---
kind: Postgres.Connection
metadata: { name: db }
access: !ref store`, asks), sql.Module, postgres.Module)
	app.Host.Env["TELO_NEED_STORE__URL"] = url
	return app
}

func TestANeedIsComparedWithTheServer(t *testing.T) {
	url := sqltest.CreateDatabase(t, os.Getenv("TELO_TEST_POSTGRES_URL")).String()
	assert.NoError(t, needing(t, url, `version: ">=12.0.0"`).Run())
	assert.Regexp(t, `requires version >=999.0.0, and has \d\d\.\d+\.0`, fault.Describe(needing(t, url, `version: ">=999.0.0"`).Run()))

	inline := sqltest.Database{Engine: "postgres@0.12.1", Fields: fmt.Sprintf("access: { kind: Engine.DatabaseAccess, fields: { url: %q } }", url)}
	available := inline.Start(t, "").Rows("SELECT 1 FROM pg_available_extensions WHERE name = 'postgis'") != "[]"
	if err := needing(t, url, "features: [postgis]").Run(); available {
		assert.NoError(t, err)
	} else {
		assert.Contains(t, fault.Describe(err), "lacks postgis")
	}
}

func TestAnAddressThatIsWrongIsNoUnmetNeedAndStaysSecret(t *testing.T) {
	problem := fault.Describe(needing(t, "postgres://app:hunter2222@db.invalid/shop?sslmode=never", "").Run())
	assert.Contains(t, problem, "access: ")
	assert.NotContains(t, problem, "hunter2222")
	assert.NotContains(t, problem, kernel.NeedUnmet)
}
