package tar_test

import (
	stdtar "archive/tar"
	"bytes"
	"errors"
	"slices"
	"strings"
	"testing"

	"github.com/stretchr/testify/assert"
	"github.com/stretchr/testify/require"

	"github.com/telo-operator/telo-operator/internal/modules/internal/moduletest"
	"github.com/telo-operator/telo-operator/internal/modules/tar"
	"github.com/telo-operator/telo-operator/kernel/fault"
	"github.com/telo-operator/telo-operator/kernel/value"
)

func start(t *testing.T) *moduletest.App {
	return moduletest.New(t, `
kind: Tar.Pack
metadata: { name: pack }
---
kind: Tar.Extract
metadata: { name: extract }
`, tar.Module).Boot()
}

// pack makes an archive of alternating paths and contents.
func pack(app *moduletest.App, files ...string) []byte {
	entries := []any{}
	for file := range slices.Chunk(files, 2) {
		entries = append(entries, value.MapOf("path", file[0], "contents", file[1]))
	}
	return []byte(app.Text(moduletest.Stream(app.Call("pack", "entries", entries), "output")))
}

func TestAnEntryIsPackedAPieceAtATime(t *testing.T) {
	app, large := start(t), strings.Repeat("ż", 1<<20)
	first, err := moduletest.Stream(app.Call("pack", "entries", []any{value.MapOf("path", "a", "contents", large)}), "output").Next(t.Context())
	require.NoError(t, err)
	assert.Less(t, len(first.([]byte)), 64<<10)
	assert.Equal(t, large, app.Text(app.Pipe("extract", value.StreamOf(pack(app, "a", large, "b", "after")), "path", "a")))
}

func TestEntriesAreFoundByTheirNamesAlone(t *testing.T) {
	app, long := start(t), strings.Repeat("żółw/", 60)+"file"
	archive := pack(app, "./a", "first", "a", "second", long, "long", "empty", "", "../outside", "data")
	for path, expected := range map[string]string{"a": "first", "/a": "first", long: "long", "./empty": "", "../outside": "data"} {
		assert.Equal(t, expected, app.Text(app.Pipe("extract", moduletest.Pieces(archive, 100), "path", path)), path)
	}
	assert.NoFileExists(t, app.Dir+"/../outside")
	assert.Equal(t, "ERR_NOT_FOUND", fault.CodeOf(app.Failure("extract", "input", value.StreamOf(archive), "path", "telo.yaml")))
	assert.Equal(t, "ERR_NOT_FOUND", fault.CodeOf(app.Failure("extract", "input", value.StreamOf(pack(app)), "path", "a")))
	assert.Equal(t, "ERR_INVALID_INPUT", fault.CodeOf(app.Failure("extract", "input", value.StreamOf(archive), "path", "")))
}

func TestDamageAnywhereFailsTheCall(t *testing.T) {
	app := start(t)
	archive := pack(app, "a", "first", "b", "second")
	assert.ErrorContains(t, app.Failure("extract", "input", value.StreamOf(archive[:1100]), "path", "a"), "cut short")
	assert.ErrorContains(t, app.Failure("extract", "input", moduletest.Feed(archive, errors.New("bad checksum")).Stream, "path", "a"), "bad checksum")
}

func TestAnEntryPastTheLimitIsRefusedByItsHeader(t *testing.T) {
	app := start(t)
	var header bytes.Buffer
	require.NoError(t, stdtar.NewWriter(&header).WriteHeader(&stdtar.Header{Name: "big", Size: value.MaxBytes + 1}))
	source := moduletest.Feed(header.Bytes())
	assert.Equal(t, fault.LimitExceeded, fault.CodeOf(app.Failure("extract", "input", source.Stream, "path", "big")))
	assert.True(t, source.Closed.Load())
}
