// Package blobs3 is a store of blobs in a service with the API of Amazon S3.
package blobs3

import (
	"context"
	_ "embed"
	"errors"
	"fmt"
	"io"

	"github.com/aws/aws-sdk-go-v2/aws"
	"github.com/aws/aws-sdk-go-v2/service/s3"

	"github.com/telo-operator/telo-operator/internal/modules/blob"
	"github.com/telo-operator/telo-operator/kernel"
)

//go:embed telo.yaml
var manifest string

// Module is the module "blob-s3".
var Module = kernel.Module{
	Name:        "blob-s3",
	Versions:    "<0.2.0",
	Manifest:    manifest,
	Controllers: map[string]kernel.Controller{"Store": kernel.Configured(newStore)},
	Checks:      map[string]kernel.Check{"Store": checkStore},
}

// endMark ends an object's name. No key has it, so no name is a folder on the way to another: a service
// that keeps objects as files loses "a" when "a/b" is written.
const endMark = "!"

type store struct {
	r              *kernel.Resource
	client         *s3.Client
	bucket         *string
	prefix, suffix string
}

func newStore(ctx context.Context, r *kernel.Resource, config config) (kernel.Instance, error) {
	client, err := newClient(ctx, r, config)
	s := store{r: r, client: client, bucket: &config.Bucket, prefix: config.Prefix, suffix: endMark}
	if config.PlainNames {
		s.suffix = ""
	}
	return s, err
}

func (s store) objectOf(key string) *string { return new(s.prefix + key + s.suffix) }

// Init lists the bucket. The answer to a HEAD has no code, and so cannot tell a missing bucket from a missing blob.
func (s store) Init(ctx context.Context) error {
	listing, err := s.client.ListObjectsV2(ctx, &s3.ListObjectsV2Input{Bucket: s.bucket, Prefix: &s.prefix, MaxKeys: aws.Int32(1)})
	// The SDK takes any page for an empty listing.
	if err == nil && listing.Name == nil {
		err = errNotS3
	}
	if err != nil {
		return fmt.Errorf("cannot list the bucket: %w", reworded(err))
	}
	return nil
}

func (s store) Head(ctx context.Context, key string) (blob.Info, error) {
	object, err := s.client.HeadObject(ctx, &s3.HeadObjectInput{Bucket: s.bucket, Key: s.objectOf(key)})
	if err != nil {
		return blob.Info{}, readFailure(err)
	}
	return infoOf(object.ContentLength, object.ContentType)
}

func (s store) Open(ctx context.Context, key string) (io.ReadCloser, blob.Info, error) {
	object, err := s.client.GetObject(ctx, &s3.GetObjectInput{Bucket: s.bucket, Key: s.objectOf(key)})
	if err != nil {
		return nil, blob.Info{}, readFailure(err)
	}
	info, err := infoOf(object.ContentLength, object.ContentType)
	if err != nil {
		_ = object.Body.Close()
		return nil, blob.Info{}, err
	}
	return object.Body, info, nil
}

func readFailure(err error) error {
	if isMissing(err) {
		return blob.ErrNotFound
	}
	return reworded(err)
}

func infoOf(size *int64, contentType *string) (blob.Info, error) {
	if size == nil {
		return blob.Info{}, errors.New("the service does not tell its size")
	}
	return blob.Info{Size: *size, ContentType: aws.ToString(contentType)}, nil
}

func (s store) Delete(ctx context.Context, key string) error {
	_, err := s.client.DeleteObject(ctx, &s3.DeleteObjectInput{Bucket: s.bucket, Key: s.objectOf(key)})
	if isMissing(err) {
		return nil
	}
	return reworded(err)
}
