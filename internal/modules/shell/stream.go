package shell

import (
	"context"
	"errors"
	"io"
	"io/fs"

	"github.com/telo-operator/telo-operator/kernel/value"
)

// records is the output of a CommandStream.
type records struct {
	// chunks has no buffer, so the program goes only as fast as it is read. It is nil before the start.
	chunks chan *value.Map
	// last is set before chunks is closed, and cleared once it has been read.
	last *value.Map
}

func (h *localHost) stream(_ context.Context, c command) (any, error) {
	// The stream outlives the call that returns it, and ends with its reader or with the host.
	open, release := context.WithCancel(context.Background())
	var r records
	next := func(ctx context.Context) (any, error) {
		if r.chunks == nil {
			r.chunks = make(chan *value.Map)
			go r.produce(open, h, c)
		}
		return r.next(ctx)
	}
	return value.MapOf("output", value.NewStream(next, release)), nil
}

func (r *records) produce(ctx context.Context, h *localHost, c command) {
	defer close(r.chunks)
	ended, err := h.run(ctx, c, func(ctx context.Context, source, chunk string) error {
		select {
		case r.chunks <- value.MapOf("type", source, "chunk", textOrBytes(chunk)):
			return nil
		case <-ctx.Done():
			return context.Cause(ctx)
		}
	})
	switch {
	case err != nil:
		r.last = value.MapOf("type", "error", "error", value.MapOf("message", h.resource.Secrets().Text(err.Error()), "code", codeOf(err)))
	case ended.signal != "":
		r.last = value.MapOf("type", "exit", "exitCode", float64(ended.code), "signal", ended.signal)
	default:
		r.last = value.MapOf("type", "exit", "exitCode", float64(ended.code), "signal", nil)
	}
}

func (r *records) next(ctx context.Context) (any, error) {
	select {
	case record, more := <-r.chunks:
		if !more {
			record, r.last = r.last, nil
		}
		if record == nil {
			return nil, io.EOF
		}
		return record, nil
	case <-ctx.Done():
		return nil, context.Cause(ctx)
	}
}

func codeOf(err error) string {
	switch {
	case errors.Is(err, errTimedOut):
		return "ETIMEDOUT"
	case errors.Is(err, errTornDown), errors.Is(err, context.Canceled):
		return "ECANCELLED"
	case isMissing(err):
		return "ENOENT"
	case errors.Is(err, fs.ErrPermission):
		return "EACCES"
	}
	return "EIO"
}
