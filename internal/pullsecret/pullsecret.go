// Package pullsecret finds the credential for a repository in Secrets that `kubectl create secret
// docker-registry` makes. No error of its quotes what a Secret holds.
package pullsecret

import (
	"encoding/base64"
	"encoding/json"
	"errors"
	"fmt"
	"maps"
	"path"
	"slices"
	"strings"

	corev1 "k8s.io/api/core/v1"

	"github.com/telo-operator/telo-operator/internal/runner"
)

type entry struct {
	Username string `json:"username"`
	Password string `json:"password"`
	// Auth is both of those, in base64, and wins.
	Auth          string `json:"auth"`
	IdentityToken string `json:"identitytoken"`
}

// Find returns the credential of the entry that is the most specific for a repository, or the
// zero value if there is none.
func Find(secret *corev1.Secret, wanted runner.Repository) (runner.Credential, error) {
	if secret.Type != corev1.SecretTypeDockerConfigJson {
		return runner.Credential{}, fmt.Errorf("its type is not %s; make it with kubectl create secret docker-registry", corev1.SecretTypeDockerConfigJson)
	}
	var config struct {
		Auths map[string]entry `json:"auths"`
	}
	if json.Unmarshal(secret.Data[corev1.DockerConfigJsonKey], &config) != nil {
		return runner.Credential{}, fmt.Errorf("its %s is not a configuration of Docker's", corev1.DockerConfigJsonKey)
	}
	// In reverse order, a longer path comes before a shorter one, and a name before a wildcard.
	keys := slices.SortedFunc(maps.Keys(config.Auths), func(a, b string) int { return strings.Compare(scopeOf(b)+" "+b, scopeOf(a)+" "+a) })
	for _, key := range keys {
		if covers(scopeOf(key), wanted) {
			return config.Auths[key].credential()
		}
	}
	return runner.Credential{}, nil
}

// scopeOf turns a key such as https://example.com/v2/acme into example.com/acme/.
func scopeOf(key string) string {
	key = strings.TrimPrefix(strings.TrimPrefix(key, "https://"), "http://")
	host, folder, _ := strings.Cut(strings.TrimSuffix(key, "/")+"/", "/")
	if strings.HasPrefix(folder, "v1/") || strings.HasPrefix(folder, "v2/") {
		folder = folder[len("v1/"):]
	}
	return canonicalHost(host) + "/" + folder
}

func canonicalHost(host string) string {
	host = strings.ToLower(host)
	if host == "index.docker.io" || host == "registry-1.docker.io" {
		return "docker.io"
	}
	return host
}

func covers(scope string, wanted runner.Repository) bool {
	pattern, folder, _ := strings.Cut(scope, "/")
	host := canonicalHost(wanted.Host)
	// As slashes, dots and colons keep a wildcard within one label, and away from the port.
	labels := strings.NewReplacer(".", "/", ":", "/:/")
	matches, _ := path.Match(labels.Replace(pattern), labels.Replace(host))
	return (matches || pattern == host) && strings.HasPrefix(wanted.Name+"/", folder)
}

func (e entry) credential() (runner.Credential, error) {
	found := runner.Credential{Username: e.Username, Password: e.Password, RefreshToken: e.IdentityToken}
	if e.Auth == "" {
		return found, nil
	}
	decoded, err := base64.RawStdEncoding.DecodeString(strings.TrimRight(e.Auth, "=\r\n"))
	username, password, isPair := strings.Cut(string(decoded), ":")
	if err != nil || !isPair {
		return runner.Credential{}, errors.New("its `auth` for this registry is not user:password in base64")
	}
	found.Username, found.Password = username, password
	return found, nil
}
