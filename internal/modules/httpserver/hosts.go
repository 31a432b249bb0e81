package httpserver

import (
	"fmt"
	"net/http"
	"net/netip"
	"net/url"
	"slices"
	"strings"

	"github.com/telo-operator/telo-operator/internal/modules/httpdispatch"
	"github.com/telo-operator/telo-operator/kernel"
	"github.com/telo-operator/telo-operator/kernel/fault"
	"github.com/telo-operator/telo-operator/kernel/value"
)

// site holds the routes of the mounts that compete by path: those of one host, of one pattern, or of no host.
type site struct {
	router router
	// documented holds the routes of APIs, in the order written.
	documented []documentedRoute
}

func newSite() *site { return &site{router: router{}} }

// hosts holds a server's sites. A request tries that of its own host, then those of the patterns that
// match it, and last the mounts that name no host. The first to have a route for it answers.
type hosts struct {
	exact map[string]*site
	// patterns has the longest suffix first.
	patterns []patternSite
	general  *site
	// unclaimed stands in for general when no entry matches the host. It has the same routes, and those of
	// the mounts that take customers' domains.
	unclaimed *site
}

type patternSite struct {
	// suffix is what follows the pattern's star.
	suffix string
	*site
}

func newHosts() hosts {
	return hosts{exact: map[string]*site{}, general: newSite(), unclaimed: newSite()}
}

// areNamed reports whether any mount has `hostnames`.
func (h *hosts) areNamed() bool { return len(h.exact)+len(h.patterns) > 0 }

// matches lets `*.a.test` stand for any labels, and `*-a.test` for the start of one.
func (p patternSite) matches(host string) bool {
	start, hasSuffix := strings.CutSuffix(host, p.suffix)
	return hasSuffix && start != "" && (p.suffix[0] == '.' || !strings.Contains(start, "."))
}

// claiming returns the sites whose entries match a host, in order of precedence.
func (h *hosts) claiming(host string) (sites []*site) {
	if own := h.exact[host]; own != nil {
		sites = append(sites, own)
	}
	for _, p := range h.patterns {
		if p.matches(host) {
			sites = append(sites, p.site)
		}
	}
	return sites
}

// serving returns all the sites that a host reaches.
func (h *hosts) serving(host string) []*site {
	if claimed := h.claiming(host); claimed != nil {
		return append(claimed, h.general)
	}
	return []*site{h.unclaimed}
}

// findRoute matches the request.
func (x *exchange) findRoute() (*route, []string) {
	h := &x.server.hosts
	if !h.areNamed() {
		return h.unclaimed.router.find(x.request.Method, x.path)
	}
	for _, s := range h.serving(x.host()) {
		if found, params := s.router.find(x.request.Method, x.path); found != nil {
			return found, params
		}
	}
	return nil, nil
}

// documented returns the routes that a host reaches.
func (h *hosts) documented(host string) (routes []documentedRoute) {
	for _, s := range h.serving(host) {
		preferred := routes
		for _, route := range s.documented {
			if !slices.ContainsFunc(preferred, route.isHiddenBy) {
				routes = append(routes, route)
			}
		}
	}
	return routes
}

func (route documentedRoute) isHiddenBy(other documentedRoute) bool {
	return route.method == other.method && colonForm(route.path) == colonForm(other.path)
}

// sitesOf returns the sites that a mount's routes go into.
func (s *server) sitesOf(hostnames []*kernel.Ref) (sites []*site, _ error) {
	switch {
	case len(hostnames) > 0:
	case slices.ContainsFunc(s.Mounts, func(m mountConfig) bool { return len(m.Hostnames) > 0 }):
		return []*site{s.hosts.general, s.hosts.unclaimed}, nil
	default:
		return []*site{s.hosts.unclaimed}, nil
	}
	add := func(added *site) {
		if !slices.Contains(sites, added) {
			sites = append(sites, added)
		}
	}
	for _, ref := range hostnames {
		host, takesOthers, err := s.hostOf(ref)
		if err != nil {
			return nil, err
		}
		add(s.hosts.siteNamed(host))
		if takesOthers {
			add(s.hosts.unclaimed)
		}
	}
	return sites, nil
}

// hostOf returns the host or the pattern of an address need, and whether customers' domains come with it.
func (s *server) hostOf(ref *kernel.Ref) (host string, takesOthers bool, _ error) {
	need, err := kernel.As[*kernel.Need](ref)
	if err != nil {
		return "", false, err
	}
	takesOthers = need.Parameters.At("customDomains") == true
	switch {
	case need.Port() != s.socket.Port:
		return "", false, fault.New("ERR_HOSTNAMES_PORT_MISMATCH", "'%s' is routed to port %d, and this server listens on %d", ref.Name(), need.Port(), s.socket.Port)
	case takesOthers && s.UnknownHosts == "reject":
		return "", false, fault.New("ERR_HTTP_UNKNOWN_HOSTS_CUSTOM_DOMAINS", "'%s' has `customDomains`, which may be any host, so `unknownHosts` cannot be `reject`", ref.Name())
	}
	var fields struct {
		URL     string `telo:"url"`
		Pattern string
	}
	if err := value.Decode(need.Fields, &fields); err != nil {
		return "", false, err
	}
	origin, err := url.Parse(fields.URL + fields.Pattern)
	if err != nil {
		return "", false, fmt.Errorf("'%s' is no origin", ref.Name())
	}
	return bareHost(origin.Host), takesOthers, nil
}

func (h *hosts) siteNamed(host string) *site {
	suffix, isPattern := strings.CutPrefix(host, "*")
	if !isPattern {
		if h.exact[host] == nil {
			h.exact[host] = newSite()
		}
		return h.exact[host]
	}
	if known := slices.IndexFunc(h.patterns, func(p patternSite) bool { return p.suffix == suffix }); known >= 0 {
		return h.patterns[known].site
	}
	added := newSite()
	h.patterns = append(h.patterns, patternSite{suffix, added})
	slices.SortStableFunc(h.patterns, func(a, b patternSite) int { return len(b.suffix) - len(a.suffix) })
	return added
}

var errNoHostnames = fault.New("ERR_HTTP_UNKNOWN_HOSTS_NO_HOSTNAMES", "`unknownHosts: reject` would refuse every name, because no mount has `hostnames`")

// rejectsEveryName takes a configuration that may still hold expressions.
func rejectsEveryName(config *value.Map) bool {
	mayNameHosts := func(entry any) bool {
		fields, isWritten := entry.(*value.Map)
		return !isWritten || fields.Has("hostnames")
	}
	mounts, isWritten := config.At("mounts").([]any)
	return config.At("unknownHosts") == "reject" && isWritten && !slices.ContainsFunc(mounts, mayNameHosts)
}

// hostNotServed is the error for a request to a host that no mount names.
type hostNotServed struct{ host string }

// checkHost never refuses an IP address, to which probes are sent.
func (x *exchange) checkHost() error {
	if x.server.UnknownHosts != "reject" {
		return nil
	}
	host := x.host()
	if _, err := netip.ParseAddr(strings.Trim(host, "[]")); err != nil && x.server.hosts.claiming(host) == nil {
		return &hostNotServed{host}
	}
	return nil
}

func (h *hostNotServed) Error() string { return "No mount answers the host " + h.host }

func (h *hostNotServed) response(x *exchange) httpdispatch.Response {
	return x.coded(http.StatusMisdirectedRequest, fault.Throw("ERR_HOST_NOT_SERVED", "%s", h.Error()).WithData(value.MapOf("host", h.host)))
}
