package crypto_test

import (
	"encoding/base64"
	"encoding/hex"
	"strings"
	"testing"
	_ "unsafe" // for go:linkname

	"github.com/stretchr/testify/assert"

	"github.com/telo-operator/telo-operator/internal/modules/crypto"
	"github.com/telo-operator/telo-operator/internal/modules/internal/moduletest"
	"github.com/telo-operator/telo-operator/kernel"
	"github.com/telo-operator/telo-operator/kernel/fault"
)

const password = "pässword"

// These were made in Node.js, by @noble/hashes, bcryptjs and OpenSSL.
const (
	importedArgon2id = "$argon2id$v=19$m=64,t=2,p=2$c2l4dGVlbiBieXRlIHNhbA$BvhB0VgHBa4Ao0Qgbza/fb52oNtgXVUaGGcAT5k+xuU"
	importedArgon2i  = "$argon2i$v=19$m=64,t=2,p=1$c2l4dGVlbiBieXRlIHNhbA$mifa0RQYJcndvSOtmyON2NxNiqMdWLBK"
	importedBcrypt   = "$2b$04$H4wVLPRPDDEEgDoeBHdRLukJgD7/TRIaA6tyV7UM2k6PnfAaKWoqm"
	importedScrypt   = "$scrypt$ln=4,r=8,p=2$c2l4dGVlbiBieXRlIHNhbA$+HAt0vlQA3U99qMTmZKyLVhjAaFdrnEyOQcNxD1eFYo"
	importedPBKDF2   = "$pbkdf2-sha256$i=10$c2l4dGVlbiBieXRlIHNhbA$OeUI29neMTWkJj3OqFRIm6W4FWKH0ZJv3+cpiFvYPdw"
	importedSHA512   = "$pbkdf2-sha512$i=10$c2l4dGVlbiBieXRlIHNhbA$6bMpFvoAAognJsdH0EKrFD50dUpZow2HEOYM+dXDr/HJZc3KybGdVQcjfbNy8baSs1ik25ZgTN/kq0aH5yYIaQ"
	pepperedBcrypt   = "$2b$04$1yNwguYDNnCqAd9G6S7UC.nRVzpxA/qmArkeQrOb6TtepjJ3t8kfa"
)

// cheap has the parameters of the imported hashes.
const cheap = `
parameters:
  argon2id: { memoryKiB: 64, parallelism: 2 }
  bcrypt: { cost: 4 }
  scrypt: { cost: 16, parallelization: 2 }
  pbkdf2: { iterations: 10 }
`

var runnerLimits = kernel.Limits{CallWork: 50_000_000, CallBytes: 32 << 20, BytesInFlight: 48 << 20, Processors: 4}

func passwords(t *testing.T, fields string) *moduletest.App {
	return moduletest.New(t, "kind: Crypto.PasswordHash\nmetadata: { name: it }\n"+fields, crypto.Module)
}

func verify(app *moduletest.App, attempt any, hash string) string {
	return app.JSON("it", "op", "verify", "password", attempt, "hash", hash)
}

const (
	matching = `{"valid":true,"rehash":false}`
	outdated = `{"valid":true,"rehash":true}`
	refused  = `{"valid":false,"rehash":false}`
)

func TestEachAlgorithmVerifiesItsOwnHashesAndThoseOfOthers(t *testing.T) {
	imported := map[string]string{
		"argon2id": importedArgon2id, "bcrypt": importedBcrypt, "scrypt": importedScrypt, "pbkdf2": importedPBKDF2,
		"argon2i": importedArgon2i, "pbkdf2-sha512": importedSHA512,
	}
	for algorithm, prefix := range map[string]string{
		"argon2id": "$argon2id$v=19$m=64,t=2,p=2$", "bcrypt": "$2a$04$", "scrypt": "$scrypt$ln=4,r=8,p=2$", "pbkdf2": "$pbkdf2-sha256$i=10$",
	} {
		app := passwords(t, "algorithm: "+algorithm+cheap).Boot()
		own := app.Call("it", "op", "hash", "password", password).Text("hash")
		assert.True(t, strings.HasPrefix(own, prefix), own)
		assert.NotEqual(t, own, app.Call("it", "op", "hash", "password", password).Text("hash"), "each has its own salt")
		assert.JSONEq(t, matching, verify(app, password, own))
		for format, hash := range imported {
			assert.JSONEq(t, map[bool]string{true: matching, false: outdated}[format == algorithm], verify(app, password, hash), format)
			assert.JSONEq(t, refused, verify(app, "password", hash), format)
		}
	}
}

func TestAHashThatIsCheaperThanANewOneIsToBeMadeAnew(t *testing.T) {
	for algorithm, hash := range map[string]string{"argon2id": importedArgon2id, "bcrypt": importedBcrypt, "scrypt": importedScrypt, "pbkdf2": importedPBKDF2} {
		assert.JSONEq(t, outdated, verify(passwords(t, "algorithm: "+algorithm).Boot(), password, hash), algorithm)
	}
}

//go:linkname argon2WithSecret golang.org/x/crypto/argon2.deriveKey
func argon2WithSecret(mode int, password, salt, secret, data []byte, time, memory uint32, threads uint8, keyLen uint32) []byte

