package confine

import (
	"flag"
	"io"
	"net/netip"
	"os"
	"testing"

	"github.com/go-logr/logr"
	"github.com/stretchr/testify/assert"
	"github.com/stretchr/testify/require"
	"sigs.k8s.io/controller-runtime/pkg/client"

	"github.com/telo-operator/telo-operator/cluster/owned"
	"github.com/telo-operator/telo-operator/cluster/ports"
	"github.com/telo-operator/telo-operator/kernel"
	"github.com/telo-operator/telo-operator/test/testenv"
)

var cluster *testenv.Cluster

func TestMain(m *testing.M) { os.Exit(testenv.Run(m, testenv.Options{}, &cluster)) }

func newConfiner(t *testing.T, options Options) *Confiner {
	table := ports.NewTable(ports.Options{})
	t.Cleanup(table.Close)
	c, err := New(options, owned.Clients{Cached: cluster.Client, Live: cluster.Client}, table, logr.Discard())
	require.NoError(t, err)
	return c
}

func newApp(t *testing.T) client.Object { return cluster.Application(t, cluster.Namespace(t), "shop") }

// tryOpen boots the application as it is stored now.
func tryOpen(t *testing.T, c *Confiner, app client.Object) (*Sandbox, error) {
	require.NoError(t, cluster.Client.Get(t.Context(), client.ObjectKeyFromObject(app), app))
	bundle, err := NewFiles(map[string][]byte{"telo.yaml": []byte("manifest"), "site/index.html": []byte("page")})
	require.NoError(t, err)
	return c.Open(t.Context(), app, bundle, map[string]string{"MINE": "1"})
}

func open(t *testing.T, c *Confiner, app client.Object) kernel.Host {
	box, err := tryOpen(t, c, app)
	require.NoError(t, err)
	t.Cleanup(box.Close)
	return box.Host()
}

func TestByDefaultNothingOfTheManagerIsGranted(t *testing.T) {
	host := open(t, newConfiner(t, Options{}), newApp(t))
	assert.Equal(t, map[string]string{"MINE": "1"}, host.Env)
	require.ErrorContains(t, host.Scripts, "--allow-scripts")
	_, err := host.Processes.Command(t.Context(), "true")
	require.ErrorContains(t, err, "spec.dedicated")
	_, err = host.Disk.Locate("shop.db")
	require.ErrorContains(t, err, "--state-dir")

	assert.NoError(t, open(t, newConfiner(t, Options{AllowScripts: true}), newApp(t)).Scripts)
}

func TestFlags(t *testing.T) {
	var options Options
	flags := flag.NewFlagSet("manager", flag.ContinueOnError)
	flags.SetOutput(io.Discard)
	options.BindFlags(flags)
	require.NoError(t, flags.Parse([]string{
		"--state-dir=/state", "--allow-scripts", "--ignore-network-policies", "--allow-egress=127.0.0.0/8, ::1/128", "--allow-egress=10.0.0.1/32",
	}))
	assert.Equal(t, Options{StateDir: "/state", AllowScripts: true, IgnoreNetworkPolicies: true, AllowEgress: []netip.Prefix{
		netip.MustParsePrefix("127.0.0.0/8"), netip.MustParsePrefix("::1/128"), netip.MustParsePrefix("10.0.0.1/32"),
	}}, options)
	assert.Error(t, flags.Parse([]string{"--allow-egress=everything"}))
}
