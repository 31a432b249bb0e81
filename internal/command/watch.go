package command

import (
	"context"
	"errors"
	"fmt"
	"io/fs"

	"github.com/telo-operator/telo-operator/internal/kernel/local"
	"github.com/telo-operator/telo-operator/internal/watch"
	"github.com/telo-operator/telo-operator/kernel"
)

// watch is `telo run --watch`. It ends only when it is interrupted, or the application has shown its help.
func (s *session) watch(ctx context.Context, path string, args []string, with compiler) {
	ctx, stop := context.WithCancel(ctx)
	defer stop()
	// One browser for all revisions opens each page once.
	browse := s.browse()
	watch.Run(ctx, watch.Options{
		WorkDir: s.workDir,
		Say: func(format string, args ...any) {
			s.stderr.printf("%s\n", s.stderr.paint(dim, "telo: "+printable(fmt.Sprintf(format, args...))))
		},
		Compile: func(ctx context.Context, files *watch.Files) watch.Build {
			// This follows the PATH itself, which may be gone for the moment.
			_, _ = fs.Stat(files, local.Source(s.workDir, path).Path)
			with.files = files
			return watchedBuild{session: s, path: path, applications: s.load(ctx, path, with), with: with, args: args, browse: browse, stop: stop}
		},
	})
}

// watchedBuild is the application as one edit has left it.
type watchedBuild struct {
	session      *session
	path         string
	applications []application
	with         compiler
	args         []string
	browse       func(url string)
	stop         func()
}

func (b watchedBuild) New(adapt func(kernel.Host) kernel.Host) (*kernel.App, error) {
	a, err := b.session.theOne(b.path, b.applications, b.session.verbose)
	if err != nil {
		return nil, err
	}
	host, err := b.session.hostFor(a, b.with, b.args)
	if err != nil {
		return nil, err
	}
	host.Browse = b.browse
	return b.session.runtime.New(a.Program, adapt(host))
}

func (b watchedBuild) ShowFailure(err error, report kernel.Report) {
	switch {
	case errors.Is(err, kernel.ErrHelpShown):
		b.stop()
	case !errors.Is(err, errReported):
		b.session.stderr.failures(failuresOf(err, report), b.applications[0])
	}
}
