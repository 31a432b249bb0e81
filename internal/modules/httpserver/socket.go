package httpserver

import (
	"cmp"
	"errors"
	"net"
	"strconv"
	"strings"

	"github.com/telo-operator/telo-operator/kernel"
	"github.com/telo-operator/telo-operator/kernel/fault"
	"github.com/telo-operator/telo-operator/kernel/value"
)

// socketConfig has both spellings of where a server listens.
type socketConfig struct {
	Listen socket
	Host   string
	Port   int
}

// socket is where a server listens, as the manifest has it. The host may map it.
type socket struct {
	Address string
	Port    int
}

func (c socketConfig) resolve(r *kernel.Resource) (socket, error) {
	if _, err := misplacedSocketField(r.Config(), r.Follows(listenBlock)); err != nil {
		return socket{}, err
	}
	resolved := socket{Address: cmp.Or(c.Listen.Address, c.Host, "0.0.0.0"), Port: cmp.Or(c.Listen.Port, c.Port)}
	if resolved.Port == 0 {
		return socket{}, errors.New("`port` is null: give it a default")
	}
	return resolved, nil
}

// misplacedSocketField finds the older spelling beside `listen`, or in a version that has dropped it.
func misplacedSocketField(config *value.Map, isDropped bool) (field string, _ error) {
	for _, field := range []string{"port", "host"} {
		if config.Has(field) && (isDropped || config.Has("listen")) {
			return field, fault.New("ERR_HTTP_SERVER_LISTEN_MOVED", "`port` is now `listen.port`, and `host` is `listen.address`: move `%s` there", field)
		}
	}
	return "", nil
}

func (s socket) String() string { return net.JoinHostPort(s.Address, strconv.Itoa(s.Port)) }

// localURL is where a program on the same machine reaches the socket.
func (s socket) localURL(scheme string) string {
	// A URL has no place for the zone of an IPv6 address.
	s.Address, _, _ = strings.Cut(s.Address, "%")
	if net.ParseIP(s.Address).IsUnspecified() {
		s.Address = "localhost"
	}
	return scheme + "://" + s.String()
}
