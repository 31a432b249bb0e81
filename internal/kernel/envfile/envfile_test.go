package envfile_test

import (
	"strings"
	"testing"
	"testing/fstest"

	"github.com/stretchr/testify/assert"
	"github.com/stretchr/testify/require"
	"golang.org/x/text/encoding/unicode"

	"github.com/telo-operator/telo-operator/internal/kernel/envfile"
	"github.com/telo-operator/telo-operator/kernel/manifest"
)

const sample = `PLAIN=zażółć gęślą   # why
# GONE=1
export EXPORTED = yes
PASSWORD=pa$WORD${X}
EMPTY=
COLON: b
SINGLE='a # b\n'
DOUBLE="a\nb" # why
JSON={"a": "b"}
KEY="one
two"
not an assignment
LAST=base`

func TestRead(t *testing.T) {
	utf16, err := unicode.UTF16(unicode.LittleEndian, unicode.UseBOM).NewEncoder().String(sample)
	require.NoError(t, err)
	for name, saved := range map[string]string{
		"clean": sample, "CRLF": strings.ReplaceAll(sample, "\n", "\r\n"), "BOM": "\ufeff" + sample, "UTF-16": utf16,
	} {
		files := fstest.MapFS{"app/.env": {Data: []byte(saved)}, "app/.env.local": {Data: []byte("LAST=local\n")}}
		variables, err := envfile.Read(manifest.Source{Bundle: &manifest.Bundle{Files: files}, Path: "app"})
		require.NoError(t, err)
		assert.Equal(t, map[string]string{
			"PLAIN": "zażółć gęślą", "EXPORTED": "yes", "PASSWORD": "pa$WORD${X}", "EMPTY": "", "COLON": "b",
			"SINGLE": `a # b\n`, "DOUBLE": "a\nb", "JSON": `{"a": "b"}`, "KEY": "one\ntwo", "LAST": "local",
		}, variables, name)
	}
}

func TestIs(t *testing.T) {
	for name, want := range map[string]bool{".env": true, "a/.env.local": true, "prod.env": true, "env.js": false, "a.env/b": false} {
		assert.Equal(t, want, envfile.Is(name), name)
	}
}
