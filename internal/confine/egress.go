package confine

import (
	"fmt"
	"net"
	"net/netip"
	"slices"
)

var (
	thisNetwork = netip.MustParsePrefix("0.0.0.0/8")
	// nat64 addresses end in the IPv4 address that a gateway forwards to.
	nat64 = netip.MustParsePrefix("64:ff9b::/96")
	// metadataServices are those of the clouds that keep theirs outside the link-local ranges.
	metadataServices = []netip.Addr{
		netip.MustParseAddr("100.100.100.200"),
		netip.MustParseAddr("fd00:ec2::254"),
		netip.MustParseAddr("fd00:ec2::23"),
		netip.MustParseAddr("fd20:ce::254"),
	}
)

// egressPolicy refuses the addresses at which a caller would reach its siblings from within, or pass for its node.
type egressPolicy struct {
	own     []netip.Addr
	allowed []netip.Prefix
}

func (p egressPolicy) check(address netip.Addr) error {
	address = address.Unmap().WithZone("")
	what := p.classify(address)
	if what == "" || slices.ContainsFunc(p.allowed, func(allowed netip.Prefix) bool { return allowed.Contains(address) }) {
		return nil
	}
	return refusal(fmt.Sprintf("a shared application may not dial %s, which is %s; %s, or start the manager with --allow-egress=%s",
		address, what, useDedicated, netip.PrefixFrom(address, address.BitLen())))
}

// classify says what a refused address is, and nothing of any other.
func (p egressPolicy) classify(address netip.Addr) string {
	switch {
	case address.IsLoopback(), address.IsUnspecified(), thisNetwork.Contains(address):
		return "the runner's loopback"
	case slices.Contains(p.own, address):
		return "the runner's own address"
	case address.IsLinkLocalUnicast():
		return "link-local"
	case slices.Contains(metadataServices, address):
		return "a cloud's metadata service"
	case !address.IsGlobalUnicast():
		return "not the address of one host"
	case nat64.Contains(address):
		return p.classify(netip.AddrFrom4([4]byte(address.AsSlice()[12:])))
	}
	return ""
}

func ownAddresses() ([]netip.Addr, error) {
	assigned, err := net.InterfaceAddrs()
	var own []netip.Addr
	for _, address := range assigned {
		if prefix, err := netip.ParsePrefix(address.String()); err == nil {
			own = append(own, prefix.Addr().Unmap())
		}
	}
	return own, err
}
