package remote

import (
	"context"

	"oras.land/oras-go/v2/registry/remote/auth"
	"oras.land/oras-go/v2/registry/remote/credentials"
)

// DockerCredential is for a command line: it finds what `docker login` has stored. Without that, a public library still loads.
func DockerCredential(ctx context.Context, registry, _ string) (auth.Credential, error) {
	if store, err := credentials.NewStoreFromDocker(credentials.StoreOptions{}); err == nil {
		if found, err := credentials.Credential(store)(ctx, registry); err == nil {
			return found, nil
		}
	}
	return auth.EmptyCredential, nil
}
