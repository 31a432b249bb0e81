package objects

import (
	"context"
	"fmt"
	"net/http"

	apierrors "k8s.io/apimachinery/pkg/api/errors"
	metav1 "k8s.io/apimachinery/pkg/apis/meta/v1"
	"k8s.io/apimachinery/pkg/types"
	"k8s.io/client-go/dynamic"
	"k8s.io/client-go/transport"
)

// Account is the ServiceAccount, in the application's namespace, that requests are made as.
type Account struct {
	Name string
	// MayBeGone is for undoing in a namespace that is being deleted, where nobody can create it again.
	MayBeGone bool
}

func (c *Cluster) impersonate(namespace string, as Account) (*dynamic.DynamicClient, error) {
	identity := transport.ImpersonationConfig{UserName: "system:serviceaccount:" + namespace + ":" + as.Name}
	return dynamic.NewForConfigAndClient(c.config, &http.Client{Transport: transport.NewImpersonatingRoundTripper(identity, c.transport)})
}

// admit forbids an account that does not exist. The API server would let it be impersonated, with the
// rights of any binding that names it, though no pod could run as it.
func (c *Cluster) admit(ctx context.Context, namespace string, as Account) error {
	if as.MayBeGone {
		return nil
	}
	key := types.NamespacedName{Namespace: namespace, Name: as.Name}
	err := c.live.Get(ctx, key, &metav1.PartialObjectMetadata{TypeMeta: metav1.TypeMeta{APIVersion: "v1", Kind: "ServiceAccount"}})
	if !apierrors.IsNotFound(err) {
		return err
	}
	return &apierrors.StatusError{ErrStatus: metav1.Status{
		Status: metav1.StatusFailure, Code: http.StatusForbidden, Reason: metav1.StatusReasonForbidden,
		Message: fmt.Sprintf("the ServiceAccount %s does not exist; create it, or name another in spec.serviceAccountName", key),
	}}
}
