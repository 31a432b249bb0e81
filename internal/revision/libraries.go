package revision

import (
	"crypto/sha256"
	"encoding/base64"
	"strings"

	"github.com/telo-operator/telo-operator/internal/text"
)

// Library is one that was fetched.
type Library struct {
	// Source is as an import writes it, and Digest as its pin does.
	Source string `json:"source"`
	Digest string `json:"digest"`
}

// librariesOf describes the manifests that a runner has listed, one on each line. The digests are of
// what is stored, and so are not the runner's to choose.
func librariesOf(imports map[string][]byte, manifests string) (libraries []Library) {
	listed := map[string]bool{}
	for address := range strings.SplitSeq(manifests, "\n") {
		data, isFetched := imports[address]
		if !isFetched || listed[address] || len(libraries) == text.MaxListed {
			continue
		}
		listed[address] = true
		if strings.HasPrefix(address, "oci://") {
			address = strings.TrimSuffix(address, "/telo.yaml")
		}
		sum := sha256.Sum256(data)
		libraries = append(libraries, Library{Source: text.Printable(address, text.MaxMessage), Digest: "sha256-" + base64.RawURLEncoding.EncodeToString(sum[:])})
	}
	return libraries
}
