package httpclient

import (
	"cmp"
	"context"
	"errors"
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
}

// persist makes attempts until one is final, or none is left.
func (c *call) persist(ctx context.Context, out outgoing) (*response, error) {
	for retries := 0; ; retries++ {
		if err := expr.Spend(ctx, attemptCost, 0); err != nil {
			return nil, err
		}
		answer, err := c.attempt(ctx, out)
		if retries >= c.retry.Attempts {
			return answer, err
		}
		wait, reason := c.retry.Backoff(retries), slog.String("error.type", fault.CodeOf(err))
		if err == nil {
			var again bool
			if wait, again, err = c.reconsider(ctx, answer, wait); !again && err == nil {
				return answer, nil
			}
			answer.discard()
			reason = slog.Int("http.response.status_code", answer.status)
		}
		if _, ofNetwork := errors.AsType[*networkError](err); err != nil && !ofNetwork {
			return nil, err
		}
		c.record(ctx, slog.LevelWarn, "The request failed; retrying", reason,
			slog.Int("http.request.resend_count", retries+1), slog.Float64("http.request.resend_delay", wait.Seconds()))
		if err := c.r.Host().Clock.Sleep(ctx, wait); err != nil {
			return nil, err
		}
	}
}

// reconsider decides whether a response is worth another attempt, and after how long.
func (c *call) reconsider(ctx context.Context, answer *response, backoff time.Duration) (wait time.Duration, again bool, err error) {
	if answer.succeeded {
		return 0, false, nil
	}
	again, err = c.classify(ctx, "retryOn", c.RetryOn, answer, isTransient(answer.status))
	if !again || !c.retry.HonorRetryAfter {
		return backoff, again, err
	}
	asked := retryAfter(answer.headers.Text("retry-after"), c.r.Host().Clock.Now())
	if asked > *cmp.Or(c.retry.MaxDelay, new(defaultMaxDelay)) {
		c.record(ctx, slog.LevelWarn, "Retry-After is past maxDelay; not retrying",
			slog.Int("http.response.status_code", answer.status), slog.Float64("http.request.resend_delay", asked.Seconds()))
		return 0, false, nil
	}
	return max(backoff, asked), true, nil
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
	status, body := int64(answer.status), answer.body
	if _, isStream := body.(*value.Stream); isStream {
		body = nil
	}
	verdict, err := rule.Eval(ctx, c.scope.With("status", status).With("headers", answer.headers).With("body", body))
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
