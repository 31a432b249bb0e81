package postgres

import (
	"crypto/tls"
	"crypto/x509"
	"errors"
	"fmt"
	"io"
	"net/url"

	"github.com/telo-operator/telo-operator/kernel"
)

const maxPEMBytes = 1 << 20

// configureTLS returns nil for a connection in the clear.
func configureTLS(disk kernel.Disk, server string, query url.Values) (*tls.Config, error) {
	mode := query.Get("sslmode")
	// A URL that asks for TLS in any other way does not go without.
	if ssl := query.Get("ssl"); mode == "" && (ssl == "true" || ssl == "1" || query.Has("sslrootcert") || query.Has("sslcert")) {
		mode = "verify-full"
	}
	config := &tls.Config{ServerName: server, MinVersion: tls.VersionTLS12}
	switch mode {
	case "", "disable":
		return nil, nil //nolint:nilnil // That is how pgx is told.
	case "require":
		config.InsecureSkipVerify = true
		if query.Has("sslrootcert") {
			config.VerifyConnection = verifyChain(config)
		}
	case "verify-ca":
		config.InsecureSkipVerify, config.VerifyConnection = true, verifyChain(config)
	case "verify-full":
	default:
		return nil, fmt.Errorf("unsupported sslmode '%s'; use disable, require, verify-ca or verify-full", mode)
	}
	return config, errors.Join(loadRoots(disk, query.Get("sslrootcert"), config), loadIdentity(disk, query, config))
}

// verifyChain checks who signed the server's certificate, and not whom it names.
func verifyChain(config *tls.Config) func(tls.ConnectionState) error {
	return func(state tls.ConnectionState) error {
		options := x509.VerifyOptions{Roots: config.RootCAs, Intermediates: x509.NewCertPool()}
		for _, intermediate := range state.PeerCertificates[1:] {
			options.Intermediates.AddCert(intermediate)
		}
		_, err := state.PeerCertificates[0].Verify(options)
		return err
	}
}

func loadRoots(disk kernel.Disk, name string, config *tls.Config) error {
	if name == "" || name == "system" {
		return nil
	}
	roots, err := readPEM(disk, name)
	if err != nil {
		return fmt.Errorf("sslrootcert: %w", err)
	}
	if config.RootCAs = x509.NewCertPool(); !config.RootCAs.AppendCertsFromPEM(roots) {
		return fmt.Errorf("sslrootcert: %s holds no certificate", name)
	}
	return nil
}

func loadIdentity(disk kernel.Disk, query url.Values, config *tls.Config) error {
	if !query.Has("sslcert") && !query.Has("sslkey") {
		return nil
	}
	certificate, err := readPEM(disk, query.Get("sslcert"))
	if err != nil {
		return fmt.Errorf("sslcert: %w", err)
	}
	key, err := readPEM(disk, query.Get("sslkey"))
	if err != nil {
		return fmt.Errorf("sslkey: %w", err)
	}
	identity, err := tls.X509KeyPair(certificate, key)
	config.Certificates = []tls.Certificate{identity}
	return err
}

func readPEM(disk kernel.Disk, name string) ([]byte, error) {
	file, err := disk.Open(name)
	if err != nil {
		return nil, err
	}
	data, err := io.ReadAll(io.LimitReader(file, maxPEMBytes))
	return data, errors.Join(err, file.Close())
}
