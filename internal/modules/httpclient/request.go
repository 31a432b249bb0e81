package httpclient

import (
	"cmp"
	"context"
	"fmt"
	"log/slog"
	"net/http"

	"github.com/telo-operator/telo-operator/kernel"
	"github.com/telo-operator/telo-operator/kernel/expr"
	"github.com/telo-operator/telo-operator/kernel/fault"
	"github.com/telo-operator/telo-operator/kernel/program"
	"github.com/telo-operator/telo-operator/kernel/value"
)

type requestConfig struct {
	policy
	Client           *kernel.Ref
	Success, RetryOn kernel.Template
	Retries          int
	Mode             string
	Inputs           any
}

type request struct {
	requestConfig
	r   *kernel.Resource
	log *slog.Logger
	// preset holds the inputs that the resource gives, in the fields of the same names or in `inputs`.
	preset []kernel.Template

	throwsStatus, parsesSuffixedJSON, sendsPlainJSON bool

	// Init sets the rest.
	client    clientConfig
	retry     retryPolicy
	transport http.RoundTripper
}

func newRequest(_ context.Context, r *kernel.Resource, config requestConfig) (kernel.Instance, error) {
	fields := value.NewMap(0)
	for _, name := range []string{"url", "method", "query", "headers", "body"} {
		if written, given := r.Config().Get(name); given {
			fields.Set(name, written)
		}
	}
	if config.Mode == "stream" {
		fields.Set("responseType", "stream")
	}
	preset := []kernel.Template{kernel.NewTemplate(fields), kernel.NewTemplate(config.Inputs)}
	return &request{
		requestConfig: config, r: r, log: r.Logger(), preset: preset,
		throwsStatus: r.Follows(statusIsThrown), parsesSuffixedJSON: r.Follows(suffixedJSON),
		sendsPlainJSON: r.Declaration().FollowsOr(plainJSON, program.PlainJSON),
	}, nil
}

func (q *request) Init(ctx context.Context) (err error) {
	if q.transport, err = Transport(ctx, q.r); err != nil {
		return err
	}
	if q.Client != nil {
		shared, err := kernel.As[*client](q.Client)
		if err != nil {
			return err
		}
		q.client, q.transport = shared.clientConfig, cmp.Or(shared.transport, q.transport)
	}
	q.Timeout = cmp.Or(q.Timeout, q.client.Timeout, defaultTimeout)
	q.ThrowOnHTTPError = cmp.Or(q.ThrowOnHTTPError, q.client.ThrowOnHTTPError, new(false))
	if q.retry, err = newRetryPolicy(cmp.Or(q.Retry, q.client.Retry), q.Retries); err != nil {
		return fmt.Errorf("retry: %w", err)
	}
	return nil
}

// call is one invocation of a request.
type call struct {
	*request
	message
	// scope holds the inputs, both by their names and as `inputs`.
	scope *expr.Scope
}

func (q *request) Invoke(ctx context.Context, inputs *value.Map) (any, error) {
	c := &call{request: q, scope: q.r.Scope().With("inputs", inputs)}
	for name, input := range inputs.All() {
		c.scope = c.scope.With(name, input)
	}
	var merged *value.Map
	for _, preset := range q.preset {
		fields, err := preset.Inputs(ctx, c.scope)
		if err != nil {
			return nil, err
		}
		merged = merged.Merge(fields)
	}
	sending, turn := expr.NewTurn(ctx)
	defer turn.End(nil)
	var err error
	c.message, err = newMessage(merged.Merge(inputs), q.client, q.jsonWriter(expr.Charge(sending)))
	if fault.CodeOf(err) == fault.LimitExceeded {
		return nil, err
	} else if err != nil {
		return nil, fault.Throw(fault.InputInvalid, "invalid inputs: %w", err)
	}
	if c.isStreamed() && q.retry.Attempts > 0 {
		return nil, c.notReplayable()
	}
	return c.perform(ctx)
}

func (q *request) jsonWriter(charge value.Charge) func(any) ([]byte, error) {
	return func(body any) ([]byte, error) {
		if q.sendsPlainJSON {
			return value.AppendPlainJSON(nil, body, charge)
		}
		return value.AppendJSONCharged(nil, body, charge)
	}
}

func (c *call) perform(ctx context.Context) (any, error) {
	answer, err := c.authenticated(ctx, false)
	if err == nil && answer.status == http.StatusUnauthorized && c.client.Credential != nil {
		answer.discard()
		if c.isStreamed() {
			return nil, c.notReplayable()
		}
		c.record(ctx, slog.LevelInfo, "The credential was refused; refreshing it")
		answer, err = c.authenticated(ctx, true)
	}
	if err != nil {
		return nil, err
	}
	if *c.ThrowOnHTTPError && !answer.succeeded {
		defer answer.discard()
		return nil, c.refusal(ctx, answer)
	}
	result := value.MapOf("status", int64(answer.status), "headers", answer.headers, "body", answer.body)
	if answer.cookies != nil {
		result.Set("cookies", answer.cookies)
	}
	return result, nil
}

// authenticated sends the request, as often as the retry policy says, with one answer of the credential.
func (c *call) authenticated(ctx context.Context, refresh bool) (*response, error) {
	var granted *value.Map
	if credential := c.client.Credential; credential != nil {
		plain := c.outgoing(nil)
		described := value.MapOf("method", c.Method, "url", plain.url.String(), "headers", plain.headers, "query", c.Query)
		result, err := credential.Invoke(ctx, value.MapOf("request", described, "forceRefresh", refresh))
		if err != nil {
			return nil, err
		}
		granted, _ = result.(*value.Map)
	}
	started := c.r.Host().Clock.Now()
	answer, err := c.persist(ctx, c.outgoing(granted))
	if err == nil {
		c.record(ctx, slog.LevelDebug, "Request completed", slog.Int("http.response.status_code", answer.status),
			slog.Float64("http.client.request.duration", c.r.Host().Clock.Now().Sub(started).Seconds()))
	}
	return answer, err
}

func (c *call) notReplayable() error {
	return fault.Throw("ERR_HTTP_BODY_NOT_REPLAYABLE",
		"the body for %s is a stream, which cannot be sent twice: send bytes or text, or split the upload", displayed(c.url)).
		WithData(value.MapOf("url", displayed(c.url)))
}
