package durable

import (
	"cmp"
	"context"
	"fmt"
	"strings"
	"time"
	"unicode/utf8"

	"github.com/google/uuid"

	"github.com/telo-operator/telo-operator/kernel"
	"github.com/telo-operator/telo-operator/kernel/fault"
	"github.com/telo-operator/telo-operator/kernel/program"
	"github.com/telo-operator/telo-operator/kernel/value"
)

// MaxKeyBytes bounds a run's id and a wait's token, so that an index of PostgreSQL holds them.
const MaxKeyBytes = 1024

// TokenRequired is the code for a token that cannot be used.
const TokenRequired = "ERR_DURABLE_TOKEN_REQUIRED" //nolint:gosec // It is a code.

type awaitConfig struct {
	OutputType *program.Type
	Token      kernel.Template
	Timeout    *time.Duration
}

// Await is the instance of a Durable.Await.
type Await struct {
	kernel.NoInit
	awaitConfig
	r *kernel.Resource
}

func newAwait(_ context.Context, r *kernel.Resource, config awaitConfig) (kernel.Instance, error) {
	return &Await{awaitConfig: config, r: r}, nil
}

func (a *Await) Invoke(ctx context.Context, inputs *value.Map) (any, error) {
	at, err := enterRun(ctx, a.r)
	if err != nil {
		return nil, err
	}
	payload, answered, err := at.Await(ctx, a.r.Name(), func() (string, time.Time, error) { return a.open(ctx, inputs) })
	if err == nil && !answered {
		err = fault.Throw("ERR_DURABLE_AWAIT_TIMEOUT", "nothing was delivered to '%s' in time", a.r.Name()).WithData(value.MapOf("resource", a.r.Name()))
	}
	return payload, err
}

func (a *Await) open(ctx context.Context, inputs *value.Map) (token string, deadline time.Time, _ error) {
	var asked struct{ Timeout *time.Duration }
	if err := value.Decode(inputs, &asked); err != nil {
		return "", deadline, fault.Throw(fault.InputInvalid, "invalid inputs: %w", err)
	}
	if timeout := cmp.Or(asked.Timeout, a.Timeout); timeout != nil {
		deadline = roundUp(a.r.Host().Clock.Now().Add(*timeout))
	}
	if !a.Token.IsSet() {
		return uuid.NewString(), deadline, nil
	}
	written, err := a.Token.Eval(ctx, a.r.Scope().With("inputs", inputs))
	if err != nil {
		return "", deadline, err
	}
	if token, err = Key(written); err != nil {
		return "", deadline, fault.Throw(TokenRequired, "the token of '%s' %w", a.r.Name(), err)
	}
	return token, deadline, nil
}

// Check refuses a payload that does not have the wait's type.
func (a *Await) Check(payload any) error {
	if a.OutputType == nil || a.OutputType.Schema == nil {
		return nil
	}
	validator, err := a.r.Host().Validators.InMemory(a.OutputType.Schema)
	if err != nil {
		return err
	}
	if _, err := validator.Apply(payload); err != nil {
		return fault.Throw("ERR_DURABLE_PAYLOAD_INVALID", "the payload does not satisfy the outputType of '%s': %w", a.r.Name(), err)
	}
	return nil
}

// Key returns a run's id or a wait's token. Its error continues a sentence.
func Key(written any) (string, error) {
	key, isText := written.(string)
	switch {
	case !isText:
		return "", fmt.Errorf("must be text, not %s", value.TypeName(written))
	case key == "" || len(key) > MaxKeyBytes || !utf8.ValidString(key) || strings.ContainsRune(key, 0):
		return "", fmt.Errorf("must have 1 to %d bytes of UTF-8, and no NUL", MaxKeyBytes)
	}
	return key, nil
}
