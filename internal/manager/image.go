package manager

import (
	"context"
	"fmt"
	"os"

	corev1 "k8s.io/api/core/v1"
	"sigs.k8s.io/controller-runtime/pkg/client"
)

// ownImage returns the image of the manager's container, or nothing outside a pod. Neither kustomize
// nor `kubectl set image` would update a copy of it among the arguments.
func ownImage(ctx context.Context, reader client.Reader) (string, error) {
	namespace, name := os.Getenv("POD_NAMESPACE"), os.Getenv("POD_NAME")
	if namespace == "" || name == "" {
		return "", nil
	}
	// The manager may list pods, and so needs no right to get one.
	var pods corev1.PodList
	if err := reader.List(ctx, &pods, client.InNamespace(namespace), client.MatchingFields{"metadata.name": name}); err != nil {
		return "", fmt.Errorf("cannot read the manager's own pod: %w", err)
	}
	for _, pod := range pods.Items {
		for _, container := range pod.Spec.Containers {
			if container.Name == "manager" {
				return container.Image, nil
			}
		}
	}
	return "", fmt.Errorf("the pod %s/%s has no container named manager; set --runtime-image", namespace, name)
}
