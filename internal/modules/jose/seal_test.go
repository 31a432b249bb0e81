package jose_test

import (
	"strings"
	"testing"

	"github.com/stretchr/testify/assert"

	"github.com/telo-operator/telo-operator/kernel/value"
)

// sealedElsewhere was made in Node.js by the library "jose", under the secret 0123456789abcdef.
const sealedElsewhere = "eyJhbGciOiJkaXIiLCJlbmMiOiJBMjU2R0NNIiwia2lkIjoiU1BHa0lkcjJ6QXBHN0hPMCJ9..yrRKxn4WcS5t0-gV.rqDDglXpo_tJ6U8IUlc.7khraOMN_Oh2eieos-7OWg"

func TestASealedValueOpensOnlyWholeAndUnderAKnownSecret(t *testing.T) {
	app := prepare(t, `
kind: Jose.Encrypt
metadata: { name: seal }
secret: the-new-secret-of-today
---
kind: Jose.Decrypt
metadata: { name: open }
secret: the-new-secret-of-today
previousSecrets: [0123456789abcdef]
---
kind: Jose.Decrypt
metadata: { name: outdated }
secret: 0123456789abcdef`).Boot()
	token := app.Call("seal", "payload", value.MapOf("user", "ada")).Text("token")
	assert.JSONEq(t, `{"valid":true,"payload":{"user":"ada"}}`, app.JSON("open", "token", token))
	assert.JSONEq(t, `{"valid":true,"payload":{"cart":[1,2]}}`, app.JSON("open", "token", sealedElsewhere))
	assert.Equal(t, "unknownKey", judge(app, "outdated", token))
	assert.Equal(t, "malformed", judge(app, "open", "a.b.c"))

	parts := strings.Split(token, ".")
	parts[3] = "AAAA" + parts[3]
	assert.Equal(t, "decryption", judge(app, "open", strings.Join(parts, ".")))
}
