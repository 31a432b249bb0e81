package queue

import (
	"cmp"
	"context"
	"crypto/sha256"
	"errors"
	"fmt"
	"strings"

	"github.com/telo-operator/telo-operator/kernel"
	"github.com/telo-operator/telo-operator/kernel/expr"
	"github.com/telo-operator/telo-operator/kernel/fault"
	"github.com/telo-operator/telo-operator/kernel/program"
	"github.com/telo-operator/telo-operator/kernel/value"
)

const (
	// generation 1 is plain JSON with sorted keys.
	generation = 1
	// maxGroupBytes keeps a group within what an index of PostgreSQL holds.
	maxGroupBytes = 1024
)

// Settings holds the fields that say what a queue's messages are.
type Settings struct {
	MessageType     *program.Type
	MaxMessageBytes int
	GroupBy         kernel.Template
}

// Format writes and reads the messages of one queue.
type Format struct {
	Settings
	queue *kernel.Resource
	// name is the same in all revisions and replicas, and differs between queues.
	name string
}

// NewFormat returns the format of a queue, whose name is what tells it from others in its store.
func NewFormat(queue *kernel.Resource, name string, settings Settings) (*Format, error) {
	if settings.MessageType == nil || settings.MessageType.Schema == nil {
		return nil, errors.New("`messageType` does not resolve to a schema")
	}
	return &Format{Settings: settings, queue: queue, name: name}, nil
}

// seal checks a message by reading it back, so that what is stored can be delivered.
func (f *Format) seal(ctx context.Context, message any) (Envelope, error) {
	for leaf := range value.Leaves(message) {
		if _, isStream := leaf.(*value.Stream); isStream {
			return Envelope{}, fault.Throw(fault.InputInvalid, "a message cannot hold a stream")
		}
	}
	ordered, err := value.SortKeys(message)
	if err != nil {
		return Envelope{}, err
	}
	text, err := value.AppendPlainJSON(nil, ordered, expr.Charge(ctx))
	if err != nil {
		return Envelope{}, err
	}
	if len(text) > f.MaxMessageBytes {
		return Envelope{}, fault.Throw("ERR_QUEUE_MESSAGE_TOO_LARGE", "the message has %d bytes, and `maxMessageBytes` is %d", len(text), f.MaxMessageBytes).
			WithData(value.MapOf("bytes", int64(len(text)), "maxBytes", int64(f.MaxMessageBytes)))
	}
	envelope := Envelope{Body: Body{Text: string(text), Generation: generation}, Digest: fmt.Sprintf("%x", sha256.Sum256(text))}
	if message, err = f.read(ctx, envelope.Body, fault.InputInvalid); err != nil {
		return Envelope{}, err
	}
	if err := f.checkRules(ctx, message); err != nil {
		return Envelope{}, err
	}
	envelope.Group, err = f.groupOf(ctx, message)
	return envelope, err
}

// read fails with the given code if the body does not have the queue's type.
func (f *Format) read(ctx context.Context, body Body, code string) (any, error) {
	if body.Generation != generation {
		return nil, fault.Throw(code, "the message is stored in generation %d, and this release reads %d", body.Generation, generation)
	}
	charge, shape := expr.Charge(ctx), f.MessageType.Schema
	message, err := value.ParseJSONCharged([]byte(body.Text), charge)
	if err == nil {
		message, err = shape.DecodeText(message, charge)
	}
	if err == nil {
		message, err = shape.Conform(message, charge)
	}
	switch {
	case err == nil:
		return message, nil
	case interrupted(ctx, err):
		return nil, err
	}
	return nil, fault.Throw(code, "the message does not have the `messageType` of '%s': %w", f.queue.Name(), err)
}

func (f *Format) checkRules(ctx context.Context, message any) error {
	for _, rule := range f.MessageType.Rules {
		verdict, err := rule.Condition.Eval(ctx, f.queue.Scope().With("this", message))
		if err != nil {
			return err
		}
		if holds, _ := verdict.(bool); !holds {
			return fault.Throw(rule.Code, "%s", cmp.Or(rule.Message, "the rule "+rule.Code+" is not satisfied"))
		}
	}
	return nil
}

func (f *Format) groupOf(ctx context.Context, message any) (*string, error) {
	if !f.GroupBy.IsSet() {
		return nil, nil
	}
	evaluated, err := f.GroupBy.Eval(ctx, f.queue.Scope().With("message", message))
	if err != nil && interrupted(ctx, err) {
		return nil, err
	}
	group, isText := evaluated.(string)
	if !isText || len(group) > maxGroupBytes || strings.ContainsRune(group, 0) {
		return nil, fault.Throw("ERR_QUEUE_GROUP_INVALID",
			"`groupBy` of '%s' must find text in the message, of at most %d bytes and without NUL", f.queue.Name(), maxGroupBytes)
	}
	return &group, nil
}
