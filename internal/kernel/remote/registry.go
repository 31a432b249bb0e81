package remote

import (
	"context"
	"errors"
	"fmt"
	"net/http"

	registry "oras.land/oras-go/v2/registry/remote"
	"oras.land/oras-go/v2/registry/remote/auth"
	"oras.land/oras-go/v2/registry/remote/errcode"
)

// repository has tokens of its own, so none outlives the call that it was given for.
func (o Options) repository(client *http.Client, address string) (*registry.Repository, error) {
	repository, err := registry.NewRepository(address)
	if err != nil {
		return nil, err
	}
	authorized := &auth.Client{Client: client, Cache: auth.NewCache()}
	if o.Credential != nil {
		authorized.Credential = func(ctx context.Context, host string) (auth.Credential, error) {
			found, err := o.Credential(ctx, host, repository.Reference.Repository)
			if err != nil {
				return found, credentialError{err}
			}
			return found, nil
		}
	}
	repository.Client = authorized
	return repository, nil
}

// credentialError is a failure of Options.Credential.
type credentialError struct{ error }

// What to do about a credential that is missing or refused. Only a person publishes, while a runner fetches too.
const (
	fetchAdvice   = "; give one in spec.pullSecrets, or outside a cluster with docker login"
	publishAdvice = "; give one that may push with docker login"
)

// explain leaves out the words of a registry's answer, which may repeat the credential that it was sent.
func explain(err error, advice string) error {
	if failed, isCredential := errors.AsType[credentialError](err); isCredential {
		return failed.error
	}
	if errors.Is(err, auth.ErrBasicCredentialNotFound) {
		return errors.New("the registry asks for a credential" + advice)
	}
	answer, isAnswer := errors.AsType[*errcode.ErrorResponse](err)
	if !isAnswer {
		return err
	}
	message := fmt.Sprintf("the registry answers %d %s", answer.StatusCode, http.StatusText(answer.StatusCode))
	if answer.StatusCode == http.StatusUnauthorized || answer.StatusCode == http.StatusForbidden {
		message += ", so it has no credential that it accepts" + advice
	}
	return errors.New(message)
}
