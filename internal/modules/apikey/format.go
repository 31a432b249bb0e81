package apikey

import (
	"crypto/rand"
	"crypto/sha256"
	"encoding/base64"
	"hash/crc32"
	"math/big"
	"strings"
	"unicode"

	"github.com/google/uuid"

	"github.com/telo-operator/telo-operator/internal/kernel/lazy"
)

// The parts of a key, in digits of base 62. Users hold keys and stores hold digests, so this format cannot change.
const (
	idDigits       = 22
	secretDigits   = 43
	checksumDigits = 6
	secretBytes    = 32
	idPrefix       = "apk_"
)

var (
	keyShape = lazy.Regexp(`^([a-z][a-z0-9]{1,14})_([0-9A-Za-z]{22})[0-9A-Za-z]{49}$`)
	idShape  = lazy.Regexp(`^apk_[0-9A-Za-z]{22}$`)
)

// key is `<prefix>_<id><secret><checksum>`.
type key struct {
	text, prefix string
	id           uuid.UUID
}

func mint(prefix string) key {
	id, secret := uuid.Must(uuid.NewV7()), make([]byte, secretBytes)
	rand.Read(secret)
	body := prefix + "_" + base62(new(big.Int).SetBytes(id[:]), idDigits) + base62(new(big.Int).SetBytes(secret), secretDigits)
	return key{text: body + checksum(body), prefix: prefix, id: id}
}

// parseKey reports false for a text that was never a key, as when it is mistyped.
func parseKey(text string) (key, bool) {
	parts := keyShape().FindStringSubmatch(text)
	if parts == nil || !strings.HasSuffix(text, checksum(text[:len(text)-checksumDigits])) {
		return key{}, false
	}
	id, fits := parseID(idPrefix + parts[2])
	return key{text: text, prefix: parts[1], id: id}, fits
}

// digest is a fast hash, since nobody can guess 256 random bits.
func (k key) digest() string {
	sum := sha256.Sum256([]byte(k.text))
	return base64.RawURLEncoding.EncodeToString(sum[:])
}

func checksum(body string) string {
	return base62(big.NewInt(int64(crc32.ChecksumIEEE([]byte(body)))), checksumDigits)
}

func publicID(id uuid.UUID) string { return idPrefix + base62(new(big.Int).SetBytes(id[:]), idDigits) }

func parseID(public string) (id uuid.UUID, _ bool) {
	if !idShape().MatchString(public) {
		return id, false
	}
	number, _ := new(big.Int).SetString(strings.Map(swapCase, public[len(idPrefix):]), 62)
	if number.BitLen() > 8*len(id) {
		return id, false
	}
	number.FillBytes(id[:])
	return id, true
}

func base62(number *big.Int, width int) string {
	digits := strings.Map(swapCase, number.Text(62))
	return strings.Repeat("0", width-len(digits)) + digits
}

// swapCase goes between the digits of a key, which have the capitals first, and those of math/big.
func swapCase(digit rune) rune {
	if unicode.IsUpper(digit) {
		return unicode.ToLower(digit)
	}
	return unicode.ToUpper(digit)
}
