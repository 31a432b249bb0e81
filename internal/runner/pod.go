package runner

import (
	"net/netip"
	"strings"
)

// What a runner's pod and its process agree on.
const (
	// ProbePort serves the paths below, and ControlPort the manager. No application gets either.
	ProbePort   = 9464
	ControlPort = 9465

	LivePath    = "/healthz"
	ReadyPath   = "/readyz"
	MetricsPath = "/metrics"

	// ClaimPrefix begins the location of files that lie on a PersistentVolumeClaim.
	ClaimPrefix = "pvc/"
)

// Prefixes is a flag.Value for lists of CIDRs, separated by commas. The manager hands its own on to runners.
type Prefixes []netip.Prefix

func (p *Prefixes) Set(list string) error {
	for cidr := range strings.SplitSeq(list, ",") {
		prefix, err := netip.ParsePrefix(strings.TrimSpace(cidr))
		if err != nil {
			return err
		}
		*p = append(*p, prefix)
	}
	return nil
}

func (p *Prefixes) String() string {
	var cidrs []string
	for _, prefix := range *p {
		cidrs = append(cidrs, prefix.String())
	}
	return strings.Join(cidrs, ",")
}
