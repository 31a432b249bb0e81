package forecast

import (
	"context"
	"errors"
	"testing"

	"github.com/stretchr/testify/assert"
	"github.com/stretchr/testify/require"
	corev1 "k8s.io/api/core/v1"
	apierrors "k8s.io/apimachinery/pkg/api/errors"
	"oras.land/oras-go/v2/registry/remote/auth"
	"sigs.k8s.io/controller-runtime/pkg/client"

	"github.com/telo-operator/telo-operator/api/v1alpha1"
)

// noSecrets forbids the Secret "hidden", and has no other.
type noSecrets struct{ client.Client }

func (noSecrets) Get(_ context.Context, key client.ObjectKey, _ client.Object, _ ...client.GetOption) error {
	if key.Name == "hidden" {
		return apierrors.NewForbidden(corev1.Resource("secrets"), key.Name, errors.New(`User "ann" cannot get resource "secrets"`))
	}
	return apierrors.NewNotFound(corev1.Resource("secrets"), key.Name)
}

func TestTheUsersCredentialStandsInOnlyForAPullSecretThatIsHidden(t *testing.T) {
	own := auth.Credential{Username: "ann", Password: "hers"}
	u := &update{planner: &planner{client: noSecrets{}}}
	u.Imports.Credential = func(context.Context, string, string) (auth.Credential, error) { return own, nil }
	for name, want := range map[string]auth.Credential{"": {}, "missing": {}, "hidden": own} {
		spec := &v1alpha1.TeloApplicationSpec{}
		if name != "" {
			spec.PullSecrets = append(spec.PullSecrets, v1alpha1.Reference{Name: name})
		}
		found, err := u.credentials(spec)(t.Context(), "registry.example", "acme/billing")
		require.NoError(t, err)
		assert.Equal(t, want, found, name)
	}
}
