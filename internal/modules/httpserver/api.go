package httpserver

import (
	"context"
	"fmt"

	"github.com/telo-operator/telo-operator/kernel"
	"github.com/telo-operator/telo-operator/kernel/fault"
	"github.com/telo-operator/telo-operator/kernel/value"
)

type api struct {
	kernel.NoInit
	operations []*operation
}

func newAPI(ctx context.Context, r *kernel.Resource, config struct{ Routes []*value.Map }) (kernel.Instance, error) {
	shared, err := newCatcher(ctx, r, r.Config())
	if err != nil {
		return nil, err
	}
	a := &api{operations: make([]*operation, len(config.Routes))}
	for i, written := range config.Routes {
		if a.operations[i], err = newOperation(ctx, r, written, "handler"); err != nil {
			request := written.Map("request")
			err = fmt.Errorf("%s %s: %w", request.Text("method"), request.Text("path"), err)
			return nil, fault.Locate(err, "", r.Declaration().Node.Locate("routes", fmt.Sprint(i)))
		}
		a.operations[i].shared = shared
	}
	return a, nil
}

func (a *api) attach(at *mountPoint) error {
	for _, op := range a.operations {
		request := op.written.Map("request")
		method, path := request.Text("method"), mountedPath(at.prefix, request.Text("path"))
		access, err := at.accessTo(op)
		if err != nil {
			return fmt.Errorf("%s %s: %w", method, path, err)
		}
		if err := at.add(method, path, route{serve: op.serve, intake: op.intake, access: access}); err != nil {
			return err
		}
		at.document(documentedRoute{method: method, path: path, operation: op, access: access})
	}
	return nil
}
