package authbasic_test

import (
	"context"
	"errors"
	"strings"
	"testing"

	"github.com/stretchr/testify/assert"
	"github.com/stretchr/testify/require"

	"github.com/telo-operator/telo-operator/internal/modules/auth"
	"github.com/telo-operator/telo-operator/internal/modules/authbasic"
	"github.com/telo-operator/telo-operator/internal/modules/crypto"
	"github.com/telo-operator/telo-operator/internal/modules/internal/moduletest"
	"github.com/telo-operator/telo-operator/kernel/fault"
	"github.com/telo-operator/telo-operator/kernel/value"
)

// door keeps its users in a map, which `find` reads and `rehash` writes.
func door(t *testing.T, users map[string]*value.Map) *moduletest.App {
	app := moduletest.New(t, `
kind: Crypto.PasswordHash
metadata: { name: old }
algorithm: pbkdf2
parameters: { pbkdf2: { iterations: 1 } }
---
kind: AuthBasic.Verifier
metadata: { name: basic }
realm: Back office
passwords:
  kind: AuthBasic.Passwords
  hasher: { kind: Crypto.PasswordHash, algorithm: bcrypt, parameters: { bcrypt: { cost: 4 } } }
  find: !ref body
  rehash: !ref body`, auth.Module, authbasic.Module, crypto.Module)
	app.Body = func(_ context.Context, inputs *value.Map) (any, error) {
		if inputs.Has("hash") {
			users["ada"].Set("hash", inputs.At("hash"))
			return nil, nil
		}
		if found := users[inputs.Text("identifier")]; found != nil {
			return value.MapOf("user", found), nil
		}
		return value.MapOf("user", nil), nil
	}
	return app
}

func signIn(name, password string) []any {
	return []any{"presentation", value.MapOf("type", "basic", "username", name, "password", password), "confirmation", value.NewMap(0), "resource", nil}
}

func TestOnlyTheRightPasswordGetsInAndItsHashIsRenewed(t *testing.T) {
	users := map[string]*value.Map{}
	app := door(t, users).Boot()
	hash := app.Call("old", "op", "hash", "password", "sesame").Text("hash")
	users["ada"] = value.MapOf("subject", int64(7), "hash", hash, "roles", "clerk admin", "disabled", int64(0), "salary", int64(1))
	users["bob"] = value.MapOf("subject", "b", "hash", hash, "disabled", int64(1))
	users["sso"] = value.MapOf("subject", "s", "hash", nil)

	caller := app.Call("basic", signIn("ada", "sesame")...).Map("principal")
	assert.Equal(t, []any{"7", []any{"clerk", "admin"}, []any{"pwd"}, "basic"}, []any{caller.At("subject"), caller.At("roles"), caller.At("amr"), caller.At("via")})
	assert.NotRegexp(t, `pbkdf2|\$2a|salary`, app.JSON("basic", signIn("ada", "sesame")...))
	assert.Regexp(t, `^\$2a\$04\$`, users["ada"].At("hash"))

	long := strings.Repeat("x", 100)
	for _, refused := range [][3]string{
		{"ada", "barley", "mismatch"}, {"ada", "", "mismatch"}, {"ada", long, "mismatch"}, {"bob", "barley", "mismatch"}, {"bob", "sesame", "disabled"},
		{"eve", "sesame", "unknown"}, {"eve", long, "unknown"}, {"sso", "", "unknown"}, {"ada\x00", "sesame", "unknown"},
	} {
		assert.JSONEq(t, `{"refused":true,"reason":"`+refused[2]+`","challenge":{"scheme":"Basic","parameters":{"realm":"Back office","charset":"UTF-8"}}}`,
			app.JSON("basic", signIn(refused[0], refused[1])...), refused)
	}
	token := []any{"presentation", value.MapOf("type", "token", "token", "sesame"), "confirmation", value.NewMap(0), "resource", nil}
	assert.Equal(t, "malformed", app.Call("basic", token...).Text("reason"))
}

func TestAnUnknownUserCostsAHashToo(t *testing.T) {
	app := door(t, nil)
	// That is enough for the hash, and not for the calls around it.
	app.Host.Limits.CallWork = 1200 << 4
	app.Boot()
	assert.Equal(t, fault.LimitExceeded, fault.CodeOf(app.Failure("basic", signIn("eve", "sesame")...)))
}

func TestUsersThatCannotBeReadAreAnErrorAndNoRefusal(t *testing.T) {
	app := door(t, map[string]*value.Map{"ada": value.MapOf("subject", "a", "password_hash", "x")}).Boot()
	require.ErrorContains(t, app.Failure("basic", signIn("ada", "sesame")...), "needs `subject` and `hash`")
	app.Body = func(context.Context, *value.Map) (any, error) { return value.MapOf("rows", []any{}), nil }
	require.ErrorContains(t, app.Failure("basic", signIn("ada", "sesame")...), "must return {user}")
	app.Body = func(context.Context, *value.Map) (any, error) { return nil, errors.New("the database is down") }
	require.ErrorContains(t, app.Failure("basic", signIn("ada", "sesame")...), "is down")
}
