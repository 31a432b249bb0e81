//go:build e2e

package cluster

import (
	"fmt"
	"os"
	"path/filepath"
	"strings"

	"github.com/stretchr/testify/require"

	"github.com/telo-operator/telo-operator/internal/testenv"
)

const managerPods = "app.kubernetes.io/name=telo-operator"

// installed is what outlives an uninstall.
var installed = []string{"crd/teloapplications.telo.run", "crd/telorunners.telo.run", "namespace/" + testenv.StateNamespace, "namespace/telo-undo"}

// release is a version of the operator: the folder that has its config/ and charts/, and its image.
type release struct{ source, image string }

func thisRelease() release { return release{testenv.Root(), os.Getenv("TELO_TEST_IMAGE")} }

func (c cluster) splitImage(image string) (repository, tag string) {
	colon := strings.LastIndex(image, ":")
	require.Greater(c, colon, strings.LastIndex(image, "/"), "the image %q needs a tag", image)
	return image[:colon], image[colon+1:]
}

// manager is the cluster as seen from the manager's namespace.
func (c cluster) manager() cluster { return c.within(testenv.StateNamespace) }

// kustomize installs a release, or upgrades to it.
func (c cluster) kustomize(r release, components ...string) {
	overlay := c.TempDir()
	require.NoError(c, os.CopyFS(filepath.Join(overlay, "config"), os.DirFS(filepath.Join(r.source, "config"))))
	repository, tag := c.splitImage(r.image)
	settings := fmt.Sprintf("resources: [config/default]\ncomponents: [%s]\nimages: [{ name: ghcr.io/telo-operator/telo-operator, newName: %q, newTag: %q }]",
		strings.Join(components, ", "), repository, tag)
	require.NoError(c, os.WriteFile(filepath.Join(overlay, "kustomization.yaml"), []byte(settings), 0o600))
	c.within("").kubectl("apply", "-k", overlay)
	c.awaitManager()
}

// helm installs a release, or upgrades to it.
func (c cluster) helm(r release, values string) {
	folder, err := testenv.Tool("helm")
	require.NoError(c, err)
	repository, tag := c.splitImage(r.image)
	c.run(filepath.Join(folder, "helm"), "upgrade", "--install", "telo", filepath.Join(r.source, "charts", "telo-operator"),
		"--kube-context", c.context, "--namespace", testenv.StateNamespace, "--create-namespace",
		"--set", values, "--set-string", "image.repository="+repository+",image.tag="+tag)
	c.awaitManager()
}

// awaitManager waits until the manager's pods are as its Deployment says, and one of them leads.
func (c cluster) awaitManager() {
	m := c.manager()
	m.kubectl("rollout", "status", "deployment/telo-manager")
	m.until("a new manager leads", func() bool {
		names := m.pods(managerPods)
		return fmt.Sprint(len(names)) == m.field("deployment/telo-manager", "{.spec.replicas}") && strings.Contains(strings.Join(names, " ")+" ", m.leader()+" ")
	})
}

// leader returns the name of the pod that holds the lease.
func (c cluster) leader() string {
	holder := c.manager().kubectl("get", "lease/telo-manager", "--ignore-not-found", "-o", "jsonpath={.spec.holderIdentity}")
	if pod, _, held := strings.Cut(holder, "_"); held {
		return pod
	}
	return "nobody"
}

// uninstall first lets the manager undo what is left, as the docs say to.
func (c cluster) uninstall() {
	all := c.within("")
	all.kubectl("delete", "namespaces", "--selector", testLabel)
	all.kubectl("delete", "-k", filepath.Join(testenv.Root(), "config", "manager"), "--ignore-not-found")
	all.kubectl(append([]string{"delete", "--ignore-not-found"}, installed...)...)
}
