// Package registrytest is a private OCI registry on loopback, for tests.
package registrytest

import (
	"encoding/base64"
	"encoding/json"
	"encoding/pem"
	"fmt"
	"io"
	"net/http"
	"net/http/httptest"
	"strconv"
	"strings"
	"sync"

	"github.com/opencontainers/go-digest"
	oci "github.com/opencontainers/image-spec/specs-go/v1"
)

// User is the one user of a registry.
const User = "robot"

// Registry gives tokens to User, and answers nothing without one.
type Registry struct {
	*httptest.Server
	// Host has the port too.
	Host string

	mu       sync.Mutex
	password string
	stored   map[string][]byte
}

// New starts a registry, which the caller closes.
func New(password string) *Registry {
	r := &Registry{password: password, stored: map[string][]byte{}}
	r.Server = httptest.NewTLSServer(r)
	r.Host = r.Listener.Addr().String()
	return r
}

// SetPassword also revokes all tokens.
func (r *Registry) SetPassword(password string) {
	r.mu.Lock()
	defer r.mu.Unlock()
	r.password = password
}

// CertificatePEM returns what a client must trust.
func (r *Registry) CertificatePEM() []byte {
	return pem.EncodeToMemory(&pem.Block{Type: "CERTIFICATE", Bytes: r.Certificate().Raw})
}

// DockerConfig returns what `docker login` would write.
func (r *Registry) DockerConfig(password string) []byte {
	return fmt.Appendf(nil, `{"auths": {%q: {"auth": %q}}}`, r.Host, base64.StdEncoding.EncodeToString([]byte(User+":"+password)))
}

func (r *Registry) ServeHTTP(w http.ResponseWriter, request *http.Request) {
	r.mu.Lock()
	defer r.mu.Unlock()
	token := digest.FromString(r.password).Encoded()
	user, password, _ := request.BasicAuth()
	switch {
	case request.URL.Path == "/token" && user == User && password == r.password:
		_ = json.NewEncoder(w).Encode(map[string]string{"token": token})
	case request.Header.Get("Authorization") == "Bearer "+token:
		r.serveContent(w, request)
	default:
		// It repeats a wrong password, so that a test can see whether its words are passed on.
		w.Header().Set("WWW-Authenticate", fmt.Sprintf(`Bearer realm="%s/token",service="test"`, r.URL))
		w.WriteHeader(http.StatusUnauthorized)
		_ = json.NewEncoder(w).Encode(map[string][]map[string]string{"errors": {{"code": "UNAUTHORIZED", "message": "wrong password " + password}}})
	}
}

func (r *Registry) serveContent(w http.ResponseWriter, request *http.Request) {
	path := request.URL.Path
	switch request.Method {
	case http.MethodPost:
		w.Header().Set("Location", path+"1")
		w.WriteHeader(http.StatusAccepted)
	case http.MethodPut:
		if blobs, isUpload := strings.CutSuffix(path, "uploads/1"); isUpload {
			path = blobs + request.URL.Query().Get("digest")
		}
		r.stored[path], _ = io.ReadAll(request.Body) // A short one fails its digest when it is pulled.
		w.WriteHeader(http.StatusCreated)
	default:
		content, found := r.stored[path]
		if !found {
			http.NotFound(w, request)
			return
		}
		w.Header().Set("Content-Type", oci.MediaTypeImageManifest)
		w.Header().Set("Content-Length", strconv.Itoa(len(content)))
		w.Header().Set("Docker-Content-Digest", digest.FromBytes(content).String())
		_, _ = w.Write(content)
	}
}
