//go:build e2e

package cluster

import (
	"context"
	"fmt"
	"io"
	"net"
	"net/http"
	"strings"
	"sync"
	"time"

	"github.com/stretchr/testify/assert"
)

// expose returns a URL of an application's Service. A node port takes the same way through the
// node's proxy as the cluster IP, and can be reached from outside.
func (c cluster) expose(name string) string {
	c.awaitReady(name)
	c.kubectl("patch", "service", name, "-p", `{"spec":{"type":"NodePort"}}`)
	node := c.field("nodes", `{.items[0].status.addresses[?(@.type=="InternalIP")].address}`)
	url := "http://" + net.JoinHostPort(node, c.field("service/"+name, "{.spec.ports[0].nodePort}"))
	c.until(name+" answers", func() bool { _, err := ask(newClient(false, time.Second), url); return err == nil })
	return url
}

func newClient(keepAlive bool, timeout time.Duration) *http.Client {
	return &http.Client{Timeout: timeout, Transport: &http.Transport{DisableKeepAlives: !keepAlive}}
}

// ask uses POST, which Go's client does not repeat when a connection breaks.
func ask(client *http.Client, url string) (string, error) {
	response, err := client.Post(url+"/greeting", "", nil)
	if err != nil {
		return "", err
	}
	defer response.Body.Close()
	body, err := io.ReadAll(response.Body)
	if err == nil && response.StatusCode >= http.StatusMultipleChoices {
		err = fmt.Errorf("%s: %s", response.Status, body)
	}
	return string(body), err
}

// traffic is what clients saw.
type traffic struct {
	mu       sync.Mutex
	answers  map[string]int
	failures []string
	// answered is when the last answer came, and longestGap the longest time without one.
	answered   time.Time
	longestGap time.Duration
}

// underLoad keeps four clients asking while change runs. Two of them connect anew each time.
func (c cluster) underLoad(url string, change func()) *traffic {
	c.Helper()
	const pause = 20 * time.Millisecond
	seen := &traffic{answers: map[string]int{}, answered: time.Now()}
	ctx, stop := context.WithCancel(c.Context())
	var clients sync.WaitGroup
	for _, keepAlive := range []bool{true, true, false, false} {
		clients.Go(func() {
			client := newClient(keepAlive, 10*time.Second)
			defer client.CloseIdleConnections()
			for ; ctx.Err() == nil; time.Sleep(pause) {
				seen.add(ask(client, url))
			}
		})
	}
	func() {
		defer clients.Wait()
		defer stop()
		change()
	}()
	seen.longestGap = max(seen.longestGap, time.Since(seen.answered))
	c.Logf("answers: %v; failures: %d; longest gap: %v", seen.answers, len(seen.failures), seen.longestGap.Round(time.Millisecond))
	return seen
}

// failsNoRequest checks that through a change, and for a moment after it.
func (c cluster) failsNoRequest(url string, change func()) *traffic {
	c.Helper()
	seen := c.underLoad(url, func() {
		change()
		time.Sleep(2 * time.Second)
	})
	assert.NotEmpty(c, seen.answers)
	if n := len(seen.failures); n > 0 {
		c.Errorf("%d requests failed:\n%s\n…\n%s", n, strings.Join(seen.failures[:min(n, 5)], "\n"), seen.failures[n-1])
	}
	return seen
}

func (t *traffic) add(answer string, err error) {
	t.mu.Lock()
	defer t.mu.Unlock()
	if err != nil {
		t.failures = append(t.failures, time.Now().Format(time.StampMilli)+" "+err.Error())
	} else {
		t.answers[answer]++
		t.longestGap = max(t.longestGap, time.Since(t.answered))
		t.answered = time.Now()
	}
}
