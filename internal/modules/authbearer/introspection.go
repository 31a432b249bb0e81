package authbearer

import (
	"cmp"
	"context"
	"crypto/sha256"
	"errors"
	"fmt"
	"io"
	"net/http"
	"net/url"
	"slices"
	"strings"
	"time"

	"github.com/telo-operator/telo-operator/internal/modules/cache"
	"github.com/telo-operator/telo-operator/internal/modules/httpclient"
	"github.com/telo-operator/telo-operator/internal/modules/internal/netfault"
	"github.com/telo-operator/telo-operator/internal/modules/jose"
	"github.com/telo-operator/telo-operator/kernel"
	"github.com/telo-operator/telo-operator/kernel/expr"
	"github.com/telo-operator/telo-operator/kernel/fault"
	"github.com/telo-operator/telo-operator/kernel/value"
)

const maxAnswerBytes = 256 << 10

type introspectionConfig struct {
	commonConfig
	Endpoint        string
	Client, Cache   *kernel.Ref
	MaxAge, Timeout time.Duration
}

// introspector reads a token by asking its issuer.
type introspector struct {
	introspectionConfig
	r         *kernel.Resource
	transport http.RoundTripper
	// answers is nil without a cache.
	answers cache.Store
}

func newIntrospection(ctx context.Context, r *kernel.Resource, config introspectionConfig) (_ kernel.Instance, err error) {
	i := introspector{introspectionConfig: config, r: r}
	if config.Cache != nil {
		if i.answers, err = kernel.As[cache.Store](config.Cache); err != nil {
			return nil, err
		}
	}
	if i.transport, err = httpclient.Transport(ctx, r); err != nil {
		return nil, err
	}
	return newVerifier(r, config.commonConfig, i.read)
}

func (i introspector) read(ctx context.Context, token string, policy jose.Policy) (*value.Map, jose.Reason, error) {
	answer, err := i.recall(ctx, token)
	if err != nil {
		return nil, "", err
	}
	if answer.At("active") != true {
		return nil, inactive, nil
	}
	if isForAnotherUse(answer) {
		return nil, jose.WrongType, nil
	}
	// The endpoint is the issuer's, so its answer need not name it.
	if !answer.Has("iss") {
		policy.Issuer = nil
	}
	return answer, policy.Check(nil, answer, i.r.Host().Clock.Now()), nil
}

// isForAnotherUse finds a refresh token or an ID token, which an issuer calls active too: `token_type_hint`
// only tells it where to look first. RFC 7662 has no field for this, so these are the ones that issuers use.
func isForAnotherUse(answer *value.Map) bool {
	return slices.ContainsFunc([]string{"token_type", "token_use", "typ"}, func(field string) bool {
		use := strings.TrimSuffix(strings.ToLower(answer.Text(field)), "_token")
		return use == "refresh" || use == "offline" || use == "id"
	})
}

// recall returns the issuer's answer, from the cache if it is there. One that outlasts its token does no
// harm, because its times are checked on each use.
func (i introspector) recall(ctx context.Context, token string) (*value.Map, error) {
	if i.answers == nil {
		return i.ask(ctx, token)
	}
	key := fmt.Sprintf("auth-bearer/introspection/%x", sha256.Sum256([]byte(i.Endpoint+"\n"+token)))
	kept, found, err := i.answers.Get(ctx, key)
	if answer, isAnswer := kept.Value.(*value.Map); err != nil || found && isAnswer {
		return answer, err
	}
	asked := i.r.Host().Clock.Now()
	answer, err := i.ask(ctx, token)
	if err != nil || answer.At("active") != true {
		return answer, err
	}
	if expiry := asked.Add(cmp.Or(i.MaxAge, time.Minute)); expiry.After(i.r.Host().Clock.Now()) {
		err = i.answers.Set(ctx, key, cache.Entry{Value: answer, Written: asked, FreshUntil: expiry, Expires: expiry})
	}
	return answer, err
}

func (i introspector) ask(caller context.Context, token string) (*value.Map, error) {
	ctx, cancel := context.WithTimeout(caller, cmp.Or(i.Timeout, 10*time.Second))
	defer cancel()
	answer, status, err := i.post(ctx, token, false)
	if status == http.StatusUnauthorized && i.Client != nil {
		answer, _, err = i.post(ctx, token, true)
	}
	if err != nil && caller.Err() == nil {
		return nil, fault.Throw("ERR_AUTH_BEARER_INTROSPECTION_UNREACHABLE", "cannot ask the issuer about a token: %s", err.Error())
	}
	return answer, err
}

// post follows no redirect, which would take the token elsewhere. Its errors quote nothing of the answer.
func (i introspector) post(ctx context.Context, token string, refreshCredential bool) (_ *value.Map, status int, _ error) {
	form := url.Values{"token": {token}, "token_type_hint": {"access_token"}}
	request, err := http.NewRequestWithContext(ctx, http.MethodPost, i.Endpoint, strings.NewReader(form.Encode()))
	if err != nil {
		return nil, 0, errors.New("`endpoint` is no URL")
	}
	request.Header = http.Header{"Content-Type": {"application/x-www-form-urlencoded"}, "Accept": {"application/json"}}
	if err := i.signIn(ctx, request, refreshCredential); err != nil {
		return nil, 0, err
	}
	response, err := i.transport.RoundTrip(request)
	if err != nil {
		return nil, 0, netfault.Cause(err)
	}
	defer response.Body.Close()
	if response.StatusCode != http.StatusOK {
		return nil, response.StatusCode, fmt.Errorf("it answered %d", response.StatusCode)
	}
	text, readErr := io.ReadAll(http.MaxBytesReader(nil, response.Body, maxAnswerBytes))
	parsed, parseErr := value.ParseJSONCharged(text, expr.Charge(ctx))
	answer, isObject := parsed.(*value.Map)
	if readErr != nil || parseErr != nil || !isObject {
		return nil, response.StatusCode, fmt.Errorf("its answer is not a JSON object of at most %d KiB", maxAnswerBytes>>10)
	}
	return answer, response.StatusCode, nil
}

func (i introspector) signIn(ctx context.Context, request *http.Request, refresh bool) error {
	if i.Client == nil {
		return nil
	}
	described := value.MapOf("method", request.Method, "url", i.Endpoint)
	result, err := i.Client.Invoke(ctx, value.MapOf("request", described, "forceRefresh", refresh))
	granted, _ := result.(*value.Map)
	for name := range granted.Map("headers").All() {
		request.Header.Set(name, granted.Map("headers").Text(name))
	}
	if added := granted.Map("query"); added.Len() > 0 {
		query := request.URL.Query()
		for name := range added.All() {
			query.Set(name, added.Text(name))
		}
		request.URL.RawQuery = query.Encode()
	}
	return err
}
