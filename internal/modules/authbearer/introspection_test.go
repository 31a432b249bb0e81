package authbearer_test

import (
	"fmt"
	"net/http"
	"net/http/httptest"
	"sync/atomic"
	"testing"

	"github.com/stretchr/testify/assert"

	"github.com/telo-operator/telo-operator/internal/modules/internal/moduletest"
	"github.com/telo-operator/telo-operator/kernel/fault"
)

const active = `{"active":true,"sub":"ada","aud":"shop"`

// introspecting has an issuer that answers with the token itself, unless that is a status.
func introspecting(t *testing.T, fields string) (*moduletest.App, *atomic.Int64) {
	var questions atomic.Int64
	issuer := httptest.NewServer(http.HandlerFunc(func(w http.ResponseWriter, r *http.Request) {
		questions.Add(1)
		name, password, _ := r.BasicAuth()
		assert.Equal(t, "shop:its-password", name+":"+password)
		var status int
		if _, err := fmt.Sscan(r.PostFormValue("token"), &status); err == nil {
			w.Header().Set("Location", "/elsewhere")
			w.WriteHeader(status)
		}
		fmt.Fprint(w, r.PostFormValue("token"))
	}))
	t.Cleanup(issuer.Close)
	return prepare(t, `
kind: AuthBearer.Introspection
metadata: { name: it }
endpoint: `+issuer.URL+`
client: { kind: HttpClient.BasicAuth, username: shop, password: its-password }
issuer: https://id.test
audience: shop
`+fields).Boot(), &questions
}

func TestTheIssuersAnswerIsJudgedAsATokenIs(t *testing.T) {
	app, _ := introspecting(t, "")
	for answer, want := range map[string]string{
		active + `}`: "ada",
		active + `,"iss":"https://id.test","note":"a&token=b+%"}`:      "ada",
		active + `,"iss":"https://other.test"}`:                        "issuer",
		active + `,"exp":1}`:                                           "expired",
		active + `,"cnf":{"jkt":"x"}}`:                                 "confirmationMismatch",
		`{"active":true,"sub":"ada"}`:                                  "audience",
		`{"active":true,"aud":"shop"}`:                                 "claims",
		`{"active":"true","sub":"ada","aud":"shop"}`:                   "inactive",
		active + `,"token_type":"Bearer","token_use":"access_token"}`:  "ada",
		active + `,"token_type":"refresh_token"}`:                      "type",
		active + `,"token_type":"Bearer","token_use":"refresh_token"}`: "type",
		active + `,"typ":"ID"}`:                                        "type",
		`{"active":false}`:                                             "inactive",
	} {
		assert.Equal(t, want, judge(app, answer), answer)
	}
}

func TestAnIssuerThatGivesNoAnswerIsAnErrorWithoutTheToken(t *testing.T) {
	app, questions := introspecting(t, "")
	for _, token := range []string{"500 the-token", "307 the-token", "401 the-token", "the-token", `["the-token"]`} {
		err := app.Failure("it", present(token)...)
		assert.Equal(t, "ERR_AUTH_BEARER_INTROSPECTION_UNREACHABLE", fault.CodeOf(err))
		assert.NotContains(t, err.Error(), "the-token")
	}
	assert.Equal(t, int64(6), questions.Load(), "a 401 is tried once more with a fresh credential, and no redirect is followed")
}

func TestOnlyActiveAnswersAreCached(t *testing.T) {
	app, questions := introspecting(t, "cache: { kind: CacheMemory.Store }\nmaxAge: 1h")
	for range 3 {
		assert.Equal(t, "ada", judge(app, active+`}`))
		assert.Equal(t, "expired", judge(app, active+`,"exp":1}`))
		assert.Equal(t, "inactive", judge(app, `{"active":false}`))
	}
	assert.Equal(t, int64(5), questions.Load())
}
