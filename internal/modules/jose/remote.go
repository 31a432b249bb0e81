package jose

import (
	"cmp"
	"context"
	"encoding/json"
	"errors"
	"fmt"
	"net/http"
	"net/url"
	"strings"
	"time"

	"github.com/telo-operator/telo-operator/internal/modules/httpclient"
	"github.com/telo-operator/telo-operator/internal/modules/internal/netfault"
	"github.com/telo-operator/telo-operator/kernel"
	"github.com/telo-operator/telo-operator/kernel/fault"
)

const (
	maxDocumentBytes = 256 << 10
	maxRemoteKeys    = 100
	maxRedirects     = 5
)

type remoteConfig struct {
	URL      string `telo:"url"`
	Issuer   string
	CacheTTL *time.Duration `telo:"cacheTtl"`
	Cooldown *time.Duration
	Timeout  time.Duration
}

// remoteSet is another issuer's keys. It fetches nothing at init: the issuer may be this very application,
// and its outage should fail only the requests that need it.
type remoteSet struct {
	keyCache
	jwks, issuer string
	cooldown     time.Duration
	client       http.Client
}

func newRemoteKeySet(_ context.Context, r *kernel.Resource, config remoteConfig) (kernel.Instance, error) {
	if (config.URL == "") == (config.Issuer == "") {
		return nil, fault.New("ERR_JOSE_REMOTE_KEYSET_SOURCE", "a remote key set takes exactly one of 'url' and 'issuer'")
	}
	set := &remoteSet{jwks: config.URL, issuer: config.Issuer, cooldown: *cmp.Or(config.Cooldown, new(30*time.Second))}
	set.keyCache = keyCache{
		r: r, load: set.fetch, ttl: *cmp.Or(config.CacheTTL, new(10*time.Minute)), timeout: cmp.Or(config.Timeout, 10*time.Second),
	}
	set.client.CheckRedirect = func(next *http.Request, earlier []*http.Request) error {
		if len(earlier) > maxRedirects {
			return errors.New("it redirects too often")
		}
		return checkNoDowngrade(earlier[len(earlier)-1].URL.String(), next.URL.String())
	}
	return set, nil
}

func (s *remoteSet) Init(ctx context.Context) (err error) {
	s.client.Transport, err = httpclient.Transport(ctx, s.r)
	return err
}

// recheck counts the cooldown from failed fetches too. Anyone can make up key ids.
func (s *remoteSet) recheck(ctx context.Context) ([]key, error) {
	state := s.latest.Load()
	if s.now().Sub(state.ended) < s.cooldown {
		return s.outcome(state)
	}
	return s.loadAfter(ctx, state.number, 0)
}

func (s *remoteSet) fetch(ctx context.Context) ([]key, error) {
	keys, err := s.fetchKeys(ctx)
	if err != nil {
		return nil, fault.Throw(RemoteKeysUnreachable, "cannot get the keys of '%s': %s", s.r.Name(), err.Error())
	}
	return keys, nil
}

func (s *remoteSet) fetchKeys(ctx context.Context) (keys []key, err error) {
	address := s.jwks
	if address == "" {
		if address, err = s.discover(ctx); err != nil {
			return nil, fmt.Errorf("the issuer's metadata: %w", err)
		}
	}
	document, err := get[struct{ Keys []json.RawMessage }](ctx, &s.client, address)
	switch {
	case err != nil:
		return nil, err
	case document.Keys == nil:
		return nil, errors.New("the answer is no JWKS")
	case len(document.Keys) > maxRemoteKeys:
		return nil, fmt.Errorf("the JWKS has more than %d keys", maxRemoteKeys)
	}
	for _, jwk := range document.Keys {
		// RFC 7517 has a reader skip what it does not understand. And a secret that is published proves nothing.
		var read key
		if read.UnmarshalJSON(jwk) == nil && read.IsPublic() {
			keys = append(keys, read)
		}
	}
	return keys, nil
}

type issuerMetadata struct {
	Issuer string `json:"issuer"`
	JWKS   string `json:"jwks_uri"`
}

// discover returns the address of the issuer's JWKS. OpenID Connect puts its well-known name after the
// issuer's path, and RFC 8414 before it.
func (s *remoteSet) discover(ctx context.Context) (string, error) {
	base, err := url.Parse(strings.TrimSuffix(s.issuer, "/"))
	if err != nil {
		return "", errors.New("the issuer is no URL")
	}
	metadata, err := get[issuerMetadata](ctx, &s.client, base.String()+"/.well-known/openid-configuration")
	if err != nil {
		base.Path = "/.well-known/oauth-authorization-server" + base.Path
		var otherErr error
		if metadata, otherErr = get[issuerMetadata](ctx, &s.client, base.String()); otherErr != nil {
			return "", err
		}
	}
	if metadata.Issuer != s.issuer {
		return "", fmt.Errorf("it is that of another issuer, %.200q", metadata.Issuer)
	}
	if metadata.JWKS == "" {
		return "", errors.New("it has no jwks_uri")
	}
	return metadata.JWKS, checkNoDowngrade(s.issuer, metadata.JWKS)
}

func checkNoDowngrade(from, to string) error {
	if isSecure := func(address string) bool { return strings.HasPrefix(strings.ToLower(address), "https:") }; isSecure(from) && !isSecure(to) {
		return errors.New("it leads from HTTPS to an address without TLS")
	}
	return nil
}

// get reads a JSON document. Its errors leave the address out, which may hold a secret.
func get[T any](ctx context.Context, client *http.Client, address string) (document T, _ error) {
	request, err := http.NewRequestWithContext(ctx, http.MethodGet, address, nil)
	if err != nil {
		return document, errors.New("its address is no URL")
	}
	request.Header.Set("Accept", "application/json, application/jwk-set+json")
	response, err := client.Do(request)
	if err != nil {
		return document, netfault.Cause(errors.Unwrap(err))
	}
	defer response.Body.Close()
	if response.StatusCode != http.StatusOK {
		return document, fmt.Errorf("the server answered %d", response.StatusCode)
	}
	if json.NewDecoder(http.MaxBytesReader(nil, response.Body, maxDocumentBytes)).Decode(&document) != nil {
		return document, fmt.Errorf("the answer is not a JSON object of at most %d KiB", maxDocumentBytes>>10)
	}
	return document, nil
}
