package postgres

import (
	"cmp"
	"crypto/tls"
	"crypto/x509"
	"errors"
	"fmt"
	"io"
	"io/fs"
	"slices"
	"strings"

	"github.com/jackc/pgx/v5/pgconn"

	"github.com/telo-operator/telo-operator/kernel"
)

const maxPEMBytes = 1 << 20

// modes are libpq's, from the weakest. noVerify is Node's `require` that ignores a root certificate.
var modes = []string{"disable", "allow", "prefer", noVerify, "require", "verify-ca", "verify-full"}

const noVerify = "no-verify"

// modeParameters and modeAliases are how libpq and other clients ask for TLS.
var (
	modeParameters = []string{"sslmode", "ssl-mode", "ssl_mode", "ssl", "tls", "usessl", "requiressl"}
	modeAliases    = map[string]string{
		"true": "require", "1": "require", "on": "require", "yes": "require", "required": "require",
		"false": "disable", "0": "disable", "off": "disable", "no": "disable", "disabled": "disable",
	}
)

// tlsSettings are a mode that pgx knows, and the names of the application's files.
type tlsSettings struct{ mode, roots, certificate, key string }

func readTLSSettings(given *settings) (tlsSettings, error) {
	t := tlsSettings{
		roots: given.get("sslrootcert", "PGSSLROOTCERT"), certificate: given.get("sslcert", "PGSSLCERT"), key: given.get("sslkey", "PGSSLKEY"),
	}
	asked := askedModes(given)
	strongest := 0
	for _, spelling := range asked {
		spelling = strings.ReplaceAll(strings.ToLower(strings.TrimSpace(spelling)), "_", "-")
		rank := slices.Index(modes, cmp.Or(modeAliases[spelling], spelling))
		if rank < 0 {
			return t, errors.New("sslmode must be disable, allow, prefer, require, verify-ca or verify-full")
		}
		strongest = max(strongest, rank)
	}
	t.mode = modes[strongest]
	switch {
	case t.mode == "disable":
		return tlsSettings{mode: t.mode}, nil
	case t.mode == noVerify:
		t.mode, t.roots = "require", ""
	case t.roots == "system":
		t.mode, t.roots = "verify-full", ""
	case t.mode == "require" && t.roots != "":
		t.mode = "verify-ca"
	}
	return t, nil
}

// askedModes returns each mode that the connection string asks for, or else the one that applies.
func askedModes(given *settings) []string {
	var asked []string
	for _, name := range modeParameters {
		spelling, found := given.written[name]
		switch {
		case spelling == "" && found && name == "ssl":
			asked = append(asked, "require")
		case spelling == "0" && name == "requiressl":
			asked = append(asked, "prefer")
		case spelling != "":
			asked = append(asked, spelling)
		}
	}
	switch {
	case len(asked) > 0:
		return asked
	case given.env["PGSSLMODE"] != "":
		return []string{given.env["PGSSLMODE"]}
	case given.written["sslrootcert"] != "" || given.written["sslcert"] != "":
		// A string that names a certificate does not go without TLS, as it could with libpq.
		return []string{"verify-full"}
	case given.env["PGREQUIRESSL"] == "1":
		return []string{"require"}
	}
	return []string{"prefer"}
}

// loadFiles gives the application's certificates to each attempt at TLS that pgx has planned.
func (t tlsSettings) loadFiles(disk kernel.Disk, config *pgconn.Config) error {
	roots, err := t.loadRoots(disk)
	if err != nil {
		return err
	}
	// The identity is read for each connection, since a mounted certificate is renewed in place.
	identity := func(*tls.CertificateRequestInfo) (*tls.Certificate, error) { return t.loadIdentity(disk) }
	if _, err := identity(nil); err != nil {
		return err
	}
	for _, attempt := range append([]*pgconn.FallbackConfig{{TLSConfig: config.TLSConfig}}, config.Fallbacks...) {
		if attempt.TLSConfig != nil {
			attempt.TLSConfig.RootCAs, attempt.TLSConfig.GetClientCertificate = roots, identity
		}
	}
	return nil
}

// loadRoots returns nil for the system's roots.
func (t tlsSettings) loadRoots(disk kernel.Disk) (roots *x509.CertPool, _ error) {
	if t.roots == "" {
		return roots, nil
	}
	text, err := readPEM(disk, t.roots)
	if err != nil {
		return nil, fmt.Errorf("sslrootcert: %w", err)
	}
	roots = x509.NewCertPool()
	if !roots.AppendCertsFromPEM(text) {
		return nil, errors.New("sslrootcert: the file holds no certificate")
	}
	return roots, nil
}

// loadIdentity returns an empty certificate if the client has none.
func (t tlsSettings) loadIdentity(disk kernel.Disk) (*tls.Certificate, error) {
	if t.certificate == "" && t.key == "" {
		return &tls.Certificate{}, nil
	}
	if t.certificate == "" || t.key == "" {
		return nil, errors.New("sslcert and sslkey must be given together")
	}
	certificate, err := readPEM(disk, t.certificate)
	if err != nil {
		return nil, fmt.Errorf("sslcert: %w", err)
	}
	key, err := readPEM(disk, t.key)
	if err != nil {
		return nil, fmt.Errorf("sslkey: %w", err)
	}
	identity, err := tls.X509KeyPair(certificate, key)
	return &identity, err
}

func readPEM(disk kernel.Disk, name string) ([]byte, error) {
	file, err := disk.Open(name)
	if named, found := errors.AsType[*fs.PathError](err); found {
		return nil, named.Err
	} else if err != nil {
		return nil, err
	}
	data, err := io.ReadAll(io.LimitReader(file, maxPEMBytes))
	return data, errors.Join(err, file.Close())
}
