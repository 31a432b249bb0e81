// Package ssecodec writes items as server-sent events.
package ssecodec

import (
	"context"
	_ "embed"
	"errors"
	"fmt"
	"math"
	"strings"

	"github.com/telo-operator/telo-operator/kernel"
	"github.com/telo-operator/telo-operator/kernel/value"
	"github.com/telo-operator/telo-operator/modules/internal/flow"
)

//go:embed telo.yaml
var manifest string

// Module is the module "sse-codec".
var Module = kernel.Module{
	Name:        "sse-codec",
	Versions:    "<0.12.0",
	Manifest:    manifest,
	Controllers: map[string]kernel.Controller{"Encoder": flow.Controller(encode)},
}

func encode(_ context.Context, call flow.Call) (any, error) {
	return flow.Output(call.Frames(func(item any, charge value.Charge) ([]byte, error) {
		head, data, err := split(item)
		if err != nil {
			return nil, flow.Invalid(call.Resource, "%v", err)
		}
		// JSON escapes line breaks, so the data stays one field.
		event, err := value.AppendJSONCharged([]byte(head+"data: "), data, charge)
		return append(event, "\n\n"...), err
	}, failureEvent)), nil
}

func failureEvent(message string) []byte {
	return append(value.AppendQuoted([]byte("event: error\ndata: {\"message\":"), message), "}\n\n"...)
}

// split returns the lines that come before an event's data, and the data.
func split(item any) (head string, data any, err error) {
	if _, isText := item.(string); isText {
		return "event: message\n", item, nil
	}
	record, isRecord := item.(*value.Map)
	if !isRecord {
		return "", nil, fmt.Errorf("items must be an object or string, not %s", value.TypeName(item))
	}
	name, isText := record.At("type").(string)
	if !record.Has("type") {
		name = "message"
	} else if !isText {
		return "", nil, fmt.Errorf("'type' must be a string, not %s", value.TypeName(record.At("type")))
	}
	if strings.ContainsAny(name, "\r\n") {
		return "", nil, errors.New("'type' must not contain a newline")
	}
	head, err = idLine(record.At("id"))
	return head + "event: " + name + "\n", record.Without("type", "id"), err
}

func idLine(id any) (string, error) {
	switch id := id.(type) {
	case string:
		if strings.ContainsAny(id, "\r\n") {
			return "", errors.New("'id' must not contain a newline")
		}
	case float64:
		if math.IsNaN(id) || math.IsInf(id, 0) {
			return "", errors.New("'id' must be a finite number")
		}
	case int64, uint64:
	default:
		return "", nil
	}
	text, err := value.Text(id)
	return "id: " + text + "\n", err
}
