package validators

import (
	"context"
	"crypto/rand"
	"fmt"
	"sync"

	corev1 "k8s.io/api/core/v1"
	apierrors "k8s.io/apimachinery/pkg/api/errors"
	metav1 "k8s.io/apimachinery/pkg/apis/meta/v1"
	"sigs.k8s.io/controller-runtime/pkg/client"

	"github.com/telo-operator/telo-operator/internal/owned"
)

const (
	keySecret = "telo-validator-key" //nolint:gosec // It is the Secret's name.
	keyField  = "key"
	keySize   = 32
)

// signingKey is made on first use. Losing it costs one compile of each validator.
type signingKey struct {
	clients   owned.Clients
	namespace string

	mu  sync.Mutex
	key []byte
}

func (k *signingKey) get(ctx context.Context) ([]byte, error) {
	k.mu.Lock()
	defer k.mu.Unlock()
	if k.key != nil {
		return k.key, nil
	}
	secret := &corev1.Secret{ObjectMeta: metav1.ObjectMeta{Namespace: k.namespace, Name: keySecret}}
	err := k.clients.Live.Get(ctx, client.ObjectKeyFromObject(secret), secret)
	if apierrors.IsNotFound(err) {
		secret.Immutable, secret.Data = new(true), map[string][]byte{keyField: make([]byte, keySize)}
		rand.Read(secret.Data[keyField])
		err = k.clients.Cached.Create(ctx, secret)
	}
	if err != nil {
		return nil, err
	}
	if len(secret.Data[keyField]) < keySize {
		return nil, fmt.Errorf("the Secret %s/%s has no key of %d bytes; delete it to get a new one", k.namespace, keySecret, keySize)
	}
	k.key = secret.Data[keyField]
	return k.key, nil
}
