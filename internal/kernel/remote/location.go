package remote

import (
	"crypto/sha256"
	"encoding/base64"
	"errors"
	"fmt"
	"io/fs"
	"net/url"
	"path"
	"strings"

	"github.com/telo-operator/telo-operator/internal/kernel/lazy"
	"github.com/telo-operator/telo-operator/kernel/manifest"
)

// location is a file at an origin. An origin's files form one tree, so that a library which is
// reached by two ways is one library, and so that relative imports resolve as paths do.
type location struct {
	// origin is like https://example.com or oci://example.com.
	origin string
	// path is like libs/billing/telo.yaml or, in a registry, acme/billing@1.2.0/telo.yaml.
	path string
	// query follows the URL of a manifest, and is not passed on to the files that it names.
	query string
	pin   string
}

func (l location) String() string { return l.origin + "/" + l.path }

func (l location) inRegistry() bool { return strings.HasPrefix(l.origin, "oci://") }

var pinSyntax = lazy.Regexp(`^sha256-[A-Za-z0-9_-]{43}$`)

// locate returns the place of the manifest that a reference names.
func locate(reference string) (location, error) {
	parsed, err := url.Parse(reference)
	switch {
	case err != nil:
		return location{}, fmt.Errorf("the reference is not a URL: %w", errors.Unwrap(err))
	case parsed.User != nil:
		return location{}, errors.New("a reference may not hold a user name or a password")
	case parsed.Scheme != "https" && parsed.Scheme != "oci" || parsed.Host == "":
		return location{}, fmt.Errorf("cannot fetch %s: libraries are fetched from https://host/path and oci://host/repository@version", reference)
	}
	l := location{origin: parsed.Scheme + "://" + strings.ToLower(parsed.Host), path: path.Join(".", parsed.Path), query: parsed.RawQuery}
	if !fs.ValidPath(l.path) {
		return location{}, fmt.Errorf("cannot fetch %s: its path leaves the host", reference)
	}
	switch {
	case l.inRegistry() && !strings.Contains(l.path, "@"):
		l.path += "@latest/" + manifest.DefaultFile
	case l.inRegistry() || !isYAML(l.path):
		l.path = path.Join(l.path, manifest.DefaultFile)
	}
	if l.query != "" {
		// Another query is another file, and the query itself may hold a token.
		l.path += "?" + pinOf([]byte(l.query))[len("sha256-"):][:8]
	}
	l.pin, err = canonicalPin(parsed.Fragment)
	return l, err
}

func isYAML(name string) bool { return path.Ext(name) == ".yaml" || path.Ext(name) == ".yml" }

// url returns where a file of a web server is.
func (l location) url() string {
	name := l.path
	if l.query != "" {
		name = name[:strings.LastIndexByte(name, '?')]
	}
	return l.origin + (&url.URL{Path: "/" + name, RawQuery: l.query}).String()
}

// canonicalPin takes either alphabet of base64.
func canonicalPin(written string) (string, error) {
	pin := strings.NewReplacer("+", "-", "/", "_", "=", "").Replace(written)
	if written != "" && !pinSyntax().MatchString(pin) {
		return "", fmt.Errorf("the pin '%s' is not sha256- followed by a SHA-256 digest in base64", written)
	}
	return pin, nil
}

func pinOf(data []byte) string {
	sum := sha256.Sum256(data)
	return "sha256-" + base64.RawURLEncoding.EncodeToString(sum[:])
}

func (l location) verify(data []byte) error {
	if l.pin != "" && l.pin != pinOf(data) {
		return fmt.Errorf("Integrity check failed for %s: it is pinned to %s, and is now %s", l, l.pin, pinOf(data)) //nolint:staticcheck // Telo's phrase.
	}
	return nil
}
