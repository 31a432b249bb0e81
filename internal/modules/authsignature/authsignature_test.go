package authsignature_test

import (
	"crypto/ed25519"
	"crypto/hmac"
	"crypto/sha256"
	"encoding/base64"
	"slices"
	"testing"
	"time"

	"github.com/stretchr/testify/assert"

	"github.com/telo-operator/telo-operator/internal/modules/auth"
	"github.com/telo-operator/telo-operator/internal/modules/authsignature"
	"github.com/telo-operator/telo-operator/internal/modules/internal/moduletest"
	"github.com/telo-operator/telo-operator/kernel/value"
)

var body = []byte("{\"paid\": \xff true}")

func mac(secret, of []byte) []byte {
	hasher := hmac.New(sha256.New, secret)
	hasher.Write(of)
	return hasher.Sum(nil)
}

func prepare(t *testing.T, fields string) *moduletest.App {
	return moduletest.New(t, "kind: AuthSignature.Verifier\nmetadata: { name: it }\n"+fields, auth.Module, authsignature.Module)
}

// judge returns who signed, or why the signatures are refused.
func judge(app *moduletest.App, signatures [][]byte, claimed ...any) string {
	presentation := value.MapOf("type", "signature", "base", body, "signatures", value.List(signatures)).Merge(value.MapOf(claimed...))
	answer := app.Call("it", "presentation", presentation, "confirmation", value.NewMap(0), "resource", nil)
	return answer.Map("principal").Text("subject") + answer.Text("reason")
}

func TestASignatureHoldsOnlyUnderItsOwnKeyAndAlgorithm(t *testing.T) {
	private := ed25519.NewKeyFromSeed(make([]byte, ed25519.SeedSize))
	public := private.Public().(ed25519.PublicKey)
	app := prepare(t, `keys:
  - { subject: old, algorithm: hmac-sha256, secret: first }
  - { subject: new, algorithm: hmac-sha256, secret: !cel "b'\\xff\\x00'" }
  - { subject: edwards, id: e, algorithm: ed25519, jwk: { kty: OKP, crv: Ed25519, x: `+base64.RawURLEncoding.EncodeToString(public)+` } }`).Boot()
	old, edwards := mac([]byte("first"), body), ed25519.Sign(private, body)
	assert.Equal(t, "old", judge(app, [][]byte{old}))
	assert.Equal(t, "new", judge(app, [][]byte{{1}, mac([]byte{0xff, 0}, body)}, "keyId", nil))
	assert.Equal(t, "edwards", judge(app, [][]byte{edwards}, "keyId", "e", "algorithm", "ed25519"))
	assert.Equal(t, "unknownKey", judge(app, [][]byte{old}, "keyId", "other"))
	assert.Equal(t, "algorithm", judge(app, [][]byte{mac(public, body)}, "keyId", "e", "algorithm", "hmac-sha256"))
	assert.Equal(t, "signature", judge(app, [][]byte{mac(nil, body)}, "keyId", "e"))
	for _, wrong := range [][][]byte{nil, {{}}, {old[:16]}, {edwards}, {mac([]byte("first"), body[1:])}, slices.Repeat([][]byte{old}, 17)} {
		assert.Equal(t, "signature", judge(app, wrong))
	}
}

func TestASignatureIsRefusedOutsideItsTime(t *testing.T) {
	const keys = "keys: [{ subject: bank, algorithm: hmac-sha256, secret: first }]"
	signed, now := [][]byte{mac([]byte("first"), body)}, time.Now()
	timed := prepare(t, keys+"\nmaxSignatureAge: 1h\nclockTolerance: 10m").Boot()
	for age, want := range map[time.Duration]string{30 * time.Minute: "bank", -5 * time.Minute: "bank", 61 * time.Minute: "stale", -30 * time.Minute: "stale"} {
		assert.Equal(t, want, judge(timed, signed, "created", now.Add(-age)), age)
	}
	assert.Equal(t, "stale", judge(timed, signed))

	timeless := prepare(t, keys).Boot()
	assert.Equal(t, "bank", judge(timeless, signed, "created", time.Unix(1, 0)))
	assert.Equal(t, "expired", judge(timeless, signed, "expires", now.Add(-time.Minute)))
}

func TestAnEmptySecretFailsTheInit(t *testing.T) {
	assert.ErrorContains(t, prepare(t, `keys: [{ subject: bank, algorithm: hmac-sha256, secret: !cel "b''" }]`).Run(), "anybody could sign")
}
