// Package durablelocal runs workflows whose progress is kept in a Journal, which another module supplies.
package durablelocal

import (
	"context"
	_ "embed"

	"github.com/telo-operator/telo-operator/internal/modules/durable"
	"github.com/telo-operator/telo-operator/kernel"
	"github.com/telo-operator/telo-operator/kernel/fault"
)

//go:embed telo.yaml
var manifest string

// Module is the module "durable-local".
var Module = kernel.Module{
	Name:     "durable-local",
	Versions: "<0.8.0",
	Manifest: manifest,
	Controllers: map[string]kernel.Controller{
		"Workflow": kernel.Configured(newWorkflow),
		"Resumer":  kernel.Configured(newResumer),
		"Schedule": kernel.Configured(newSchedule),
		"Deliver":  kernel.Configured(newDeliver),
		"Status":   aboutRun(status),
		"Result":   aboutRun(result),
		"Cancel":   aboutRun(cancel),
		"Resume":   aboutRun(resume),
	},
}

// runKey names a run in the log.
const runKey = "durable.run"

func runID(written any) (string, error) {
	id, err := durable.Key(written)
	if err != nil {
		return "", fault.Throw("ERR_DURABLE_RUN_ID_INVALID", "the id of a run %w", err)
	}
	return id, nil
}

// unavailable classifies an error of the journal, unless the call was cancelled or has met a limit.
func unavailable(ctx context.Context, err error) error {
	if err == nil || ctx.Err() != nil || fault.CodeOf(err) == fault.LimitExceeded {
		return err
	}
	return fault.Throw("ERR_DURABLE_JOURNAL_UNAVAILABLE", "the journal failed: %w", err)
}
