package httpserver

import (
	"context"
	"fmt"
	"log/slog"
	"strings"

	"github.com/telo-operator/telo-operator/kernel"
	"github.com/telo-operator/telo-operator/kernel/logging"
	"github.com/telo-operator/telo-operator/kernel/value"
)

// mount is the instance of a Telo.Mount. Several servers may attach one, each more than once.
type mount interface {
	attach(at *mountPoint) error
}

type mountConfig struct {
	Path    string
	Mount   *kernel.Ref
	When    *bool
	Guard   *value.Map
	Logging struct{ Level *logging.Level }
}

// mountPoint is one entry of a server's `mounts`. It is the only way for a mount to add a route, so that
// none escapes the entry's guard.
type mountPoint struct {
	server *server
	name   string
	// prefix is empty, or starts with a slash and ends without.
	prefix string
	guard  *guard
	sites  []*site
}

func (s *server) attach(ctx context.Context, entry mountConfig) error {
	if isOff(entry.When) {
		s.log.event(ctx, slog.LevelDebug, "http.server.mount.excluded", "Left a mount out", value.MapOf("http.route", entry.Path))
		return nil
	}
	mounted, err := kernel.As[mount](entry.Mount)
	if err != nil {
		return err
	}
	at := &mountPoint{server: s, name: entry.Mount.Name(), prefix: mountPrefix(entry.Path), sites: []*site{s.site}}
	if at.guard, err = newGuard(ctx, s.r, entry.Guard); err == nil {
		err = mounted.attach(at)
	}
	if err != nil {
		return fmt.Errorf("cannot mount '%s': %w", at.name, err)
	}
	if level := entry.Logging.Level; level != nil {
		s.log.setFloor(at.prefix, slog.Level(*level))
	}
	return nil
}

// add adds a route under a path that has the prefix already.
func (at *mountPoint) add(method, path string, added route) error {
	added.mount, added.guard = at.name, at.guard
	for _, to := range at.sites {
		if err := to.router.add(method, path, added); err != nil {
			return err
		}
	}
	return nil
}

// addLiteral is add for a path in which no character is special.
func (at *mountPoint) addLiteral(method, path string, added route) error {
	added.mount, added.guard, added.pattern = at.name, at.guard, path
	for _, to := range at.sites {
		if err := to.router.insert(method, literalPattern(path), added); err != nil {
			return err
		}
	}
	return nil
}

// document puts a route into the server's OpenAPI document, if it has one.
func (at *mountPoint) document(route documentedRoute) {
	if at.server.OpenAPI != nil {
		for _, to := range at.sites {
			to.documented = append(to.documented, route)
		}
	}
}

// site holds the routes of a server.
type site struct {
	router router
	// documented holds the routes of APIs, in the order written.
	documented []documentedRoute
}

// mountPrefix returns a mount's path as it stands before those of its routes.
func mountPrefix(path string) string {
	return strings.TrimRight("/"+strings.TrimPrefix(path, "/"), "/")
}

func mountedPath(prefix, path string) string {
	if prefix != "" && path == "/" {
		return prefix
	}
	return prefix + path
}
