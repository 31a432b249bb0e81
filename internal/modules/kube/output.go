package kube

import (
	"context"

	"github.com/telo-operator/telo-operator/kernel"
	"github.com/telo-operator/telo-operator/kernel/fault"
	"github.com/telo-operator/telo-operator/kernel/value"
)

// OutputSecret is the code for an output that would show a secret.
const OutputSecret = "ERR_OUTPUT_SECRET" //nolint:gosec // An error's code.

func errSecretOutput() error {
	return fault.New(OutputSecret, "`value` holds a secret, or is made from one, and whoever can read the application can read its outputs. "+
		"Put it in a Secret, and give that Secret's name")
}

// output is the instance of a Kube.Output.
type output struct {
	kernel.NoInit
	value any
}

func newOutput(ctx context.Context, r *kernel.Resource) (kernel.Instance, error) {
	o := output{value: r.Config().At("value")}
	switch isSecret := r.RevealsSecret("value"); {
	case r.Address() == "":
		return nil, errScoped(r)
	case isSecret && r.Host().Durable.Resumed:
		// It was none when the revision became ready, which is no reason not to serve.
		r.SetHealth(kernel.Impaired, errSecretOutput().Error())
		return o, nil
	case isSecret:
		// Nothing in the manifest need show why.
		return nil, fault.New(OutputSecret, "%w. Whatever a Secret that it reads also holds counts as secret, even a user name or a port", errSecretOutput())
	case o.value == nil:
		return o, nil
	}
	return o, r.SetOutput(ctx, o.value)
}

func (o output) Snapshot() (*value.Map, error) { return value.MapOf("value", o.value), nil }

func (o output) Provide(context.Context) (any, error) { return o.value, nil }
