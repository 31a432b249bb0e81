package objects

import (
	"context"
	"fmt"
	"net/http"
	"sync"
	"time"

	apierrors "k8s.io/apimachinery/pkg/api/errors"
	metav1 "k8s.io/apimachinery/pkg/apis/meta/v1"
	"k8s.io/apimachinery/pkg/types"
	"k8s.io/client-go/dynamic"
	"k8s.io/client-go/transport"
	"sigs.k8s.io/controller-runtime/pkg/client"
)

// accountMemory is how long one look for a ServiceAccount stands, so that a burst of requests shares it.
const accountMemory = time.Second

// Account is the ServiceAccount, in the application's namespace, that requests are made as.
type Account struct {
	// Name is empty only in a dry run, whose requests are the caller's own.
	Name string
	// MayBeGone is for undoing in a namespace that is being deleted, where nobody can create it again.
	MayBeGone bool
}

func (c *Cluster) httpClient(namespace string, as Account) *http.Client {
	if as.Name == "" {
		return &http.Client{Transport: c.transport}
	}
	identity := transport.ImpersonationConfig{UserName: "system:serviceaccount:" + namespace + ":" + as.Name}
	return &http.Client{Transport: transport.NewImpersonatingRoundTripper(identity, c.transport)}
}

func (c *Cluster) impersonate(namespace string, as Account) (*dynamic.DynamicClient, error) {
	return dynamic.NewForConfigAndClient(c.config, c.httpClient(namespace, as))
}

// accounts tells which ServiceAccounts of one namespace exist. It is safe for concurrent use.
type accounts struct {
	live      client.Reader
	namespace string

	mu    sync.Mutex
	looks map[string]accountLook
}

type accountLook struct {
	began, ended time.Time
	exists       bool
}

// exists remembers an absence only for those who were already waiting, so a new account counts at once.
func (a *accounts) exists(ctx context.Context, name string) (bool, error) {
	asked := time.Now()
	a.mu.Lock()
	defer a.mu.Unlock()
	if last := a.looks[name]; last.began.After(asked) || last.exists && asked.Sub(last.ended) < accountMemory {
		return last.exists, nil
	}
	began := time.Now()
	account := &metav1.PartialObjectMetadata{TypeMeta: metav1.TypeMeta{APIVersion: "v1", Kind: "ServiceAccount"}}
	err := a.live.Get(ctx, types.NamespacedName{Namespace: a.namespace, Name: name}, account)
	if client.IgnoreNotFound(err) != nil {
		return false, err
	}
	if a.looks == nil {
		a.looks = map[string]accountLook{}
	}
	a.looks[name] = accountLook{began: began, ended: time.Now(), exists: err == nil}
	return err == nil, nil
}

// admit forbids an account that does not exist. The API server would let it be impersonated, with the
// rights of any binding that names it, though no pod could run as it.
func (a *accounts) admit(ctx context.Context, as Account) error {
	if as.MayBeGone {
		return nil
	}
	if exists, err := a.exists(ctx, as.Name); exists || err != nil {
		return err
	}
	return &apierrors.StatusError{ErrStatus: metav1.Status{
		Status: metav1.StatusFailure, Code: http.StatusForbidden, Reason: metav1.StatusReasonForbidden,
		Message: fmt.Sprintf("the ServiceAccount %s/%s does not exist; create it, or name another in spec.serviceAccountName", a.namespace, as.Name),
	}}
}
