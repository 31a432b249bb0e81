package httpserver

import (
	"cmp"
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
	Path                                             string
	Hostnames                                        []*kernel.Ref
	Mount                                            *kernel.Ref
	When                                             *bool
	Guard                                            *value.Map
	Authentication, Authorization, ProtectedResource *value.Map
	Logging                                          struct{ Level *logging.Level }
}

// mountPoint is one entry of a server's `mounts`. It is the only way for a mount to add a route, so that
// none escapes the entry's access rules, its guard or its hostnames.
type mountPoint struct {
	server *server
	name   string
	// prefix is empty, or starts with a slash and ends without.
	prefix string
	guard  *guard
	sites  []*site
	rules  accessRules
	// access is what the rules come to for a route that has none of its own.
	access *access
	// protected is `protectedResource`, or nil.
	protected *value.Map
	// publicOrigin is empty unless the mount has a public URL.
	publicOrigin string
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
	at, err := s.mountPointOf(ctx, entry)
	if err == nil {
		err = mounted.attach(at)
	}
	if err != nil {
		return fmt.Errorf("cannot mount '%s': %w", entry.Mount.Name(), err)
	}
	if level := entry.Logging.Level; level != nil {
		s.log.setFloor(at.prefix, slog.Level(*level))
	}
	return nil
}

func (s *server) mountPointOf(ctx context.Context, entry mountConfig) (_ *mountPoint, err error) {
	at := &mountPoint{server: s, name: entry.Mount.Name(), prefix: mountPrefix(entry.Path)}
	if at.sites, err = s.sitesOf(entry.Hostnames); err != nil {
		return nil, fmt.Errorf("hostnames: %w", err)
	}
	if at.guard, err = newGuard(ctx, s.r, entry.Guard); err != nil {
		return nil, err
	}
	if at.rules, err = newAccessRules(s.r, entry.Authentication, entry.Authorization); err != nil {
		return nil, err
	}
	if at.access, err = at.accessTo(nil); err != nil {
		return nil, err
	}
	at.protected, at.publicOrigin = entry.ProtectedResource, publicOrigin(entry.Hostnames)
	if at.protected != nil {
		err = at.addMetadata()
	}
	return at, err
}

// add adds a route under a path that has the prefix already.
func (at *mountPoint) add(method, path string, added route) error {
	added.mount, added.guard, added.access = at.name, at.guard, cmp.Or(added.access, at.access)
	for _, to := range at.sites {
		if err := to.router.add(method, path, added); err != nil {
			return err
		}
	}
	return nil
}

// addLiteral is add for a path in which no character is special.
func (at *mountPoint) addLiteral(method, path string, added route) error {
	added.mount, added.guard, added.access, added.pattern = at.name, at.guard, at.access, path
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
