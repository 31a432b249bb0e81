package flux

import (
	"cmp"
	"context"
	_ "crypto/sha256" // These two register the algorithms of digests.
	_ "crypto/sha512"
	"errors"
	"fmt"
	"io"
	"net"
	"net/http"
	"net/url"
	"path"
	"strings"
	"time"

	"github.com/opencontainers/go-digest"
	"golang.org/x/sync/semaphore"

	"github.com/telo-operator/telo-operator/internal/revision"
	"github.com/telo-operator/telo-operator/kernel/fault"
)

// DefaultHost is the one that source-controller advertises when Flux has installed it.
const DefaultHost = "source-controller.flux-system.svc.cluster.local."

const (
	maxArtifact = 100 << 20
	// maxDownloads bounds the manager's memory, since each may hold all of an application's files.
	maxDownloads = 2
	timeLimit    = time.Minute
)

// RefusedError is a fault of an artifact itself. Downloading it again is of no use.
type RefusedError struct{ error }

func (e RefusedError) Unwrap() error { return e.error }

// Storage is the file server of source-controller. It is safe for concurrent use.
type Storage struct {
	host   string
	client *http.Client
	turns  *semaphore.Weighted
}

// NewStorage takes a host, with or without a port. Without a host, every artifact is refused.
func NewStorage(host string) (*Storage, error) {
	if parsed, err := url.Parse("http://" + host); err != nil || parsed.Host != host {
		return nil, fmt.Errorf("--flux-source-host is a host or a host:port, such as %s, and not %q", DefaultHost, host)
	}
	return &Storage{host: host, turns: semaphore.NewWeighted(maxDownloads), client: &http.Client{
		Transport:     &http.Transport{DisableCompression: true, DisableKeepAlives: true},
		CheckRedirect: func(*http.Request, []*http.Request) error { return http.ErrUseLastResponse },
		Timeout:       timeLimit,
	}}, nil
}

// Fetch returns the files in a folder of a source's artifact, packed as a revision that has nothing else.
func (s *Storage) Fetch(ctx context.Context, source Source, artifact Artifact, folder string) ([]byte, error) {
	address, err := s.locate(source, artifact.URL)
	if err != nil {
		return nil, RefusedError{err}
	}
	expected := digest.Digest(artifact.Digest)
	if expected.Validate() != nil {
		return nil, RefusedError{errors.New("its digest is not one of sha256, sha384 or sha512")}
	}
	if err := s.turns.Acquire(ctx, 1); err != nil {
		return nil, err
	}
	defer s.turns.Release(1)
	files, err := s.download(ctx, address, expected, folder)
	if err != nil {
		return nil, err
	}
	packed, err := (&revision.Contents{Files: files}).Pack()
	if err != nil {
		return nil, RefusedError{err}
	}
	return packed.Archive, nil
}

// locate returns the URL to ask for. Of the one in the status it keeps only the cleaned path.
func (s *Storage) locate(source Source, written string) (*url.URL, error) {
	given, err := url.Parse(written)
	if err != nil {
		return nil, errors.New("its URL is not valid")
	}
	address := &url.URL{Scheme: "http", Host: s.host, Path: path.Clean(given.Path)}
	if s.host == "" || given.Scheme != address.Scheme || endpointOf(given) != endpointOf(address) {
		return nil, fmt.Errorf("its URL leads to %.100q, and the manager's --flux-source-host allows only %q", given.Scheme+"://"+given.Host, "http://"+s.host)
	}
	own := "/" + path.Join(strings.ToLower(source.Kind), source.Namespace, source.Name) + "/"
	if !strings.HasPrefix(address.Path, own) {
		return nil, fmt.Errorf("the path of its URL does not begin with %s, so it is not that source's own", own)
	}
	return address, nil
}

func endpointOf(address *url.URL) string {
	return net.JoinHostPort(strings.TrimSuffix(strings.ToLower(address.Hostname()), "."), cmp.Or(address.Port(), "80"))
}

// download unpacks an artifact as it arrives, so that only the folder is ever in memory. Nothing that
// it finds is told before the digest has matched, and the digest that it finds is never told.
func (s *Storage) download(ctx context.Context, address *url.URL, expected digest.Digest, folder string) (map[string][]byte, error) {
	request, err := http.NewRequestWithContext(ctx, http.MethodGet, address.String(), nil)
	if err != nil {
		return nil, err
	}
	response, err := s.client.Do(request)
	if failed, isRequest := errors.AsType[*url.Error](err); isRequest {
		return nil, failed.Err
	} else if err != nil {
		return nil, err
	}
	defer response.Body.Close()
	if response.StatusCode != http.StatusOK {
		return nil, fmt.Errorf("source-controller answers %d %s", response.StatusCode, http.StatusText(response.StatusCode))
	}
	tooLarge := RefusedError{fault.Limit("an artifact may take %d MiB", maxArtifact>>20)}
	if response.ContentLength > maxArtifact {
		return nil, tooLarge
	}
	verifier, limited := expected.Verifier(), &io.LimitedReader{R: response.Body, N: maxArtifact + 1}
	body := io.TeeReader(limited, verifier)
	files, refusal := extract(body, folder)
	_, err = io.Copy(io.Discard, body)
	switch {
	case err != nil:
		return nil, err
	case limited.N == 0:
		return nil, tooLarge
	case !verifier.Verified():
		// This may pass: source-controller replaces a file before it writes the status.
		return nil, errors.New("it does not match the digest in the source's status")
	case refusal != nil:
		return nil, RefusedError{refusal}
	}
	return files, nil
}
