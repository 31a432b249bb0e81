package crypto

import (
	"context"
	"crypto/hmac"
	"crypto/sha256"
	"encoding/base64"
	"errors"
	"fmt"

	"github.com/telo-operator/telo-operator/kernel"
	"github.com/telo-operator/telo-operator/kernel/fault"
	"github.com/telo-operator/telo-operator/kernel/program"
	"github.com/telo-operator/telo-operator/kernel/value"
)

type passwordConfig struct {
	Algorithm  string
	Parameters *value.Map
	Pepper     *string
}

// scheme starts from the defaults, because a schema's are filled only into an entry that is there.
func (c passwordConfig) scheme() (scheme, error) {
	switch c.Algorithm {
	case "bcrypt":
		return configure(bcryptScheme{Cost: 12}, c.Parameters.At("bcrypt"))
	case "scrypt":
		return configure(scryptScheme{Cost: 1 << 17, BlockSize: 8, Parallelization: 1}, c.Parameters.At("scrypt"))
	case "pbkdf2":
		return configure(pbkdf2Scheme{Iterations: 600_000, hash: "sha256"}, c.Parameters.At("pbkdf2"))
	}
	return configure(argon2Scheme{MemoryKiB: 19 << 10, Iterations: 2, Parallelism: 1}, c.Parameters.At("argon2id"))
}

func configure[S scheme](chosen S, parameters any) (scheme, error) {
	if err := value.Decode(parameters, &chosen); err != nil {
		return nil, err
	}
	if err := errors.Join(chosen.check(), chosen.cost(newKeyBytes).check(kernel.Limits{})); err != nil {
		return nil, fault.New(fault.ConfigInvalid, "parameters: %s", err.Error())
	}
	return chosen, nil
}

func checkPasswordHash(declared *program.Resource) error {
	var config passwordConfig
	if value.Decode(declared.Config.Without("pepper"), &config) != nil {
		return nil
	}
	// An error without this code is about an expression, which is left to the controller.
	if _, err := config.scheme(); err != nil && fault.CodeOf(err) == fault.ConfigInvalid {
		return err
	}
	return nil
}

// Passwords is the instance of a Crypto.PasswordHash.
type Passwords struct {
	kernel.Func[passwordInputs]
	r      *kernel.Resource
	scheme scheme
	pepper *string
}

func newPasswordHash(_ context.Context, r *kernel.Resource, config passwordConfig) (kernel.Instance, error) {
	chosen, err := config.scheme()
	if err != nil {
		return nil, err
	}
	// Otherwise the application would be ready, and fail each sign-up.
	if err := chosen.cost(newKeyBytes).check(r.Host().Limits); err != nil {
		return nil, fmt.Errorf("%w: lower its parameters, or run the application with spec.dedicated", err)
	}
	if config.Pepper != nil {
		r.Secrets().Add(*config.Pepper)
	}
	passwords := &Passwords{r: r, scheme: chosen, pepper: config.Pepper}
	passwords.Func = passwords.call
	return passwords, nil
}

type passwordInputs struct {
	Op, Hash string
	Password []byte
}

func (p *Passwords) call(ctx context.Context, inputs passwordInputs) (any, error) {
	if inputs.Op == "hash" {
		hashed, err := p.Hash(ctx, inputs.Password)
		return value.MapOf("hash", hashed), err
	}
	valid, rehash, err := p.Verify(ctx, inputs.Password, inputs.Hash)
	return value.MapOf("valid", valid, "rehash", rehash), err
}

// Hash returns a new hash of a password.
func (p *Passwords) Hash(ctx context.Context, password []byte) (hashed string, err error) {
	err = pay(ctx, p.r, p.costOf(p.scheme, newKeyBytes, password), func() error {
		hashed, err = newHash(p.scheme, p.season(password))
		return err
	})
	return hashed, err
}

// Verify reports whether a password matches a stored hash, and if so, whether that should be made anew.
// A damaged hash matches nothing.
func (p *Passwords) Verify(ctx context.Context, password []byte, hashed string) (valid, rehash bool, err error) {
	stored, err := parseHash(hashed)
	if errors.Is(err, errMalformed) {
		return false, false, nil
	}
	if err != nil {
		return false, false, err
	}
	err = pay(ctx, p.r, p.costOf(stored.scheme, len(stored.key), password), func() error {
		valid, err = stored.matches(p.season(password))
		return err
	})
	return valid, valid && !p.scheme.isMetBy(stored.scheme), err
}

func (*Passwords) costOf(used scheme, keyBytes int, password []byte) cost {
	price := used.cost(keyBytes)
	price.work += float64(len(password) / bytesPerWork)
	return price
}

// season mixes the pepper in. The result is text, because other implementations of bcrypt stop at a zero byte.
func (p *Passwords) season(password []byte) []byte {
	if p.pepper == nil {
		return password
	}
	mac := hmac.New(sha256.New, []byte(*p.pepper))
	mac.Write(password)
	return base64.StdEncoding.AppendEncode(nil, mac.Sum(nil))
}
