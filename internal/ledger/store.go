// Package ledger keeps each application's durable effects, and the revisions that undoing them
// takes, in Secrets in the manager's namespace.
package ledger

import (
	"context"
	"crypto/rand"
	"crypto/sha256"
	"encoding/hex"
	"errors"
	"fmt"
	"strings"

	corev1 "k8s.io/api/core/v1"
	metav1 "k8s.io/apimachinery/pkg/apis/meta/v1"
	"k8s.io/apimachinery/pkg/types"
	"sigs.k8s.io/controller-runtime/pkg/client"

	"github.com/telo-operator/telo-operator/api/v1alpha1"
	"github.com/telo-operator/telo-operator/internal/owned"
)

// The labels of a ledger's Secrets name its application.
const (
	NamespaceLabel = "telo.run/ledger-namespace"
	NameLabel      = "telo.run/ledger-name"
)

const secretType corev1.SecretType = "telo.run/ledger" //nolint:gosec // It names a type of Secret.

const (
	formatVersion = "1"
	versionKey    = "version"
	headKey       = "head.json"
	revisionKey   = "revision.tar.gz"
	ownerIndex    = "ledger.application"
)

// errUnreadable marks a Secret that was fetched and makes no sense.
var errUnreadable = errors.New("it is damaged or of another release")

// Store opens ledgers for one manager. It is safe for concurrent use.
type Store struct {
	clients   owned.Clients
	namespace string
	holder    string
}

// NewStore returns the store in a namespace. The indexer is that of the cached client.
func NewStore(ctx context.Context, clients owned.Clients, indexer client.FieldIndexer, namespace string) (*Store, error) {
	s := &Store{clients: clients, namespace: namespace, holder: rand.Text()}
	return s, indexer.IndexField(ctx, secretStub(), ownerIndex, func(secret client.Object) []string {
		if key, isLedger := s.ApplicationOf(secret); isLedger {
			return []string{key.String()}
		}
		return nil
	})
}

// ApplicationOf returns the application to whose ledger a Secret belongs.
func (s *Store) ApplicationOf(secret client.Object) (types.NamespacedName, bool) {
	key := types.NamespacedName{Namespace: secret.GetLabels()[NamespaceLabel], Name: secret.GetLabels()[NameLabel]}
	return key, secret.GetNamespace() == s.namespace && key.Name != "" && strings.HasPrefix(secret.GetName(), headName(key))
}

// Secret stands for the head of an application's ledger, in an Event or a message.
func (s *Store) Secret(key types.NamespacedName) *metav1.PartialObjectMetadata {
	stub := secretStub()
	stub.Namespace, stub.Name = s.namespace, headName(key)
	return stub
}

// secretsOf returns the names of a ledger's Secrets, as far as the cache knows them.
func (s *Store) secretsOf(ctx context.Context, key types.NamespacedName) (map[string]bool, error) {
	all, err := s.cachedSecrets(ctx, key)
	names := map[string]bool{}
	for name := range all {
		if !strings.HasPrefix(name, latePrefix(key)) {
			names[name] = true
		}
	}
	return names, err
}

// cachedSecrets returns their versions by their names, with the heads that have been set aside.
func (s *Store) cachedSecrets(ctx context.Context, key types.NamespacedName) (map[string]string, error) {
	list := &metav1.PartialObjectMetadataList{TypeMeta: metav1.TypeMeta{APIVersion: "v1", Kind: "SecretList"}}
	err := s.clients.Cached.List(ctx, list, client.InNamespace(s.namespace), client.MatchingFields{ownerIndex: key.String()})
	versions := map[string]string{}
	for _, secret := range list.Items {
		versions[secret.Name] = secret.ResourceVersion
	}
	return versions, err
}

func (s *Store) readHead(ctx context.Context, key types.NamespacedName) (*Head, metav1.ObjectMeta, error) {
	return read(ctx, s, headName(key), headKey, decodeHead)
}

func read[T any](ctx context.Context, s *Store, name, entry string, parse func([]byte) (*T, error)) (*T, metav1.ObjectMeta, error) {
	secret := &corev1.Secret{}
	var decoded *T
	err := s.clients.Live.Get(ctx, types.NamespacedName{Namespace: s.namespace, Name: name}, secret)
	if err == nil {
		decoded, err = decode(secret, entry, parse)
	}
	if err != nil {
		return nil, metav1.ObjectMeta{}, fmt.Errorf("cannot read the ledger's Secret %s/%s: %w", s.namespace, name, err)
	}
	return decoded, secret.ObjectMeta, nil
}

func decode[T any](secret *corev1.Secret, entry string, parse func([]byte) (*T, error)) (*T, error) {
	if format := string(secret.Data[versionKey]); format != formatVersion {
		return nil, fmt.Errorf("%w: its format is %.20q, and this manager reads %q", errUnreadable, format, formatVersion)
	}
	decoded, err := parse(secret.Data[entry])
	if err != nil {
		return nil, fmt.Errorf("%w: %w", errUnreadable, err)
	}
	return decoded, nil
}

func (s *Store) secret(key types.NamespacedName, name, entry string, data []byte) *corev1.Secret {
	return &corev1.Secret{
		ObjectMeta: metav1.ObjectMeta{
			Namespace: s.namespace, Name: name,
			Labels: map[string]string{NamespaceLabel: key.Namespace, NameLabel: key.Name},
		},
		Type: secretType,
		Data: map[string][]byte{versionKey: []byte(formatVersion), entry: data},
	}
}

func (s *Store) delete(ctx context.Context, name string) error {
	return client.IgnoreNotFound(s.clients.Cached.Delete(ctx, &corev1.Secret{ObjectMeta: metav1.ObjectMeta{Namespace: s.namespace, Name: name}}))
}

func secretStub() *metav1.PartialObjectMetadata {
	return &metav1.PartialObjectMetadata{TypeMeta: metav1.TypeMeta{APIVersion: "v1", Kind: "Secret"}}
}

func applicationStub(key types.NamespacedName) *metav1.PartialObjectMetadata {
	return &metav1.PartialObjectMetadata{
		TypeMeta:   metav1.TypeMeta{APIVersion: v1alpha1.GroupVersion.String(), Kind: v1alpha1.Kind},
		ObjectMeta: metav1.ObjectMeta{Namespace: key.Namespace, Name: key.Name},
	}
}

// headName has a digest because names may hold any separator that a Secret's name may.
func headName(key types.NamespacedName) string {
	return "ledger-" + key.Name + "-" + digest(key.String(), 10)
}

func revisionName(key types.NamespacedName, id string) string { return headName(key) + "." + id }

func latePrefix(key types.NamespacedName) string { return headName(key) + ".late-" }

func digest(text string, bytes int) string {
	sum := sha256.Sum256([]byte(text))
	return hex.EncodeToString(sum[:bytes])
}
