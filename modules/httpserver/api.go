package httpserver

import (
	"context"
	"fmt"
	"strings"

	"github.com/telo-operator/telo-operator/kernel"
	"github.com/telo-operator/telo-operator/kernel/fault"
	"github.com/telo-operator/telo-operator/kernel/value"
)

type api struct {
	kernel.NoInit
	operations []*operation
}

func newAPI(ctx context.Context, r *kernel.Resource, config struct{ Routes []*value.Map }) (kernel.Instance, error) {
	a := &api{operations: make([]*operation, len(config.Routes))}
	for i, written := range config.Routes {
		var err error
		if a.operations[i], err = newOperation(ctx, r, written, "handler"); err != nil {
			request := written.Map("request")
			err = fmt.Errorf("%s %s: %w", request.Text("method"), request.Text("path"), err)
			return nil, fault.Locate(err, "", r.Declaration().Node.Locate("routes", fmt.Sprint(i)))
		}
	}
	return a, nil
}

func (a *api) attach(s *server, prefix string) error {
	for _, op := range a.operations {
		request := op.written.Map("request")
		method, path := request.Text("method"), mountedPath(prefix, request.Text("path"))
		if err := s.router.add(method, path, route{serve: op.serve, intake: op.intake}); err != nil {
			return err
		}
		if s.OpenAPI != nil {
			s.documented = append(s.documented, documentedRoute{method: method, path: path, operation: op})
		}
	}
	return nil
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
