package lease

import (
	"context"
	"net/http"
	"net/http/httptest"
	"testing"
	"time"

	"github.com/stretchr/testify/assert"
	"github.com/stretchr/testify/require"
	"k8s.io/client-go/tools/leaderelection/resourcelock"
)

// lock takes its time to write.
type lock struct {
	resourcelock.Interface
	write func()
}

func (lock) Identity() string { return "me" }

func (l lock) Update(context.Context, resourcelock.LeaderElectionRecord) error {
	l.write()
	return nil
}

func TestR5AManagerThatWasPausedPastItsLeaseWritesNothing(t *testing.T) {
	server := httptest.NewServer(http.NotFoundHandler())
	defer server.Close()
	now, writing := time.Now(), time.Second
	guard := NewGuard(lock{write: func() { now = now.Add(writing) }})
	guard.Now = func() time.Time { return now }
	send := func(method, path string) error {
		request := httptest.NewRequestWithContext(t.Context(), method, server.URL+path, nil)
		response, err := guard.Transport(server.Client().Transport).RoundTrip(request)
		if err == nil {
			response.Body.Close()
		}
		return err
	}
	renew := func(holder string) {
		require.NoError(t, guard.Update(t.Context(), resourcelock.LeaderElectionRecord{HolderIdentity: holder}))
	}
	assert.ErrorIs(t, send(http.MethodPut, "/"), ErrNotLeading, "a standby")
	renew("me")
	assert.NoError(t, send(http.MethodPut, "/"))

	now = now.Add(Duration)
	assert.ErrorIs(t, send(http.MethodDelete, "/"), ErrNotLeading)
	assert.NoError(t, send(http.MethodGet, "/"))
	assert.NoError(t, send(http.MethodPost, "/apis/authentication.k8s.io/v1/tokenreviews"))

	writing = Duration
	renew("me")
	assert.False(t, guard.Leading(), "a renewal counts from when it began")
	writing = 0
	renew("me")
	assert.True(t, guard.Leading())
	renew("")
	assert.False(t, guard.Leading(), "the lease has been released")
}
