// Package pki issues the certificates by which the manager and its runners know each other.
//
// One authority signs both sides. A runner's certificate can only serve, and names the one runner.
// The manager's can only be a client's, and never leaves its memory. So whoever reads a runner's
// certificate can neither command a runner nor pass for one of another namespace.
package pki

import (
	"bytes"
	"context"
	"crypto/ecdsa"
	"crypto/elliptic"
	"crypto/rand"
	"crypto/sha256"
	"crypto/tls"
	"crypto/x509"
	"crypto/x509/pkix"
	"encoding/hex"
	"encoding/pem"
	"errors"
	"fmt"
	"sync"
	"time"

	corev1 "k8s.io/api/core/v1"
	apierrors "k8s.io/apimachinery/pkg/api/errors"
	metav1 "k8s.io/apimachinery/pkg/apis/meta/v1"
	"sigs.k8s.io/controller-runtime/pkg/client"

	"github.com/telo-operator/telo-operator/internal/owned"
)

// SecretName is that of the authority's Secret, in the manager's namespace.
const SecretName = "telo-runner-authority" //nolint:gosec // It is the Secret's name.

// The files of a runner's certificate, which are also the keys of its Secret.
const (
	CertificateFile = corev1.TLSCertKey
	KeyFile         = corev1.TLSPrivateKeyKey
	AuthorityFile   = corev1.ServiceAccountRootCAKey
)

const (
	day = 24 * time.Hour
	// A certificate is replaced once two thirds of its life are over.
	authorityLife, leafLife = 3650 * day, 90 * day
	// RenewEvery is how often to ask whether a runner's certificate is still good.
	RenewEvery = day
	// backdating allows for clocks that differ.
	backdating = time.Hour
)

// Files are a runner's certificate, its key and the authority's certificate, in PEM.
type Files map[string][]byte

// Authority signs certificates. It is not changed.
type Authority struct {
	pair  tls.Certificate
	roots *x509.CertPool
}

// NewAuthority returns one with a new key.
func NewAuthority() (*Authority, error) {
	files, err := newAuthorityFiles()
	if err != nil {
		return nil, err
	}
	return parseAuthority(files)
}

func newAuthorityFiles() (Files, error) {
	return issue(nil, authorityLife, &x509.Certificate{
		Subject: pkix.Name{CommonName: "telo runners"}, IsCA: true, BasicConstraintsValid: true, KeyUsage: x509.KeyUsageCertSign,
	})
}

func parseAuthority(files Files) (*Authority, error) {
	pair, err := tls.X509KeyPair(files[CertificateFile], files[KeyFile])
	if err != nil {
		return nil, err
	}
	roots := x509.NewCertPool()
	roots.AddCert(pair.Leaf)
	return &Authority{pair: pair, roots: roots}, nil
}

// Issue returns the files of the runner with a DNS name.
func (a *Authority) Issue(name string) (Files, error) {
	files, err := issue(a, leafLife, &x509.Certificate{
		DNSNames: []string{name}, KeyUsage: x509.KeyUsageDigitalSignature, ExtKeyUsage: []x509.ExtKeyUsage{x509.ExtKeyUsageServerAuth},
	})
	if err != nil {
		return nil, err
	}
	files[AuthorityFile] = encodeCertificate(a.pair.Leaf.Raw)
	return files, nil
}

// IsGood reports whether files are this authority's for a name, and need no renewal at a time.
func (a *Authority) IsGood(files Files, name string, now time.Time) bool {
	pair, err := tls.X509KeyPair(files[CertificateFile], files[KeyFile])
	if err != nil || isDue(pair.Leaf, now) || !bytes.Equal(files[AuthorityFile], encodeCertificate(a.pair.Leaf.Raw)) {
		return false
	}
	_, err = pair.Leaf.Verify(x509.VerifyOptions{DNSName: name, Roots: a.roots, CurrentTime: now})
	return err == nil
}

