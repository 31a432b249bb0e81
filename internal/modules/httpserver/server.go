package httpserver

import (
	"cmp"
	"context"
	"crypto/tls"
	"fmt"
	"log/slog"
	"math"
	"net"
	"sync"

	"github.com/telo-operator/telo-operator/effects"
	"github.com/telo-operator/telo-operator/kernel"
	"github.com/telo-operator/telo-operator/kernel/value"
)

type serverConfig struct {
	socketConfig
	proxyConfig
	TLS                        *tlsConfig `telo:"tls"`
	ForwardedClientCertificate *forwardedCertificate
	BaseURL                    string     `telo:"baseUrl"`
	OpenAPI                    *value.Map `telo:"openapi"`
	Mounts                     []mountConfig
	UnknownHosts               string
	ContentTypeParsers         []parserConfig
	MaxBodyBytes               int64
	CORS                       *corsConfig `telo:"cors"`
	NotFoundHandler            *value.Map
}

type proxyConfig struct {
	TrustForwardedHeaders bool
	TrustProxy            any
}

type server struct {
	serverConfig
	manners
	r      *kernel.Resource
	socket socket
	// tls is nil for plain HTTP.
	tls *tls.Config
	// proxies is how many hops of X-Forwarded-For are believed.
	proxies   int
	parsers   parsers
	cors      *cors
	notFound  *operation
	catches   *catcher
	languages languages
	buffers   sync.Pool
	clients   *clientShare

	// Init builds the rest, which is fixed from then on.
	hosts hosts
	log   *accessLog
}

func newServer(ctx context.Context, r *kernel.Resource, config serverConfig) (_ kernel.Instance, err error) {
	s := &server{serverConfig: config, manners: mannersOf(r.Declaration()), r: r, proxies: config.trustedProxies(), parsers: newParsers(config.ContentTypeParsers)}
	s.clients, s.languages = clientShareOf(r), newLanguages(r)
	s.buffers.New = func() any { return new([]byte) }
	if s.ForwardedClientCertificate != nil && s.proxies == 0 {
		return nil, errUntrustedCertificate
	}
	if i, err := checkMountsAccess(r.Config().List("mounts")); err != nil {
		return nil, fmt.Errorf("mounts[%d]: %w", i, err)
	}
	if rejectsEveryName(r.Config()) {
		return nil, errNoHostnames
	}
	if s.socket, err = config.resolve(r); err != nil {
		return nil, err
	}
	if s.tls, err = config.TLS.load(r.Host().Disk); err != nil {
		return nil, err
	}
	if s.cors, err = newCORS(config.CORS); err != nil {
		return nil, err
	}
	if s.catches, err = newCatcher(ctx, r, r.Config()); err != nil {
		return nil, err
	}
	if config.NotFoundHandler != nil {
		if s.notFound, err = newFallback(ctx, r, config.NotFoundHandler); err != nil {
			return nil, fmt.Errorf("notFoundHandler: %w", err)
		}
	}
	return s, nil
}

func (c proxyConfig) trustedProxies() int {
	if hops, counted := value.AsInt(c.TrustProxy); counted {
		return int(max(hops, 0))
	}
	if all, given := c.TrustProxy.(bool); all || !given && c.TrustForwardedHeaders {
		return math.MaxInt
	}
	return 0
}

func (s *server) Init(ctx context.Context) error {
	s.hosts, s.log = newHosts(), newAccessLog(s.r)
	for _, entry := range s.Mounts {
		if err := s.attach(ctx, entry); err != nil {
			return err
		}
	}
	if s.OpenAPI != nil && s.r.Predates(referenceIsAMount) {
		return (&reference{implied: true}).attach(&mountPoint{server: s, prefix: "/reference", sites: []*site{s.hosts.general, s.hosts.unclaimed}})
	}
	return nil
}

func (s *server) Run(ctx context.Context) error {
	if _, err := s.r.Effect(ctx, "hold", s.r.Hold); err != nil {
		return err
	}
	address := s.socket.String()
	_, err := s.r.Effect(ctx, "listener on "+address, func(ctx context.Context) (effects.Inverse, error) {
		socket, err := s.r.Host().Network.Listen(ctx, "tcp", address)
		if err != nil {
			return nil, err
		}
		return s.serve(ctx, socket), nil
	})
	if err != nil {
		return err
	}
	var local *value.URL
	if err := value.Decode(s.socket.localURL(s.scheme()), &local); err != nil {
		return fmt.Errorf("the address %s makes no URL: %w", address, err)
	}
	return s.r.SetStatus(value.MapOf("localUrl", local))
}

// serve answers on the socket until the returned inverse has drained it.
func (s *server) serve(ctx context.Context, socket net.Listener) effects.Inverse {
	address := value.MapOf("server.address", s.socket.Address, "server.port", int64(s.socket.Port))
	s.log.event(ctx, slog.LevelInfo, "http.server.started", "Listening", address.With("url.scheme", s.scheme()))
	open := listen(s, socket) //nolint:contextcheck // Requests belong to the resource, not to this run.
	s.r.Emit("Listening", s.listeningEvent())
	return func(ctx context.Context) error {
		open.drain(ctx)
		s.log.event(ctx, slog.LevelInfo, "http.server.stopped", "Stopped listening", address)
		return nil
	}
}

func (s *server) listeningEvent() *value.Map {
	if s.r.Follows(listenBlock) {
		return value.MapOf("address", s.socket.Address, "port", float64(s.socket.Port))
	}
	return value.MapOf("port", float64(s.socket.Port), "host", s.socket.Address, "baseUrl", cmp.Or(s.BaseURL, s.scheme()+"://"+s.socket.String()))
}
