package cachememory

import (
	"context"
	"time"

	"github.com/telo-operator/telo-operator/internal/modules/cache"
	"github.com/telo-operator/telo-operator/kernel/value"
)

const numberBytes = 32

// Admit keeps the times of the admitted requests as a list of milliseconds, oldest first.
func (s *store) Admit(_ context.Context, key string, limit int64, window time.Duration) (cache.Admission, error) {
	s.mu.Lock()
	defer s.mu.Unlock()
	now := s.clock.Now()
	var times []any
	if found := s.live(key, now); found != nil {
		times, _ = found.Value.([]any)
	}
	leaves := func(i int64) time.Duration {
		admitted, _ := value.AsInt(times[i])
		return time.UnixMilli(admitted).Add(window).Sub(now)
	}
	for len(times) > 0 && leaves(0) <= 0 {
		times = times[1:]
	}
	count := int64(len(times))
	if count >= limit {
		return cache.Admission{Count: count, Wait: leaves(count - limit)}, nil
	}
	// Whoever has looked the list up sees only its old length, so appending changes nothing for them.
	times = append(times, float64(now.UnixMilli()))
	return cache.Admission{Admitted: true, Count: count + 1}, s.keep(key, lasting(times, now, window), (count+1)*numberBytes)
}

func (s *store) Add(_ context.Context, key string, delta, ceiling int64, window time.Duration) (int64, bool, error) {
	s.mu.Lock()
	defer s.mu.Unlock()
	now := s.clock.Now()
	counter := s.live(key, now)
	if counter == nil {
		if err := s.keep(key, lasting(0.0, now, window), numberBytes); err != nil {
			return 0, false, err
		}
		counter = s.slots[key]
	}
	total, _ := value.AsInt(counter.Value)
	if delta > ceiling-total {
		return total, false, nil
	}
	total = max(total+delta, 0)
	counter.Value = value.Whole(total)
	return total, true, nil
}

func lasting(v any, now time.Time, window time.Duration) cache.Entry {
	return cache.Entry{Value: v, Written: now, FreshUntil: now.Add(window), Expires: now.Add(window)}
}
