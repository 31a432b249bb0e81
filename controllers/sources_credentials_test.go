package controllers_test

import (
	"fmt"
	"os"
	"os/exec"
	"path/filepath"
	"strings"
	"testing"

	"github.com/stretchr/testify/assert"
	"github.com/stretchr/testify/require"
	corev1 "k8s.io/api/core/v1"
	"sigs.k8s.io/controller-runtime/pkg/client"

	"github.com/telo-operator/telo-operator/api/v1alpha1"
	"github.com/telo-operator/telo-operator/controllers"
	"github.com/telo-operator/telo-operator/internal/kernel/remote/registrytest"
	"github.com/telo-operator/telo-operator/internal/runner"
)

const privateLibrary = `kind: Telo.Library
metadata: { name: Words, version: 1.0.0 }
imports: { Run: builtin:run }
exports: { resources: [text] }
---
kind: Run.Value
metadata: { name: text }
value: !include-text word.txt
`

// publishWords runs the real command, and returns the import that it prints.
func publishWords(t *testing.T, registry *registrytest.Registry, folder, password string) string {
	t.Helper()
	for name, data := range map[string][]byte{
		"telo.yaml": []byte(privateLibrary), "word.txt": []byte("private"),
		"config.json": registry.DockerConfig(password), "registry.pem": registry.CertificatePEM(),
	} {
		require.NoError(t, os.WriteFile(filepath.Join(folder, name), data, 0o600))
	}
	telo := filepath.Join(folder, "telo")
	output, err := exec.CommandContext(t.Context(), "go", "build", "-o", telo, "../cmd/telo").CombinedOutput()
	require.NoError(t, err, "%s", output)
	publish := exec.CommandContext(t.Context(), telo, "publish", folder, "oci://"+registry.Host+"/acme/words")
	publish.Env = []string{"DOCKER_CONFIG=" + folder, "SSL_CERT_FILE=" + filepath.Join(folder, "registry.pem")}
	output, err = publish.CombinedOutput()
	require.NoError(t, err, "%s", output)
	return strings.TrimSpace(string(output))
}

func importing(library string, documents ...string) edit {
	return func(a *app) {
		a.Spec.Manifest = strings.Replace(manifest(documents...), "imports: { ", fmt.Sprintf("imports: { Words: %q, ", library), 1)
	}
}

func pullingWith(names ...string) edit {
	return func(a *app) {
		a.Spec.PullSecrets = nil
		for _, name := range names {
			a.Spec.PullSecrets = append(a.Spec.PullSecrets, v1alpha1.Reference{Name: name})
		}
	}
}

func TestAPublishedLibraryServesOnlyThoseWithItsCredentials(t *testing.T) {
	const wrong, first, second = "wrong-password", "first-password", "second-password"
	registry, folder := registrytest.New(first), t.TempDir()
	t.Cleanup(registry.Close)
	f := newFixture(t, with(func(o *controllers.Options) {
		o.Child.Command = append([]string{"env", "SSL_CERT_FILE=" + filepath.Join(folder, "registry.pem")}, o.Child.Command...)
		require.NoError(t, (*runner.Prefixes)(&o.Pods.AllowEgress).Set("127.0.0.1/32"))
	}))
	library := publishWords(t, registry, folder, first)
	serving := importing(library, strings.Replace(server("x"), "{ kind: Run.Value, value: x }", "!ref Words.text", 1))
	setPassword := func(password string) {
		change(f, "pull", func(s *corev1.Secret) { s.Data[corev1.DockerConfigJsonKey] = registry.DockerConfig(password) })
	}

	f.create("shop", serving, pullingWith("pull"))
	f.await("shop", has("Ready", "SourceUnavailable", "the Secret pull, which spec.pullSecrets names, does not exist"))
	cluster.Kubectl(t, "create", "secret", "docker-registry", "pull", "-n", f.ns,
		"--docker-server", registry.Host, "--docker-username", registrytest.User, "--docker-password", wrong)
	f.await("shop", has("Ready", "SourceUnavailable", "401", "spec.pullSecrets"))
	shown := cluster.Kubectl(t, "get", "telo,events", "-n", f.ns, "-o", "yaml")
	setPassword(first)
	f.awaitAnswer("shop", "private")
	source, pin, _ := strings.Cut(library, "#")
	imports := []v1alpha1.ImportStatus{{Source: source, Digest: pin}}
	shop := f.await("shop", isReady)
	assert.Equal(t, imports, shop.Status.Imports)

	// The same revision gets nothing without them: not on the same runner, and not with the Secret's name in another namespace.
	f.create("neighbour", serving)
	assert.Equal(t, shop.Status.Revision, f.await("neighbour", has("Ready", "SourceUnavailable", "401")).Status.Revision)
	stranger := f.create("stranger", serving, pullingWith("pull"), func(a *app) { a.Namespace = f.state })
	f.until("the stranger is refused", func() bool {
		require.NoError(t, cluster.Client.Get(t.Context(), client.ObjectKeyFromObject(stranger), stranger))
		return has("Ready", "SourceUnavailable", "does not exist")(stranger)
	})

	f.create("task", importing(library, job("once")), pullingWith("pull"))
	task := f.await("task", isReady)
	registry.SetPassword(second)
	setPassword(second)
	f.edit("task", pullingWith("absent", "pull"))
	f.edit("neighbour", pullingWith("absent", "pull"), retryNow())
	f.awaitAnswer("neighbour", "private")

	// What is ready comes back without the registry.
	registry.Close()
	f.restart()
	f.awaitAnswer("shop", "private")
	assert.Equal(t, imports, f.await("shop", isReady).Status.Imports)
	after := f.await("task", isReady)
	assert.Equal(t, task.Status.Revision, after.Status.Revision)
	assert.Equal(t, imports, after.Status.Imports)
	assert.Equal(t, 1, f.world.began("run once"))
	assert.NotContains(t, shown+f.log.String()+f.runnersLog(), "-password")
}
