package cacheredis

import (
	"context"
	"errors"
	"fmt"
	"time"

	"github.com/redis/go-redis/v9"

	"github.com/telo-operator/telo-operator/internal/modules/cache"
	"github.com/telo-operator/telo-operator/internal/modules/internal/redisconn"
	"github.com/telo-operator/telo-operator/internal/modules/internal/stored"
	"github.com/telo-operator/telo-operator/kernel"
	"github.com/telo-operator/telo-operator/kernel/fault"
	"github.com/telo-operator/telo-operator/kernel/value"
)

// entryFormat is the version of an entry's JSON. Telo writes the same fields, without a version.
const entryFormat = 1.0

// admit keeps the times of admitted requests in a list, by the server's clock, on which all replicas
// agree. It answers with the verdict, the count and the milliseconds to wait.
const admit = `
local key, limit, window = KEYS[1], tonumber(ARGV[1]), tonumber(ARGV[2])
local clock = redis.call('TIME')
local now = clock[1] * 1000 + math.floor(clock[2] / 1000)
if redis.call('TYPE', key).ok ~= 'list' then redis.call('DEL', key) end
local count = redis.call('LLEN', key)
while count > 0 and redis.call('LINDEX', key, 0) + window <= now do
  redis.call('LPOP', key)
  count = count - 1
end
if count >= limit then
  return {0, count, redis.call('LINDEX', key, count - limit) + window - now}
end
redis.call('RPUSH', key, now)
redis.call('PEXPIRE', key, ARGV[2])
return {1, count + 1, 0}`

// add answers with whether the counter was changed, and its total.
const add = `
local key, delta, ceiling = KEYS[1], tonumber(ARGV[1]), tonumber(ARGV[2])
redis.call('SET', key, 0, 'PX', ARGV[3], 'NX')
local total = redis.call('INCRBY', key, 0)
if delta > ceiling - total then return {0, total} end
if delta < -total then return {1, redis.call('DECRBY', key, redis.call('GET', key))} end
return {1, redis.call('INCRBY', key, ARGV[1])}`

// server is the store that Redis alone is.
type server struct {
	client *redisconn.Client
	prefix string
	clock  kernel.Clock
}

// Get takes what it cannot read for a miss: the next write replaces it.
func (s server) Get(ctx context.Context, key string) (cache.Entry, bool, error) {
	text, err := s.client.Do(ctx, "get", s.prefix+key).Text()
	if errors.Is(err, redis.Nil) || redis.HasErrorPrefix(err, "WRONGTYPE") {
		return cache.Entry{}, false, nil
	} else if err != nil {
		return cache.Entry{}, false, err
	}
	decoded, err := stored.Decode(ctx, text)
	if fault.CodeOf(err) == fault.LimitExceeded {
		return cache.Entry{}, false, err
	}
	fields, _ := decoded.(*value.Map)
	moment := func(name string) time.Time {
		millis, _ := value.AsFloat(fields.At(name))
		return time.UnixMilli(int64(millis))
	}
	entry := cache.Entry{Value: fields.At("value"), Written: moment("storedAt"), FreshUntil: moment("freshUntil"), Expires: moment("expireAt")}
	format, _ := value.AsFloat(fields.At("format"))
	return entry, format <= entryFormat && s.clock.Now().Before(entry.Expires), nil
}

func (s server) Set(ctx context.Context, key string, entry cache.Entry) error {
	millis := func(moment time.Time) float64 { return float64(moment.UnixMilli()) }
	text, err := stored.Encode(value.MapOf("format", entryFormat, "value", entry.Value,
		"storedAt", millis(entry.Written), "freshUntil", millis(entry.FreshUntil), "expireAt", millis(entry.Expires)))
	if err != nil {
		return err
	}
	return s.client.Do(ctx, "set", s.prefix+key, text, "px", redisconn.Millis(entry.Expires.Sub(entry.Written))).Err()
}

func (s server) Admit(ctx context.Context, key string, limit int64, window time.Duration) (cache.Admission, error) {
	reply, err := s.run(ctx, admit, key, 3, limit, redisconn.Millis(window))
	if err != nil {
		return cache.Admission{}, err
	}
	return cache.Admission{Admitted: reply[0] == 1, Count: reply[1], Wait: time.Duration(reply[2]) * time.Millisecond}, nil
}

func (s server) Add(ctx context.Context, key string, delta, ceiling int64, window time.Duration) (int64, bool, error) {
	reply, err := s.run(ctx, add, key, 2, delta, ceiling, redisconn.Millis(window))
	if err != nil {
		return 0, false, err
	}
	return reply[1], reply[0] == 1, nil
}

// run runs a script that answers with so many numbers.
func (s server) run(ctx context.Context, script, key string, numbers int, args ...any) ([]int64, error) {
	reply, err := s.client.Eval(ctx, script, s.prefix+key, args...).Int64Slice()
	if err == nil && len(reply) != numbers {
		err = fmt.Errorf("the Redis server answered with %d numbers in place of %d", len(reply), numbers)
	}
	return reply, err
}
