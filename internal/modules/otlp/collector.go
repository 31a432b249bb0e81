package otlp

import (
	"bytes"
	"cmp"
	"context"
	"errors"
	"fmt"
	"io"
	"net/http"
	"net/url"
	"slices"
	"time"

	"golang.org/x/net/http/httpguts"

	"github.com/telo-operator/telo-operator/internal/modules/httpclient"
	"github.com/telo-operator/telo-operator/internal/modules/internal/netfault"
	"github.com/telo-operator/telo-operator/kernel"
	"github.com/telo-operator/telo-operator/kernel/fault"
)

// retryable are the statuses after which OTLP has a client send again.
var retryable = []int{http.StatusTooManyRequests, http.StatusBadGateway, http.StatusServiceUnavailable, http.StatusGatewayTimeout}

// collector is where exports go. Its errors name neither its address nor its headers, which may be secrets.
type collector struct {
	client   http.Client
	endpoint string
	header   http.Header
}

var errBlocking = fault.New(fault.ConfigInvalid, "on_full: block is not supported; use drop_new or drop_old")

func checkEndpoint(endpoint string) error {
	if address, err := url.Parse(endpoint); err != nil || address.Host == "" || address.Scheme != "http" && address.Scheme != "https" {
		return fault.New(fault.ConfigInvalid, "'endpoint' must be a whole http or https URL")
	}
	return nil
}

func newCollector(ctx context.Context, r *kernel.Resource, config config) (*collector, error) {
	if err := checkEndpoint(config.Endpoint); err != nil {
		return nil, err
	}
	if config.OnFull == "block" {
		return nil, errBlocking
	}
	c := &collector{endpoint: config.Endpoint, header: http.Header{}}
	for name := range config.Headers.All() {
		text := config.Headers.Text(name)
		if !httpguts.ValidHeaderFieldName(name) || !httpguts.ValidHeaderFieldValue(text) {
			return nil, fault.New(fault.ConfigInvalid, "the header %q has a character that HTTP does not allow, such as a line break", name)
		}
		c.header.Set(name, text)
	}
	c.header.Set("Content-Type", "application/json")
	transport, err := httpclient.Transport(ctx, r)
	c.client = http.Client{
		Transport: transport, Timeout: cmp.Or(config.Timeout, 10*time.Second),
		// A redirect would take the headers elsewhere.
		CheckRedirect: func(*http.Request, []*http.Request) error { return http.ErrUseLastResponse },
	}
	return c, err
}

// post sends one export, and reports whether a failure may pass.
func (c *collector) post(ctx context.Context, body []byte) (mayPass bool, _ error) {
	request, err := http.NewRequestWithContext(ctx, http.MethodPost, c.endpoint, bytes.NewReader(body))
	if err != nil {
		return false, err
	}
	request.Header = c.header.Clone()
	response, err := c.client.Do(request)
	if err != nil {
		return true, netfault.Cause(errors.Unwrap(err))
	}
	defer response.Body.Close()
	// Reading a short answer to its end keeps the connection.
	_, _ = io.CopyN(io.Discard, response.Body, 64<<10)
	if response.StatusCode/100 != 2 {
		return slices.Contains(retryable, response.StatusCode), fmt.Errorf("the collector answered %d", response.StatusCode)
	}
	return false, nil
}
