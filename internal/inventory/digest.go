package inventory

import (
	"bytes"
	"crypto/hmac"
	"crypto/sha256"
	"encoding/json"
	"fmt"

	"k8s.io/apimachinery/pkg/types"
	utilruntime "k8s.io/apimachinery/pkg/util/runtime"
)

// Salt is known only to those who may read all the Secrets that a revision's environment comes from.
type Salt [sha256.Size]byte

// NewSalt takes the UIDs of those Secrets, by their names.
func NewSalt(secrets map[string]types.UID) Salt {
	encoded, err := json.Marshal(secrets)
	utilruntime.Must(err)
	return sha256.Sum256(encoded)
}

// Digest stands for what an effect was made from.
type Digest struct {
	// Revision holds the effect, and Salt tells whether a salt is that revision's.
	Revision string `json:"revision"`
	Salt     string `json:"salt"`
	Sum      string `json:"sum"`
}

func (s Salt) sum(id, subject string) string {
	mac := hmac.New(sha256.New, s[:])
	fmt.Fprintf(mac, "%q%q", id, subject)
	return fmt.Sprintf("%.12x", mac.Sum(nil))
}

func (s Salt) name() string { return s.sum("", "") }

// Matches reports whether the effect was made from a subject: the result of Inputs, or the digest of a Job's
// declaration. It can tell only if the effect has a digest, and its salt is among those given.
func (e *Entry) Matches(subject string, salts []Salt) (matches, canTell bool) {
	for _, salt := range salts {
		if e.Digest != nil && e.Digest.Salt == salt.name() {
			return e.Digest.Sum == salt.sum(e.ID, subject), true
		}
	}
	return false, false
}

// Inputs returns those of an action with their keys sorted, since their order is no change.
func Inputs(recorded json.RawMessage) string {
	var inputs any
	decoder := json.NewDecoder(bytes.NewReader(recorded))
	decoder.UseNumber()
	if decoder.Decode(&inputs) != nil {
		return string(recorded)
	}
	sorted, err := json.Marshal(inputs)
	utilruntime.Must(err)
	return string(sorted)
}
