package otlp

import (
	"cmp"
	"strings"

	"go.opentelemetry.io/collector/pdata/pcommon"
	"go.opentelemetry.io/collector/pdata/plog"
	"go.opentelemetry.io/collector/pdata/ptrace"

	"github.com/telo-operator/telo-operator/kernel"
	"github.com/telo-operator/telo-operator/kernel/logging"
	"github.com/telo-operator/telo-operator/kernel/tracing"
	"github.com/telo-operator/telo-operator/kernel/value"
)

const scopeName = "telo"

// originOf returns the attributes that name the application. A manifest cannot change where it says that it runs.
func originOf(r *kernel.Resource, written *value.Map) *value.Map {
	place := r.Host().Place
	origin := value.MapOf("service.name", cmp.Or(place.Application, r.Program().Root.Name)).Merge(written)
	if place.Namespace != "" {
		origin = origin.Merge(value.MapOf("k8s.namespace.name", place.Namespace, "telo.application.name", place.Application))
	}
	redacted, _ := r.Secrets().Value(origin).(*value.Map)
	return redacted
}

func encodeLogs(origin *value.Map, records []logging.Record) ([]byte, error) {
	export := plog.NewLogs()
	resource := export.ResourceLogs().AppendEmpty()
	putAll(resource.Resource().Attributes(), origin)
	scope := resource.ScopeLogs().AppendEmpty()
	scope.Scope().SetName(scopeName)
	for _, record := range records {
		encoded := scope.LogRecords().AppendEmpty()
		encoded.SetTimestamp(pcommon.NewTimestampFromTime(record.Time))
		encoded.SetObservedTimestamp(encoded.Timestamp())
		encoded.SetSeverityNumber(plog.SeverityNumber(record.Severity()))
		encoded.SetSeverityText(record.LevelName())
		encoded.SetEventName(record.Event)
		encoded.Body().SetStr(strings.ToValidUTF8(record.Message, "\uFFFD"))
		if record.Span.IsValid() {
			encoded.SetTraceID(pcommon.TraceID(record.Span.TraceID()))
			encoded.SetSpanID(pcommon.SpanID(record.Span.SpanID()))
			encoded.SetFlags(plog.DefaultLogRecordFlags.WithIsSampled(true))
		}
		putAll(encoded.Attributes(), record.Attributes)
		encoded.Attributes().PutStr(tracing.ResourceKindKey, record.Kind)
		encoded.Attributes().PutStr(tracing.ResourceNameKey, record.Name)
	}
	return new(plog.JSONMarshaler).MarshalLogs(export)
}

func encodeSpans(origin *value.Map, spans []*tracing.Span) ([]byte, error) {
	export := ptrace.NewTraces()
	resource := export.ResourceSpans().AppendEmpty()
	putAll(resource.Resource().Attributes(), origin)
	scope := resource.ScopeSpans().AppendEmpty()
	scope.Scope().SetName(scopeName)
	for _, span := range spans {
		encoded, ids := scope.Spans().AppendEmpty(), span.IDs()
		encoded.SetTraceID(pcommon.TraceID(ids.TraceID()))
		encoded.SetSpanID(pcommon.SpanID(ids.SpanID()))
		encoded.SetParentSpanID(pcommon.SpanID(span.Parent))
		encoded.TraceState().FromRaw(ids.TraceState().String())
		encoded.SetName(span.Name)
		// Both number the kinds as the protocol does.
		encoded.SetKind(ptrace.SpanKind(span.Kind))
		encoded.SetStartTimestamp(pcommon.NewTimestampFromTime(span.Start))
		encoded.SetEndTimestamp(pcommon.NewTimestampFromTime(span.End))
		putAll(encoded.Attributes(), span.Attributes)
		encoded.Attributes().PutStr(tracing.OutcomeKey, string(span.Outcome))
		switch span.Outcome {
		case tracing.OK:
			encoded.Status().SetCode(ptrace.StatusCodeOk)
		case tracing.Rejected, tracing.Failed:
			encoded.Status().SetCode(ptrace.StatusCodeError)
			encoded.Status().SetMessage(span.Attributes.Text(tracing.ErrorTypeKey))
		}
	}
	return new(ptrace.JSONMarshaler).MarshalTraces(export)
}

// putAll goes through FromRaw, because putting keys one by one searches the map for each.
func putAll(to pcommon.Map, from *value.Map) {
	raw, _ := rawOf(from).(map[string]any)
	_ = to.FromRaw(raw) // It knows every type that rawOf gives.
}

// rawOf returns a value in the types that OTLP has. Text is made valid, or a collector would refuse its whole batch.
func rawOf(v any) any {
	switch v := v.(type) {
	case nil, bool, int64, float64, []byte:
		return v
	case *value.Map:
		raw := make(map[string]any, v.Len())
		for key, member := range v.All() {
			raw[strings.ToValidUTF8(key, "\uFFFD")] = rawOf(member)
		}
		return raw
	case []any:
		raw := make([]any, len(v))
		for i, item := range v {
			raw[i] = rawOf(item)
		}
		return raw
	}
	text, _ := value.Text(v)
	return strings.ToValidUTF8(text, "\uFFFD")
}
