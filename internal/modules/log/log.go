// Package log lets a manifest write structured records.
package log

import (
	"context"
	_ "embed"
	"log/slog"

	"github.com/telo-operator/telo-operator/kernel"
	"github.com/telo-operator/telo-operator/kernel/expr"
	"github.com/telo-operator/telo-operator/kernel/fault"
	"github.com/telo-operator/telo-operator/kernel/logging"
	"github.com/telo-operator/telo-operator/kernel/value"
)

//go:embed telo.yaml
var manifest string

// Module is the module "log".
var Module = kernel.Module{
	Name:        "log",
	Versions:    "<0.4.0",
	Manifest:    manifest,
	Controllers: map[string]kernel.Controller{"Emit": newEmit},
}

type entry struct {
	Level      logging.Level
	Message    string
	Attributes *value.Map
}

func newEmit(_ context.Context, r *kernel.Resource) (kernel.Instance, error) {
	log := r.Log()
	return kernel.Func[entry](func(ctx context.Context, written entry) (any, error) {
		level := slog.Level(written.Level)
		if !log.Enabled(ctx, level) {
			return value.NewMap(0), nil
		}
		// Sinks must be able to write the record, so a stream or a resource is refused here.
		attributes := written.Attributes.Clone()
		encoded, err := value.AppendJSONCharged(nil, attributes, expr.Charge(ctx))
		if fault.CodeOf(err) == fault.LimitExceeded {
			return nil, err
		}
		if err != nil {
			return nil, fault.Throw(fault.InputInvalid, "attributes: %w", err)
		}
		// The search for secrets goes through every byte.
		if err := expr.Spend(ctx, int64(len(encoded)+len(written.Message)), 0); err != nil {
			return nil, err
		}
		// A log that cannot be written must not fail a call.
		_ = log.Emit(ctx, logging.Record{Time: r.Host().Clock.Now(), Level: level, Message: written.Message, Attributes: attributes})
		return value.NewMap(0), nil
	}), nil
}
