package runners

import (
	"cmp"
	"context"
	"errors"
	"fmt"
	"io"
	"maps"
	"slices"

	appsv1 "k8s.io/api/apps/v1"
	corev1 "k8s.io/api/core/v1"
	apierrors "k8s.io/apimachinery/pkg/api/errors"
	"k8s.io/apimachinery/pkg/api/meta"
	metav1 "k8s.io/apimachinery/pkg/apis/meta/v1"
	"sigs.k8s.io/controller-runtime/pkg/client"

	"github.com/telo-operator/telo-operator/api/v1alpha1"
	"github.com/telo-operator/telo-operator/internal/fleet"
	"github.com/telo-operator/telo-operator/internal/owned"
	"github.com/telo-operator/telo-operator/internal/pods"
)

// placeholderImage is tried when no image is named. No dry run pulls it.
const placeholderImage = "ghcr.io/telo-operator/telo-operator:latest"

// Check tries, by dry run, what each runner of the cluster's applications would need, and writes a
// line for each. It reports whether nothing would be refused. It changes nothing, and works before
// TeloRunner is installed.
func Check(ctx context.Context, c client.Client, options Options, out io.Writer) (ok bool, err error) {
	wanted, err := wantedRunners(ctx, c)
	if err != nil {
		return false, fmt.Errorf("cannot list the applications: %w", err)
	}
	if options.Image == "" {
		options.Image = placeholderImage
		fmt.Fprintf(out, "Trying the image %s. If a policy judges images, name yours with --runtime-image.\n", options.Image)
	}
	refused := 0
	for _, key := range slices.SortedFunc(maps.Keys(wanted), compareKeys) {
		t := trial{client: client.NewDryRunClient(c), id: options.identify(key)}
		if err := t.run(ctx, &options, wanted[key]); err != nil {
			return false, fmt.Errorf("cannot check the namespace %s: %w", key.Namespace, err)
		}
		t.print(out)
		if len(t.refusals) > 0 {
			refused++
		}
	}
	fmt.Fprintf(out, "%d of %d runners would be refused.\n", refused, len(wanted))
	return refused == 0, nil
}

// wantedRunners returns the runners that applications name, with the settings of the dedicated ones.
func wantedRunners(ctx context.Context, c client.Reader) (map[fleet.Key]*fleet.Dedicated, error) {
	wanted := map[fleet.Key]*fleet.Dedicated{}
	for next := ""; ; {
		var apps v1alpha1.TeloApplicationList
		if err := c.List(ctx, &apps, client.Limit(100), client.Continue(next)); err != nil {
			return nil, err
		}
		for i := range apps.Items {
			app := &apps.Items[i]
			wanted[keyFor(app)] = nil
			if app.Spec.Dedicated != nil {
				wanted[keyFor(app)] = &fleet.Dedicated{Pods: app.Spec.Dedicated.PodSettings, ServiceAccount: app.Spec.ServiceAccountOrDefault()}
			}
		}
		next = apps.Continue
		if next == "" {
			return wanted, nil
		}
	}
}

func compareKeys(a, b fleet.Key) int {
	return cmp.Or(cmp.Compare(a.Namespace, b.Namespace), cmp.Compare(a.Name, b.Name), cmp.Compare(a.Digest(), b.Digest()))
}

// trial is the dry run of one runner.
type trial struct {
	client          client.Client
	id              pods.Identity
	refusals, notes []string
}

func (t *trial) run(ctx context.Context, options *Options, dedicated *fleet.Dedicated) error {
	teloRunner := &v1alpha1.TeloRunner{}
	if found, err := get(ctx, t.client, t.id.Namespace, t.id.Key.Name, teloRunner); err != nil && !meta.IsNoMatchError(err) {
		return err
	} else if !found {
		teloRunner = nil
	}
	b, err := configure(ctx, owned.Clients{Cached: t.client, Live: t.client}, options, t.id, teloRunner, dedicated)
	if err != nil {
		return t.record(err)
	}
	named := func(name string) metav1.ObjectMeta {
		return metav1.ObjectMeta{Namespace: t.id.Namespace, Name: name, Labels: t.id.Labels()}
	}
	deployment := &appsv1.Deployment{ObjectMeta: named(t.id.DeploymentName())}
	t.id.Describe(deployment, b.template, nil)
	pod := &corev1.Pod{ObjectMeta: b.template.ObjectMeta, Spec: b.template.Spec}
	pod.Namespace, pod.GenerateName = t.id.Namespace, deployment.Name+"-"
	return errors.Join(
		t.record(t.tryOwned(ctx, &corev1.Secret{ObjectMeta: named(t.id.CertificateName())}, &corev1.Secret{})),
		t.record(t.tryOwned(ctx, deployment, &appsv1.Deployment{})),
		t.record(t.tryClaim(ctx, b.claim)),
		t.record(t.tryPod(ctx, pod)),
	)
}

// tryOwned creates an object unless it exists, in which case it must be the runner's.
func (t *trial) tryOwned(ctx context.Context, object, existing client.Object) error {
	found, err := get(ctx, t.client, object.GetNamespace(), object.GetName(), existing)
	switch {
	case found && !t.id.Owns(existing):
		return taken(existing)
	case found || err != nil:
		return err
	}
	return classify(object, t.client.Create(ctx, object))
}

func (t *trial) tryClaim(ctx context.Context, claim *corev1.PersistentVolumeClaim) error {
	if claim == nil {
		return nil
	}
	if found, err := get(ctx, t.client, claim.Namespace, claim.Name, &corev1.PersistentVolumeClaim{}); found || err != nil {
		return err
	}
	if err := t.client.Create(ctx, claim); err != nil {
		return classify(claim, err)
	}
	if claim.Spec.StorageClassName == nil {
		t.notes = append(t.notes, "the cluster has no default StorageClass, so the claim "+claim.Name+" needs a volume made by hand, or --runner-claim-class")
	}
	return nil
}

func (t *trial) tryPod(ctx context.Context, pod *corev1.Pod) error {
	err := t.client.Create(ctx, pod)
	if refusalIn(classify(pod, err)) != "" && !apierrors.IsUnauthorized(err) {
		return refuse("a pod cannot be created: %s", pods.RefusalOf(err.Error()))
	}
	return err
}

// record keeps a refusal, and returns any other error but that of a namespace which is going anyway.
func (t *trial) record(err error) error {
	if refusal := refusalIn(err); refusal != "" {
		t.refusals = append(t.refusals, refusal)
		return nil
	}
	if apierrors.HasStatusCause(err, corev1.NamespaceTerminatingCause) {
		return nil
	}
	return err
}

func (t *trial) print(out io.Writer) {
	name := t.id.Namespace + "/" + t.id.DeploymentName()
	if len(t.refusals) == 0 {
		fmt.Fprintf(out, "ok       %s\n", name)
	}
	for _, refusal := range t.refusals {
		fmt.Fprintf(out, "REFUSED  %s: %s\n", name, refusal)
	}
	for _, note := range t.notes {
		fmt.Fprintf(out, "note     %s: %s\n", name, note)
	}
}
