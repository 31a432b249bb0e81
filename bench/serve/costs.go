package main

import (
	"context"
	"crypto/ecdsa"
	"crypto/elliptic"
	"crypto/rand"
	"fmt"
	"io"
	"net/http"
	"net/http/httptest"
	"slices"
	"time"

	gojose "github.com/go-jose/go-jose/v4"
	"github.com/go-jose/go-jose/v4/jwt"

	"github.com/telo-operator/telo-operator/bench/internal/measure"
	"github.com/telo-operator/telo-operator/internal/workloads"
)

// costs measures what an input contract, a verified token and tracing add to hello, each beside the plain one.
func (b *benchmark) costs(ctx context.Context) error {
	// The collector shares the core of the load, so it only takes the bytes.
	collector := httptest.NewServer(http.HandlerFunc(func(_ http.ResponseWriter, r *http.Request) { _, _ = io.Copy(io.Discard, r.Body) }))
	defer collector.Close()
	publicJWK, token, err := issueToken()
	if err != nil {
		return err
	}
	besidePlain := func(manifest string) sides {
		return sides{ours: b.running(b.ours, manifest), plain: b.running(b.ours, workloads.Hello)}
	}
	routes := slices.DeleteFunc([]route{
		{name: "hello with a contract", request: request{Request: workloads.Greet}, sides: besidePlain(workloads.Contract())},
		{name: "hello with a verified token", request: request{Request: workloads.Greet, token: token}, sides: besidePlain(workloads.Authenticated(publicJWK))},
		{name: "hello with tracing", request: request{Request: workloads.Greet}, sides: besidePlain(workloads.Traced(collector.URL))},
	}, func(r route) bool { return !b.only.MatchString(r.name) })
	if len(routes) > 0 {
		measure.Header("Costs", "Requests a second", "÷ plain hello", "More for each request")
	}
	for _, r := range routes {
		of, err := b.race(ctx, r)
		if err != nil {
			return fmt.Errorf("%s: %w", r.name, err)
		}
		more := 1e6/measure.Median(of[ours]) - 1e6/measure.Median(of[plain])
		measure.Row(r.name, measure.Rate(of[ours]), measure.Ratios(of[ours], of[plain], 0), fmt.Sprintf("%.1f µs", more))
	}
	return nil
}

func issueToken() (publicJWK, token string, _ error) {
	key, err := ecdsa.GenerateKey(elliptic.P256(), rand.Reader)
	if err != nil {
		return "", "", err
	}
	published, err := gojose.JSONWebKey{Key: key.Public()}.MarshalJSON()
	if err != nil {
		return "", "", err
	}
	signer, err := gojose.NewSigner(gojose.SigningKey{Algorithm: gojose.ES256, Key: key}, new(gojose.SignerOptions).WithType("at+jwt"))
	if err != nil {
		return "", "", err
	}
	claims := jwt.Claims{
		Issuer: workloads.Issuer, Audience: jwt.Audience{workloads.Audience}, Subject: "ada", Expiry: jwt.NewNumericDate(time.Now().Add(24 * time.Hour)),
	}
	token, err = jwt.Signed(signer).Claims(claims).Serialize()
	return string(published), token, err
}
