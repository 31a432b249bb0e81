package certificates_test

import (
	"crypto/rand"
	"crypto/x509"
	"encoding/pem"
	"os"
	"path/filepath"
	"strings"
	"testing"

	"github.com/stretchr/testify/assert"
	"github.com/stretchr/testify/require"
	"github.com/youmark/pkcs8"

	"github.com/telo-operator/telo-operator/internal/kernel/local"
	"github.com/telo-operator/telo-operator/internal/modules/internal/certificates"
	"github.com/telo-operator/telo-operator/internal/modules/internal/moduletest"
	"github.com/telo-operator/telo-operator/kernel/fault"
)

func identity(cert, key, passphrase string) certificates.Identity {
	return certificates.Identity{Cert: &certificates.Source{PEM: cert}, Key: &certificates.Source{PEM: key}, Passphrase: passphrase}
}

func TestAKeyLoadsHoweverItIsKept(t *testing.T) {
	own := moduletest.Issue(t, "a.test", nil)
	der, err := pkcs8.MarshalPrivateKey(own.PrivateKey, []byte("sesame"), nil)
	require.NoError(t, err)
	encrypted := string(pem.EncodeToMemory(&pem.Block{Type: "ENCRYPTED PRIVATE KEY", Bytes: der}))
	plain, _ := pem.Decode([]byte(own.KeyPEM))
	block, err := x509.EncryptPEMBlock(rand.Reader, plain.Type, plain.Bytes, []byte("sesame"), x509.PEMCipherAES256) //nolint:staticcheck // Users have such keys.
	require.NoError(t, err)
	traditional := string(pem.EncodeToMemory(block))

	dir := t.TempDir()
	both := "\ufeff" + strings.ReplaceAll(own.PEM+own.KeyPEM, "\n", "\r\n")
	require.NoError(t, os.WriteFile(filepath.Join(dir, "both.pem"), []byte(both), 0o600))
	file, disk := &certificates.Source{File: filepath.Join(dir, "both.pem")}, local.Host(dir, nil).Disk

	for _, id := range []certificates.Identity{
		identity(own.PEM, own.KeyPEM, ""), identity(own.PEM, encrypted, "sesame"), identity(own.PEM, traditional, "sesame"), {Cert: file, Key: file},
	} {
		loaded, err := id.Load(disk)
		require.NoError(t, err)
		assert.Equal(t, own.Certificate.Certificate, loaded.Certificate)
	}

	const wrongKey = "tls.key: it is not a valid PEM private key, or the passphrase is wrong"
	for _, c := range []struct {
		certificates.Identity
		message string
	}{
		{identity(own.PEM, encrypted, "wrong"), wrongKey},
		{identity(own.PEM, encrypted, ""), wrongKey},
		{identity(own.PEM, "hunter2", ""), wrongKey},
		{identity(own.PEM, moduletest.Issue(t, "b.test", nil).KeyPEM, ""), "tls.key: it does not match `cert`"},
		{identity(own.KeyPEM, own.KeyPEM, ""), "tls.cert: it holds no PEM certificate"},
		{identity(own.PEM+strings.Replace(own.PEM, "MII", "!!!", 1), own.KeyPEM, ""), "tls.cert: a certificate in it is not valid PEM"},
		{certificates.Identity{Cert: &certificates.Source{File: filepath.Join(dir, "absent.pem")}}, "tls.cert: cannot read the file"},
	} {
		_, err := c.Load(disk)
		assert.ErrorContains(t, err, c.message)
		assert.Equal(t, "ERR_HTTP_TLS_INVALID", fault.CodeOf(err))
	}
}
