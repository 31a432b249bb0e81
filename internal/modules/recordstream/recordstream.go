// Package recordstream reduces, doubles, watches and keeps streams of records.
package recordstream

import (
	"context"
	_ "embed"
	"errors"
	"io"
	"sync/atomic"

	"github.com/telo-operator/telo-operator/internal/modules/internal/flow"
	"github.com/telo-operator/telo-operator/kernel"
	"github.com/telo-operator/telo-operator/kernel/fault"
	"github.com/telo-operator/telo-operator/kernel/value"
)

//go:embed telo.yaml
var manifest string

// Module is the module "record-stream".
var Module = kernel.Module{
	Name:     "record-stream",
	Versions: "<0.22.0",
	Manifest: manifest,
	Controllers: map[string]kernel.Controller{
		"ExtractText":        kernel.Configured(newExtractText),
		"Tee":                flow.Controller(split),
		"OnComplete":         kernel.Configured(newOnComplete),
		"EndHandler":         flow.Configured(watchEnd),
		"MemoryJournalStore": func(ctx context.Context, r *kernel.Resource) (kernel.Instance, error) { return newStore(ctx, r) },
		"Journal":            kernel.Configured(newJournal),
		"JournalClaim":       onJournal((*journal).claim),
		"JournalSink":        newJournalSink,
		"JournalSource":      newJournalSource,
		"JournalRead":        onJournal((*journal).read),
		"JournalCancel":      onJournal((*journal).cancelKey),
		"JournalRemoval":     onJournal((*journal).removeKey),
		"JournalExpiry":      onJournal((*journal).expire),
	},
	Checks: map[string]kernel.Check{"Journal": checkJournal},
}

type rules struct {
	Discriminator string
	Records       map[string]struct {
		Do    string
		Field *string
	}
}

type extractText struct{ flow.Stage }

func newExtractText(_ context.Context, r *kernel.Resource, config rules) (kernel.Instance, error) {
	for _, name := range r.Config().Map("records").Keys() {
		if rule := config.Records[name]; rule.Do != "drop" && rule.Field == nil {
			return nil, fault.Throw("ERR_INVALID_CONFIG", "records[%q]: the action %q requires `field`", name, rule.Do)
		}
	}
	return extractText{flow.Stage{Resource: r, Handle: func(_ context.Context, call flow.Call) (any, error) {
		return flow.Output(flow.Map(call.Input, func(item any) (any, error) { return config.apply(r, item) })), nil
	}}}, nil
}

func (e extractText) Snapshot() (*value.Map, error) {
	config := e.Resource.Config()
	return value.MapOf("discriminator", config.At("discriminator"), "records", config.At("records")), nil
}

func (c rules) apply(r *kernel.Resource, item any) (any, error) {
	record, isRecord := item.(*value.Map)
	if !isRecord {
		return nil, flow.Invalid(r, "items must be objects, not %s", value.TypeName(item))
	}
	name, isText := record.At(c.Discriminator).(string)
	if !isText {
		return nil, flow.Invalid(r, "a record is missing its discriminator %q, which must be a string", c.Discriminator)
	}
	rule, known := c.Records[name]
	switch {
	case !known:
		return nil, fault.Throw("ERR_UNKNOWN_RECORD", "'%s' has no entry in `records` for %s=%q", r.Name(), c.Discriminator, name)
	case rule.Do == "drop":
		return nil, nil
	case rule.Do == "throw":
		return nil, failureIn(record.At(*rule.Field))
	}
	text, isText := record.At(*rule.Field).(string)
	if !isText {
		return nil, flow.Invalid(r, "the field %q of a %q record must be a string, not %s", *rule.Field, name, value.TypeName(record.At(*rule.Field)))
	}
	return text, nil
}

func failureIn(field any) error {
	if details, _ := field.(*value.Map); details.Text("message") != "" {
		field = details.At("message")
	}
	message, err := value.Text(field)
	if err != nil {
		return err
	}
	return errors.New(message)
}

func newOnComplete(_ context.Context, r *kernel.Resource, config struct{ Handler *kernel.Ref }) (kernel.Instance, error) {
	return flow.Stage{Resource: r, Handle: func(_ context.Context, call flow.Call) (any, error) {
		seen := flow.List{Items: []any{}}
		// A source may take its closing for its end.
		var closed atomic.Bool
		return flow.Output(value.NewStream(func(ctx context.Context) (any, error) {
			item, err := call.Input.Next(ctx)
			if err == nil {
				return item, seen.Add(ctx, item)
			}
			if errors.Is(err, io.EOF) && !closed.Load() {
				inputs := value.MapOf("records", seen.Items).Merge(call.Inputs.Without("input"))
				if _, err := config.Handler.Invoke(ctx, inputs); err != nil {
					return nil, err
				}
			}
			return nil, err
		}, func() {
			closed.Store(true)
			call.Input.Close()
		})), nil
	}}, nil
}
