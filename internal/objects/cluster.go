// Package objects applies, follows and deletes the objects that applications declare. It acts only
// as an application's ServiceAccount, never with the manager's own rights.
package objects

import (
	"context"
	"fmt"
	"net/http"
	"time"

	apierrors "k8s.io/apimachinery/pkg/api/errors"
	metav1 "k8s.io/apimachinery/pkg/apis/meta/v1"
	"k8s.io/apimachinery/pkg/types"
	"k8s.io/client-go/discovery"
	"k8s.io/client-go/rest"
	"k8s.io/client-go/tools/cache"
	"sigs.k8s.io/controller-runtime/pkg/client"

	"github.com/telo-operator/telo-operator/api/v1alpha1"
)

const (
	// OwnerAnnotation holds the namespace and the name of the application that owns an object.
	OwnerAnnotation = "telo.run/owner"
	// ApplicationLabel holds the name of that application, for people to select by.
	ApplicationLabel = "telo.run/application"
	// fieldManager is the same for all applications, so that one that adopts an object replaces the
	// fields of the one that gave it up.
	fieldManager   = "telo"
	requestTimeout = 30 * time.Second
)

// Cluster makes clients for applications. It is safe for concurrent use.
type Cluster struct {
	config    *rest.Config
	transport http.RoundTripper
	kinds     *kinds
	watches   watches
	live      client.Reader
}

// NewCluster returns a cluster that shares the manager's connections. live reads applications,
// namespaces and ServiceAccounts.
func NewCluster(config *rest.Config, httpClient *http.Client, live client.Reader) (*Cluster, error) {
	config = rest.CopyConfig(config)
	// Warnings may quote an object's values.
	config.WarningHandler, config.WarningHandlerWithContext, config.QPS = nil, rest.NoWarnings{}, -1
	bounded := *httpClient
	bounded.Timeout = requestTimeout
	server, err := discovery.NewDiscoveryClientForConfigAndClient(config, &bounded)
	if err != nil {
		return nil, err
	}
	return &Cluster{config: config, transport: httpClient.Transport, kinds: &kinds{server: server}, live: live}, nil
}

// exists reports whether the application that a mark names is still there.
func (c *Cluster) exists(ctx context.Context, owner string) (bool, error) {
	name, err := cache.ParseObjectName(owner)
	if err != nil || name.Namespace == "" || name.Name == "" {
		return false, nil //nolint:nilerr // Such a mark names no application.
	}
	app := &metav1.PartialObjectMetadata{}
	app.SetGroupVersionKind(v1alpha1.GroupVersion.WithKind(v1alpha1.Kind))
	if err := c.live.Get(ctx, types.NamespacedName(name), app); apierrors.IsNotFound(err) {
		return false, nil
	} else if err != nil {
		return false, fmt.Errorf("cannot tell whether the application %s exists: %w", owner, err)
	}
	return true, nil
}
