// Package crud serves a table as a REST API. Its routes are in telo.yaml, and their SQL is here.
package crud

import (
	_ "embed"
	"errors"
	"net/http"
	"strings"

	"github.com/telo-operator/telo-operator/internal/modules/sql"
	"github.com/telo-operator/telo-operator/kernel"
	"github.com/telo-operator/telo-operator/kernel/fault"
	"github.com/telo-operator/telo-operator/kernel/program"
)

//go:embed telo.yaml
var manifest string

// Module is the module "crud".
var Module = kernel.Module{
	Name:     "crud",
	Versions: servedVersions,
	Manifest: manifest,
	Controllers: map[string]kernel.Controller{
		"Collection": newCollection,
		"Reader":     kernel.Configured(newReader),
		"Records":    kernel.Configured(newRecords),
		"Store":      kernel.Configured(newStore),
	},
	Checks: map[string]kernel.Check{"Collection": checkCollection, "Resource": checkResourceServed},
}

const idColumn = "id"

func checkResourceServed(declared *program.Resource) error {
	if !declared.Follows(resourceRemoved) {
		return nil
	}
	return fault.New("KIND_NOT_EXPORTED", "the module does not have this kind from %s on; use its `Collection` and `Api`", resourceRemoved.Version())
}

// refusalStatus returns the status for a write that the database refused because of what the client sent,
// and 0 for any other outcome.
func refusalStatus(err error) int {
	switch violated := sql.Violated(err); {
	case violated == sql.NotNull || violated == sql.Check || errors.Is(err, sql.ErrUnfit):
		return http.StatusBadRequest
	case violated != "":
		return http.StatusConflict
	}
	return 0
}

// columnOf turns dueDate into due_date.
func columnOf(property string) string {
	var column strings.Builder
	for _, r := range property {
		if 'A' <= r && r <= 'Z' {
			column.WriteByte('_')
		}
		column.WriteRune(r)
	}
	return strings.ToLower(column.String())
}
