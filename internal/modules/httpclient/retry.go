package httpclient

import (
	"cmp"
	"context"
	"log/slog"
	"math"
	"net/http"
	"slices"
	"strconv"
	"time"

	"github.com/telo-operator/telo-operator/kernel"
	"github.com/telo-operator/telo-operator/kernel/expr"
	"github.com/telo-operator/telo-operator/kernel/fault"
	"github.com/telo-operator/telo-operator/kernel/value"
)

const (
	defaultMaxDelay = 32 * time.Second
	// attemptCost is the work that sending a request is charged, in the units of an expression's budget.
	attemptCost = 1000
)

type retryPolicy struct {
	kernel.RetryPolicy
	HonorRetryAfter bool
	// chosenDelay is `retryAfter`, which reads each failure as `error`.
	chosenDelay kernel.Template
}

// newRetryPolicy takes nil for a policy that is not declared.
func newRetryPolicy(declared *value.Map, attempts int) (retryPolicy, error) {
	p := retryPolicy{RetryPolicy: kernel.RetryPolicy{Attempts: attempts}, HonorRetryAfter: true, chosenDelay: kernel.NewTemplate(declared.At("retryAfter"))}
	err := value.Decode(declared.Without("retryAfter"), &p)
	return p, err
}

func (p retryPolicy) longestDelay() time.Duration { return *cmp.Or(p.MaxDelay, new(defaultMaxDelay)) }

// persist makes attempts until one is final, or none is left.
func (c *call) persist(ctx context.Context, out outgoing) (*response, error) {
	for retries := 0; ; retries++ {
		if err := expr.Spend(ctx, attemptCost, 0); err != nil {
			return nil, err
		}
		answer, err := c.attempt(ctx, out)
		if retries >= c.retry.Attempts || err != nil && !has[*networkError](err) {
			return answer, err
		}
		wait, again, undecided := c.reconsider(ctx, answer, err, retries)
		if !again && undecided == nil {
			return answer, err
		}
		reason := slog.String("error.type", fault.CodeOf(err))
		if answer != nil {
			answer.discard()
			reason = slog.Int("http.response.status_code", answer.status)
		}
		if undecided != nil {
			return nil, undecided
		}
		c.record(ctx, slog.LevelWarn, "The request failed; retrying", reason,
			slog.Int("http.request.resend_count", retries+1), slog.Float64("http.request.resend_delay", wait.Seconds()))
		if err := c.r.Host().Clock.Sleep(ctx, wait); err != nil {
			return nil, err
		}
	}
}

// reconsider decides whether a response, or else a failure of the network, is worth another attempt,
// and after how long.
func (c *call) reconsider(ctx context.Context, answer *response, ofNetwork error, retries int) (wait time.Duration, again bool, _ error) {
	failure, err := c.retryable(ctx, answer, ofNetwork)
	if failure == nil || slices.Contains(c.retry.NonRetryable, failure.Code) {
		return 0, false, err
	}
	caught := value.MapOf("code", failure.Code, "message", failure.Message, "data", failure.Data)
	chosen, err := kernel.Eval[*time.Duration](ctx, c.retry.chosenDelay, c.scope.With("error", caught))
	switch {
	case err != nil:
		return 0, false, err
	case chosen != nil:
		return min(max(*chosen, 0), c.retry.longestDelay()), true, nil
	case answer == nil || !c.retry.HonorRetryAfter:
		return c.retry.Backoff(retries), true, nil
	}
	asked := retryAfter(answer.headers.Text("retry-after"), c.r.Host().Clock.Now())
	if asked > c.retry.longestDelay() {
		c.record(ctx, slog.LevelWarn, "Retry-After is past maxDelay; not retrying",
			slog.Int("http.response.status_code", answer.status), slog.Float64("http.request.resend_delay", asked.Seconds()))
		return 0, false, nil
	}
	return max(c.retry.Backoff(retries), asked), true, nil
}

// retryable returns what went wrong in an attempt, or nil if its response is final.
func (c *call) retryable(ctx context.Context, answer *response, ofNetwork error) (*fault.Error, error) {
	if ofNetwork != nil {
		return fault.From(ofNetwork).WithData(value.MapOf("url", displayed(c.url))), nil
	}
	if answer.succeeded {
		return nil, nil //nolint:nilnil // Nothing went wrong.
	}
	if again, err := c.classify(ctx, "retryOn", c.RetryOn, answer, isTransient(answer.status)); !again {
		return nil, err
	}
	return c.statusError(answer, answer.bufferedBody()), nil
}

func isTransient(status int) bool {
	switch status {
	case http.StatusRequestTimeout, http.StatusTooManyRequests, http.StatusInternalServerError,
		http.StatusBadGateway, http.StatusServiceUnavailable, http.StatusGatewayTimeout:
		return true
	}
	return false
}

// retryAfter reads seconds or a date. Anything else asks for no wait.
func retryAfter(header string, now time.Time) time.Duration {
	if seconds, err := strconv.ParseFloat(header, 64); err == nil && seconds >= 0 {
		return time.Duration(min(seconds, math.MaxInt32) * float64(time.Second))
	}
	if date, err := http.ParseTime(header); err == nil {
		return date.Sub(now)
	}
	return 0
}

// classify evaluates `success` or `retryOn`, each of which is a condition or a list of statuses.
func (c *call) classify(ctx context.Context, field string, rule kernel.Template, answer *response, byDefault bool) (bool, error) {
	if !rule.IsSet() {
		return byDefault, nil
	}
	status := int64(answer.status)
	verdict, err := rule.Eval(ctx, c.scope.With("status", status).With("headers", answer.headers).With("body", answer.bufferedBody()))
	if err != nil {
		return false, err
	}
	switch verdict := verdict.(type) {
	case bool:
		return verdict, nil
	case []any:
		return slices.ContainsFunc(verdict, func(listed any) bool { return value.Equal(listed, status) }), nil
	}
	return false, fault.Throw("ERR_HTTP_CLASSIFIER_INVALID", "'%s' must give a list of status codes or a boolean, not %s", field, value.TypeName(verdict)).
		WithData(value.MapOf("field", field, "value", verdict))
}

// record logs about the call. It never names the query, which may hold credentials.
func (c *call) record(ctx context.Context, level slog.Level, message string, details ...slog.Attr) {
	if !c.log.Enabled(ctx, level) {
		return
	}
	details = append(details, slog.String("http.request.method", c.Method), slog.String("url.scheme", c.url.Scheme),
		slog.String("server.address", c.url.Hostname()), slog.String("url.path", c.url.EscapedPath()))
	if port, err := strconv.Atoi(c.url.Port()); err == nil {
		details = append(details, slog.Int("server.port", port))
	}
	c.log.LogAttrs(ctx, level, message, details...)
}
