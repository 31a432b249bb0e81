package ssecodec

import (
	"context"
	"errors"
	"fmt"
	"math"
	"strings"

	"github.com/telo-operator/telo-operator/internal/modules/internal/flow"
	"github.com/telo-operator/telo-operator/kernel"
	"github.com/telo-operator/telo-operator/kernel/fault"
	"github.com/telo-operator/telo-operator/kernel/program"
	"github.com/telo-operator/telo-operator/kernel/value"
)

type encoder struct {
	// split returns the lines that come before an event's data, and the data.
	split      func(item any) (head string, data any, err error)
	appendJSON func([]byte, any, value.Charge) ([]byte, error)
	namesCodes bool
}

func newEncoder(_ context.Context, r *kernel.Resource) (kernel.Instance, error) {
	e := encoder{split: splitRecord, appendJSON: value.AppendJSONCharged}
	if r.Declaration().FollowsOr(plainJSON, program.PlainJSON) {
		e.appendJSON = value.AppendPlainJSON
	}
	if r.Follows(framesOnly) {
		e.split, e.namesCodes = splitFrame, true
	}
	return flow.Stage{Resource: r, Handle: e.encode}, nil
}

func (e encoder) encode(_ context.Context, call flow.Call) (any, error) {
	event := func(item any, charge value.Charge) ([]byte, error) {
		head, data, err := e.split(item)
		if err != nil {
			return nil, flow.Invalid(call.Resource, "%v", err)
		}
		// JSON escapes line breaks, so the data stays one field.
		event, err := e.appendJSON([]byte(head+"data: "), data, charge)
		return append(event, "\n\n"...), err
	}
	return flow.Output(call.Frames(event, e.failureEvent)), nil
}

func (e encoder) failureEvent(failure *fault.Error) []byte {
	event := value.AppendQuoted([]byte("event: error\ndata: {\"message\":"), failure.Message)
	if e.namesCodes && failure.Thrown {
		event = value.AppendQuoted(append(event, `,"code":`...), failure.Code)
	}
	return append(event, "}\n\n"...)
}

// splitFrame checks an item by hand, because a contract does not reach into a stream.
func splitFrame(item any) (head string, data any, err error) {
	frame, isRecord := item.(*value.Map)
	if !isRecord || !frame.Has("data") {
		return "", nil, errors.New("an item must be a frame: an object with `data`, and at most `event`, `id` and `retry`")
	}
	if unknown := frame.Without("data", "event", "id", "retry").Keys(); len(unknown) > 0 {
		return "", nil, fmt.Errorf("a frame has no field '%s'", unknown[0])
	}
	for _, field := range frameFields {
		if given, has := frame.Get(field.name); has {
			if !field.fits(given) {
				return "", nil, fmt.Errorf("the '%s' of a frame must be %s", field.name, field.expected)
			}
			text, _ := value.Text(given)
			head += field.name + ": " + text + "\n"
		}
	}
	return head, frame.At("data"), nil
}

// frameFields are in the order that they are written in.
var frameFields = []struct {
	name, expected string
	fits           func(any) bool
}{
	{"id", "one line of text, or an integer", func(id any) bool {
		_, isWhole := value.AsInt(id)
		return isWhole || isLine(id)
	}},
	{"event", "one line of text that is not empty", func(event any) bool { return isLine(event) && event != "" }},
	{"retry", "an integer from 0", func(retry any) bool {
		milliseconds, isWhole := value.AsInt(retry)
		return isWhole && milliseconds >= 0
	}},
}

func isLine(v any) bool {
	text, isText := v.(string)
	return isText && !strings.ContainsAny(text, "\r\n")
}

// splitRecord makes an event's name and id of a record's `type` and `id`, and its data of the rest.
func splitRecord(item any) (head string, data any, err error) {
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
