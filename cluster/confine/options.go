package confine

import (
	"flag"
	"net/netip"
	"strings"
)

// Options relax the confinement. The zero value is the strictest.
type Options struct {
	// StateDir is a persistent folder for applications' files.
	StateDir string
	// AllowScripts permits JavaScript and Starlark.
	AllowScripts bool
	// AllowEgress lists addresses that may be dialled although they are refused by default.
	AllowEgress []netip.Prefix
	// IgnoreNetworkPolicies permits the network in a namespace that has a NetworkPolicy.
	IgnoreNetworkPolicies bool
}

// BindFlags adds a flag for each option.
func (o *Options) BindFlags(flags *flag.FlagSet) {
	flags.StringVar(&o.StateDir, "state-dir", "",
		"A persistent `folder` for the files of shared applications. Without it they cannot write any. It means one replica.")
	flags.BoolVar(&o.AllowScripts, "allow-scripts", false,
		"Let shared applications run JavaScript and Starlark, whose memory cannot be bounded.")
	flags.BoolVar(&o.IgnoreNetworkPolicies, "ignore-network-policies", false,
		"Let shared applications listen and dial although their namespace has a NetworkPolicy, which cannot apply to them.")
	flags.Func("allow-egress",
		"Comma-separated `CIDRs` that shared applications may dial although they are loopback, link-local or the manager's own.", o.allowEgress)
}

func (o *Options) allowEgress(list string) error {
	for cidr := range strings.SplitSeq(list, ",") {
		prefix, err := netip.ParsePrefix(strings.TrimSpace(cidr))
		if err != nil {
			return err
		}
		o.AllowEgress = append(o.AllowEgress, prefix)
	}
	return nil
}
