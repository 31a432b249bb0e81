package httpclient_test

import (
	"crypto/tls"
	"io"
	"log"
	"net/http"
	"net/http/httptest"
	"testing"

	"github.com/stretchr/testify/assert"

	"github.com/telo-operator/telo-operator/internal/modules/internal/moduletest"
	"github.com/telo-operator/telo-operator/kernel/fault"
)

func TestFixedCredentials(t *testing.T) {
	url := serve(t, describe("Authorization", "X-Key"))
	for credential, sent := range map[string]string{
		"BearerToken, token: !cel secrets.key":                 "GET /|Bearer hunter2-hunter2||",
		"BearerToken, token: abc, scheme: Token":               "GET /|Token abc||",
		"ApiKeyHeader, header: X-Key, key: abc, prefix: 'Id '": "GET /||Id abc|",
		"BasicAuth, username: zoë, password: 'a:b'":            "GET /|Basic em/DqzphOmI=||",
		"BasicAuth, username: u, password: ''":                 "GET /|Basic dTo=||",
		"QueryKey, parameter: key, key: 'a&b'":                 "GET /?key=a%26b|||",
	} {
		assert.Equal(t, sent, newCaller(t, url, "credential: { kind: Http."+credential+" }", "").call("url", "/").At("body"))
	}
	for _, credential := range []string{"BearerToken, token: ' '", "ApiKeyHeader, header: '', key: a", "QueryKey, parameter: key, key: ''"} {
		_, err := newCaller(t, url, "credential: { kind: Http."+credential+" }", "").try("url", "/")
		assert.Equal(t, "ERR_INVALID_CREDENTIAL", fault.CodeOf(err), credential)
	}
	_, f := prepare(t, "", url, "credential: { kind: Http.BasicAuth, username: 'a:b', password: c }", "")
	assert.ErrorContains(t, f.Refusal(), "/username must match pattern")
}

// serveTLS answers with the name in the client's certificate, if it requires one.
func serveTLS(t *testing.T, settings *tls.Config) string {
	t.Helper()
	server := httptest.NewUnstartedServer(http.HandlerFunc(func(w http.ResponseWriter, r *http.Request) {
		for _, presented := range r.TLS.PeerCertificates {
			_, _ = io.WriteString(w, presented.Subject.CommonName)
		}
	}))
	server.TLS, server.Config.ErrorLog = settings, log.New(io.Discard, "", 0)
	server.StartTLS()
	t.Cleanup(server.Close)
	return server.URL
}

func TestAClientTrustsWhatItsSettingsSay(t *testing.T) {
	authority, stranger := moduletest.Issue(t, "ca.test", nil), moduletest.Issue(t, "other.test", nil)
	url := serveTLS(t, &tls.Config{Certificates: []tls.Certificate{moduletest.Issue(t, "api.test", authority).Certificate}})
	trusted := "ca: [" + moduletest.Inline(authority.PEM) + "]"
	for settings, code := range map[string]string{
		trusted:                            "",
		trusted + ", caMode: add":          "",
		trusted + ", serverName: api.test": "",
		"insecureSkipVerify: true":         "",
		"":                                 "SSL_ERROR",
		trusted + ", serverName: b.test":   "SSL_ERROR",
		"ca: [" + moduletest.Inline(stranger.PEM) + "]": "SSL_ERROR",
	} {
		_, err := newCaller(t, url, "tls: { "+settings+" }", "").try("url", "/")
		assert.Equal(t, code, fault.CodeOf(err), settings)
	}
}

func TestAClientsCertificateIsItsOwn(t *testing.T) {
	authority := moduletest.Issue(t, "ca.test", nil)
	url := serveTLS(t, &tls.Config{Certificates: []tls.Certificate{authority.Certificate}, ClientCAs: authority.Pool(), ClientAuth: tls.VerifyClientCertIfGiven})
	own, trusted := moduletest.Issue(t, "me.test", authority), "ca: ["+moduletest.Inline(authority.PEM)+"]"
	_, f := prepare(t, "", url, "tls: { "+trusted+", cert: "+moduletest.Inline(own.PEM)+", key: "+moduletest.Inline(own.KeyPEM)+" }", `---
kind: Http.Request
metadata: { name: anonymous }
client: { kind: Http.Client, baseUrl: "`+url+`", tls: { `+trusted+` } }
---
kind: Run.Sequence
metadata: { name: both }
steps:
  - { name: first, invoke: !ref request , inputs: { url: / } }
  - { name: second, invoke: !ref anonymous , inputs: { url: / } }
  - name: report
    throw: { code: SEEN, message: !cel "string([steps.first.result.body, steps.second.result.body, 'tls' in resources.client] == ['me.test', '', false])" }
`)
	f.Rewrite("secrets:", "targets: [!ref both ]\nsecrets:")
	err := f.Run()
	assert.Equal(t, []string{"SEEN", "true"}, []string{fault.CodeOf(err), fault.From(err).Message})
}

func TestBadSettingsForTLSStopTheBoot(t *testing.T) {
	for settings, message := range map[string]string{
		"ca: [{ pem: nothing }]":         "tls.ca[0]: it holds no PEM certificate",
		"cert: { pem: a }":               "missing required property 'key'",
		"ca: [{ pem: a, file: /a.pem }]": "exactly one",
	} {
		_, f := prepare(t, "", "https://api.test", "tls: { "+settings+" }", "")
		assert.ErrorContains(t, f.Refusal(), message)
	}
}
