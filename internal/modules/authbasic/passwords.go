package authbasic

import (
	"context"
	"errors"
	"fmt"
	"strings"
	"unicode/utf8"

	"github.com/telo-operator/telo-operator/internal/modules/auth"
	"github.com/telo-operator/telo-operator/internal/modules/crypto"
	"github.com/telo-operator/telo-operator/kernel"
	"github.com/telo-operator/telo-operator/kernel/fault"
	"github.com/telo-operator/telo-operator/kernel/value"
)

type passwordsConfig struct {
	Hasher, Find, Rehash *kernel.Ref
}

type passwords struct {
	passwordsConfig
	r      *kernel.Resource
	hasher *crypto.Passwords
}

type attempt struct {
	Identifier string
	Password   []byte
}

// user is what `find` returns. A user without a hash cannot sign in with a password.
type user struct {
	auth.Principal
	hash     string
	disabled bool
}

func newPasswords(_ context.Context, r *kernel.Resource, config passwordsConfig) (kernel.Instance, error) {
	hasher, err := kernel.As[*crypto.Passwords](config.Hasher)
	return kernel.Func[attempt](passwords{passwordsConfig: config, r: r, hasher: hasher}.check), err
}

func refusal(reason string) *value.Map { return value.MapOf("refused", true, "reason", reason) }

func (p passwords) check(ctx context.Context, tried attempt) (any, error) {
	found, err := p.find(ctx, tried.Identifier)
	if err != nil {
		return nil, err
	}
	if found.hash == "" {
		// Answering sooner would tell who has an account.
		_, err := p.hasher.Hash(ctx, tried.Password)
		return refusal("unknown"), unlessTooLong(err)
	}
	valid, outdated, err := p.hasher.Verify(ctx, tried.Password, found.hash)
	switch {
	case !valid:
		return refusal("mismatch"), unlessTooLong(err)
	case found.disabled:
		return refusal("disabled"), nil
	case outdated && p.Rehash != nil:
		if err := p.rehash(ctx, found.Subject, tried.Password); err != nil {
			p.r.Logger().WarnContext(ctx, "Could not replace an outdated password hash", "code", fault.CodeOf(err))
		}
	}
	found.AMR, found.AuthenticatedAt = []string{"pwd"}, p.r.Host().Clock.Now()
	return auth.Accept(p.r, found.Principal), nil
}

// unlessTooLong drops the error for a password that bcrypt cannot take: that is a wrong password, and no outage.
func unlessTooLong(err error) error {
	if fault.CodeOf(err) == crypto.PasswordTooLong {
		return nil
	}
	return err
}

func (p passwords) find(ctx context.Context, identifier string) (user, error) {
	// A database would fail on such a name, and nobody has one.
	if !utf8.ValidString(identifier) || strings.ContainsRune(identifier, 0) {
		return user{}, nil
	}
	result, err := p.Find.Invoke(ctx, value.MapOf("identifier", identifier))
	if err != nil {
		return user{}, err
	}
	answer, _ := result.(*value.Map)
	written, isGiven := answer.Get("user")
	if !isGiven {
		return user{}, errors.New("`find` must return {user}, with null for one who does not exist")
	}
	if written == nil {
		return user{}, nil
	}
	return readUser(answer.Map("user"))
}

// readUser takes a row as a database gives it: an id may be a number, and a flag 0 or 1.
func readUser(row *value.Map) (user, error) {
	fields := auth.ClaimReader{Claims: row}
	read := user{hash: fields.Text("hash"), disabled: value.Truthy(row.At("disabled")), Principal: auth.Principal{
		Roles: fields.Words("roles"), Scopes: fields.Words("scopes"), Permissions: fields.Words("permissions"),
		Org: fields.Text("org"), Claims: row.Map("claims"),
	}}
	if number, isWhole := value.AsInt(row.At("subject")); isWhole {
		read.Subject = fmt.Sprint(number)
	} else {
		read.Subject = fields.Text("subject")
	}
	if fields.Malformed || read.Subject == "" || !row.Has("hash") {
		return user{}, errors.New("the user from `find` needs `subject` and `hash`; `roles`, `scopes` and `permissions` are lists or text, and `org` is text")
	}
	return read, nil
}

func (p passwords) rehash(ctx context.Context, subject string, password []byte) error {
	hash, err := p.hasher.Hash(ctx, password)
	if err == nil {
		_, err = p.Rehash.Invoke(ctx, value.MapOf("subject", subject, "hash", hash))
	}
	return err
}
