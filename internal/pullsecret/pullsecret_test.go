package pullsecret

import (
	"strings"
	"testing"

	"github.com/stretchr/testify/assert"
	"github.com/stretchr/testify/require"
	corev1 "k8s.io/api/core/v1"

	"github.com/telo-operator/telo-operator/internal/runner"
)

func secretOf(config string) *corev1.Secret {
	return &corev1.Secret{Type: corev1.SecretTypeDockerConfigJson, Data: map[string][]byte{corev1.DockerConfigJsonKey: []byte(config)}}
}

func TestTheMostSpecificEntryWins(t *testing.T) {
	secret := secretOf(`{"auths": {
		"a.test": {"password": "host"}, "https://a.test/acme/": {"password": "folder"}, "a.test/acme/billing": {"password": "repository"},
		"a.test:5000": {"password": "port"}, "*.a.test": {"password": "wildcard"}, "eu.a.test": {"password": "named"},
		"*.a.test/acme": {"password": "wildcard folder"}, "z.*.test": {"password": "inner"}, "[::1]:5000": {"password": "six"},
		"https://index.docker.io/v1/": {"password": "hub"}, "b.test": {"password": "ignored", "auth": "dXNlcjphOmI="}
	}}`)
	for repository, want := range map[string]string{
		"a.test/other": "host", "A.test/acmes/x": "host", "a.test/acme/x": "folder", "a.test/acme/billing": "repository",
		"a.test:5000/acme/x": "port", "us.a.test/x": "wildcard", "eu.a.test/x": "named", "us.a.test/acme/x": "wildcard folder",
		"z.c.test/x": "inner", "[::1]:5000/x": "six", "registry-1.docker.io/acme/x": "hub", "b.test/x": "a:b",
		"a.test.other.test/x": "", "x.us.a.test/x": "", "us.a.test:5000/x": "", "a.test:5001/x": "", "aa.test/x": "",
	} {
		host, name, _ := strings.Cut(repository, "/")
		found, err := Find(secret, runner.Repository{Host: host, Name: name})
		require.NoError(t, err)
		assert.Equal(t, want, found.Password, repository)
	}
}

func TestAnErrorQuotesNothingOfTheSecret(t *testing.T) {
	for want, secret := range map[string]*corev1.Secret{
		"its type is not kubernetes.io/dockerconfigjson; make it with kubectl create secret docker-registry": {},
		"its .dockerconfigjson is not a configuration of Docker's":                                           secretOf(`{"auths": hunter2}`),
		"its `auth` for this registry is not user:password in base64":                                        secretOf(`{"auths": {"a.test": {"auth": "aHVudGVyMg=="}}}`),
	} {
		_, err := Find(secret, runner.Repository{Host: "a.test", Name: "x"})
		require.EqualError(t, err, want)
	}
}
