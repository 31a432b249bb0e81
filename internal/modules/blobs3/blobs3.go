// Package blobs3 is a store of blobs in a service with the API of Amazon S3.
//
// Requests are signed by the AWS SDK. The SDK's own S3 client is not used, because it reads the
// process's environment, which belongs to no one application.
package blobs3

import (
	"context"
	_ "embed"
	"encoding/xml"
	"errors"
	"fmt"
	"io"
	"net/http"
	"net/url"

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
	client         *client
	prefix, suffix string
}

func newStore(ctx context.Context, r *kernel.Resource, config config) (kernel.Instance, error) {
	client, err := newClient(ctx, r, config)
	s := store{client: client, prefix: config.Prefix, suffix: endMark}
	if config.PlainNames {
		s.suffix = ""
	}
	return s, err
}

func (s store) objectOf(key string) string { return s.prefix + key + s.suffix }

// Init lists the bucket. The answer to a HEAD has no code, and so cannot tell a missing bucket from a missing blob.
func (s store) Init(ctx context.Context) error {
	query := url.Values{"list-type": {"2"}, "max-keys": {"1"}, "prefix": {s.prefix}}
	var listing struct {
		XMLName xml.Name `xml:"ListBucketResult"`
	}
	if _, err := s.client.call(ctx, request{method: http.MethodGet, query: query}, &listing); err != nil {
		return fmt.Errorf("cannot list the bucket: %w", err)
	}
	return nil
}

func (s store) Head(ctx context.Context, key string) (blob.Info, error) {
	content, info, err := s.fetch(ctx, http.MethodHead, key)
	if err != nil {
		return blob.Info{}, err
	}
	return info, content.Close()
}

func (s store) Open(ctx context.Context, key string) (io.ReadCloser, blob.Info, error) {
	return s.fetch(ctx, http.MethodGet, key)
}

func (s store) fetch(ctx context.Context, method, key string) (io.ReadCloser, blob.Info, error) {
	var opened *answer
	err := s.client.retry(ctx, func() (err error) {
		opened, err = s.client.send(ctx, request{method: method, object: s.objectOf(key)})
		return err
	})
	switch {
	case isMissingObject(err):
		return nil, blob.Info{}, blob.ErrNotFound
	case err != nil:
		return nil, blob.Info{}, err
	case opened.size < 0:
		_ = opened.Close()
		return nil, blob.Info{}, errors.New("the service does not tell its size")
	}
	return opened, blob.Info{Size: opened.size, ContentType: opened.header.Get("Content-Type")}, nil
}

func (s store) Delete(ctx context.Context, key string) error {
	_, err := s.client.call(ctx, request{method: http.MethodDelete, object: s.objectOf(key)}, nil)
	if isMissingObject(err) {
		return nil
	}
	return err
}
