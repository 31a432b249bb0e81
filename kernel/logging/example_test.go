package logging_test

import (
	"context"
	"fmt"
	"log/slog"

	"github.com/telo-operator/telo-operator/kernel"
	"github.com/telo-operator/telo-operator/kernel/logging"
	"github.com/telo-operator/telo-operator/kernel/tracing"
	"github.com/telo-operator/telo-operator/kernel/value"
)

// printingSink is a destination of records, such as a module would pass to Resource.AttachLogSink.
type printingSink struct{}

func (printingSink) Wants(_ context.Context, level, threshold slog.Level) bool {
	return level >= threshold
}

func (printingSink) Write(_ context.Context, record logging.Record) error {
	attributes, err := value.Text(record.Attributes)
	fmt.Println(record.LevelName(), record.Name, record.Message, attributes)
	return err
}

// A sink gets only what the policy lets through, and no secrets.
func ExampleSink() {
	secrets := new(kernel.Redactor)
	secrets.Add("hunter2hunter2")
	policy, err := new(logging.Policy).Narrow(value.MapOf("level", "warn", "redact", value.MapOf("paths", []any{"card"})))
	if err != nil {
		panic(err)
	}
	router := logging.NewRouter(printingSink{}, secrets, new(tracing.Tracer))
	log := slog.New(router.Handler(logging.Origin{Kind: "Shop.Checkout", Name: "checkout"}, policy))

	log.Info("Charging")
	log.Warn("Declined", "card", "4242", "reply", "bad key hunter2hunter2")
	// Output: WARN checkout Declined {"card":"[redacted]","reply":"bad key [REDACTED]"}
}
