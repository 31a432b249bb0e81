// Package flux reads the sources of Flux, and takes folders out of their artifacts.
//
// A source belongs to a tenant, who may be able to write its status. So nothing in that status is
// trusted: not the URL, not the digest, and not the archive that they stand for.
package flux

import (
	"context"
	"fmt"
	"net/http"
	"sync"

	apierrors "k8s.io/apimachinery/pkg/api/errors"
	"k8s.io/apimachinery/pkg/api/meta"
	metav1 "k8s.io/apimachinery/pkg/apis/meta/v1"
	"k8s.io/apimachinery/pkg/runtime"
	"k8s.io/apimachinery/pkg/runtime/schema"
	utilruntime "k8s.io/apimachinery/pkg/util/runtime"
	"k8s.io/client-go/dynamic"
	"k8s.io/client-go/metadata"
	"k8s.io/client-go/metadata/metadatainformer"
	"k8s.io/client-go/rest"
	"k8s.io/client-go/tools/cache"

	"github.com/telo-operator/telo-operator/internal/text"
)

var (
	groupVersion = schema.GroupVersion{Group: "source.toolkit.fluxcd.io", Version: "v1"}
	resources    = map[string]string{"GitRepository": "gitrepositories", "OCIRepository": "ocirepositories", "Bucket": "buckets"}
)

// Source names a GitRepository, an OCIRepository or a Bucket.
type Source struct{ Kind, Namespace, Name string }

func (s Source) String() string { return s.Kind + " " + s.Name }

// Artifact is what a source's status says of its tar.gz.
type Artifact struct {
	URL      string `json:"url"`
	Revision string `json:"revision"`
	Digest   string `json:"digest"`
}

// Sources reads and watches sources. It is safe for concurrent use.
//
// It does without the manager's cache, whose reads wait until a kind has been listed, and so forever if
// Flux is absent. A kind is watched from the time that it is first asked for. While Flux is absent
// that watch keeps trying, so Flux may come and go.
type Sources struct {
	objects  dynamic.Interface
	metadata metadata.Interface
	start    func(work func(context.Context))
	changed  func(Source)

	mu      sync.Mutex
	watched map[string]cache.Store
}

// NewSources makes no request. Watches run through start, and call changed.
func NewSources(config *rest.Config, client *http.Client, start func(work func(context.Context)), changed func(Source)) (*Sources, error) {
	objects, err := dynamic.NewForConfigAndClient(config, client)
	if err != nil {
		return nil, err
	}
	partial, err := metadata.NewForConfigAndClient(config, client)
	return &Sources{objects: objects, metadata: partial, start: start, changed: changed, watched: map[string]cache.Store{}}, err
}

// Read returns a source's artifact. It also returns the resource version, if the source exists.
func (s *Sources) Read(ctx context.Context, source Source) (_ Artifact, version string, _ error) {
	object, err := s.objects.Resource(groupVersion.WithResource(resources[source.Kind])).Namespace(source.Namespace).Get(ctx, source.Name, metav1.GetOptions{})
	switch {
	case apierrors.IsNotFound(err) && apierrors.IsUnexpectedServerError(err):
		// The API server has no Status for a path that it does not serve.
		return Artifact{}, "", fmt.Errorf("the cluster has no kind %s in %s, which spec.sourceRef needs: install Flux 2.6 or later", source.Kind, groupVersion)
	case apierrors.IsNotFound(err):
		return Artifact{}, "", fmt.Errorf("the %s, which spec.sourceRef names, does not exist", source)
	case err != nil:
		return Artifact{}, "", fmt.Errorf("cannot read the %s: %w", source, err)
	}
	var read struct {
		Status struct {
			Artifact   *Artifact          `json:"artifact"`
			Conditions []metav1.Condition `json:"conditions"`
		} `json:"status"`
	}
	version = object.GetResourceVersion()
	if err := runtime.DefaultUnstructuredConverter.FromUnstructured(object.Object, &read); err != nil {
		return Artifact{}, version, fmt.Errorf("cannot read the status of the %s: %w", source, err)
	}
	if artifact := read.Status.Artifact; artifact != nil {
		artifact.Revision = text.Printable(artifact.Revision, text.MaxName)
		return *artifact, version, nil
	}
	if ready := meta.FindStatusCondition(read.Status.Conditions, "Ready"); ready != nil && ready.Status == metav1.ConditionFalse {
		return Artifact{}, version, fmt.Errorf("the %s has no artifact: %s", source, text.Printable(ready.Message, text.MaxMessage))
	}
	return Artifact{}, version, fmt.Errorf("the %s has no artifact yet", source)
}

// Version returns the resource version that the watch has last seen of a source, if any. It never waits.
func (s *Sources) Version(source Source) string {
	found, _, _ := s.watch(source.Kind).GetByKey(cache.NewObjectName(source.Namespace, source.Name).String())
	if object, exists := found.(metav1.Object); exists {
		return object.GetResourceVersion()
	}
	return ""
}

func (s *Sources) watch(kind string) cache.Store {
	s.mu.Lock()
	defer s.mu.Unlock()
	if s.watched[kind] != nil {
		return s.watched[kind]
	}
	informer := metadatainformer.NewFilteredMetadataInformer(s.metadata, groupVersion.WithResource(resources[kind]), metav1.NamespaceAll, 0, nil, nil).Informer()
	announce := func(object any) {
		if name, err := cache.DeletionHandlingObjectToName(object); err == nil {
			s.changed(Source{Kind: kind, Namespace: name.Namespace, Name: name.Name})
		}
	}
	// These fail only for an informer that has been started.
	_, err := informer.AddEventHandler(cache.ResourceEventHandlerFuncs{
		AddFunc: announce, UpdateFunc: func(_, object any) { announce(object) }, DeleteFunc: announce,
	})
	utilruntime.Must(err)
	utilruntime.Must(informer.SetTransform(keepVersion))
	utilruntime.Must(informer.SetWatchErrorHandlerWithContext(logUnlessAbsent))
	s.start(informer.RunWithContext)
	s.watched[kind] = informer.GetStore()
	return s.watched[kind]
}

func keepVersion(cached any) (any, error) {
	if object, isMetadata := cached.(*metav1.PartialObjectMetadata); isMetadata {
		object.ObjectMeta = metav1.ObjectMeta{Namespace: object.Namespace, Name: object.Name, ResourceVersion: object.ResourceVersion}
	}
	return cached, nil
}

// logUnlessAbsent leaves it to the applications' status to say that Flux is not installed.
func logUnlessAbsent(ctx context.Context, reflector *cache.Reflector, err error) {
	if !apierrors.IsNotFound(err) {
		cache.DefaultWatchErrorHandler(ctx, reflector, err)
	}
}
