package confine

import (
	"context"
	"errors"
	"fmt"
	"io/fs"
	"net"
	"os"
	"path"
	"path/filepath"

	"github.com/telo-operator/telo-operator/internal/overlay"
	"github.com/telo-operator/telo-operator/internal/ports"
	"github.com/telo-operator/telo-operator/kernel"
)

// openNetwork is the pod's own. Only its TCP ports are virtual, so that a new revision can listen
// beside the old one.
type openNetwork struct {
	kernel.Network
	ports     *ports.Revision
	namespace string
}

func (n openNetwork) Listen(ctx context.Context, protocol, address string) (net.Listener, error) {
	if host, port, err := splitTCP(protocol, address); err == nil && port != 0 {
		return n.ports.Listen(ctx, host, port)
	}
	return n.Network.Listen(ctx, protocol, address)
}

func (n openNetwork) Dial(ctx context.Context, protocol, address string) (net.Conn, error) {
	switch host, port, err := splitTCP(protocol, address); {
	case err != nil:
		return n.Network.Dial(ctx, protocol, address)
	case isSelf(host) && n.ports.Has(port):
		return n.ports.Dial(ctx, port)
	default:
		return search(host, port, n.namespace, func(address string) (net.Conn, error) { return n.Network.Dial(ctx, protocol, address) })
	}
}

var (
	errNoVolume  = errors.New("a dedicated application may not write files, because its pod would lose them; set spec.dedicated.volumeClaimName")
	errOffVolume = errors.New("only the volume outlives the pod; use a relative path within it")
)

// openDisk is a working folder: the files of the spec, over those of the volume. The rest of the pod
// can be read.
type openDisk struct {
	bundle fs.FS
	// state is nil if there is no volume.
	state *stateFolder
}

// within returns name relative to the working folder, and whether it lies there.
func (d openDisk) within(name string) (string, bool) {
	clean := path.Clean(name)
	if relative, err := filepath.Rel(d.state.workDir(), clean); err == nil {
		clean = relative
	}
	return clean, fs.ValidPath(clean)
}

func (d openDisk) Open(name string) (fs.File, error) {
	switch clean, inside := d.within(name); {
	case !inside:
		return os.Open(name)
	case d.state == nil:
		return d.bundle.Open(clean)
	default:
		return overlay.Open(d.bundle, d.state.path, clean)
	}
}

func (d openDisk) Locate(name string) (string, error) {
	clean, inside := d.within(name)
	folder, isFile := overlay.Bundled(d.bundle, clean)
	var err error
	switch {
	case d.state == nil:
		err = errNoVolume
	case !inside:
		err = errOffVolume
	case isFile:
		err = errBundled
	default:
		// The application sees the folders of its spec, so it expects to be able to write in them.
		err = errors.Join(d.state.prepare(), os.MkdirAll(filepath.Join(d.state.path, folder), 0o770))
	}
	if err != nil {
		return "", fmt.Errorf("cannot write %s: %w", name, err)
	}
	return filepath.Join(d.state.path, clean), nil
}
