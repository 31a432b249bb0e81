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
	apierrors "k8s.io/apimachinery/pkg/api/errors"
	metav1 "k8s.io/apimachinery/pkg/apis/meta/v1"
	"k8s.io/apimachinery/pkg/types"
	"sigs.k8s.io/controller-runtime/pkg/client"
	"sigs.k8s.io/controller-runtime/pkg/log"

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

// Open reads an application's ledger, and claims it if it has effects or permits. A ledger that is missing is
// written with its first change; one that cannot be read is an error.
func (s *Store) Open(ctx context.Context, app client.Object) (*Ledger, error) {
	key, mark := client.ObjectKeyFromObject(app), markOf(app)
	head, version, err := s.readHead(ctx, key)
	if err == nil && head.UID != app.GetUID() && head.Mark != mark {
		if err = s.clearPredecessor(ctx, app); err == nil {
			head = nil
		}
	}
	if client.IgnoreNotFound(err) != nil {
		return nil, err
	}
	if head == nil {
		head, version = &Head{Mark: mark, Lost: mark != ""}, ""
		if mark == "" {
			head.Mark = key.String() + "/" + string(app.GetUID())
		}
	}
	if head.Deleting && head.UID != app.GetUID() {
		head = head.revived()
	}
	head.UID, head.Abandoned = app.GetUID(), false
	l := newLedger(s, key, head, version)
	l.marked.Store(mark == head.Mark)
	if l.strays, err = s.secretsOf(ctx, key); err != nil || len(head.Effects)+len(head.Permits) == 0 {
		return l, err
	}
	if err := l.fence(ctx, changeNothing); err != nil {
		return nil, err
	}
	if len(head.Effects) == 0 {
		return l, nil
	}
	// The mark may have been removed while no manager ran.
	return l, l.mark(ctx, false)
}

// markOf ignores a mark that was copied along with an application of another name.
func markOf(app client.Object) string {
	mark := app.GetAnnotations()[v1alpha1.DurableAnnotation]
	if !strings.HasPrefix(mark, client.ObjectKeyFromObject(app).String()+"/") {
		return ""
	}
	return mark
}

// clearPredecessor clears the ledger of an earlier application of the same name.
func (s *Store) clearPredecessor(ctx context.Context, app client.Object) error {
	key, live := client.ObjectKeyFromObject(app), applicationStub(client.ObjectKeyFromObject(app))
	if err := s.clients.Live.Get(ctx, key, live); err != nil || live.UID != app.GetUID() {
		return fmt.Errorf("cannot tell whose ledger %s/%s is: the application has changed or cannot be read", s.namespace, headName(key))
	}
	return s.clear(ctx, key)
}

// ClearIfGone removes a ledger once an uncached read has shown that its application is gone. One
// that was abandoned stays, for an administrator to read.
func (s *Store) ClearIfGone(ctx context.Context, key types.NamespacedName) error {
	if names, err := s.secretsOf(ctx, key); err != nil || len(names) == 0 {
		return err
	}
	if err := s.clients.Live.Get(ctx, key, applicationStub(key)); !apierrors.IsNotFound(err) {
		return err
	}
	if head, _, err := s.readHead(ctx, key); err == nil && head.Abandoned {
		return nil
	}
	return s.clear(ctx, key)
}

// Secret stands for the head of an application's ledger, in an Event or a message.
func (s *Store) Secret(key types.NamespacedName) *metav1.PartialObjectMetadata {
	stub := secretStub()
	stub.Namespace, stub.Name = s.namespace, headName(key)
	return stub
}

func (s *Store) clear(ctx context.Context, key types.NamespacedName) error {
	switch head, _, err := s.readHead(ctx, key); {
	case errors.Is(err, errUnreadable):
		log.FromContext(ctx).Error(err, "Clearing an unreadable ledger whose application is gone")
	case client.IgnoreNotFound(err) != nil:
		return err
	case err == nil && len(head.Effects) > 0:
		left := make([]string, len(head.Effects))
		for i, e := range head.Effects {
			left[i] = e.Description
		}
		log.FromContext(ctx).Info("Clearing the ledger of an application that is gone; these effects are orphaned", "effects", left)
	}
	names, err := s.secretsOf(ctx, key)
	if err != nil {
		return err
	}
	names[headName(key)] = true
	for name := range names {
		err = errors.Join(err, s.delete(ctx, name))
	}
	return err
}

// secretsOf returns the names of a ledger's Secrets, as far as the cache knows them.
func (s *Store) secretsOf(ctx context.Context, key types.NamespacedName) (map[string]bool, error) {
	list := &metav1.PartialObjectMetadataList{TypeMeta: metav1.TypeMeta{APIVersion: "v1", Kind: "SecretList"}}
	err := s.clients.Cached.List(ctx, list, client.InNamespace(s.namespace), client.MatchingFields{ownerIndex: key.String()})
	names := map[string]bool{}
	for _, secret := range list.Items {
		names[secret.Name] = true
	}
	return names, err
}

func (s *Store) readHead(ctx context.Context, key types.NamespacedName) (*Head, string, error) {
	return read(ctx, s, headName(key), headKey, decodeHead)
}

func read[T any](ctx context.Context, s *Store, name, entry string, decode func([]byte) (*T, error)) (_ *T, version string, _ error) {
	secret := &corev1.Secret{}
	err := s.clients.Live.Get(ctx, types.NamespacedName{Namespace: s.namespace, Name: name}, secret)
	if format := string(secret.Data[versionKey]); err == nil && format != formatVersion {
		err = fmt.Errorf("%w: its format is %.20q, and this manager reads %q", errUnreadable, format, formatVersion)
	}
	if err == nil {
		var decoded *T
		if decoded, err = decode(secret.Data[entry]); err == nil {
			return decoded, secret.ResourceVersion, nil
		}
		err = fmt.Errorf("%w: %w", errUnreadable, err)
	}
	return nil, "", fmt.Errorf("cannot read the ledger's Secret %s/%s: %w", s.namespace, name, err)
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

func digest(text string, bytes int) string {
	sum := sha256.Sum256([]byte(text))
	return hex.EncodeToString(sum[:bytes])
}
