// Package blobtest holds what every store of blobs must do.
package blobtest

import (
	"bytes"
	"context"
	"crypto/sha256"
	"errors"
	"fmt"
	"io"
	"math/rand/v2"
	"strings"
	"testing"

	"github.com/stretchr/testify/assert"
	"github.com/stretchr/testify/require"

	"github.com/telo-operator/telo-operator/internal/modules/blob"
	"github.com/telo-operator/telo-operator/internal/modules/internal/moduletest"
	"github.com/telo-operator/telo-operator/kernel"
	"github.com/telo-operator/telo-operator/kernel/fault"
	"github.com/telo-operator/telo-operator/kernel/value"
)

// Large is more than any store takes in one piece.
const Large = 9 << 20

// App has the resources put, get, head and delete over one store.
type App struct {
	*moduletest.App
	t *testing.T
}

// New returns an application that is yet to boot. The store is a resource's kind and fields.
func New(t *testing.T, module kernel.Module, store string) App {
	resources := []string{"metadata: { name: store }\n" + store}
	for _, kind := range []string{"Put", "Get", "Head", "Delete"} {
		resources = append(resources, fmt.Sprintf("kind: Blob.%s\nmetadata: { name: %s }\nstore: !ref store\n", kind, strings.ToLower(kind)))
	}
	return App{App: moduletest.New(t, strings.Join(resources, "\n---\n"), blob.Module, module), t: t}
}

// Put writes bytes or a stream as plain text.
func (a App) Put(key string, content any, inputs ...any) error {
	_, err := a.Try("put", append([]any{"key", key, "content", content, "contentType", "text/plain"}, inputs...)...)
	return err
}

// Open gets a blob in a call that lasts as long as the test.
func (a App) Open(key string) *value.Stream {
	a.t.Helper()
	result, err := a.Ref("get").Invoke(a.t.Context(), value.MapOf("key", key))
	require.NoError(a.t, err)
	fields, _ := result.(*value.Map)
	return moduletest.Stream(fields, "output")
}

// Content returns all of a blob.
func (a App) Content(key string) string {
	a.t.Helper()
	return a.Text(a.Open(key))
}

// Run tests a store. Each call of boot gives a running application with an empty one.
func Run(t *testing.T, boot func(t *testing.T) App) {
	for name, test := range map[string]func(*testing.T, App){
		"what is put comes back":                   roundTrip,
		"a missing blob has a code":                missing,
		"maxBytes holds to the byte":               bounds,
		"a failed put changes nothing":             failedPut,
		"a put shows only when it is whole":        unfinishedPut,
		"of puts at once, one wins whole":          racingPuts,
		"a read gives the blob that it began with": replacedWhileRead,
		"keys are kept apart, and inside":          keys,
	} {
		t.Run(name, func(t *testing.T) { test(t, boot(t)) })
	}
}

func noise(size int) []byte {
	content := make([]byte, size)
	_, _ = rand.NewChaCha8([32]byte{}).Read(content)
	return content
}

func assertFault(t *testing.T, err error, code, data string) {
	t.Helper()
	require.Equal(t, code, fault.CodeOf(err), err)
	text, err := value.Text(fault.From(err).Data)
	require.NoError(t, err)
	assert.JSONEq(t, data, text)
}

func roundTrip(t *testing.T, a App) {
	for _, size := range []int{0, 1, 100_000, 8 << 20, Large} {
		content := noise(size)
		stored := a.JSON("put", "key", "a/b.png", "content", moduletest.Pieces(content, 50_001), "contentType", "image/png")
		assert.JSONEq(t, fmt.Sprintf(`{"key":"a/b.png","size":%d,"sha256":"%x","contentType":"image/png"}`, size, sha256.Sum256(content)), stored)
		assert.JSONEq(t, fmt.Sprintf(`{"size":%d,"contentType":"image/png"}`, size), a.JSON("head", "key", "a/b.png"))
		assert.Equal(t, sha256.Sum256(content), sha256.Sum256([]byte(a.Content("a/b.png"))), size)
	}
}

func missing(t *testing.T, a App) {
	assertFault(t, a.Failure("head", "key", "k"), "ERR_BLOB_NOT_FOUND", `{"key":"k"}`)
	require.NoError(t, a.Put("k", []byte("x")))
	for range 2 {
		assert.JSONEq(t, `{"key":"k"}`, a.JSON("delete", "key", "k"))
	}
	assertFault(t, a.Failure("get", "key", "k"), "ERR_BLOB_NOT_FOUND", `{"key":"k"}`)
}

