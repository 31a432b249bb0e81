package httpserver

import (
	"context"
	"errors"
	"net/http"
	"net/netip"
	"strconv"

	"github.com/telo-operator/telo-operator/kernel"
	"github.com/telo-operator/telo-operator/kernel/value"
)

// throttle counts a client's wrong guesses. Each try takes a unit of a budget before it is verified, so
// that parallel ones cannot pass the limit, and gets it back unless it is refused.
type throttle struct {
	Budget *kernel.Ref
	Key    kernel.Template

	r *kernel.Resource
}

const budgetKind = "builtin.rate-limit/Budget"

var errNoBudget = errors.New("authentication.throttle.budget must be a RateLimit.Budget")

func newThrottle(r *kernel.Resource, written *value.Map) (*throttle, error) {
	if written == nil {
		return nil, nil
	}
	t := &throttle{r: r}
	if err := value.Decode(written, t); err != nil {
		return nil, err
	}
	if !t.Budget.Declaration().Kind.Is(budgetKind) {
		return nil, errNoBudget
	}
	return t, nil
}

// clientKey takes an IPv6 network for one client, since that has all of its addresses.
func clientKey(ip string) string {
	address, err := netip.ParseAddr(ip)
	if err != nil || address.Unmap().Is4() {
		return ip
	}
	return netip.PrefixFrom(address, 64).Masked().String()
}

func (c *accessCheck) reserve(ctx context.Context) error {
	t := c.throttle
	if t == nil || c.reservedKey != "" {
		return nil
	}
	request, err := c.describe(ctx)
	if err != nil {
		return err
	}
	key := clientKey(request.Text("ip"))
	if t.Key.IsSet() {
		if key, err = kernel.Eval[string](ctx, t.Key, t.r.Scope().With("request", request)); err != nil {
			return c.unavailable(ctx, "throttle", err)
		}
	}
	result, err := t.Budget.Invoke(ctx, value.MapOf("op", "reserve", "key", key, "amount", int64(1)))
	if err != nil {
		return c.unavailable(ctx, "throttle", err)
	}
	answer, _ := result.(*value.Map)
	if answer.At("allowed") == true {
		c.reservedKey = key
		return nil
	}
	seconds, _ := value.AsInt(answer.At("retryAfter"))
	c.x.Header().Set("Retry-After", strconv.FormatInt(seconds, 10))
	return refuseAccess(http.StatusTooManyRequests, "ERR_HTTP_AUTHENTICATION_THROTTLED", "too many credentials were refused", value.MapOf("retryAfter", seconds))
}

func (c *accessCheck) giveBack(ctx context.Context) error {
	key := c.reservedKey
	if key == "" {
		return nil
	}
	c.reservedKey = ""
	_, err := c.throttle.Budget.Invoke(ctx, value.MapOf("op", "settle", "key", key, "amount", int64(0), "reserved", int64(1)))
	return err
}
