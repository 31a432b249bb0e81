package host

import (
	"math/rand/v2"
	"time"
)

// Whatever fails is tried again after a delay that doubles from the first to the last.
const (
	firstDelay = 250 * time.Millisecond
	lastDelay  = 30 * time.Second
)

// backoff is ready to use when it is zero.
type backoff struct {
	delay time.Duration
	// until is when the last delay ends.
	until time.Time
}

// next returns the next delay, which is the first again after a long quiet.
func (b *backoff) next() time.Duration {
	const quiet = 4 * lastDelay
	b.delay = min(2*b.delay, lastDelay)
	if time.Since(b.until) > quiet {
		b.delay = firstDelay
	}
	delay := b.delay + rand.N(b.delay/10) //nolint:gosec // Jitter need not be secret.
	b.until = time.Now().Add(delay)
	return delay
}
