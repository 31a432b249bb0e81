package runners

import (
	"context"
	"errors"
	"slices"
	"time"

	corev1 "k8s.io/api/core/v1"
	metav1 "k8s.io/apimachinery/pkg/apis/meta/v1"
	ctrl "sigs.k8s.io/controller-runtime"

	"github.com/telo-operator/telo-operator/internal/fleet"
	"github.com/telo-operator/telo-operator/internal/pki"
	"github.com/telo-operator/telo-operator/internal/pods"
)

// keptAnnotation stands for the tag and the data that were written, so that an edit of either shows.
const keptAnnotation = "telo.run/kept"

// verifiedSecrets has the Secrets that were found right, by name. The cache holds no Secret's data, so
// this saves reading them at each reconcile.
type verifiedSecrets map[string]verification

// verification is the version of a Secret that was right for some inputs.
type verification struct{ version, inputs string }

// secretWriter writes a runner's Secrets.
type secretWriter struct {
	writer
	verified verifiedSecrets
}

func (w secretWriter) isVerified(ctx context.Context, name, inputs string) bool {
	cached := metadataOf("Secret")
	found, _ := get(ctx, w.clients.Cached, w.id.Namespace, name, cached) // Reading the Secret itself will do instead.
	return found && w.verified[name] == verification{cached.ResourceVersion, inputs}
}

func (w secretWriter) ensure(ctx context.Context, name, inputs string, mutate func(*corev1.Secret)) error {
	secret, err := ensureLive(ctx, w.writer, name, mutate)
	if err == nil {
		w.verified[name] = verification{secret.ResourceVersion, inputs}
	}
	return err
}

func (w secretWriter) ensureCertificate(ctx context.Context, f *fleet.Fleet) error {
	now, name, serverName := time.Now(), w.id.CertificateName(), w.id.Key.ServerName()
	period := now.Truncate(pki.RenewEvery).String()
	if w.isVerified(ctx, name, period) {
		return nil
	}
	authority, err := f.Authority(ctx)
	if err != nil {
		return err
	}
	fresh, err := authority.Issue(serverName)
	if err != nil {
		return err
	}
	return w.ensure(ctx, name, period, func(secret *corev1.Secret) {
		if !authority.IsGood(secret.Data, serverName, now) {
			secret.Type, secret.Data = corev1.SecretTypeTLS, fresh
		}
	})
}

// ensureKept writes what a dedicated pod boots from while the manager is away.
func (w secretWriter) ensureKept(ctx context.Context, dedicated *fleet.Dedicated) error {
	name := w.id.KeptName()
	if dedicated == nil || dedicated.Kept == nil || w.id.Key.Undoing || w.isVerified(ctx, name, dedicated.KeptTag) {
		return nil
	}
	var data map[string][]byte
	if len(dedicated.Kept) > corev1.MaxSecretSize {
		// Waiting for the manager is better than booting an earlier revision.
		ctrl.LoggerFrom(ctx).Info("The revision is too large for a Secret, so a new pod will need the manager")
	} else if len(dedicated.Kept) > 0 {
		data = map[string][]byte{pods.KeptFile: dedicated.Kept}
	}
	return w.ensure(ctx, name, dedicated.KeptTag, func(secret *corev1.Secret) {
		stamp := func() string { return dedicated.KeptTag + "/" + pods.Digest(secret.Data) }
		if secret.Annotations[keptAnnotation] != stamp() {
			secret.Data = data
			metav1.SetMetaDataAnnotation(&secret.ObjectMeta, keptAnnotation, stamp())
		}
	})
}

// ensurePullSecrets copies the install's pull secrets, and deletes the copies of any that it no longer has.
func (w secretWriter) ensurePullSecrets(ctx context.Context, from string, names []string) error {
	var errs []error
	wanted := []string{w.id.CertificateName(), w.id.KeptName()}
	for i, name := range names {
		source := metadataOf("Secret")
		found, err := get(ctx, w.clients.Cached, from, name, source)
		if err != nil {
			return err
		}
		if !found {
			errs = append(errs, refuse("the pull secret %s/%s, which the manager's --runner-pull-secrets names, does not exist", from, name))
			continue
		}
		wanted = append(wanted, w.id.PullSecretName(i))
		if !w.isVerified(ctx, w.id.PullSecretName(i), source.ResourceVersion) {
			errs = append(errs, w.copyPullSecret(ctx, source, w.id.PullSecretName(i)))
		}
	}
	return errors.Join(append(errs, w.deleteMatching(ctx, "Secret", w.id.Labels(), func(secret metav1.Object) bool {
		return w.id.NamesSecret(secret.GetName()) && !slices.Contains(wanted, secret.GetName())
	}))...)
}

// copyPullSecret copies nothing else, so that a mistyped name cannot hand a ledger or a key to tenants.
func (w secretWriter) copyPullSecret(ctx context.Context, from metav1.Object, name string) error {
	source := &corev1.Secret{}
	if found, err := get(ctx, w.clients.Live, from.GetNamespace(), from.GetName(), source); !found {
		return err
	}
	if source.Type != corev1.SecretTypeDockerConfigJson {
		return refuse("the pull secret %s/%s must have the type %s", source.Namespace, source.Name, corev1.SecretTypeDockerConfigJson)
	}
	return w.ensure(ctx, name, source.ResourceVersion, func(secret *corev1.Secret) {
		secret.Type = source.Type
		secret.Data = map[string][]byte{corev1.DockerConfigJsonKey: source.Data[corev1.DockerConfigJsonKey]}
	})
}
