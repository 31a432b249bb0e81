// Package blob writes and reads binary content under keys. It counts, hashes and bounds the content,
// so that a store only has to keep it.
package blob

import (
	"context"
	_ "embed"
	"errors"
	"fmt"
	"io"
	"regexp"
	"strings"
	"sync"

	"github.com/telo-operator/telo-operator/internal/kernel/lazy"
	"github.com/telo-operator/telo-operator/kernel"
	"github.com/telo-operator/telo-operator/kernel/fault"
	"github.com/telo-operator/telo-operator/kernel/value"
)

//go:embed telo.yaml
var manifest string

// Module is the module "blob".
var Module = kernel.Module{
	Name:     "blob",
	Versions: "<0.3.0",
	Manifest: manifest,
	Controllers: map[string]kernel.Controller{
		"Put": controller(put), "Get": controller(get), "Head": controller(head), "Delete": controller(remove),
	},
}

// ErrNotFound is a store's answer for a key that has no blob.
var ErrNotFound = errors.New("there is no such blob")

// Info describes a blob.
type Info struct {
	Size        int64
	ContentType string
}

// Store is the instance of a kind that extends Blob.Store. It is given only valid keys.
type Store interface {
	// Put replaces a blob in one step, once content has returned io.EOF. If content fails, nothing changes.
	Put(ctx context.Context, key, contentType string, content io.Reader) error
	Head(ctx context.Context, key string) (Info, error)
	// Open returns content that stays that of one blob, whatever happens to the key, or fails. Close may
	// be called during a Read.
	Open(ctx context.Context, key string) (io.ReadCloser, Info, error)
	// Delete succeeds for a key that has no blob.
	Delete(ctx context.Context, key string) error
}

// request has the inputs of all four kinds.
type request struct {
	Key         string
	Content     any
	ContentType string
	MaxBytes    *int64
}

var (
	keyForm       = lazy.Regexp(`^[A-Za-z0-9][A-Za-z0-9._-]*(/[A-Za-z0-9][A-Za-z0-9._-]*)*$`)
	mediaTypeForm = sync.OnceValue(func() *regexp.Regexp {
		return regexp.MustCompile(`^[a-z0-9][a-z0-9!#$&^_.+-]{0,126}/[a-z0-9][a-z0-9!#$&^_.+-]{0,126}$`)
	})
)

const maxKeyLength = 512

func controller(operate func(context.Context, Store, request) (any, error)) kernel.Controller {
	return kernel.Configured(func(_ context.Context, _ *kernel.Resource, config struct{ Store *kernel.Ref }) (kernel.Instance, error) {
		store, err := kernel.As[Store](config.Store)
		if err != nil {
			return nil, err
		}
		return kernel.Func[request](func(ctx context.Context, asked request) (any, error) {
			if stream, isStream := asked.Content.(*value.Stream); isStream {
				defer stream.Close()
			}
			// The contract checks this too, but a kind that extends one of ours may replace the contract.
			if len(asked.Key) > maxKeyLength || !keyForm().MatchString(asked.Key) {
				return nil, fault.Throw(fault.InputInvalid, "'key' is not a Blob.Key")
			}
			return operate(ctx, store, asked)
		}), nil
	})
}

func head(ctx context.Context, store Store, asked request) (any, error) {
	info, err := describe(ctx, store, asked.Key)
	if err != nil {
		return nil, err
	}
	return value.MapOf("size", info.Size, "contentType", mediaType(info.ContentType)), nil
}

func remove(ctx context.Context, store Store, asked request) (any, error) {
	if err := store.Delete(ctx, asked.Key); err != nil {
		return nil, failed(ctx, "delete", asked.Key, err)
	}
	return value.MapOf("key", asked.Key), nil
}

func describe(ctx context.Context, store Store, key string) (Info, error) {
	info, err := store.Head(ctx, key)
	switch {
	case errors.Is(err, ErrNotFound):
		return Info{}, fault.Throw("ERR_BLOB_NOT_FOUND", "there is no blob '%s'", key).WithData(value.MapOf("key", key))
	case err != nil:
		return Info{}, failed(ctx, "read", key, err)
	}
	return info, nil
}

// mediaType reduces what a store has recorded, which another program may have written, to what Put takes.
func mediaType(recorded string) string {
	essence, _, _ := strings.Cut(recorded, ";")
	essence = strings.ToLower(strings.TrimSpace(essence))
	if !mediaTypeForm().MatchString(essence) {
		return "application/octet-stream"
	}
	return essence
}

// failed names the blob in a store's failure. A cancellation and an exceeded budget stay what they are.
func failed(ctx context.Context, verb, key string, err error) error {
	switch {
	case ctx.Err() != nil:
		return context.Cause(ctx)
	case fault.CodeOf(err) == fault.LimitExceeded:
		return err
	}
	// The cause is not wrapped: an io.EOF from a connection must not pass for the end of a stream.
	return fmt.Errorf("cannot %s the blob '%s': %s", verb, key, err.Error())
}
