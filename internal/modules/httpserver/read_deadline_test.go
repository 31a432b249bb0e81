package httpserver

import (
	"net"
	"os"
	"testing"
	"testing/synctest"
	"time"

	"github.com/stretchr/testify/assert"
	"github.com/stretchr/testify/require"
)

func TestAReadIsBoundByTheLatestDeadline(t *testing.T) {
	synctest.Test(t, func(t *testing.T) {
		near, far := net.Pipe()
		defer far.Close()
		c, start := &lazyConn{Conn: near, opened: time.Now()}, time.Now()
		timesOutAt := func(want time.Duration) {
			_, err := c.Read(make([]byte, 1))
			assert.ErrorIs(t, err, os.ErrDeadlineExceeded)
			assert.Equal(t, want, time.Since(start))
		}

		require.NoError(t, c.SetReadDeadline(time.Unix(1, 0)))
		timesOutAt(0)

		require.NoError(t, c.SetReadDeadline(start.Add(time.Second)))
		require.NoError(t, c.SetDeadline(start.Add(time.Minute)))
		timesOutAt(time.Minute)

		// A read without a deadline outlasts the former one, and one that is set meanwhile ends it.
		require.NoError(t, c.SetReadDeadline(time.Time{}))
		time.AfterFunc(time.Hour, func() { _ = c.SetReadDeadline(start) })
		timesOutAt(time.Minute + time.Hour)
	})
}
