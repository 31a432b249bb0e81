//go:build e2e

package e2e

import (
	"context"
	"fmt"
	"io"
	"net/http"
	"strings"
	"sync"
	"sync/atomic"
	"testing"
	"time"

	"github.com/stretchr/testify/assert"

	"github.com/telo-operator/telo-operator/api/v1alpha1"
)

// keepAsking sends requests until stop is called, and fails the test if one fails. Half the clients
// keep their connection. None retries, as Go's would for a GET without a body.
func keepAsking(t *testing.T, url string) (stop func()) {
	return keepAskingEvery(t, url, time.Millisecond)
}

// leisure is the pace of clients in tests that run together.
const leisure = 25 * time.Millisecond

func keepAskingEvery(t *testing.T, url string, interval time.Duration) (stop func()) {
	var stopped atomic.Bool
	var answered atomic.Int64
	var clients sync.WaitGroup
	for i := range 4 {
		clients.Go(func() {
			client := &http.Client{Transport: &http.Transport{DisableKeepAlives: i%2 == 0}, Timeout: patience}
			defer client.CloseIdleConnections()
			for !stopped.Load() && assert.NoError(t, askOnce(context.WithoutCancel(t.Context()), client, url)) {
				answered.Add(1)
				time.Sleep(interval)
			}
		})
	}
	return func() {
		stopped.Store(true)
		clients.Wait()
		assert.Positive(t, answered.Load())
		t.Logf("%d requests were answered", answered.Load())
	}
}

func askOnce(ctx context.Context, client *http.Client, url string) error {
	request, err := http.NewRequestWithContext(ctx, http.MethodGet, url, io.NopCloser(strings.NewReader("")))
	if err != nil {
		return err
	}
	response, err := client.Do(request)
	if err != nil {
		return err
	}
	defer response.Body.Close()
	body, err := io.ReadAll(response.Body)
	if response.StatusCode != http.StatusOK {
		return fmt.Errorf("%s: %s", response.Status, body)
	}
	return err
}

func TestUpdatesUnderLoadFailNoRequest(t *testing.T) {
	cluster.StartManager(t)
	team := newTenant(t)
	team.kubectl("apply", "-f", projectPath("examples/hello"))
	url := team.url("hello") + "/greet/Ada"
	defer keepAsking(t, url)()

	for i := range 20 {
		if i == 10 {
			team.setEnv("hello")
			team.await("hello", v1alpha1.StalledCondition)
			assert.Contains(t, team.get(url), "Hello 9,", "the last ready revision still serves")
		}
		greeting := fmt.Sprint("Hello ", i)
		team.setEnv("hello", v1alpha1.EnvVar{Name: "GREETING", Value: greeting})
		team.await("hello", v1alpha1.ReadyCondition)
		assert.Contains(t, team.get(url), greeting+",")
	}
}