// The RFC's vectors have a secret and associated data, which a stored hash cannot. So they are checked on the
// function beneath the library's API, and the kind is then checked against that function.
func TestArgon2GivesTheVectorsOfRFC9106(t *testing.T) {
	app := passwords(t, "").Boot()
	for _, vector := range []struct {
		mode      int
		name, tag string
	}{
		{1, "argon2i", "c814d9d1dc7f37aa13f0d77f2494bda1c8de6b016dd388d29952a4c4672b6ce8"},
		{2, "argon2id", "0d640df58d78766c08c037a34a8b53c9d01ef0452d75b65eb52520e96b01e659"},
	} {
		assert.Equal(t, vector.tag, hex.EncodeToString(argon2WithSecret(vector.mode, repeat(1, 32), repeat(2, 16), repeat(3, 8), repeat(4, 12), 3, 32, 4, 32)))
		key := argon2WithSecret(vector.mode, repeat(1, 32), repeat(2, 16), nil, nil, 3, 32, 4, 32)
		encode := base64.RawStdEncoding.EncodeToString
		assert.JSONEq(t, outdated, verify(app, repeat(1, 32), "$"+vector.name+"$v=19$m=32,t=3,p=4$"+encode(repeat(2, 16))+"$"+encode(key)))
	}
}

func TestAPepperIsPartOfEveryHash(t *testing.T) {
	app := passwords(t, "algorithm: bcrypt\npepper: black"+cheap).Boot()
	assert.JSONEq(t, matching, verify(app, password, pepperedBcrypt))
	assert.JSONEq(t, refused, verify(app, password, importedBcrypt))
	long := strings.Repeat("x", 100)
	assert.JSONEq(t, refused, verify(app, long+"y", app.Call("it", "op", "hash", "password", long).Text("hash")))
}

func TestBcryptRefusesAPasswordThatItWouldCutShort(t *testing.T) {
	app := passwords(t, "algorithm: bcrypt"+cheap).Boot()
	longest := strings.Repeat("x", 72)
	hash := app.Call("it", "op", "hash", "password", longest).Text("hash")
	assert.Equal(t, "ERR_PASSWORD_TOO_LONG", fault.CodeOf(app.Failure("it", "op", "hash", "password", longest+"y")))
	assert.Equal(t, "ERR_PASSWORD_TOO_LONG", fault.CodeOf(app.Failure("it", "op", "verify", "password", longest+"y", "hash", hash)))
}

func TestADamagedHashMatchesNothing(t *testing.T) {
	app := passwords(t, "").Boot()
	for _, damaged := range []string{
		"$argon2id$", "$2b$", "$2b$04$short", "$scrypt$$$",
		importedArgon2id[:strings.LastIndex(importedArgon2id, "$")+1],
		importedPBKDF2[:strings.LastIndex(importedPBKDF2, "$")+5],
		strings.Replace(importedArgon2id, "v=19", "v=16", 1),
		strings.Replace(importedArgon2id, "t=2", "t=0", 1),
		strings.Replace(importedArgon2id, "p=2", "p=0", 1),
		strings.Replace(importedArgon2id, "p=2", "p=2,x", 1),
		strings.Replace(importedScrypt, "ln=4", "ln=64", 1),
		strings.Replace(importedScrypt, "r=8", "r=-8", 1),
		strings.Replace(importedPBKDF2, "i=10", "i=0", 1),
	} {
		assert.JSONEq(t, refused, verify(app, password, damaged), damaged)
	}
	for _, unknown := range []string{"", password, "$6$salt$key", strings.Replace(importedArgon2id, "2id", "2d", 1)} {
		err := app.Failure("it", "op", "verify", "password", password, "hash", unknown)
		assert.Equal(t, "ERR_CRYPTO_UNSUPPORTED_HASH", fault.CodeOf(err), unknown)
		assert.NotContains(t, err.Error(), password)
	}
}

func TestAStoredHashCannotAskForTheWholeMachine(t *testing.T) {
	app := passwords(t, "").Boot()
	for _, greedy := range []string{
		strings.Replace(importedArgon2id, "m=64", "m=4000000000", 1),
		strings.Replace(importedArgon2id, "t=2", "t=4294967298", 1),
		strings.Replace(importedBcrypt, "$04$", "$31$", 1),
		strings.Replace(importedScrypt, "ln=4", "ln=62", 1),
		strings.Replace(importedPBKDF2, "i=10", "i=9000000000", 1),
	} {
		assert.Equal(t, fault.LimitExceeded, fault.CodeOf(app.Failure("it", "op", "verify", "password", password, "hash", greedy)), greedy)
	}
}

func TestHashesTakeTurnsWithinTheBudgetsOfARunner(t *testing.T) {
	app := passwords(t, "")
	app.Host.Limits = runnerLimits
	app.Boot()
	assert.Equal(t, 4, moduletest.Parallel(4, func(int) bool {
		return strings.HasPrefix(app.Call("it", "op", "hash", "password", password).Text("hash"), "$argon2id$v=19$m=19456,t=2,p=1$")
	}))
	large := strings.Replace(importedArgon2id, "m=64", "m=65536", 1)
	assert.ErrorContains(t, app.Failure("it", "op", "verify", "password", password, "hash", large), "takes 64 MiB, and the limit is 32 MiB")

	tooCostly := passwords(t, "algorithm: scrypt")
	tooCostly.Host.Limits = runnerLimits
	assert.ErrorContains(t, tooCostly.Run(), "spec.dedicated")
}

func TestCheckFindsParametersThatCannotWork(t *testing.T) {
	for fields, want := range map[string]string{
		"algorithm: scrypt\nparameters: { scrypt: { cost: 1000 } }":  "power of two",
		"parameters: { argon2id: { memoryKiB: 8, parallelism: 2 } }": "8 KiB for each",
		"algorithm: bcrypt\nparameters: { bcrypt: { cost: 31 } }":    "units of work",
	} {
		problems := passwords(t, fields).Compile().Diagnostics.Errors()
		if assert.Len(t, problems, 1, fields) {
			assert.Contains(t, problems[0].Message, want)
		}
	}
}
