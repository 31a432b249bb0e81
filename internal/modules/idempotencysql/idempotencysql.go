// Package idempotencysql records a key in the transaction of the work that it guards. Each engine's
// module declares the table.
package idempotencysql

import (
	"context"
	"crypto/sha256"
	_ "embed"
	"fmt"

	"github.com/telo-operator/telo-operator/internal/modules/internal/stored"
	"github.com/telo-operator/telo-operator/kernel"
	"github.com/telo-operator/telo-operator/kernel/value"
)

//go:embed telo.yaml
var manifest string

// Module is the module "idempotency-sql".
var Module = kernel.Module{
	Name:        "idempotency-sql",
	Versions:    "<0.4.0",
	Manifest:    manifest,
	Controllers: map[string]kernel.Controller{"Once": kernel.Configured(newOnce)},
}

// LedgerController is the controller of an engine's Ledger kind.
var LedgerController = kernel.Configured(newLedger)

type once struct {
	kernel.NoInit
	r      *kernel.Resource
	ledger *ledger
	body   *kernel.Ref
}

func newOnce(_ context.Context, r *kernel.Resource, config struct{ Ledger, Invoke *kernel.Ref }) (kernel.Instance, error) {
	ledger, err := kernel.As[*ledger](config.Ledger)
	return &once{r: r, ledger: ledger, body: config.Invoke}, err
}

func (o *once) Invoke(ctx context.Context, inputs *value.Map) (any, error) {
	if err := o.ledger.table.RequireTransaction(ctx, o.r); err != nil {
		return nil, err
	}
	key := inputs.Text("key")
	fingerprint, err := fingerprintOf(inputs)
	if err != nil {
		return nil, err
	}
	switch fresh, err := o.ledger.record(ctx, key, fingerprint); {
	case err != nil:
		return nil, err
	case !fresh:
		return value.MapOf("executed", false), nil
	}
	result, err := o.body.Invoke(ctx, value.NewMap(0).Merge(inputs.Map("inputs")))
	if err != nil {
		// The caller may catch this and commit. If the key cannot be removed, the transaction is lost anyway.
		_ = o.ledger.forget(context.WithoutCancel(ctx), key)
		return nil, err
	}
	return value.MapOf("executed", true, "result", result), nil
}

// fingerprintOf returns the digest of a call's fingerprint, or "" if it has none.
func fingerprintOf(inputs *value.Map) (string, error) {
	given := inputs.At("fingerprint")
	if given == nil {
		return "", nil
	}
	ordered, err := value.SortKeys(given)
	if err != nil {
		return "", err
	}
	text, err := stored.Encode(ordered)
	return fmt.Sprintf("%x", sha256.Sum256([]byte(text))), err
}
