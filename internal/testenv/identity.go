package testenv

import (
	"context"
	"os"
	"path/filepath"
	"testing"
	"time"

	"github.com/fluxcd/pkg/ssa/utils"
	"github.com/stretchr/testify/require"
	authorizationv1 "k8s.io/api/authorization/v1"
	corev1 "k8s.io/api/core/v1"
	rbacv1 "k8s.io/api/rbac/v1"
	metav1 "k8s.io/apimachinery/pkg/apis/meta/v1"
	"k8s.io/apimachinery/pkg/util/wait"
	"sigs.k8s.io/controller-runtime/pkg/client"
	"sigs.k8s.io/controller-runtime/pkg/envtest"
)

// ManagerUser is the name that the API server knows the manager by.
const ManagerUser = "system:serviceaccount:" + StateNamespace + ":telo-manager"

// addManagerIdentity binds the generated roles to a user, so that a missing right fails a test.
func (c *Cluster) addManagerIdentity(ctx context.Context) error {
	objects, err := managerRoles()
	if err != nil {
		return err
	}
	if err := c.Client.Create(ctx, &corev1.Namespace{ObjectMeta: metav1.ObjectMeta{Name: StateNamespace}}); err != nil {
		return err
	}
	for _, object := range objects {
		if err := c.Client.Create(ctx, object); err != nil {
			return err
		}
	}
	user, err := c.env.AddUser(envtest.User{Name: ManagerUser}, c.Config)
	if err != nil {
		return err
	}
	kubeconfig, err := user.KubeConfig()
	if err != nil {
		return err
	}
	c.ManagerConfig, c.managerKubeconfig = user.Config(), filepath.Join(c.dir, "manager-kubeconfig")
	return os.WriteFile(c.managerKubeconfig, kubeconfig, 0o600)
}

// managerRoles returns the generated roles, each with a binding.
func managerRoles() ([]client.Object, error) {
	file, err := os.Open(filepath.Join(Root(), "config", "rbac", "role.yaml"))
	if err != nil {
		return nil, err
	}
	defer file.Close()
	roles, err := utils.ReadObjects(file)
	var objects []client.Object
	for _, role := range roles {
		name := metav1.ObjectMeta{Namespace: role.GetNamespace(), Name: role.GetName()}
		subjects := []rbacv1.Subject{{Kind: rbacv1.UserKind, Name: ManagerUser}}
		ref := rbacv1.RoleRef{Kind: role.GetKind(), Name: role.GetName()}
		if name.Namespace == "" {
			objects = append(objects, role, &rbacv1.ClusterRoleBinding{ObjectMeta: name, Subjects: subjects, RoleRef: ref})
		} else {
			objects = append(objects, role, &rbacv1.RoleBinding{ObjectMeta: name, Subjects: subjects, RoleRef: ref})
		}
	}
	return objects, err
}

// AwaitAccess waits until the API server, which learns of roles through a watch, allows or refuses a
// user a verb on a namespace's Secrets.
func (c *Cluster) AwaitAccess(t testing.TB, user, namespace, verb string, allowed bool) {
	t.Helper()
	require.NoError(t, wait.PollUntilContextTimeout(t.Context(), 25*time.Millisecond, patience, true, func(ctx context.Context) (bool, error) {
		review := &authorizationv1.SubjectAccessReview{Spec: authorizationv1.SubjectAccessReviewSpec{
			User: user, ResourceAttributes: &authorizationv1.ResourceAttributes{Namespace: namespace, Verb: verb, Resource: "secrets"},
		}}
		err := c.Client.Create(ctx, review)
		return review.Status.Allowed == allowed, err
	}))
}
