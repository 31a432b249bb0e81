package queuesql_test

import (
	"context"
	"net/http"
	"testing"

	"github.com/stretchr/testify/assert"
	"github.com/stretchr/testify/require"

	"github.com/telo-operator/telo-operator/internal/modules/sql/sqltest"
	"github.com/telo-operator/telo-operator/kernel/fault"
	"github.com/telo-operator/telo-operator/kernel/tracing"
	"github.com/telo-operator/telo-operator/kernel/value"
)

// deliverySpans is a sink that passes on the spans of deliveries.
type deliverySpans chan *tracing.Span

func (d deliverySpans) Write(span *tracing.Span) {
	if span.Name == "process jobs" {
		d <- span
	}
}

// traced attaches a sink that has room for a test's deliveries.
func (r *replica) traced() (*tracing.Tracer, deliverySpans) {
	r.t.Helper()
	resource, err := r.Ref("jobs").Resource()
	require.NoError(r.t, err)
	spans := make(deliverySpans, 10)
	resource.Tracer().Attach(spans)
	return resource.Tracer(), spans
}

func TestEachAttemptContinuesTheTraceThatEnqueuedItsMessage(t *testing.T) {
	const traceID, vendorState = "4bf92f3577b34da6a3ce929d0e0e4736", "shop=blue"
	onEach(t, func(t *testing.T, db sqltest.Database) {
		producer, consumer := start(t, db), start(t, db)
		tracer, _ := producer.traced()
		_, deliveries := consumer.traced()
		request, _ := tracer.Serve(t.Context(), "POST /orders", http.Header{
			"Traceparent": {"00-" + traceID + "-00f067aa0ba902b7-01"}, "Tracestate": {vendorState},
		})
		_, err := producer.Try(request, "enqueue", `{"id":"a","message":{"n":1}}`)
		require.NoError(t, err)

		var seen diary
		consumer.work(func(ctx context.Context, _ *value.Map) error {
			ids := tracing.From(ctx).IDs()
			if seen.note(ids.TraceID().String()+" "+ids.TraceState().String()) == 1 {
				return fault.Throw("BUSY", "not yet")
			}
			return nil
		})
		consumer.await("a", "completed")
		assert.Equal(t, []string{traceID + " " + vendorState, traceID + " " + vendorState}, seen.read())
		require.Len(t, deliveries, 2)
		for attempt := range int64(2) {
			span := <-deliveries
			assert.Equal(t, attempt+1, span.Attributes.At("telo.queue.delivery.attempt"))
			assert.Equal(t, `[{"traceparent":"00-`+traceID+"-"+span.Parent.String()+`-01"}]`, consumer.Rows("SELECT traceparent FROM jobs"))
		}
	})
}

func TestAMessageFromAProducerWithoutTracingStartsATrace(t *testing.T) {
	db := sqltest.File(t)
	producer, consumer := start(t, db), start(t, db)
	_, deliveries := consumer.traced()
	producer.enqueue("a")
	consumer.work(func(context.Context, *value.Map) error { return nil })
	consumer.await("a", "completed")

	require.Len(t, deliveries, 1)
	span := <-deliveries
	assert.True(t, span.IDs().IsValid())
	assert.False(t, span.Parent.IsValid())
}
