package effects

import "sync"

// Counter counts things in progress, such as holds or detached tasks, and tells when none is left.
// The zero value is ready to use.
type Counter struct {
	mu    sync.Mutex
	count int
	idle  chan struct{}
}

// Take counts one more and returns its release, which may be called repeatedly. It records no
// effect: only the caller knows which frame should own the release.
func (c *Counter) Take() (release func()) {
	c.mu.Lock()
	defer c.mu.Unlock()
	c.count++
	if c.count == 1 {
		c.idle = make(chan struct{})
	}
	return sync.OnceFunc(func() {
		c.mu.Lock()
		defer c.mu.Unlock()
		c.count--
		if c.count == 0 {
			close(c.idle)
		}
	})
}

// Count returns how many have been taken and not released.
func (c *Counter) Count() int {
	c.mu.Lock()
	defer c.mu.Unlock()
	return c.count
}

// Idle returns a channel that is closed once the count is zero.
func (c *Counter) Idle() <-chan struct{} {
	c.mu.Lock()
	defer c.mu.Unlock()
	if c.idle == nil {
		c.idle = make(chan struct{})
		close(c.idle)
	}
	return c.idle
}
