package queue

import (
	"context"
	"encoding/base64"
	"strconv"
	"strings"

	"github.com/telo-operator/telo-operator/kernel"
	"github.com/telo-operator/telo-operator/kernel/fault"
	"github.com/telo-operator/telo-operator/kernel/value"
)

// operation returns the controller of a kind that does one thing with its `queue`.
func operation[In any](call func(context.Context, Store, In) (any, error)) kernel.Controller {
	return kernel.Configured(func(_ context.Context, _ *kernel.Resource, config struct{ Queue *kernel.Ref }) (kernel.Instance, error) {
		store, err := kernel.As[Store](config.Queue)
		return kernel.Func[In](func(ctx context.Context, inputs In) (any, error) { return call(ctx, store, inputs) }), err
	})
}

type named struct {
	ID string `telo:"id"`
}

func stats(ctx context.Context, store Store, _ struct{}) (any, error) {
	counted, err := store.Stats(ctx)
	if err != nil {
		return nil, unavailable(ctx, err)
	}
	result := value.MapOf("pending", counted.Pending, "scheduled", counted.Scheduled, "running", counted.Running, "dead", counted.Dead,
		"oldestPendingAge", nil, "exact", true)
	if counted.OldestPendingAge != nil {
		result.Set("oldestPendingAge", *counted.OldestPendingAge)
	}
	return result, nil
}

func status(ctx context.Context, store Store, asked named) (any, error) {
	record, err := store.Find(ctx, asked.ID)
	if err != nil {
		return nil, unavailable(ctx, err)
	}
	if record.State == Unknown {
		return value.MapOf("id", asked.ID, "state", string(Unknown), "attempts", int64(0)), nil
	}
	result := record.summary()
	if record.Reason != nil {
		result.Set("reason", *record.Reason)
	}
	message, err := store.Format().read(ctx, record.Body, messageInvalid)
	if err != nil && fault.CodeOf(err) != messageInvalid {
		return nil, err
	}
	result.Set("message", message)
	return result, nil
}

type listing struct {
	State  State
	Limit  int
	Cursor *string
}

func list(ctx context.Context, store Store, asked listing) (any, error) {
	// A cursor names its listing, so that it cannot silently skip messages of another.
	prefix := store.Format().name + ":" + string(asked.State) + ":"
	after, err := readCursor(asked.Cursor, prefix)
	if err != nil {
		return nil, err
	}
	records, err := store.List(ctx, asked.State, after, asked.Limit+1)
	if err != nil {
		return nil, unavailable(ctx, err)
	}
	page := make([]any, min(len(records), asked.Limit))
	for i := range page {
		page[i] = records[i].summary()
	}
	result := value.MapOf("messages", page)
	if len(records) > len(page) {
		result.Set("next", base64.RawURLEncoding.EncodeToString(strconv.AppendInt([]byte(prefix), records[len(page)-1].Position, 10)))
	}
	return result, nil
}

func readCursor(cursor *string, prefix string) (int64, error) {
	if cursor == nil {
		return 0, nil
	}
	text, unreadable := base64.RawURLEncoding.DecodeString(*cursor)
	digits, fits := strings.CutPrefix(string(text), prefix)
	position, err := strconv.ParseInt(digits, 10, 64)
	if unreadable != nil || !fits || err != nil {
		return 0, fault.Throw("ERR_QUEUE_CURSOR_INVALID", "the cursor is not the `next` of a listing of this state on this queue")
	}
	return position, nil
}

type cancellation struct {
	ID     string `telo:"id"`
	Reason *string
}

func cancel(ctx context.Context, store Store, asked cancellation) (any, error) {
	changed, state, err := store.Cancel(ctx, asked.ID, asked.Reason)
	if err != nil {
		return nil, unavailable(ctx, err)
	}
	return value.MapOf("id", asked.ID, "cancelled", changed, "state", string(state)), nil
}

func requeue(ctx context.Context, store Store, asked named) (any, error) {
	changed, state, err := store.Requeue(ctx, asked.ID)
	if err != nil {
		return nil, unavailable(ctx, err)
	}
	return value.MapOf("id", asked.ID, "requeued", changed, "state", string(state)), nil
}

func (r Record) summary() *value.Map {
	summary := value.MapOf("id", r.ID, "state", string(r.State), "attempts", r.Attempts, "enqueuedAt", r.EnqueuedAt, "visibleAt", r.VisibleAt)
	if r.SettledAt != nil {
		summary.Set("settledAt", *r.SettledAt)
	}
	if r.LastError != nil {
		summary.Set("lastError", r.LastError.Value().Without("data"))
	}
	return summary
}

// Value returns the failure as manifests see it.
func (f Failure) Value() *value.Map {
	fields := value.MapOf("code", f.Code, "message", f.Message)
	if f.Data != nil {
		fields.Set("data", f.Data)
	}
	return fields
}
