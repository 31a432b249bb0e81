package main

import (
	"context"
	"errors"
	"fmt"
	"os"
	"os/exec"
	"strings"
	"time"

	corev1 "k8s.io/api/core/v1"
	"k8s.io/apimachinery/pkg/apis/meta/v1/unstructured"
	"sigs.k8s.io/controller-runtime/pkg/client"
	"sigs.k8s.io/yaml"

	"github.com/telo-operator/telo-operator/api/v1alpha1"
	"github.com/telo-operator/telo-operator/bench/internal/measure"
)

const shapeLabel = "example.com/shape"

// configMap returns the nth object of an application, as one line of YAML. read spells the UID of another.
func (s shape) configMap(app string, n int, read string) string {
	value := "constant"
	if s.chained && n > 0 && read != "" {
		value = fmt.Sprintf(read, n-1)
	}
	return fmt.Sprintf(`{ apiVersion: v1, kind: ConfigMap, metadata: { name: "%s-%d", labels: { %s: %s } }, data: { value: %s } }`,
		app, n, shapeLabel, s.name(), value)
}

func object(apiVersion, kind, namespace, name string, spec map[string]any) *unstructured.Unstructured {
	return &unstructured.Unstructured{Object: map[string]any{
		"apiVersion": apiVersion, "kind": kind, "metadata": map[string]any{"namespace": namespace, "name": name}, "spec": spec,
	}}
}

func (c *cluster) kubectl(ctx context.Context, input string, args ...string) error {
	command := c.KubectlCommand(ctx, args...)
	command.Stdin = strings.NewReader(input)
	if output, err := command.CombinedOutput(); err != nil {
		return fmt.Errorf("%w: %s", err, output)
	}
	return nil
}

func (c *cluster) measureKubectl(ctx context.Context) (results, error) {
	const namespace = "kubectl"
	apply := func(s shape) error {
		var documents strings.Builder
		for i := range s.applications * s.objects {
			fmt.Fprintf(&documents, "---\n%s\n", s.configMap(s.name(), i, ""))
		}
		return c.kubectl(ctx, documents.String(), "apply", "--server-side", "--namespace", namespace, "--filename", "-")
	}
	// The first apply fills kubectl's cache of discovery.
	if err := errors.Join(c.addNamespace(ctx, namespace), apply(resident)); err != nil {
		return nil, err
	}
	return c.medians([]shape{wide, chains}, func(s shape) (result, error) {
		applied, err := c.costOf(ctx, func() error { return apply(s) })
		return result{apply: applied}, errors.Join(err, c.Client.DeleteAllOf(ctx, &corev1.ConfigMap{}, client.InNamespace(namespace)))
	})
}

const teloNamespace = "telo"

func teloApplication(s shape, name string) *unstructured.Unstructured {
	var manifest strings.Builder
	manifest.WriteString("kind: Telo.Application\nmetadata: { name: Objects }\nimports: { Kube: builtin:kube }\n")
	for i := range s.objects {
		fmt.Fprintf(&manifest, "---\nkind: Kube.Object\nmetadata: { name: item%d }\nobject: %s\n", i, s.configMap(name, i, "!cel resources.item%d.object.metadata.uid"))
	}
	return object(v1alpha1.GroupVersion.String(), v1alpha1.Kind, teloNamespace, name, map[string]any{"manifest": manifest.String()})
}

// measureManager also returns what an application costs while nothing happens.
func (c *cluster) measureManager(ctx context.Context, quiet time.Duration) (_ results, settled cost, _ error) {
	if err := c.addNamespace(ctx, teloNamespace); err != nil {
		return nil, settled, err
	}
	manager, err := c.RunManager()
	if err != nil {
		return nil, settled, err
	}
	defer manager.Stop()
	measured, err := c.measureOperator(ctx, teloApplication, wide, chains, small, large)
	if err != nil {
		return nil, settled, err
	}
	apps := operator(teloApplication).applications(wide)
	if _, err := c.costOf(ctx, func() error { return c.create(ctx, apps) }); err != nil {
		return nil, settled, err
	}
	settled, err = c.costOf(ctx, func() error { return measure.Pause(ctx, quiet) })
	return measured, settled, errors.Join(err, c.remove(ctx, apps))
}

const kroNamespace, kroVersion = "kro", "kro.run/v1alpha1"

func kroKind(s shape) string { return "Shape" + s.name() }

func kroInstance(s shape, name string) *unstructured.Unstructured {
	return object(kroVersion, kroKind(s), kroNamespace, name, map[string]any{"name": name})
}

func kroDefinition(s shape) (*unstructured.Unstructured, error) {
	var text strings.Builder
	fmt.Fprintf(&text, "schema: { apiVersion: v1alpha1, kind: %s, spec: { name: string } }\nresources:\n", kroKind(s))
	for i := range s.objects {
		fmt.Fprintf(&text, "- { id: item%d, template: %s }\n", i, s.configMap("${schema.spec.name}", i, `"${item%d.metadata.uid}"`))
	}
	var spec map[string]any
	err := yaml.Unmarshal([]byte(text.String()), &spec)
	return object(kroVersion, "ResourceGraphDefinition", "", s.name(), spec), err
}

// measureKro gives kro as many workers as the manager has, and lifts its limits on requests. Its
// definitions are compiled before the clock starts.
func (c *cluster) measureKro(ctx context.Context, binary, crds string) (results, error) {
	err := errors.Join(
		c.addNamespace(ctx, kroNamespace),
		c.kubectl(ctx, "", "apply", "--server-side", "--filename", crds),
		c.kubectl(ctx, "", "wait", "--for=condition=Established", "--timeout=5m", "--filename", crds),
	)
	if err != nil {
		return nil, err
	}
	kro := exec.CommandContext(ctx, binary, "--metrics-bind-address=0", "--health-probe-bind-address=0", "--zap-log-level=error",
		"--client-qps=10000", "--client-burst=10000", "--dynamic-controller-concurrent-reconciles=16",
		"--dynamic-controller-rate-limiter-rate-limit=10000", "--dynamic-controller-rate-limiter-burst-limit=10000")
	kro.Env = append(os.Environ(), "KUBECONFIG="+c.Kubeconfig)
	if err := kro.Start(); err != nil {
		return nil, err
	}
	defer func() { _, _ = kro.Process.Kill(), kro.Wait() }()
	for _, s := range []shape{resident, wide, chains} {
		definition, err := kroDefinition(s)
		if err == nil {
			err = c.create(ctx, []*unstructured.Unstructured{definition})
		}
		if err != nil {
			return nil, err
		}
	}
	return c.measureOperator(ctx, kroInstance, wide, chains)
}