func bounds(t *testing.T, a App) {
	require.NoError(t, a.Put("k", []byte("four"), "maxBytes", int64(4)))
	assertFault(t, a.Put("k", []byte("seven"), "maxBytes", int64(4)), "ERR_BLOB_TOO_LARGE", `{"key":"k","maxBytes":4}`)
	endless := moduletest.Repeat([]byte("x"), 1<<40)
	assertFault(t, a.Put("k", endless.Stream, "maxBytes", int64(0)), "ERR_BLOB_TOO_LARGE", `{"key":"k","maxBytes":0}`)
	assert.True(t, endless.Closed.Load())
	assertFault(t, a.Failure("get", "key", "k", "maxBytes", int64(3)), "ERR_BLOB_TOO_LARGE", `{"key":"k","size":4,"maxBytes":3}`)
	assert.Equal(t, int64(4), a.Call("get", "key", "k", "maxBytes", int64(4)).At("size"))
	assert.Equal(t, "four", a.Content("k"))
}

func failedPut(t *testing.T, a App) {
	require.NoError(t, a.Put("k", []byte("old")))
	for _, first := range [][]byte{[]byte("new"), make([]byte, Large)} {
		for _, failure := range []error{errors.New("hung up"), io.ErrUnexpectedEOF} {
			assert.ErrorContains(t, a.Put("k", moduletest.Feed(first, failure).Stream), failure.Error())
		}
		assert.Equal(t, fault.InputInvalid, fault.CodeOf(a.Put("k", moduletest.Feed(first, "text").Stream)))

		ctx, cancel := context.WithCancel(t.Context())
		cancelled := moduletest.Generate(func(i int64) (any, error) {
			if i > 0 {
				cancel()
			}
			return first, nil
		})
		_, err := a.Invoke(ctx, "put", "key", "k", "content", cancelled.Stream, "contentType", "text/plain")
		cancel()
		assert.Error(t, err)
		assert.Equal(t, "old", a.Content("k"))
	}
}

func unfinishedPut(t *testing.T, a App) {
	require.NoError(t, a.Put("k", []byte("old")))
	var meanwhile string
	require.NoError(t, a.Put("k", moduletest.Generate(func(i int64) (any, error) {
		if i == 0 {
			return make([]byte, Large), nil
		}
		meanwhile = a.Content("k")
		return nil, io.EOF
	}).Stream))
	assert.Equal(t, "old", meanwhile)
	assert.Equal(t, int64(Large), a.Call("head", "key", "k").At("size"))
}

func racingPuts(t *testing.T, a App) {
	const writers, size = 6, 200_000
	assert.Equal(t, writers, moduletest.Parallel(writers, func(i int) bool {
		return assert.NoError(t, a.Put("k", moduletest.Pieces(bytes.Repeat([]byte{byte('a' + i)}, size), 1000)))
	}))
	content := a.Content("k")
	require.Len(t, content, size)
	assert.Equal(t, size, strings.Count(content, content[:1]))
}

func replacedWhileRead(t *testing.T, a App) {
	old := noise(200_000)
	require.NoError(t, a.Put("k", old))
	begun, replaced, deleted := a.Open("k"), a.Open("k"), a.Open("k")
	first, err := begun.Next(t.Context())
	require.NoError(t, err)

	require.NoError(t, a.Put("k", []byte("new")))
	_, err = a.Read(replaced)
	assert.ErrorContains(t, err, "the blob 'k': it was replaced or deleted")
	a.Call("delete", "key", "k")
	_, err = a.Read(deleted)
	assert.ErrorContains(t, err, "the blob 'k': it was replaced or deleted")
	assert.Equal(t, sha256.Sum256(old), sha256.Sum256(fmt.Appendf(nil, "%s%s", first, a.Text(begun))))
}

func keys(t *testing.T, a App) {
	valid := []string{"a", "a/b", "A", "e/f", "e", "b/c", "b/c..d", strings.Repeat("k/", 255) + "kk"}
	for _, key := range valid {
		require.NoError(t, a.Put(key, []byte(key)))
	}
	assertFault(t, a.Failure("head", "key", "b"), "ERR_BLOB_NOT_FOUND", `{"key":"b"}`)
	a.Call("delete", "key", "b")
	for _, key := range valid {
		assert.Equal(t, key, a.Content(key))
	}
	for _, key := range []string{"", "..", "../a", "b/../a", "/a", "a/", "b//c", `b\c`, "a?acl", "%2e%2e/a", "a\n", ".tmp/a", strings.Repeat("k", 513)} {
		assert.Equal(t, fault.InputInvalid, fault.CodeOf(a.Put(key, []byte("x"))), key)
		for _, operation := range []string{"get", "head", "delete"} {
			assert.Equal(t, fault.InputInvalid, fault.CodeOf(a.Failure(operation, "key", key)), key)
		}
	}
}
