package httpserver

import (
	"cmp"
	"context"
	"fmt"
	"log/slog"
	"math"
	"net"
	"sync"

	"github.com/telo-operator/telo-operator/effects"
	"github.com/telo-operator/telo-operator/kernel"
	"github.com/telo-operator/telo-operator/kernel/logging"
	"github.com/telo-operator/telo-operator/kernel/value"
)

type serverConfig struct {
	socketConfig
	BaseURL               string `telo:"baseUrl"`
	TrustForwardedHeaders bool
	TrustProxy            any
	OpenAPI               *value.Map `telo:"openapi"`
	Mounts                []mountConfig
	ContentTypeParsers    []parserConfig
	CORS                  *corsConfig `telo:"cors"`
	NotFoundHandler       *value.Map
}

type mountConfig struct {
	Path    string
	Mount   *kernel.Ref
	When    *bool
	Logging struct{ Level *logging.Level }
}

type server struct {
	serverConfig
	r      *kernel.Resource
	socket socket
	// proxies is how many hops of X-Forwarded-For are believed.
	proxies  int
	parsers  parsers
	cors     *cors
	notFound *operation
	buffers  sync.Pool
	clients  *clientShare

	// Init builds the rest, which is fixed from then on.
	router router
	// documented holds the routes of APIs, in the order written.
	documented []documentedRoute
	log        *accessLog
}

func newServer(ctx context.Context, r *kernel.Resource, config serverConfig) (_ kernel.Instance, err error) {
	s := &server{serverConfig: config, r: r, proxies: config.trustedProxies(), parsers: newParsers(config.ContentTypeParsers)}
	s.clients = clientShareOf(r)
	s.buffers.New = func() any { return new([]byte) }
	if s.socket, err = config.resolve(r); err != nil {
		return nil, err
	}
	if s.cors, err = newCORS(config.CORS); err != nil {
		return nil, err
	}
	if config.NotFoundHandler != nil {
		if s.notFound, err = newFallback(ctx, r, config.NotFoundHandler); err != nil {
			return nil, fmt.Errorf("notFoundHandler: %w", err)
		}
	}
	return s, nil
}

func (c serverConfig) trustedProxies() int {
	if hops, counted := value.AsInt(c.TrustProxy); counted {
		return int(max(hops, 0))
	}
	if all, given := c.TrustProxy.(bool); all || !given && c.TrustForwardedHeaders {
		return math.MaxInt
	}
	return 0
}

func (s *server) Init(ctx context.Context) error {
	s.router, s.documented, s.log = router{}, nil, newAccessLog(s.r)
	for _, entry := range s.Mounts {
		prefix := mountPrefix(entry.Path)
		if entry.When != nil && !*entry.When {
			s.log.event(ctx, slog.LevelDebug, "http.server.mount.excluded", "Left a mount out", value.MapOf("http.route", entry.Path))
			continue
		}
		mounted, err := kernel.As[mount](entry.Mount)
		if err != nil {
			return err
		}
		if err := mounted.attach(s, prefix); err != nil {
			return fmt.Errorf("cannot mount '%s': %w", entry.Mount.Name(), err)
		}
		if level := entry.Logging.Level; level != nil {
			s.log.setFloor(prefix, slog.Level(*level))
		}
	}
	if s.OpenAPI != nil && s.r.Predates(referenceIsAMount) {
		return (&reference{implied: true}).attach(s, "/reference")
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
	return s.r.SetStatus(value.MapOf("localUrl", s.socket.localURL("http")))
}

// serve answers on the socket until the returned inverse has drained it.
func (s *server) serve(ctx context.Context, socket net.Listener) effects.Inverse {
	address := value.MapOf("server.address", s.socket.Address, "server.port", int64(s.socket.Port))
	s.log.event(ctx, slog.LevelInfo, "http.server.started", "Listening", address.With("url.scheme", "http"))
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
	return value.MapOf("port", float64(s.socket.Port), "host", s.socket.Address, "baseUrl", cmp.Or(s.BaseURL, "http://"+s.socket.String()))
}
