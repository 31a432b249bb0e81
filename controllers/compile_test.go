package controllers

import (
	"context"
	"testing"
	"testing/fstest"

	"github.com/stretchr/testify/assert"
	"github.com/stretchr/testify/require"

	"github.com/telo-operator/telo-operator/kernel"
	"github.com/telo-operator/telo-operator/kernel/manifest"
)

type panickingFetcher struct{}

func (panickingFetcher) Fetch(context.Context, string) (manifest.Source, error) { panic("a bug") }

func TestAPanicWhileCompilingStallsTheRevision(t *testing.T) {
	files := fstest.MapFS{"telo.yaml": {Data: []byte(
		"kind: Telo.Application\nmetadata: { name: Test }\nimports: { Lib: https://example.invalid/telo.yaml }")}}
	entry := manifest.Source{Bundle: &manifest.Bundle{Files: files}, Path: "telo.yaml"}
	_, err := compileGuarded(t.Context(), kernel.NewRuntime(), entry, kernel.Host{Fetcher: panickingFetcher{}})
	require.ErrorContains(t, err, "the compiler panicked: a bug")
	assert.True(t, problemOf(err, "").final)
}
