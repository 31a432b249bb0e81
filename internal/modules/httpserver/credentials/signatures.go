package credentials

import (
	"context"

	"github.com/telo-operator/telo-operator/internal/modules/httpsignature"
	"github.com/telo-operator/telo-operator/kernel"
	"github.com/telo-operator/telo-operator/kernel/expr"
	"github.com/telo-operator/telo-operator/kernel/fault"
	"github.com/telo-operator/telo-operator/kernel/program"
	"github.com/telo-operator/telo-operator/kernel/value"
)

type signatureReader interface {
	Prepare() error
	Read(httpsignature.Request) (*httpsignature.Signed, error)
}

func newSignatureSource(r *kernel.Resource, reader signatureReader, header string, readsBody bool) (kernel.Instance, error) {
	if err := reader.Prepare(); err != nil {
		return nil, fault.New(fault.ConfigInvalid, "%w", err)
	}
	return newSource(func(ctx context.Context, asked request) (*value.Map, error) {
		signed, err := reader.Read(asked.Request)
		switch {
		case err != nil:
			return nil, malformed("%w", err)
		case signed == nil:
			return nil, nil
		}
		return presentationOf(signed), expr.Spend(ctx, 0, int64(len(signed.Base)))
	}, []string{r.Config().Text("scheme")}, "readsBody", readsBody, "openapi", inPlace("header", header)), nil
}

func presentationOf(signed *httpsignature.Signed) *value.Map {
	presentation := value.MapOf("type", "signature", "base", signed.Base, "signatures", value.List(signed.Signatures))
	setUnlessZero(presentation, "keyId", signed.KeyID)
	setUnlessZero(presentation, "algorithm", signed.Algorithm)
	setUnlessZero(presentation, "created", signed.Created)
	setUnlessZero(presentation, "expires", signed.Expires)
	return presentation
}

func setUnlessZero[T comparable](object *value.Map, key string, v T) {
	var zero T
	object.Set(key, nil)
	if v != zero {
		object.Set(key, v)
	}
}

// FromBodySignature is the controller of that kind.
var FromBodySignature = kernel.Configured(func(_ context.Context, r *kernel.Resource, webhook httpsignature.Webhook) (kernel.Instance, error) {
	return newSignatureSource(r, &webhook, webhook.Signature.Header, true)
})

// FromMessageSignature is the controller of that kind.
var FromMessageSignature = kernel.Configured(func(_ context.Context, r *kernel.Resource, message httpsignature.Message) (kernel.Instance, error) {
	return newSignatureSource(r, &message, "Signature", message.ReadsBody())
})

// CheckBodySignature is the check of FromBodySignature.
func CheckBodySignature(declared *program.Resource) error {
	return checkReader(declared, &httpsignature.Webhook{})
}

// CheckMessageSignature is the check of FromMessageSignature.
func CheckMessageSignature(declared *program.Resource) error {
	return checkReader(declared, &httpsignature.Message{})
}

func checkReader[T any, R interface {
	*T
	signatureReader
}](declared *program.Resource, reader R) error {
	if !program.IsWrittenOut(declared.Config) || value.Decode(declared.Config, (*T)(reader)) != nil {
		return nil
	}
	if err := reader.Prepare(); err != nil {
		return fault.New("SCHEMA_VIOLATION", "%w", err)
	}
	return nil
}
