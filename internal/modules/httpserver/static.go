package httpserver

import (
	"bytes"
	"cmp"
	"context"
	"crypto/sha256"
	"errors"
	"fmt"
	"io"
	"io/fs"
	"net/http"
	"path"
	"slices"
	"strings"
	"sync"

	"github.com/telo-operator/telo-operator/kernel"
)

// maxListedFiles bounds the routes that a folder adds.
const maxListedFiles = 10_000

type staticConfig struct {
	Root, Index string
	SpaFallback bool
	MaxAge      *int
	Immutable   bool
}

type static struct {
	kernel.NoInit
	staticConfig
	folder folder
	// digests holds the ETags of files that have no time, by name. Such files never change.
	digests sync.Map
}

func newStatic(_ context.Context, r *kernel.Resource, config staticConfig) (kernel.Instance, error) {
	root, err := folderAt(r, config.Root)
	if err != nil {
		return nil, fmt.Errorf("root: %w", err)
	}
	// The folder may be one that the application makes later.
	switch info, err := fs.Stat(root.files, root.root); {
	case errors.Is(err, fs.ErrPermission):
		return nil, fmt.Errorf("root: %w", err)
	case err != nil:
		r.Logger().Warn("The root of the static files does not exist", "root", config.Root)
	case !info.IsDir():
		return nil, fmt.Errorf("root: '%s' is a file, not a folder", config.Root)
	}
	return &static{staticConfig: config, folder: root}, nil
}

// cacheControl keeps a shared cache from handing to everybody what only some may get.
func (s *static) cacheControl(served *route) string {
	audience := "public"
	if served.access != nil || served.guard != nil {
		audience = "private"
	}
	switch {
	case s.MaxAge == nil && audience == "private":
		return audience
	case s.MaxAge == nil:
		return ""
	case s.Immutable:
		return fmt.Sprintf("%s, max-age=%d, immutable", audience, *s.MaxAge)
	}
	return fmt.Sprintf("%s, max-age=%d", audience, *s.MaxAge)
}

func (s *static) attach(at *mountPoint) error {
	err := at.add(http.MethodGet, at.prefix+"/*", route{yields: s.SpaFallback, serve: func(ctx context.Context, x *exchange) error {
		return s.serve(ctx, x, x.params[len(x.params)-1])
	}})
	if err != nil || !s.SpaFallback {
		return err
	}
	// The files of a single-page application win over an API's parameters, as in /app.js and /{code}.
	err = s.addFile(at, cmp.Or(at.prefix, "/"), "")
	for _, name := range append(s.folder.list(maxListedFiles), "") {
		err = errors.Join(err, s.addFile(at, at.prefix+"/"+name, name))
	}
	return err
}

func (s *static) addFile(at *mountPoint, target, name string) error {
	if at.leavesToInnerMount(target) {
		return nil
	}
	return at.addLiteral(http.MethodGet, target, route{yields: true, serve: func(ctx context.Context, x *exchange) error {
		return s.serve(ctx, x, name)
	}})
}

func (s *static) serve(ctx context.Context, x *exchange, name string) error {
	if slices.Contains(strings.Split(name, "/"), "..") {
		return &refusal{status: http.StatusForbidden, message: "The path leaves the folder"}
	}
	if x.server.hasRestrictedMount() && isSecondSpelling(x.path) {
		return serveNotFound(ctx, x)
	}
	if name == "" || strings.HasSuffix(name, "/") {
		name += s.Index
	}
	err := s.sendFile(x, name, s.cacheControl(x.route))
	if errors.Is(err, fs.ErrNotExist) && s.SpaFallback {
		// Unlike the file that was asked for, this answer may change with the next release.
		err = s.sendFile(x, s.Index, "")
	}
	if errors.Is(err, fs.ErrNotExist) {
		return serveNotFound(ctx, x)
	}
	return err
}

func (s *static) sendFile(x *exchange, name, cacheControl string) error {
	name = path.Clean("/" + name)[1:]
	file, info, err := s.folder.open(name)
	if err != nil {
		return err
	}
	var tag string
	content, err := x.seekable(file, info.Size())
	if err == nil {
		tag, err = s.entityTag(name, info, content)
	}
	if err != nil {
		_ = file.Close()
		return err
	}
	x.Header().Set("Etag", tag)
	x.Header().Set("Content-Type", mediaTypeOf(name))
	if cacheControl != "" {
		x.Header().Set("Cache-Control", cacheControl)
	}
	x.reply.write = func() {
		defer func() { _ = file.Close() }()
		http.ServeContent(x, x.request, "", info.ModTime(), content)
	}
	return nil
}

func (x *exchange) seekable(file fs.File, size int64) (io.ReadSeeker, error) {
	if content, can := file.(io.ReadSeeker); can {
		return content, nil
	}
	if err := x.held.holdBytes(size); err != nil {
		return nil, err
	}
	data, err := io.ReadAll(file)
	return bytes.NewReader(data), err
}

func (s *static) entityTag(name string, info fs.FileInfo, content io.ReadSeeker) (string, error) {
	if modified := info.ModTime(); modified.Unix() > 0 {
		return fmt.Sprintf(`W/"%x-%x"`, info.Size(), modified.UnixNano()), nil
	}
	if known, found := s.digests.Load(name); found {
		return fmt.Sprint(known), nil
	}
	digest := sha256.New()
	if _, err := io.Copy(digest, content); err != nil {
		return "", err
	}
	tag := fmt.Sprintf(`"%x"`, digest.Sum(nil)[:16])
	s.digests.Store(name, tag)
	_, err := content.Seek(0, io.SeekStart)
	return tag, err
}
