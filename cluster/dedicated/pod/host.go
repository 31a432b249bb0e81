package pod

import (
	"context"
	"errors"
	"fmt"
	"io/fs"
	"net"
	"net/netip"
	"os"
	"path"
	"path/filepath"
	"slices"
	"strconv"
	"strings"

	"github.com/telo-operator/telo-operator/cluster/overlay"
	"github.com/telo-operator/telo-operator/kernel"
	"github.com/telo-operator/telo-operator/kernel/local"
)

// Host returns the machine as the bundle's application sees it. It may write only in the absolute
// folder volume, and nowhere if that is empty. The caller adds the streams and the validators.
func (b *Bundle) Host(volume string) (kernel.Host, error) {
	env := make(map[string]string, len(b.Env))
	for name, data := range b.Env {
		env[name] = string(data)
	}
	working, err := fs.Sub(b.files(), path.Dir(b.Entry))
	host := local.Host(filepath.Join("/", volume), env)
	host.Disk, host.Network = disk{bundle: working, volume: volume}, network{Network: host.Network, published: b.Ports}
	return host, err
}

// network refuses a listener that no client could reach, rather than let it look healthy.
type network struct {
	kernel.Network
	published []int32
}

func (n network) Listen(ctx context.Context, protocol, address string) (net.Listener, error) {
	host, text, _ := net.SplitHostPort(address)
	switch port, err := strconv.ParseUint(text, 10, 16); {
	case err != nil || port == 0:
	case slices.Contains(n.published, int32(port)):
		// As in the manager, a published port is served whichever address the manifest binds.
		address = net.JoinHostPort("", text)
	case !IsLoopback(host):
		return nil, fmt.Errorf("the Service of a dedicated application cannot lead to port %d; declare it in the manifest's `ports`", port)
	}
	return n.Network.Listen(ctx, protocol, address)
}

// IsLoopback reports whether a host, as a manifest writes it, means the machine's loopback.
func IsLoopback(host string) bool {
	address, err := netip.ParseAddr(host)
	return err == nil && address.IsLoopback() || strings.EqualFold(strings.TrimSuffix(host, "."), "localhost")
}

var (
	errNoVolume = errors.New("a dedicated application may not write files, because its pod would lose them; set spec.dedicated.volumeClaimName")
	errOutside  = errors.New("only the volume outlives the pod; use a relative path within it")
	errBundled  = errors.New("the files in the application's spec are read-only; write under another name")
)

// disk is a working folder: the files of the spec, over those of the volume.
type disk struct {
	bundle fs.FS
	volume string
}

// within returns name relative to the working folder, and whether it lies there.
func (d disk) within(name string) (string, bool) {
	clean := path.Clean(name)
	if relative, err := filepath.Rel(d.volume, clean); d.volume != "" && err == nil {
		clean = relative
	}
	return clean, fs.ValidPath(clean)
}

func (d disk) Open(name string) (fs.File, error) {
	switch clean, inside := d.within(name); {
	case !inside:
		return os.Open(name)
	case d.volume == "":
		return d.bundle.Open(clean)
	default:
		return overlay.Open(d.bundle, d.volume, clean)
	}
}

func (d disk) Locate(name string) (string, error) {
	clean, inside := d.within(name)
	folder, isFile := overlay.Bundled(d.bundle, clean)
	var err error
	switch {
	case d.volume == "":
		err = errNoVolume
	case !inside:
		err = errOutside
	case isFile:
		err = errBundled
	default:
		// The application sees the folders of its spec, so it expects to be able to write in them.
		err = os.MkdirAll(filepath.Join(d.volume, folder), 0o770)
	}
	if err != nil {
		return "", fmt.Errorf("cannot write %s: %w", name, err)
	}
	return filepath.Join(d.volume, clean), nil
}
