package postgres

import (
	"crypto/tls"
	"encoding/pem"
	"net/http/httptest"
	"net/url"
	"os"
	"path/filepath"
	"testing"

	"github.com/stretchr/testify/assert"
	"github.com/stretchr/testify/require"

	"github.com/telo-operator/telo-operator/kernel/local"
)

func TestEachSSLModeVerifiesWhatItPromises(t *testing.T) {
	server, dir := httptest.NewTLSServer(nil), t.TempDir()
	defer server.Close()
	root := pem.EncodeToMemory(&pem.Block{Type: "CERTIFICATE", Bytes: server.Certificate().Raw})
	require.NoError(t, os.WriteFile(filepath.Join(dir, "root.pem"), root, 0o600))

	for _, c := range []struct {
		name, query string
		accepted    bool
	}{
		{"other", "sslmode=require", true},
		{"other", "sslmode=verify-ca", false},
		{"other", "sslmode=verify-ca&sslrootcert=root.pem", true},
		{"other", "sslmode=verify-full&sslrootcert=root.pem", false},
		{"127.0.0.1", "sslmode=verify-full&sslrootcert=root.pem", true},
		{"127.0.0.1", "ssl=true", false},
	} {
		query, err := url.ParseQuery(c.query)
		require.NoError(t, err)
		config, err := configureTLS(local.Host(dir, nil).Disk, c.name, query)
		require.NoError(t, err)
		conn, err := tls.Dial("tcp", server.Listener.Addr().String(), config)
		if assert.Equal(t, c.accepted, err == nil, "%s: %v", c.query, err) && err == nil {
			require.NoError(t, conn.Close())
		}
	}
}
