package crypto

import (
	"crypto/hmac"
	"crypto/rand"
	"encoding/base64"
	"errors"
	"fmt"
	"strings"

	"golang.org/x/crypto/bcrypt"

	"github.com/telo-operator/telo-operator/kernel/fault"
)

const (
	newSaltBytes = 16
	newKeyBytes  = 32
	// A stored key is between these lengths. A shorter one would match other passwords by chance.
	minKeyBytes, maxKeyBytes = 16, 1024
	bcryptPasswordBytes      = 72
)

// PasswordTooLong is the code of a password that bcrypt would cut short.
const PasswordTooLong = "ERR_PASSWORD_TOO_LONG"

var errMalformed = errors.New("the hash is malformed")

// storedHash is a password hash as a database keeps it.
type storedHash struct {
	scheme
	text      string
	salt, key []byte
}

// parseHash fails with errMalformed for a damaged hash in a format that it knows.
func parseHash(text string) (storedHash, error) {
	stored := storedHash{text: text}
	fields := strings.Split(text, "$")
	if len(fields) < 3 || fields[0] != "" {
		return stored, unsupportedHash()
	}
	parameters := strings.Join(fields[2:max(2, len(fields)-2)], "$")
	var derived derivation
	var err error
	switch name := fields[1]; name {
	case "2a", "2b", "2x", "2y":
		rounds, err := bcrypt.Cost([]byte(text))
		if err != nil {
			return stored, errMalformed
		}
		stored.scheme = bcryptScheme{Cost: rounds}
		return stored, nil
	case "argon2id", "argon2i":
		read := argon2Scheme{independent: name == "argon2i"}
		_, err = fmt.Sscanf(parameters, argon2Parameters, &read.MemoryKiB, &read.Iterations, &read.Parallelism)
		derived = read
	case "scrypt":
		var read scryptScheme
		var exponent uint8
		_, err = fmt.Sscanf(parameters, scryptParameters, &exponent, &read.BlockSize, &read.Parallelization)
		read.Cost = 1 << exponent
		derived = read
	case "pbkdf2-sha256", "pbkdf2-sha512":
		read := pbkdf2Scheme{hash: Hash(strings.TrimPrefix(name, "pbkdf2-"))}
		_, err = fmt.Sscanf(parameters, pbkdf2Parameters, &read.Iterations)
		derived = read
	default:
		return stored, unsupportedHash()
	}
	salt, saltErr := base64.RawStdEncoding.DecodeString(fields[len(fields)-2])
	key, keyErr := base64.RawStdEncoding.DecodeString(fields[len(fields)-1])
	if errors.Join(err, saltErr, keyErr, derived.check()) != nil || len(key) < minKeyBytes || len(key) > maxKeyBytes ||
		formatHash(derived, salt, key) != text {
		return stored, errMalformed
	}
	return storedHash{scheme: derived, text: text, salt: salt, key: key}, nil
}

func formatHash(derived derivation, salt, key []byte) string {
	return derived.String() + "$" + base64.RawStdEncoding.EncodeToString(salt) + "$" + base64.RawStdEncoding.EncodeToString(key)
}

func unsupportedHash() error {
	return fault.Throw("ERR_CRYPTO_UNSUPPORTED_HASH", "the stored hash is not one of argon2id, argon2i, bcrypt, scrypt or PBKDF2")
}

func newHash(chosen scheme, password []byte) (string, error) {
	derived, isDerivation := chosen.(derivation)
	if !isDerivation {
		rounds, _ := chosen.(bcryptScheme)
		if err := checkBcryptLength(password); err != nil {
			return "", err
		}
		hashed, err := bcrypt.GenerateFromPassword(password, rounds.Cost)
		return string(hashed), err
	}
	salt := make([]byte, newSaltBytes)
	rand.Read(salt)
	key, err := derived.derive(password, salt, newKeyBytes)
	return formatHash(derived, salt, key), err
}

func (s storedHash) matches(password []byte) (bool, error) {
	if derived, isDerivation := s.scheme.(derivation); isDerivation {
		key, err := derived.derive(password, s.salt, len(s.key))
		return err == nil && hmac.Equal(key, s.key), err
	}
	if err := checkBcryptLength(password); err != nil {
		return false, err
	}
	return bcrypt.CompareHashAndPassword([]byte(s.text), password) == nil, nil
}

// checkBcryptLength keeps two passwords that only begin alike from matching.
func checkBcryptLength(password []byte) error {
	if len(password) > bcryptPasswordBytes {
		return fault.Throw(PasswordTooLong, "bcrypt takes a password of at most %d bytes", bcryptPasswordBytes)
	}
	return nil
}
