package remote

import (
	"context"
	"errors"
	"fmt"
	"io"
	"net/http"
	"net/url"
	"time"

	"github.com/telo-operator/telo-operator/kernel/fault"
	"github.com/telo-operator/telo-operator/kernel/manifest"
)

const (
	timeLimit    = 2 * time.Minute
	maxFiles     = 10_000
	maxRedirects = 5
)

// allowance counts what a Fetcher has taken in.
type allowance struct{ maxBytes, bytes, files int }

// read counts a file against the limits as it reads it.
func (a *allowance) read(source io.Reader) ([]byte, error) {
	if a.files++; a.files > maxFiles {
		return nil, fault.Limit("fetched libraries may hold %d files", maxFiles)
	}
	data, err := a.peek(source)
	a.bytes += len(data)
	return data, err
}

// peek reads what would still fit, without counting it.
func (a *allowance) peek(source io.Reader) ([]byte, error) {
	left := a.maxBytes - a.bytes
	data, err := io.ReadAll(io.LimitReader(source, int64(left)+1))
	if len(data) > left {
		return nil, a.exceeded()
	}
	return data, err
}

func (a *allowance) exceeded() error {
	return fault.Limit("fetched libraries may take %d KiB", a.maxBytes>>10)
}

// unavailableError is a failure that may pass.
type unavailableError struct{ error }

func (e unavailableError) Unwrap() error { return e.error }

func unavailable(l location, err error) error {
	if fault.CodeOf(err) == fault.LimitExceeded {
		return fmt.Errorf("cannot fetch %s: %w", l, err)
	}
	// The URL of a request may hold a token.
	if request, found := errors.AsType[*url.Error](err); found {
		err = request.Err
	}
	return unavailableError{fmt.Errorf("cannot fetch %s: %w", l, err)}
}

// downloader gathers one library.
type downloader struct {
	options Options
	client  *http.Client
	spent   *allowance
	parser  manifest.Parser
	files   Snapshot
	// visited holds the manifests whose own files have been gathered.
	visited map[string]bool
}

func download(ctx context.Context, options Options, spent *allowance, l location) (Snapshot, error) {
	ctx, cancel := context.WithTimeout(ctx, timeLimit)
	defer cancel()
	d := &downloader{options: options, client: options.newClient(), spent: spent, files: Snapshot{}, visited: map[string]bool{}}
	defer d.client.CloseIdleConnections()
	return d.files, d.library(ctx, l)
}

func (o Options) newClient() *http.Client {
	return &http.Client{CheckRedirect: checkRedirect, Transport: &http.Transport{
		DialContext: o.Network.Dial, TLSClientConfig: o.TLS.Clone(), Proxy: o.Proxy,
		TLSHandshakeTimeout: 15 * time.Second, ResponseHeaderTimeout: 30 * time.Second,
	}}
}

func checkRedirect(next *http.Request, before []*http.Request) error {
	if next.URL.Scheme != "https" {
		return errors.New("the server redirects to an address that is not https")
	}
	if len(before) > maxRedirects {
		return fmt.Errorf("the server redirects more than %d times", maxRedirects)
	}
	return nil
}

// get fetches one file from a web server.
func (d *downloader) get(ctx context.Context, l location) error {
	request, err := http.NewRequestWithContext(ctx, http.MethodGet, l.url(), nil)
	if err != nil {
		return unavailable(l, err)
	}
	response, err := d.client.Do(request)
	if err != nil {
		return unavailable(l, err)
	}
	defer func() { _ = response.Body.Close() }()
	if response.StatusCode != http.StatusOK {
		return unavailable(l, fmt.Errorf("the server answers %d %s", response.StatusCode, http.StatusText(response.StatusCode)))
	}
	if d.files[l.String()], err = d.spent.read(response.Body); err != nil {
		return unavailable(l, err)
	}
	return nil
}
