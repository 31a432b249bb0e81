package httpserver_test

import (
	"context"
	"crypto/hmac"
	"crypto/sha256"
	"fmt"
	"io"
	"net/http"
	"strings"
	"testing"
	"time"

	"github.com/stretchr/testify/assert"
	"github.com/stretchr/testify/require"

	"github.com/telo-operator/telo-operator/kernel/value"
)

const signedBase = `[{ type: header, header: X-Signed, pattern: 't=(\d+)' }, { type: literal, value: . }, { type: body }]`

func webhook(t *testing.T, base string) *protectedSite {
	return protect(t, `
maxBodyBytes: 64
mounts:
  - mount: !ref api
    authentication:
      verifiers:
        - verifier: { kind: Signature.Verifier, maxSignatureAge: 1h, keys: [{ subject: bank, algorithm: hmac-sha256, secret: shared }] }
          from:
            kind: Http.FromBodySignature
            scheme: Signed
            signature: { header: X-Signed, pattern: "v1=([^,]+)", encoding: hex }
            timestamp: { header: X-Signed, pattern: 't=(\d+)', unit: seconds }
            base: `+base, `
  - request: { method: POST, path: /parsed, schema: { body: { type: object } } }
    returns: [{ status: 200, content: { text/plain: { body: !cel request.principal.subject + request.body.text } } }]
  - request: { method: POST, path: /streamed, schema: { body: { x-telo-type: Telo.Stream } } }
    handler: !ref probe
    inputs: { body: !cel request.body }
    returns: [{ status: 200, content: { text/plain: { body: !cel result.read } } }]`)
}

func sign(body string, at time.Time) string {
	mac := hmac.New(sha256.New, []byte("shared"))
	fmt.Fprint(mac, at.Unix(), ".", body)
	return fmt.Sprintf("t=%d,v1=00,v1=%x", at.Unix(), mac.Sum(nil))
}

func TestAWebhooksSignatureCoversTheBytesThatAreServed(t *testing.T) {
	s := webhook(t, signedBase)
	s.handle = func(ctx context.Context, inputs *value.Map) (any, error) {
		chunk, err := inputs.At("body").(*value.Stream).Next(ctx)
		return value.MapOf("read", fmt.Sprintf("%s", chunk)), err
	}
	s.start()
	post := func(path, body, signature string) string {
		return outcome(s.send("POST "+path, body, "Content-Type", "application/json", "X-Signed", signature))
	}
	const body = `{ "text":  " p\u0061id" }`
	now := time.Now()
	assert.Equal(t, "200 bank paid", post("/parsed", body, sign(body, now)))
	assert.Equal(t, "200 "+body, post("/streamed", body, sign(body, now)))
	assert.Equal(t, "400", post("/parsed", "{", sign("{", now)))
	assert.Equal(t, "413", post("/streamed", strings.Repeat(" ", 65), "x"))
	old := sign(body, now.Add(-2*time.Hour))
	for _, signature := range []string{
		sign(`{"text":" paid"}`, now), old, fmt.Sprint(old, ",t=", now.Unix()), fmt.Sprint("t=", now.Unix(), ",", old), "", "t=1", "t=1,v1=zz", "v1=00",
	} {
		assert.Equal(t, "401 Signed", post("/parsed", body, signature), signature)
	}

	chunked, err := s.try(s.request("POST /parsed", io.MultiReader(strings.NewReader(body)), "Content-Type", "application/json", "X-Signed", sign(body, now)))
	require.NoError(t, err)
	assert.Equal(t, http.StatusOK, chunked.status)
}

func TestCheckRefusesASignatureThatLeavesTheBodyOrItsTimeOut(t *testing.T) {
	assert.Contains(t, webhook(t, "[{ type: header, header: X-Signed }]").problems(), "could change the body")
	assert.Contains(t, webhook(t, "[{ type: body }]").problems(), "make an old delivery look new")
	assert.Contains(t, webhook(t, "[{ type: body }, { type: header, header: X-Signed, pattern: t= }]").problems(), "needs a group")
}

func TestATimeThatIsNotSignedIsNotBelieved(t *testing.T) {
	s := webhook(t, `[{ type: header, header: X-Signed, pattern: 'id=(\d+)' }, { type: literal, value: . }, { type: body }]`)
	s.start()
	const body = `{"text":"a"}`
	signature := fmt.Sprint("id", strings.TrimPrefix(sign(body, time.Unix(1e9, 0)), "t"), ",t=", time.Now().Unix())
	assert.Equal(t, "401 Signed", outcome(s.send("POST /parsed", body, "Content-Type", "application/json", "X-Signed", signature)))
}
