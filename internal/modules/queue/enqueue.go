package queue

import (
	"context"
	"errors"
	"fmt"
	"net/http"
	"time"

	"github.com/google/uuid"

	"github.com/telo-operator/telo-operator/kernel/fault"
	"github.com/telo-operator/telo-operator/kernel/tracing"
	"github.com/telo-operator/telo-operator/kernel/value"
)

// Item is the inputs of Enqueue.
type Item struct {
	Message any
	ID      string `telo:"id"`
	// After is a duration or a timestamp.
	After any
}

// Batch is the inputs of EnqueueMany.
type Batch struct{ Messages []Item }

// Enqueue is a call of Queue.Enqueue.
func Enqueue(ctx context.Context, store Store, item Item) (any, error) {
	receipts, err := enqueue(ctx, store, []Item{item}, func(_ int, err error) error { return err })
	if err != nil {
		return nil, err
	}
	return receipts[0], nil
}

// EnqueueMany is a call of Queue.EnqueueMany.
func EnqueueMany(ctx context.Context, store Store, batch Batch) (any, error) {
	receipts, err := enqueue(ctx, store, batch.Messages, func(index int, err error) error {
		refusal := fault.From(fmt.Errorf("messages[%d]: %w", index, err))
		data, _ := refusal.Data.(*value.Map)
		return refusal.WithData(value.MapOf("index", int64(index)).Merge(data))
	})
	if err != nil {
		return nil, err
	}
	return value.MapOf("messages", receipts), nil
}

// enqueue passes the refusal of an item through blame.
func enqueue(ctx context.Context, store Store, items []Item, blame func(index int, err error) error) ([]any, error) {
	envelopes := make([]Envelope, len(items))
	for i, item := range items {
		var err error
		if envelopes[i], err = item.envelope(ctx, store.Format()); err != nil {
			return nil, blame(i, err)
		}
	}
	stored, err := store.Enqueue(ctx, envelopes)
	if conflict, is := errors.AsType[*ConflictError](err); is {
		id := envelopes[conflict.Index].ID
		return nil, blame(conflict.Index, fault.Throw("ERR_QUEUE_ID_CONFLICT", "the queue holds another message with the id %q", id).WithData(value.MapOf("id", id)))
	}
	if err != nil {
		return nil, unavailable(ctx, err)
	}
	receipts := make([]any, len(envelopes))
	for i, envelope := range envelopes {
		receipts[i] = value.MapOf("id", envelope.ID, "enqueued", stored[i])
	}
	return receipts, nil
}

func (item Item) envelope(ctx context.Context, format *Format) (Envelope, error) {
	envelope, err := format.seal(ctx, item.Message)
	if err != nil {
		return envelope, err
	}
	if envelope.ID = item.ID; item.ID == "" {
		// Ids that grow with time keep the store's index compact.
		envelope.ID = uuid.Must(uuid.NewV7()).String()
	}
	header := http.Header{}
	tracing.From(ctx).Inject(header)
	envelope.Trace = Trace{Parent: header.Get("Traceparent"), State: header.Get("Tracestate")}
	if at, isInstant := item.After.(time.Time); isInstant {
		envelope.At = &at
		return envelope, nil
	}
	err = value.Decode(item.After, &envelope.Delay)
	return envelope, err
}
