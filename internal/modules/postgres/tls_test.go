package postgres_test

import (
	"encoding/pem"
	"net/http/httptest"
	"os"
	"path/filepath"
	"strings"
	"testing"

	"github.com/stretchr/testify/assert"
	"github.com/stretchr/testify/require"

	"github.com/telo-operator/telo-operator/internal/modules/sql/sqltest"
)

const (
	inClear   = `[{"ssl":false,"client_dn":null}]`
	encrypted = `[{"ssl":true,"client_dn":null}]`
)

// connect returns what a query gives on a new connection, or why there is none. The application has the
// server's certificate and key, and a stranger's certificate.
func connect(t *testing.T, address string, env map[string]string, query string) string {
	t.Helper()
	app := sqltest.Postgres(address).New(t, "")
	app.Host.Env = env
	for _, name := range []string{"certificate.pem", "key.pem"} {
		content, err := os.ReadFile(filepath.Join(filepath.Dir(os.Getenv("TELO_TEST_CERTIFICATE")), name))
		require.NoError(t, err)
		require.NoError(t, os.WriteFile(filepath.Join(app.Dir, name), content, 0o600))
	}
	stranger := httptest.NewTLSServer(nil)
	stranger.Close()
	content := pem.EncodeToMemory(&pem.Block{Type: "CERTIFICATE", Bytes: stranger.Certificate().Raw})
	require.NoError(t, os.WriteFile(filepath.Join(app.Dir, "stranger.pem"), content, 0o600))
	if err := app.App().Init(t.Context()); err != nil {
		return err.Error()
	}
	return app.Rows(query)
}

func TestTLSIsAsWithLibpq(t *testing.T) {
	address := create(t)
	address.RawQuery = ""
	// A setting in capitals is a variable of the application.
	try := func(host, settings string) string {
		env, query := map[string]string{}, []string{}
		for setting := range strings.FieldsSeq(settings) {
			if name, text, _ := strings.Cut(setting, "="); strings.HasPrefix(name, "PG") {
				env[name] = text
			} else {
				query = append(query, setting)
			}
		}
		url := strings.Replace(address.String(), "127.0.0.1", host, 1) + "?" + strings.Join(query, "&")
		return connect(t, url, env, "SELECT ssl, client_dn FROM pg_stat_ssl WHERE pid = pg_backend_pid()")
	}
	for settings, want := range map[string]string{
		"":                                     encrypted,
		"sslmode=prefer":                       encrypted,
		"sslmode=allow":                        inClear,
		"sslmode=disable":                      inClear,
		"ssl=false":                            inClear,
		"PGSSLMODE=disable":                    inClear,
		"PGSSLMODE=disable ssl=require":        encrypted,
		"sslmode=disable ssl=true":             encrypted,
		"PGSSLMODE=verify-full":                "unknown authority",
		"sslmode=verify-ca":                    "unknown authority",
		"sslrootcert=system":                   "unknown authority",
		"sslrootcert=stranger.pem":             "unknown authority",
		"ssl=require sslrootcert=stranger.pem": "unknown authority",
		"sslmode=no-verify sslrootcert=stranger.pem":          encrypted,
		"PGSSLMODE=verify-full PGSSLROOTCERT=certificate.pem": encrypted,
		"ssl=require sslcert=certificate.pem sslkey=key.pem":  `"client_dn":"/CN=postgres"`,
		"sslmode=require channel_binding=require":             encrypted,
		"sslmode=requir": "sslmode must be",
	} {
		assert.Contains(t, try("127.0.0.1", settings), want, settings)
	}
	assert.Equal(t, encrypted, try("other.invalid", "hostaddr=127.0.0.1 sslmode=verify-ca sslrootcert=certificate.pem"))
	assert.Contains(t, try("other.invalid", "hostaddr=127.0.0.1 sslmode=verify-full sslrootcert=certificate.pem"), "is for another host")
}

func TestTLSThatWasAskedForIsNotGivenUp(t *testing.T) {
	withoutTLS := sqltest.BehindPooler(t, create(t)).String()
	assert.JSONEq(t, `[{"n":1}]`, connect(t, withoutTLS, nil, "SELECT 1 AS n"))
	for _, query := range []string{
		"sslmode=require", "sslMode=REQUIRE", "ssl=require", "ssl=true", "ssl=1", "ssl", "ssl=no-verify", "sslmode=no-verify", "requiressl=1", "tls=true",
	} {
		assert.Contains(t, connect(t, withoutTLS+"?"+query, nil, "SELECT 1"), "server refused TLS", query)
	}
	for name, text := range map[string]string{"PGSSLMODE": "require", "PGREQUIRESSL": "1"} {
		assert.Contains(t, connect(t, withoutTLS, map[string]string{name: text}, "SELECT 1"), "server refused TLS", name)
	}
}