// ClientConfig is for one connection of the manager's to the runner with a DNS name.
func (a *Authority) ClientConfig(name string) (*tls.Config, error) {
	files, err := issue(a, day, &x509.Certificate{
		Subject: pkix.Name{CommonName: "telo-manager"}, KeyUsage: x509.KeyUsageDigitalSignature, ExtKeyUsage: []x509.ExtKeyUsage{x509.ExtKeyUsageClientAuth},
	})
	if err != nil {
		return nil, err
	}
	pair, err := tls.X509KeyPair(files[CertificateFile], files[KeyFile])
	return &tls.Config{MinVersion: tls.VersionTLS13, ServerName: name, RootCAs: a.roots, Certificates: []tls.Certificate{pair}}, err
}

// Fingerprint is the same for all managers of one installation, and nobody else can guess it.
func (a *Authority) Fingerprint() string {
	key, _ := x509.MarshalPKCS8PrivateKey(a.pair.PrivateKey) // It was parsed from this form.
	sum := sha256.Sum256(key)
	return hex.EncodeToString(sum[:10])
}

// PublicID tells installations apart, and may be shown.
func (a *Authority) PublicID() string {
	sum := sha256.Sum256(a.pair.Leaf.Raw)
	return hex.EncodeToString(sum[:4])
}

func isDue(certificate *x509.Certificate, now time.Time) bool {
	return certificate.NotAfter.Sub(now) < certificate.NotAfter.Sub(certificate.NotBefore)/3
}

// issue signs a template with a new key. Without an authority it signs itself.
func issue(by *Authority, life time.Duration, template *x509.Certificate) (Files, error) {
	key, err := ecdsa.GenerateKey(elliptic.P256(), rand.Reader)
	if err != nil {
		return nil, err
	}
	template.NotBefore, template.NotAfter = time.Now().Add(-backdating), time.Now().Add(life)
	signer := tls.Certificate{Leaf: template, PrivateKey: key}
	if by != nil {
		signer = by.pair
	}
	certificate, signErr := x509.CreateCertificate(rand.Reader, template, signer.Leaf, key.Public(), signer.PrivateKey)
	private, encodeErr := x509.MarshalPKCS8PrivateKey(key)
	return Files{
		CertificateFile: encodeCertificate(certificate), KeyFile: pem.EncodeToMemory(&pem.Block{Type: "PRIVATE KEY", Bytes: private}),
	}, errors.Join(signErr, encodeErr)
}

func encodeCertificate(der []byte) []byte {
	return pem.EncodeToMemory(&pem.Block{Type: "CERTIFICATE", Bytes: der})
}

// Store keeps the authority in its Secret. It is safe for concurrent use.
type Store struct {
	Clients   owned.Clients
	Namespace string

	mu     sync.Mutex
	loaded *Authority
}

// Load reads the authority once. It makes one if there is none, or if that is near its end.
func (s *Store) Load(ctx context.Context) (*Authority, error) {
	s.mu.Lock()
	defer s.mu.Unlock()
	if s.loaded != nil {
		return s.loaded, nil
	}
	authority, err := s.read(ctx)
	if err != nil {
		return nil, fmt.Errorf("cannot use the Secret %s/%s: %w", s.Namespace, SecretName, err)
	}
	s.loaded = authority
	return authority, nil
}

func (s *Store) read(ctx context.Context) (*Authority, error) {
	secret := &corev1.Secret{ObjectMeta: metav1.ObjectMeta{Namespace: s.Namespace, Name: SecretName}, Type: corev1.SecretTypeTLS}
	err := s.Clients.Live.Get(ctx, client.ObjectKeyFromObject(secret), secret)
	if err == nil {
		found, err := parseAuthority(secret.Data)
		if err != nil || !isDue(found.pair.Leaf, time.Now()) {
			return found, err
		}
	} else if !apierrors.IsNotFound(err) {
		return nil, err
	}
	if secret.Data, err = newAuthorityFiles(); err != nil {
		return nil, err
	}
	if secret.ResourceVersion == "" {
		err = s.Clients.Cached.Create(ctx, secret)
	} else {
		err = s.Clients.Cached.Update(ctx, secret)
	}
	if err != nil {
		return nil, err
	}
	return parseAuthority(secret.Data)
}
