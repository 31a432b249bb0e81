package crypto

import (
	"crypto/pbkdf2"
	"errors"
	"fmt"
	"math"
	"math/bits"

	"golang.org/x/crypto/argon2"
	"golang.org/x/crypto/scrypt"
)

// scheme is a password hashing algorithm with its parameters.
type scheme interface {
	// check refuses parameters that the algorithm does not define.
	check() error
	// cost is that of one hash with a key of so many bytes.
	cost(keyBytes int) cost
	// isMetBy reports whether another scheme is the same algorithm, and at least as costly.
	isMetBy(other scheme) bool
}

// derivation is a scheme that gives a bare key, which is stored in the PHC string format. bcrypt is none:
// it has a format of its own.
type derivation interface {
	scheme
	// String returns what comes before the salt, such as "$scrypt$ln=17,r=8,p=1".
	String() string
	derive(password, salt []byte, keyBytes int) ([]byte, error)
}

type argon2Scheme struct {
	MemoryKiB, Iterations, Parallelism int64
	// independent makes it argon2i, which is only read.
	independent bool
}

const argon2Parameters = "v=19$m=%d,t=%d,p=%d"

func (s argon2Scheme) String() string {
	name := "$argon2id$"
	if s.independent {
		name = "$argon2i$"
	}
	return name + fmt.Sprintf(argon2Parameters, s.MemoryKiB, s.Iterations, s.Parallelism)
}

func (s argon2Scheme) check() error {
	if s.Iterations < 1 || s.Parallelism < 1 || s.Parallelism > math.MaxUint8 || s.MemoryKiB < 8*s.Parallelism {
		return errors.New("argon2 takes 1 to 255 lanes, with at least 8 KiB for each")
	}
	return nil
}

func (s argon2Scheme) cost(int) cost {
	return cost{bytes: float64(s.MemoryKiB) * 1024, work: 20 * float64(s.MemoryKiB) * float64(s.Iterations)}
}

func (s argon2Scheme) isMetBy(other scheme) bool {
	stored, same := other.(argon2Scheme)
	return same && !stored.independent && stored.MemoryKiB >= s.MemoryKiB && stored.Iterations >= s.Iterations
}

func (s argon2Scheme) derive(password, salt []byte, keyBytes int) ([]byte, error) {
	variant := argon2.IDKey
	if s.independent {
		variant = argon2.Key
	}
	return variant(password, salt, uint32(s.Iterations), uint32(s.MemoryKiB), uint8(s.Parallelism), uint32(keyBytes)), nil
}

type scryptScheme struct {
	Cost, BlockSize, Parallelization int64
}

const scryptParameters = "ln=%d,r=%d,p=%d"

func (s scryptScheme) String() string {
	return fmt.Sprintf("$scrypt$"+scryptParameters, bits.TrailingZeros64(uint64(s.Cost)), s.BlockSize, s.Parallelization)
}

func (s scryptScheme) check() error {
	if s.Cost < 2 || bits.OnesCount64(uint64(s.Cost)) != 1 || s.BlockSize < 1 || s.Parallelization < 1 {
		return errors.New("scrypt's cost must be a power of two")
	}
	return nil
}

func (s scryptScheme) cost(int) cost {
	n, r, p := float64(s.Cost), float64(s.BlockSize), float64(s.Parallelization)
	return cost{bytes: 128 * r * (n + p), work: 6 * n * r * p}
}

func (s scryptScheme) isMetBy(other scheme) bool {
	stored, same := other.(scryptScheme)
	return same && stored.Cost >= s.Cost && stored.BlockSize >= s.BlockSize && stored.Parallelization >= s.Parallelization
}

func (s scryptScheme) derive(password, salt []byte, keyBytes int) ([]byte, error) {
	return scrypt.Key(password, salt, int(s.Cost), int(s.BlockSize), int(s.Parallelization), keyBytes)
}

type pbkdf2Scheme struct {
	Iterations int64
	hash       Hash
}

const pbkdf2Parameters = "i=%d"

func (s pbkdf2Scheme) String() string {
	return fmt.Sprintf("$pbkdf2-%s$"+pbkdf2Parameters, s.hash, s.Iterations)
}

func (s pbkdf2Scheme) check() error {
	if s.Iterations < 1 {
		return errors.New("PBKDF2 takes at least one iteration")
	}
	return nil
}

func (s pbkdf2Scheme) cost(keyBytes int) cost {
	return cost{work: 5 * float64(s.Iterations) * math.Ceil(float64(keyBytes)/newKeyBytes)}
}

func (s pbkdf2Scheme) isMetBy(other scheme) bool {
	stored, same := other.(pbkdf2Scheme)
	return same && stored.hash == s.hash && stored.Iterations >= s.Iterations
}

func (s pbkdf2Scheme) derive(password, salt []byte, keyBytes int) ([]byte, error) {
	return pbkdf2.Key(s.hash.New, string(password), salt, int(s.Iterations), keyBytes)
}

type bcryptScheme struct {
	Cost int
}

func (bcryptScheme) check() error { return nil }

func (s bcryptScheme) cost(int) cost { return cost{work: math.Ldexp(1200, s.Cost)} }

func (s bcryptScheme) isMetBy(other scheme) bool {
	stored, same := other.(bcryptScheme)
	return same && stored.Cost >= s.Cost
}
