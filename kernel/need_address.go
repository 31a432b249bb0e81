package kernel

import (
	"cmp"
	"fmt"
	"net/url"
	"slices"
	"strings"

	"github.com/telo-operator/telo-operator/internal/kernel/lazy"
	"github.com/telo-operator/telo-operator/kernel/fault"
	"github.com/telo-operator/telo-operator/kernel/program"
	"github.com/telo-operator/telo-operator/kernel/value"
)

var (
	originTemplate = lazy.Regexp(`^https?://([A-Za-z0-9.-]|\{port\}|\{label\})+(:([0-9]+|\{port\}))?$`)
	firstLabel     = lazy.Regexp(`^https?://[A-Za-z0-9]([A-Za-z0-9-]{0,61}[A-Za-z0-9])?([.:]|$)`)
)

// addressOf derives a Telo.PublicUrl from the host's templates, or returns "" if they give none. The main
// template may give several needs the same address. The one that is marked `primary` then gets it, and the
// others get theirs from the secondary template, which includes the need's name.
func (in *inputResolver) addressOf(declared program.OpenNeed, open []program.OpenNeed) (string, error) {
	for variable, wantsLabel := range map[string]bool{mainTemplate: false, secondaryTemplate: true} {
		if template := in.host.Env[variable]; template != "" && (!originTemplate().MatchString(template) || strings.Contains(template, "{label}") != wantsLabel) {
			return "", fault.New(hostValueInvalid, "%s must be an http or https origin, which may hold {port}; only the secondary template holds {label}, and must", variable)
		}
	}
	fill := func(variable string, need program.OpenNeed) string {
		port, _ := value.Text(in.ports.At(need.Given.Need.Parameters.Text("port")))
		label := strings.ReplaceAll(strings.ToLower(need.Name), "_", "-")
		return strings.NewReplacer("{port}", port, "{label}", label).Replace(in.host.Env[variable])
	}
	base := fill(mainTemplate, declared)
	isShared := slices.ContainsFunc(ofType(open, program.PublicURL), func(other program.OpenNeed) bool {
		return other.Path != declared.Path && fill(mainTemplate, other) == base
	})
	if base == "" || !isShared || declared.Given.Need.Parameters.At("primary") == true {
		return base, nil
	}
	derived := fill(secondaryTemplate, declared)
	if derived != "" && !firstLabel().MatchString(derived) {
		return "", fault.New(hostValueInvalid, "%s gives the need '%s' a host name whose first label is too long, or starts or ends with a hyphen", secondaryTemplate, declared.Path)
	}
	return derived, nil
}

// checkAddresses refuses two addresses that no proxy could tell apart: one host on one of the
// application's ports, or on one public port.
func (in *inputResolver) checkAddresses(open []program.OpenNeed) error {
	taken := map[string]*Need{}
	for _, declared := range slices.Concat(ofType(open, program.PublicURL), ofType(open, program.PublicHostPattern)) {
		need := in.needs[declared.Path]
		if need == nil || in.host.Rehearsal != nil {
			continue
		}
		text, _ := value.Text(need.Fields.Values()[0])
		address, err := url.Parse(text)
		if err != nil || address.Hostname() == "" || strings.TrimSuffix(text, "/") != address.Scheme+"://"+address.Host {
			return fault.New(fault.ManifestInvalid, "the need '%s', from %s, must be an origin such as https://example.com, without a user, a path or a query", declared.Path, need.source)
		}
		host := strings.ToLower(address.Hostname())
		public := cmp.Or(address.Port(), map[string]string{"http": "80", "https": "443"}[address.Scheme])
		for _, route := range []string{fmt.Sprint(host, " to ", need.port), host + ":" + public} {
			if other := taken[route]; other != nil {
				return fault.New("ERR_NEED_PUBLIC_URL_COLLISION", "the needs '%s' (port %d) and '%s' (port %d) both have the host %s, so their requests cannot be told apart",
					other.path, other.port, need.path, need.port, host)
			}
			taken[route] = need
		}
	}
	return nil
}
