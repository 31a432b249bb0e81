package postgres

import (
	"cmp"
	"context"
	"errors"
	"fmt"
	"net/url"
	"strconv"
	"strings"

	"github.com/jackc/pgx/v5/pgconn"
	"github.com/jackc/pgx/v5/pgxpool"

	"github.com/telo-operator/telo-operator/kernel"
	"github.com/telo-operator/telo-operator/kernel/value"
)

// blank is all that pgx gets to parse. It names every setting that pgx would otherwise take from the
// process's environment and files, which are not the application's.
const blank = "host=localhost port=5432 dbname=- user=- password=- connect_timeout=0 target_session_attrs=any " +
	"sslmode=disable sslrootcert='' sslcert='' sslkey='' sslpassword='' sslcertmode=allow sslsni=1 sslnegotiation=postgres " +
	"min_protocol_version=3.0 max_protocol_version=3.0 channel_binding=prefer require_auth=''"

// configure reads a connection string. What that leaves out comes from the application's own PG* variables.
func configure(r *kernel.Resource, connectionString string) (*pgxpool.Config, error) {
	address, query, err := parseURL(connectionString)
	if err != nil {
		return nil, err
	}
	config, err := pgxpool.ParseConfig(blank)
	if err != nil {
		return nil, err
	}
	host, conn := r.Host(), config.ConnConfig
	password, _ := address.User.Password()
	conn.Host = cmp.Or(query.Get("host"), address.Hostname(), host.Env["PGHOST"], "localhost")
	conn.User = cmp.Or(query.Get("user"), address.User.Username(), host.Env["PGUSER"], host.Env["USER"], "postgres")
	conn.Password = cmp.Or(query.Get("password"), password, host.Env["PGPASSWORD"])
	conn.Database = cmp.Or(strings.TrimPrefix(address.Path, "/"), host.Env["PGDATABASE"], conn.User)
	port, err := strconv.ParseUint(cmp.Or(query.Get("port"), address.Port(), host.Env["PGPORT"], "5432"), 10, 16)
	if err != nil {
		return nil, errors.New("the port must be a number up to 65535")
	}
	conn.Port = uint16(port)
	conn.RuntimeParams = sessionSettings(query)
	conn.ChannelBinding = cmp.Or(query.Get("channel_binding"), conn.ChannelBinding)
	conn.MaxProtocolMessageBodyLen = value.MaxBytes
	// By default pgx keeps every notification that a LISTEN brings.
	conn.OnNotification = func(*pgconn.PgConn, *pgconn.Notification) {}
	conn.DialFunc = host.Network.Dial
	// The host resolves the name when it dials, and judges what it finds.
	conn.LookupFunc = func(_ context.Context, name string) ([]string, error) { return []string{name}, nil }
	conn.TLSConfig, err = configureTLS(host.Disk, conn.Host, query)
	return config, err
}

// parseURL keeps the text, which may hold a password, out of its errors.
func parseURL(text string) (*url.URL, url.Values, error) {
	address, err := url.Parse(strings.TrimSpace(text))
	if err != nil || (address.Scheme != "postgres" && address.Scheme != "postgresql") {
		return nil, nil, errors.New("expected postgres://user:password@host:port/database, with special characters percent-encoded")
	}
	query, err := url.ParseQuery(address.RawQuery)
	if err != nil {
		return nil, nil, errors.New("the parameters after '?' are malformed")
	}
	for _, name := range []string{"passfile", "service", "servicefile"} {
		if query.Has(name) {
			return nil, nil, fmt.Errorf("'%s' is not supported; put the settings in the URL, or in PGUSER and PGPASSWORD", name)
		}
	}
	return address, query, nil
}

// sessionSettings picks what the server is told. As in Telo, parameters meant for other clients are ignored.
func sessionSettings(query url.Values) map[string]string {
	settings := map[string]string{"client_encoding": "UTF8"}
	for _, name := range []string{
		"application_name", "options", "search_path", "statement_timeout", "lock_timeout", "idle_in_transaction_session_timeout",
	} {
		if query.Has(name) {
			settings[name] = query.Get(name)
		}
	}
	return settings
}
