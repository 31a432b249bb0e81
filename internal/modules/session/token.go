package session

import (
	"crypto/rand"
	"crypto/sha256"
	"encoding/hex"
	"fmt"
	"math/big"

	"github.com/telo-operator/telo-operator/internal/kernel/lazy"
)

// A token is an id and then a secret, both in base 62. The secret has 256 bits.
const (
	base         = 62
	idLength     = 22
	secretLength = 43
	idPrefix     = "ses_"
)

var (
	tokenForm  = lazy.Regexp(fmt.Sprintf(`^[0-9A-Za-z]{%d}$`, idLength+secretLength))
	tokenCount = new(big.Int).Exp(big.NewInt(base), big.NewInt(idLength+secretLength), nil)
)

func newToken() (string, error) {
	drawn, err := rand.Int(rand.Reader, tokenCount)
	if err != nil {
		return "", err
	}
	return fmt.Sprintf("%0*s", idLength+secretLength, drawn.Text(base)), nil
}

// idOf returns the session's id, as manifests see it, for a token of the right form.
func idOf(token string) string { return idPrefix + token[:idLength] }

func digest(text string) string {
	sum := sha256.Sum256([]byte(text))
	return hex.EncodeToString(sum[:])
}
