// Package pods says what a runner is made of in Kubernetes, and what the state of its pods means.
// It makes no API call: controllers/runners does.
package pods

import (
	"crypto/sha256"
	"encoding/json"
	"fmt"
	"strconv"
	"strings"

	metav1 "k8s.io/apimachinery/pkg/apis/meta/v1"
	"k8s.io/apimachinery/pkg/labels"
	utilruntime "k8s.io/apimachinery/pkg/util/runtime"

	"github.com/telo-operator/telo-operator/api/v1alpha1"
	"github.com/telo-operator/telo-operator/internal/fleet"
	"github.com/telo-operator/telo-operator/internal/owned"
)

const (
	labelPrefix = "telo.run/"
	// componentLabel is on every object of every runner, so that one selector finds them all.
	componentLabel, component = labelPrefix + "component", "runner"
	// undoingLabel is on the objects of a stand-in, with the namespace that it works for.
	undoingLabel = labelPrefix + "undoing"

	// templateLabel has the digest of the template that a pod was made from.
	templateLabel = labelPrefix + "template"
	settingsLabel = labelPrefix + "settings"
	// claimLabel has a digest, because a claim's name may be too long for a label.
	claimLabel = labelPrefix + "claim"
)

// Selector matches the objects of all runners.
func Selector() labels.Selector { return labels.SelectorFromSet(labels.Set{componentLabel: component}) }

// Identity names and labels the objects of one runner.
type Identity struct {
	Key fleet.Key
	// Namespace holds them. It is the key's, except for a stand-in.
	Namespace string
}

// Identify returns the identity of a runner.
func Identify(key fleet.Key, undoNamespace string) Identity {
	if key.Undoing {
		return Identity{Key: key, Namespace: undoNamespace}
	}
	return Identity{Key: key, Namespace: key.Namespace}
}

// KeyOf returns the runner that an object is labelled as belonging to. Tenants can label anything, so
// an object speaks for another namespace only from the namespace of the stand-ins.
func KeyOf(object metav1.Object, undoNamespace string) (_ fleet.Key, found bool) {
	set := object.GetLabels()
	key := fleet.Key{Namespace: object.GetNamespace(), Name: set[v1alpha1.RunnerLabel]}
	if key.Name == "" {
		key.Name, key.Dedicated = set[owned.Label], true
	}
	if tenant := set[undoingLabel]; tenant != "" {
		key.Namespace, key.Undoing = tenant, true
	}
	inPlace := Identify(key, undoNamespace).Namespace == object.GetNamespace()
	return key, set[componentLabel] == component && key.Name != "" && inPlace
}

// Labels are on each of the runner's objects, and on its pods.
func (id Identity) Labels() map[string]string {
	return labels.Merge(id.selector(), labels.Set{componentLabel: component})
}

// selector is that of the Deployment, which can never change.
func (id Identity) selector() map[string]string {
	if id.Key.Undoing {
		return labels.Merge(id.Key.Selector(), labels.Set{undoingLabel: id.Key.Namespace})
	}
	return id.Key.Selector()
}

// Owns reports whether an object of the runner's namespace is the runner's to write.
func (id Identity) Owns(object metav1.Object) bool {
	if id.Key.Dedicated && !id.Key.Undoing {
		return owned.By(&metav1.ObjectMeta{Name: id.Key.Name}, object)
	}
	key, found := KeyOf(object, id.Namespace)
	return found && key == id.Key && metav1.GetControllerOfNoCopy(object) == nil
}

// Name is that of the runner's claim, its PodDisruptionBudget and its NetworkPolicy.
func (id Identity) Name() string {
	switch {
	case id.Key.Undoing:
		return "telo-undo-" + id.Key.Digest()
	case id.Key.Dedicated:
		return "telo-dedicated-" + id.Key.Name
	}
	return "telo-runner-" + id.Key.Name
}

// DeploymentName is the application's own for a dedicated runner.
func (id Identity) DeploymentName() string {
	if id.Key.Dedicated && !id.Key.Undoing {
		return id.Key.Name
	}
	return id.Name()
}

// CertificateName is that of a Secret. No runner has a dot in its name, so no two share one of these.
func (id Identity) CertificateName() string { return id.Name() + ".tls" }

// KeptName is that of the Secret from which a dedicated pod boots without the manager.
func (id Identity) KeptName() string { return id.Name() + ".kept" }

// PullSecretName is that of the copy of one of the install's pull secrets.
func (id Identity) PullSecretName(index int) string {
	return id.Name() + ".pull-" + strconv.Itoa(index)
}

// NamesSecret reports whether a name is one of those above.
func (id Identity) NamesSecret(name string) bool { return strings.HasPrefix(name, id.Name()+".") }

// Digest stands for an API object, or a part of one. It is short enough for a label.
func Digest[T any](part T) string {
	encoded, err := json.Marshal(part)
	utilruntime.Must(err)
	return fmt.Sprintf("%.8x", sha256.Sum256(encoded))
}
