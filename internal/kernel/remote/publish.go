package remote

import (
	"bytes"
	"context"
	"encoding/json"
	"errors"
	"fmt"
	"strings"

	"github.com/opencontainers/image-spec/specs-go"
	oci "github.com/opencontainers/image-spec/specs-go/v1"
	"oras.land/oras-go/v2/content"
	"oras.land/oras-go/v2/errdef"
	"oras.land/oras-go/v2/registry"
	"oras.land/oras-go/v2/registry/remote/auth"
)

// ErrVersionTaken is the refusal to replace a version, which would break the imports that pin it.
var ErrVersionTaken = errors.New("that version is published already, with other content")

// Destination is where a release goes.
type Destination struct{ reference registry.Reference }

// DestinationOf reads oci://host/repository[@version]. The version is the library's own, if it has one.
func DestinationOf(written, ownVersion string) (Destination, error) {
	address, isRegistry := strings.CutPrefix(written, "oci://")
	host, rest, _ := strings.Cut(address, "/")
	name, version, hasVersion := strings.Cut(strings.TrimSuffix(rest, "/"), "@")
	if !hasVersion {
		version = ownVersion
	}
	reference := registry.Reference{Registry: strings.ToLower(host), Repository: name, Reference: version}
	switch {
	case !isRegistry || reference.ValidateRegistry() != nil || reference.ValidateRepository() != nil:
		return Destination{}, errors.New("write the destination as oci://host/repository, in lower case, with no :tag and no user")
	case version == "":
		return Destination{}, errors.New("the library has no version: set metadata.version, as in 1.0.0")
	case ownVersion != "" && version != ownVersion:
		return Destination{}, fmt.Errorf("the destination has the version %s, and metadata.version is %s", version, ownVersion)
	case reference.ValidateReferenceAsTag() != nil:
		return Destination{}, fmt.Errorf("the version '%s' cannot be a tag, which has only letters, digits, '.', '_' and '-'", version)
	}
	return Destination{reference}, nil
}

// String is as an import writes it.
func (d Destination) String() string {
	return "oci://" + d.reference.Registry + "/" + d.reference.Repository + "@" + d.reference.Reference
}

// Publish pushes a release. The tag comes last, so nobody ever finds half of it. Publishing the same
// release again changes nothing.
func Publish(ctx context.Context, options Options, release *Release, to Destination, replace bool) error {
	client := options.newClient()
	defer client.CloseIdleConnections()
	repository, err := options.repository(client, to.reference.Registry+"/"+to.reference.Repository)
	if err != nil {
		return err
	}
	// Some registries refuse to say that a repository does not exist yet, unless its reader may create it.
	ctx = auth.AppendRepositoryScope(ctx, repository.Reference, auth.ActionPull, auth.ActionPush)
	config := blob{Descriptor: oci.DescriptorEmptyJSON, data: oci.DescriptorEmptyJSON.Data}
	for _, part := range append([]blob{config}, release.layers...) {
		if err := repository.Push(ctx, part.Descriptor, bytes.NewReader(part.data)); err != nil {
			return explain(err, publishAdvice)
		}
	}
	index := oci.Manifest{
		Versioned: specs.Versioned{SchemaVersion: 2}, MediaType: oci.MediaTypeImageManifest, ArtifactType: manifestLayer,
		Config: config.Descriptor, Annotations: release.annotations,
	}
	for _, layer := range release.layers {
		index.Layers = append(index.Layers, layer.Descriptor)
	}
	encoded, err := json.Marshal(index)
	if err != nil {
		return err
	}
	described := content.NewDescriptorFromBytes(oci.MediaTypeImageManifest, encoded)
	switch existing, err := repository.Resolve(ctx, to.reference.Reference); {
	case errors.Is(err, errdef.ErrNotFound):
	case err != nil:
		return explain(err, publishAdvice)
	case existing.Digest == described.Digest:
		return nil
	case !replace:
		return ErrVersionTaken
	}
	return explain(repository.PushReference(ctx, described, bytes.NewReader(encoded), to.reference.Reference), publishAdvice)
}
