package confine

import (
	"context"
	"net"
	"testing"

	"github.com/go-logr/logr"
	"github.com/stretchr/testify/assert"
	"github.com/stretchr/testify/require"

	"github.com/telo-operator/telo-operator/internal/ports"
	"github.com/telo-operator/telo-operator/internal/revision"
	"github.com/telo-operator/telo-operator/internal/runner"
	"github.com/telo-operator/telo-operator/kernel"
)

func newConfiner(t *testing.T, options Options) *Confiner {
	options.Namespace = "team"
	if options.Log.IsZero() {
		options.Log = logr.Discard()
	}
	c, err := New(options)
	require.NoError(t, err)
	return c
}

// newBoot remembers where it wrote files, as the manager would.
func newBoot(t *testing.T, name string) *Boot {
	bundle, err := revision.NewFiles(map[string][]byte{"telo.yaml": []byte("manifest"), "site/index.html": []byte("page")})
	require.NoError(t, err)
	own := ports.New(ports.Options{Bind: "127.0.0.1", Changed: func() {}, Choose: func(context.Context, runner.PortWanted) (int32, error) {
		socket, err := net.Listen("tcp", "127.0.0.1:0")
		require.NoError(t, err)
		defer socket.Close()
		return int32(socket.Addr().(*net.TCPAddr).Port), nil
	}})
	t.Cleanup(own.Close)
	boot := &Boot{App: name, Bundle: bundle, Env: map[string]string{"MINE": "1"}, Ports: own}
	boot.Wrote = func(location string) { boot.FilesAt = location }
	return boot
}

func open(t *testing.T, c *Confiner, boot *Boot) kernel.Host {
	box, err := c.Open(*boot)
	require.NoError(t, err)
	t.Cleanup(box.Close)
	return box.Host()
}

func TestByDefaultNothingOfTheRunnerIsGranted(t *testing.T) {
	host := open(t, newConfiner(t, Options{}), newBoot(t, "shop"))
	assert.Equal(t, map[string]string{"MINE": "1"}, host.Env)
	assert.NotZero(t, host.Limits.CallBytes)
	_, err := host.Processes.Command(t.Context(), "true")
	require.ErrorContains(t, err, "spec.dedicated")
	_, err = host.Disk.Locate("shop.db")
	require.ErrorContains(t, err, "volumeClaimName")
}

func TestADedicatedApplicationHasItsPodButWritesOnlyOnItsVolume(t *testing.T) {
	bare := open(t, newConfiner(t, Options{Dedicated: true}), newBoot(t, "shop"))
	assert.Zero(t, bare.Limits)
	assert.Equal(t, "outsider", greeting(bare.Network.Dial(t.Context(), "tcp", "127.0.0.1:"+outsider(t))))
	_, err := bare.Processes.Command(t.Context(), "true")
	require.NoError(t, err)
	_, err = bare.Disk.Locate("shop.db")
	require.ErrorContains(t, err, "spec.dedicated.volumeClaimName")

	volume, boot := t.TempDir(), newBoot(t, "shop")
	d := open(t, newConfiner(t, Options{Dedicated: true, Files: volume, Location: "pvc/data"}), boot).Disk
	assert.Equal(t, volume+"/site/note.txt", write(t, d, "site/note.txt", "kept"))
	assert.Equal(t, "pvc/data", boot.FilesAt)
	assert.Equal(t, "page", content(t, d, "site/index.html"))
	for _, name := range []string{"../outside", "/tmp/outside", "telo.yaml"} {
		_, err = d.Locate(name)
		assert.Error(t, err, name)
	}
}
