package runners

import (
	"cmp"
	"errors"
	"flag"
	"fmt"
	"net/netip"
	"strings"

	"k8s.io/apimachinery/pkg/api/resource"
	"k8s.io/apimachinery/pkg/util/validation"

	"github.com/telo-operator/telo-operator/internal/fleet"
	"github.com/telo-operator/telo-operator/internal/pods"
)

const (
	defaultUndoNamespace = "telo-undo"
	defaultClaimSize     = "10Gi"
)

// Options configure the runners' pods.
type Options struct {
	// Image has `telo` on its PATH.
	Image string
	// StateNamespace is the manager's own.
	StateNamespace string
	// Shared is false for a manager outside a cluster. Only dedicated runners are pods then.
	Shared      bool
	AllowEgress []netip.Prefix
	// MayWrite gives each shared runner a claim, as a ClaimSize does.
	MayWrite bool

	ClaimSize  resource.Quantity
	ClaimClass string
	// PullSecrets name Secrets of the manager's namespace.
	PullSecrets []string
	// UndoNamespace holds the stand-ins, and nothing else.
	UndoNamespace string
}

// BindFlags adds the flags that concern only pods.
func (o *Options) BindFlags(flags *flag.FlagSet) {
	flags.Func("runner-claim-size", "let applications write files, on a claim of this `size` for each runner; "+defaultClaimSize+" with --state-dir", func(text string) (err error) {
		o.ClaimSize, err = resource.ParseQuantity(text)
		if err == nil && o.ClaimSize.Sign() <= 0 {
			return errors.New("it must be positive")
		}
		return err
	})
	flags.StringVar(&o.ClaimClass, "runner-claim-class", "", "the StorageClass of those claims; by default the cluster's")
	flags.Func("runner-pull-secrets", "`names` of pull secrets in the manager's namespace, to copy into every namespace that has a runner", func(text string) error {
		for name := range strings.SplitSeq(text, ",") {
			if validation.IsDNS1123Subdomain(name) != nil {
				return fmt.Errorf("%q is not the name of a Secret", name)
			}
			o.PullSecrets = append(o.PullSecrets, name)
		}
		return nil
	})
	flags.StringVar(&o.UndoNamespace, "undo-namespace", defaultUndoNamespace, "where the actions of a namespace that is being deleted are undone")
}

func (o *Options) undoNamespace() string { return cmp.Or(o.UndoNamespace, defaultUndoNamespace) }

func (o *Options) identify(key fleet.Key) pods.Identity { return pods.Identify(key, o.undoNamespace()) }

func (o *Options) givesClaims() bool { return o.MayWrite || !o.ClaimSize.IsZero() }

func (o *Options) claimSize() resource.Quantity {
	if o.ClaimSize.IsZero() {
		return resource.MustParse(defaultClaimSize)
	}
	return o.ClaimSize
}
