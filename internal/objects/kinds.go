package objects

import (
	"errors"
	"fmt"
	"slices"
	"strings"
	"sync"

	apierrors "k8s.io/apimachinery/pkg/api/errors"
	"k8s.io/apimachinery/pkg/runtime/schema"
	"k8s.io/apimachinery/pkg/util/validation"
	"k8s.io/client-go/discovery"
)

var errNoSuchKind = errors.New("the cluster has no such kind")

// kinds finds the resources that serve kinds. Unlike a RESTMapper it never takes an API that is down
// for one that is gone, which would count objects as deleted.
type kinds struct {
	server discovery.DiscoveryInterface
	known  sync.Map
}

type endpoint struct {
	resource   schema.GroupVersionResource
	namespaced bool
}

// find answers from memory if it can.
func (k *kinds) find(kind schema.GroupVersionKind) (endpoint, error) {
	known, _ := k.known.Load(kind)
	if found, isKnown := known.(endpoint); isKnown {
		return found, nil
	}
	return k.discover(kind)
}

func (k *kinds) discover(kind schema.GroupVersionKind) (endpoint, error) {
	k.known.Delete(kind)
	missing := fmt.Errorf("%w: %s of %s", errNoSuchKind, kind.Kind, kind.GroupVersion())
	if validation.IsDNS1123Label(kind.Version) != nil || kind.Group != "" && validation.IsDNS1123Subdomain(kind.Group) != nil {
		return endpoint{}, missing
	}
	list, err := k.server.ServerResourcesForGroupVersion(kind.GroupVersion().String())
	if apierrors.IsNotFound(err) {
		return endpoint{}, missing
	} else if err != nil {
		return endpoint{}, err
	}
	for _, resource := range list.APIResources {
		if resource.Kind == kind.Kind && !strings.Contains(resource.Name, "/") {
			found := endpoint{resource: kind.GroupVersion().WithResource(resource.Name), namespaced: resource.Namespaced}
			k.known.Store(kind, found)
			return found, nil
		}
	}
	for _, resource := range list.APIResources {
		// kubectl takes all these for the kind, and a manifest does not.
		spellings := append([]string{strings.ToLower(resource.Kind), resource.Name}, resource.ShortNames...)
		if slices.Contains(spellings, strings.ToLower(kind.Kind)) && !strings.Contains(resource.Name, "/") {
			return endpoint{}, fmt.Errorf("%w; did you mean %s?", missing, resource.Kind)
		}
	}
	return endpoint{}, missing
}

// discoverAnyVersion finds a kind also after its version has been retired.
func (k *kinds) discoverAnyVersion(kind schema.GroupVersionKind) (endpoint, error) {
	found, err := k.discover(kind)
	if !errors.Is(err, errNoSuchKind) {
		return found, err
	}
	groups, listErr := k.server.ServerGroups()
	if listErr != nil {
		return endpoint{}, listErr
	}
	for _, group := range groups.Groups {
		for _, version := range group.Versions {
			if group.Name == kind.Group && errors.Is(err, errNoSuchKind) {
				found, err = k.discover(kind.GroupKind().WithVersion(version.Version))
			}
		}
	}
	return found, err
}
