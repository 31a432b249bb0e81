package httpserver_test

import (
	"crypto/tls"
	"encoding/base64"
	"net/http"
	"net/url"
	"strings"
	"testing"
	"time"

	"github.com/stretchr/testify/assert"
	"github.com/stretchr/testify/require"

	"github.com/telo-operator/telo-operator/internal/modules/internal/moduletest"
)

const describesPeer = `
  - request: { method: GET, path: / }
    returns:
      - status: 200
        content:
          text/plain:
            body: !cel >-
              (request.tls == null ? 'plain' : request.tls.protocol) + ' ' + (request.clientCertificate == null ? 'nobody' :
              [request.clientCertificate.subject.CN, string(request.clientCertificate.verified), request.clientCertificate.via].join(' '))
  - request: { method: GET, path: /record }
    returns: [{ status: 200, content: { application/json: { body: !cel request.clientCertificate } } }]
`

func secured(t *testing.T, authority *moduletest.Certificate, more string) *site {
	own := moduletest.Issue(t, "api.test", authority)
	return pinnedRoutes(t, present, "tls: { cert: "+moduletest.Inline(own.PEM)+", key: "+moduletest.Inline(own.KeyPEM)+", "+more+" }", describesPeer)
}

// greet makes one request over TLS, and returns the body or "refused". own may be nil.
func (s *site) greet(target string, authority, own *moduletest.Certificate, maxVersion uint16) string {
	settings := &tls.Config{RootCAs: authority.Pool(), MaxVersion: maxVersion}
	if own != nil {
		settings.GetClientCertificate = func(*tls.CertificateRequestInfo) (*tls.Certificate, error) { return &own.Certificate, nil }
	}
	s.client.Transport = &http.Transport{TLSClientConfig: settings, DisableKeepAlives: true}
	request := s.request("GET "+target, nil)
	request.URL.Scheme = "https"
	answer, err := s.try(request)
	if err != nil {
		return "refused"
	}
	return answer.body
}

func TestHTTPS(t *testing.T) {
	authority := moduletest.Issue(t, "ca.test", nil)
	s := secured(t, authority, "").start()
	assert.Equal(t, "TLSv1.3 nobody", s.greet("/", authority, authority, 0))
	assert.Equal(t, "TLSv1.2 nobody", s.greet("/", authority, nil, tls.VersionTLS12))
	_, err := s.try(s.request("GET /", nil))
	assert.Error(t, err, "plain HTTP is not served")

	s = secured(t, authority, "minVersion: TLSv1.3").start()
	assert.Equal(t, "refused", s.greet("/", authority, nil, tls.VersionTLS12))
	assert.Eventually(t, func() bool { return strings.Contains(s.Stderr.String(), "http.server.tls_handshake.failed") }, time.Minute, time.Millisecond)
}

func TestClientsCertificates(t *testing.T) {
	authority := moduletest.Issue(t, "ca.test", nil)
	known, stranger := moduletest.Issue(t, "known.test", authority), moduletest.Issue(t, "stranger.test", nil)
	for mode, want := range map[string][3]string{
		"required": {"TLSv1.3 known.test true listener", "refused", "refused"},
		"optional": {"TLSv1.3 known.test true listener", "TLSv1.3 stranger.test false listener", "TLSv1.3 nobody"},
	} {
		s := secured(t, authority, "clientCertificate: "+mode+", clientCa: ["+moduletest.Inline(authority.PEM)+"]").start()
		for i, own := range []*moduletest.Certificate{known, stranger, nil} {
			assert.Equal(t, want[i], s.greet("/", authority, own, 0), mode)
		}
		assert.Regexp(t, `^\{"subject":\{"O":"Tests","CN":"known.test"\},"issuer":\{"O":"Tests","CN":"ca.test"\},"serialNumber":"0ABC","fingerprint256":"([0-9A-F]{2}:){31}[0-9A-F]{2}",`+
			`"validFrom":"2020-01-01T00:00:00[^"]*Z","validTo":"2120-[^"]*","subjectAltNames":\["DNS:known.test","IP Address:127.0.0.1"\],"pem":"-----BEGIN`, s.greet("/record", authority, known, 0))
	}
	assert.Contains(t, secured(t, authority, "clientCertificate: required").problems(), "'clientCa'")
	assert.Regexp(t, "^SCHEMA_VIOLATION", secured(t, authority, "clientCa: [{ pem: a }]").problems())
	assert.ErrorContains(t, secured(t, authority, "clientCertificate: required, clientCa: [{ pem: a }]").Refusal(), "tls.clientCa[0]")
}

func TestAForwardedCertificateIsReadOnlyBehindAProxy(t *testing.T) {
	own, forged := moduletest.Issue(t, "me.test", nil), url.PathEscape(moduletest.Issue(t, "forged.test", nil).PEM)
	escaped, der := url.PathEscape(own.PEM), base64.StdEncoding.EncodeToString(own.Leaf.Raw)
	const me, nobody = "plain me.test false proxy", "plain nobody"
	for format, headers := range map[string]map[string]string{
		"pem":        {escaped: me, "%zz": nobody, "": nobody},
		"base64-der": {der: me, url.QueryEscape(der) + ",AAAA": me, "AAAA": nobody},
		"xfcc": {
			`Cert="` + forged + `",By=a;Subject="CN=a,O=\"b;c\"";Cert="` + escaped + `";URI=`: me,
			`Cert="` + forged + `",Hash=1`:                     nobody,
			`Cert="` + forged + `";A=",Cert="` + escaped + `"`: nobody,
		},
	} {
		s := pinnedRoutes(t, present, "trustProxy: 1\nforwardedClientCertificate: { header: x-cert, format: "+format+" }", describesPeer).start()
		for header, want := range headers {
			assert.Equal(t, want, s.get("/", "X-Cert", header).body, header)
		}
	}
	const untrusted = "forwardedClientCertificate: { header: x-cert, format: pem }"
	assert.Regexp(t, "^RESOURCE_RULE_VIOLATED .*HTTP_FORWARDED_CERTIFICATE_UNTRUSTED", pinnedRoutes(t, present, untrusted, describesPeer).problems())
	require.ErrorContains(t, pinnedRoutes(t, present, "trustProxy: !cel '1 > 2'\n"+untrusted, describesPeer).Refusal(), "needs `trustProxy`")
}
