package schema

import (
	"errors"
	"os"
	"path/filepath"
	"sync"
	"testing"

	"github.com/stretchr/testify/assert"
	"github.com/stretchr/testify/require"
)

const lineSchema = `{"required": ["qty"], "properties": {"qty": {"type": "integer"}}}`

// boot does what an application does with one schema, and checks that it is enforced.
func boot(t *testing.T, options CacheOptions) Stats {
	t.Helper()
	cache := NewCache(options)
	defer cache.Close()
	validator, err := cache.Persisted(schemaOf(t, lineSchema))
	require.NoError(t, err)
	require.NoError(t, validator.Check(parse(t, `{"qty": 1}`)))
	require.Error(t, validator.Check(parse(t, `{"qty": "1"}`)))
	return cache.Stats()
}

var (
	cold = Stats{Compiles: 1, Misses: 1, Writes: 1, Validators: 1}
	warm = Stats{Hits: 1, Validators: 1}
)

func TestSecondBootNeitherCompilesNorWrites(t *testing.T) {
	options := CacheOptions{Store: NewFolder(filepath.Join(t.TempDir(), "new", "folder"), true)}
	assert.Equal(t, cold, boot(t, options))
	assert.Equal(t, warm, boot(t, options))

	s := schemaOf(t, lineSchema)
	_, err := NewCache(options).Persisted(s)
	require.NoError(t, err)
	s.own = func() (*Validator, error) { return nil, errors.New("compiled again") }
	assert.Equal(t, []any{int64(1)}, valuesOf(s.Normalize(parse(t, `{"qty": 1}`))))
}

func TestV5InMemoryDoesNotStopALaterSave(t *testing.T) {
	dir := t.TempDir()
	cache := NewCache(CacheOptions{Store: NewFolder(dir, true)})
	first, err := cache.InMemory(schemaOf(t, lineSchema))
	require.NoError(t, err)
	assert.Equal(t, Stats{Compiles: 1, Validators: 1}, cache.Stats())

	for range 2 {
		again, err := cache.Persisted(schemaOf(t, lineSchema))
		require.NoError(t, err)
		assert.Same(t, first, again)
	}
	assert.Equal(t, cold, cache.Stats())
	assert.Equal(t, warm, boot(t, CacheOptions{Store: NewFolder(dir, true)}))
}

func TestV6DamagedEntryIsAMissAndIsRewritten(t *testing.T) {
	dir := t.TempDir()
	options, path := CacheOptions{Store: NewFolder(dir, true)}, filepath.Join(dir, schemaOf(t, lineSchema).Key())
	boot(t, options)
	good, err := os.ReadFile(path)
	require.NoError(t, err)

	permissive := schemaOf(t, `true`)
	damaged := [][]byte{encodeEntry(permissive.Key(), baked(t, permissive)), append(good[:len(good):len(good)], 0)}
	for i := range good {
		flipped := append([]byte(nil), good...)
		flipped[i] ^= 1
		damaged = append(damaged, good[:i], flipped)
	}
	for _, entry := range damaged {
		require.NoError(t, os.WriteFile(path, entry, 0o600))
		require.Equal(t, cold, boot(t, options))
		rewritten, err := os.ReadFile(path)
		require.NoError(t, err)
		require.Equal(t, good, rewritten)
	}
}

func TestV6FailedWriteIsAWarning(t *testing.T) {
	file := filepath.Join(t.TempDir(), "file")
	require.NoError(t, os.WriteFile(file, nil, 0o600))
	var warnings []error
	stats := boot(t, CacheOptions{Store: NewFolder(file, true), Warn: func(err error) { warnings = append(warnings, err) }})
	assert.Zero(t, stats.Writes)
	assert.Len(t, warnings, 1)
}

func TestFolderThatMayNotBeWrittenIsSilent(t *testing.T) {
	dir := t.TempDir()
	warn := func(err error) { t.Error(err) }
	assert.Zero(t, boot(t, CacheOptions{Store: NewFolder(dir, false), Warn: warn}).Writes)
	files, err := os.ReadDir(dir)
	require.NoError(t, err)
	assert.Empty(t, files)

	require.NoError(t, os.Chmod(dir, 0o500))
	boot(t, CacheOptions{Store: NewFolder(dir, true), Warn: warn})
}

func TestPoolSharesValidatorsUntilTheLastCacheCloses(t *testing.T) {
	pool, s := NewPool(), schemaOf(t, lineSchema)
	caches := make([]*Cache, 4)
	validators := make([]*Validator, 16)
	for i := range caches {
		caches[i] = NewCache(CacheOptions{Pool: pool, Store: NewFolder(t.TempDir(), true)})
	}
	var group sync.WaitGroup
	for i := range validators {
		group.Go(func() { validators[i], _ = caches[i%len(caches)].Persisted(s) })
	}
	group.Wait()
	for _, validator := range validators {
		require.NotNil(t, validator)
		assert.Same(t, validators[0], validator)
	}
	assert.Equal(t, Stats{Compiles: 1, Misses: 4, Writes: 4, Validators: 1}, pool.Stats())

	for _, cache := range caches {
		assert.Equal(t, 1, pool.Stats().Validators)
		cache.Close()
		cache.Close()
	}
	late, err := caches[0].Persisted(s)
	require.NoError(t, err)
	require.Error(t, late.Check(parse(t, `{}`)))
	assert.Zero(t, pool.Stats().Validators)
}
