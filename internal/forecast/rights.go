package forecast

import (
	"context"
	"errors"
	"fmt"
	"regexp"
	"sync"

	authorizationv1 "k8s.io/api/authorization/v1"
	corev1 "k8s.io/api/core/v1"
	apierrors "k8s.io/apimachinery/pkg/api/errors"
	metav1 "k8s.io/apimachinery/pkg/apis/meta/v1"
	"k8s.io/apimachinery/pkg/types"
	authorizationclient "k8s.io/client-go/kubernetes/typed/authorization/v1"
	"k8s.io/client-go/rest"

	"github.com/telo-operator/telo-operator/internal/objects"
	"github.com/telo-operator/telo-operator/kernel/fault"
)

// userCannot matches the refusals that are about who asks. Any other, as of a quota, the ServiceAccount would get too.
var userCannot = regexp.MustCompile(`User "(?:[^"\\]|\\.)*" cannot (\w+) resource "([^"]+)"|is attempting to grant RBAC permissions`)

// lacksRight tells a refusal that says nothing of what the application would be allowed.
func lacksRight(err error) bool {
	return apierrors.IsForbidden(err) && userCannot.MatchString(err.Error())
}

// lacksNamespace reports whether an object is refused because its namespace does not exist.
func lacksNamespace(err error) bool {
	refused, answered := errors.AsType[*apierrors.StatusError](err)
	return answered && apierrors.IsNotFound(err) && refused.ErrStatus.Details != nil && refused.ErrStatus.Details.Kind == "namespaces"
}

// reasonOf words an error for a step.
func reasonOf(err error) string {
	switch match := userCannot.FindStringSubmatch(err.Error()); {
	case match != nil && match[1] != "":
		return fmt.Sprintf("you may not %s %s there", match[1], match[2])
	case match != nil:
		return "you may not grant the rights in it"
	case fault.CodeOf(err) != fault.Internal:
		return fault.Describe(err)
	}
	return err.Error()
}

// account asks the API server what an application's ServiceAccount may do. That takes the right to
// impersonate it, which the role edit has. It is safe for concurrent use.
type account struct {
	name types.NamespacedName
	// isMissing is set if it is known not to exist.
	isMissing bool

	mu sync.Mutex
	// reviews is nil if the user may not ask.
	reviews authorizationclient.SelfSubjectAccessReviewInterface
	answers map[authorizationv1.ResourceAttributes]bool
}

func (p *planner) account(ctx context.Context, name types.NamespacedName) (*account, error) {
	a := &account{name: name, answers: map[authorizationv1.ResourceAttributes]bool{}}
	err := p.client.Get(ctx, name, &corev1.ServiceAccount{})
	if err != nil && !apierrors.IsNotFound(err) && !lacksRight(err) {
		return nil, err
	}
	// Kubernetes gives each new namespace its default one.
	isComing := p.given.core("ServiceAccount", name.Namespace, name.Name) != nil || name.Name == "default" && p.given.core("Namespace", "", name.Namespace) != nil
	a.isMissing = apierrors.IsNotFound(err) && !isComing
	// Under --as, asking in another name would use rights that the user has just laid down.
	if p.Config.Impersonate.UserName != "" {
		return a, nil
	}
	config := rest.CopyConfig(p.Config)
	config.Impersonate.UserName = "system:serviceaccount:" + name.Namespace + ":" + name.Name
	as, err := authorizationclient.NewForConfig(config)
	if err != nil {
		return nil, err
	}
	a.reviews = as.SelfSubjectAccessReviews()
	return a, nil
}

// isChecked reports whether check has been able to ask.
func (a *account) isChecked() bool {
	a.mu.Lock()
	defer a.mu.Unlock()
	return a.reviews != nil
}

// errDenied marks what the ServiceAccount may not do.
var errDenied = errors.New("the ServiceAccount")

// check returns errDenied if the ServiceAccount is known to lack one of the verbs for an object.
func (a *account) check(ctx context.Context, place objects.Place, verbs ...string) error {
	if a.isMissing {
		return fmt.Errorf("%w %s does not exist; create it, or name another in spec.serviceAccountName", errDenied, a.name)
	}
	a.mu.Lock()
	defer a.mu.Unlock()
	for _, verb := range verbs {
		asked := authorizationv1.ResourceAttributes{Verb: verb, Namespace: place.Namespace, Group: place.Resource.Group, Resource: place.Resource.Resource}
		if place.Kind == namespaceKind {
			asked.Namespace = place.Name
		}
		// The answer for all objects of a kind serves again for the next.
		allowed, err := a.may(ctx, asked)
		if err == nil && !allowed {
			asked.Name = place.Name
			allowed, err = a.may(ctx, asked)
		}
		if err != nil {
			return err
		} else if !allowed {
			return fmt.Errorf("%w %s may not %s %s", errDenied, a.name, verb, describePlace(place))
		}
	}
	return nil
}

// may answers yes if it cannot ask.
func (a *account) may(ctx context.Context, asked authorizationv1.ResourceAttributes) (bool, error) {
	if allowed, known := a.answers[asked]; known || a.reviews == nil {
		return allowed || !known, nil
	}
	review := &authorizationv1.SelfSubjectAccessReview{Spec: authorizationv1.SelfSubjectAccessReviewSpec{ResourceAttributes: &asked}}
	review, err := a.reviews.Create(ctx, review, metav1.CreateOptions{})
	if apierrors.IsForbidden(err) {
		a.reviews = nil
		return true, nil
	} else if err != nil {
		return false, err
	}
	a.answers[asked] = review.Status.Allowed
	return review.Status.Allowed, nil
}
