// Package certificates reads the certificates and keys that a manifest gives for TLS. No error of it
// quotes what it has read.
package certificates

import (
	"crypto/tls"
	"crypto/x509"
	"encoding/pem"
	"errors"
	"fmt"
	"io"
	"strings"

	"github.com/youmark/pkcs8"

	"github.com/telo-operator/telo-operator/kernel"
	"github.com/telo-operator/telo-operator/kernel/fault"
)

// maxFileBytes is several times the bundle of all public authorities.
const maxFileBytes = 4 << 20

// Source is PEM text, written in the manifest or kept in a file.
type Source struct {
	PEM  string `telo:"pem"`
	File string
}

// Identity is a chain of certificates with its private key.
type Identity struct {
	Cert, Key  *Source
	Passphrase string
}

func invalid(field string, cause error) error {
	return fault.New("ERR_HTTP_TLS_INVALID", "tls.%s: %w", field, cause)
}

// Trust adds to a pool the authorities that a field of `tls` lists.
func Trust(pool *x509.CertPool, disk kernel.Disk, field string, sources []Source) error {
	for i, source := range sources {
		_, authorities, err := source.certificates(disk)
		if err != nil {
			return invalid(fmt.Sprintf("%s[%d]", field, i), err)
		}
		for _, authority := range authorities {
			pool.AddCert(authority)
		}
	}
	return nil
}

// Load reads the chain and the key, and makes sure that they belong together.
func (id Identity) Load(disk kernel.Disk) (tls.Certificate, error) {
	chain, _, err := id.Cert.certificates(disk)
	if err != nil {
		return tls.Certificate{}, invalid("cert", err)
	}
	key, err := id.Key.privateKey(disk, []byte(id.Passphrase))
	if err != nil {
		return tls.Certificate{}, invalid("key", err)
	}
	pair, err := tls.X509KeyPair(chain, pem.EncodeToMemory(key))
	if err != nil {
		return tls.Certificate{}, invalid("key", errors.New("it does not match `cert`"))
	}
	return pair, nil
}

func (s *Source) read(disk kernel.Disk) ([]byte, error) {
	if s == nil {
		return nil, errors.New("it is not set")
	}
	text := []byte(s.PEM)
	if s.File != "" {
		file, err := disk.Open(s.File)
		if err != nil {
			return nil, fmt.Errorf("cannot read the file: %w", err)
		}
		defer func() { _ = file.Close() }()
		if text, err = io.ReadAll(io.LimitReader(file, maxFileBytes+1)); err != nil {
			return nil, fmt.Errorf("cannot read the file: %w", err)
		}
	}
	if len(text) > maxFileBytes {
		return nil, fmt.Errorf("it is larger than %d MiB", maxFileBytes>>20)
	}
	// Package pem would skip a first block that follows a byte order mark.
	return []byte(strings.TrimPrefix(string(text), "\ufeff")), nil
}

// certificates refuses a bundle with one damaged certificate, which would otherwise show in a handshake.
func (s *Source) certificates(disk kernel.Disk) (text []byte, all []*x509.Certificate, err error) {
	if text, err = s.read(disk); err != nil {
		return nil, nil, err
	}
	for block, rest := pem.Decode(text); block != nil; block, rest = pem.Decode(rest) {
		if block.Type != "CERTIFICATE" {
			continue
		}
		if parsed, err := x509.ParseCertificate(block.Bytes); err == nil {
			all = append(all, parsed)
		}
	}
	switch written := strings.Count(string(text), "-----BEGIN CERTIFICATE-----"); {
	case written == 0:
		return nil, nil, errors.New("it holds no PEM certificate")
	case len(all) < written:
		return nil, nil, errors.New("a certificate in it is not valid PEM")
	}
	return text, all, nil
}

var errKey = errors.New("it is not a valid PEM private key, or the passphrase is wrong")

// privateKey returns the first key, decrypted.
func (s *Source) privateKey(disk kernel.Disk, passphrase []byte) (*pem.Block, error) {
	text, err := s.read(disk)
	if err != nil {
		return nil, err
	}
	for block, rest := pem.Decode(text); block != nil; block, rest = pem.Decode(rest) {
		if !strings.HasSuffix(block.Type, "PRIVATE KEY") {
			continue
		}
		key, err := parseKey(block, passphrase)
		if err != nil {
			return nil, errKey
		}
		der, err := x509.MarshalPKCS8PrivateKey(key)
		return &pem.Block{Type: "PRIVATE KEY", Bytes: der}, err
	}
	return nil, errKey
}

func parseKey(block *pem.Block, passphrase []byte) (key any, err error) {
	der := block.Bytes
	//nolint:staticcheck // OpenSSL's traditional encryption is weak, and keys that have it must still load.
	if x509.IsEncryptedPEMBlock(block) {
		if der, err = x509.DecryptPEMBlock(block, passphrase); err != nil {
			return nil, err
		}
	}
	switch block.Type {
	case "ENCRYPTED PRIVATE KEY":
		return pkcs8.ParsePKCS8PrivateKey(der, passphrase)
	case "RSA PRIVATE KEY":
		return x509.ParsePKCS1PrivateKey(der)
	case "EC PRIVATE KEY":
		return x509.ParseECPrivateKey(der)
	}
	return x509.ParsePKCS8PrivateKey(der)
}
