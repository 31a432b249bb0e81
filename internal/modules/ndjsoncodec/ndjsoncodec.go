// Package ndjsoncodec writes items as lines of JSON.
package ndjsoncodec

import (
	"context"
	_ "embed"

	"github.com/telo-operator/telo-operator/internal/modules/internal/flow"
	"github.com/telo-operator/telo-operator/kernel"
	"github.com/telo-operator/telo-operator/kernel/fault"
	"github.com/telo-operator/telo-operator/kernel/value"
)

//go:embed telo.yaml
var manifest string

// Module is the module "ndjson-codec".
var Module = kernel.Module{
	Name:        "ndjson-codec",
	Versions:    "<0.11.0",
	Manifest:    manifest,
	Controllers: map[string]kernel.Controller{"Encoder": flow.Controller(encode)},
}

func encode(_ context.Context, call flow.Call) (any, error) {
	appendJSON := value.AppendJSONCharged
	if call.Follows(plainJSON) {
		appendJSON = value.AppendPlainJSON
	}
	return flow.Output(call.Frames(func(item any, charge value.Charge) ([]byte, error) {
		encoded, err := appendJSON(nil, item, charge)
		return append(encoded, '\n'), err
	}, failureLine)), nil
}

func failureLine(failure *fault.Error) []byte {
	return append(value.AppendQuoted([]byte(`{"type":"error","error":{"message":`), failure.Message), "}}\n"...)
}
