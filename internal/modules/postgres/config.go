package postgres

import (
	"cmp"
	"context"
	"errors"
	"fmt"
	"strings"

	"github.com/jackc/pgx/v5"
	"github.com/jackc/pgx/v5/pgconn"
	"github.com/jackc/pgx/v5/pgxpool"

	"github.com/telo-operator/telo-operator/kernel"
	"github.com/telo-operator/telo-operator/kernel/value"
)

// configure reads a connection string. What that leaves out comes from the application's own PG* variables.
func configure(host *kernel.Host, connectionString string) (*pgxpool.Config, error) {
	given, err := readSettings(connectionString, host.Env)
	if err != nil {
		return nil, err
	}
	security, err := readTLSSettings(given)
	if err != nil {
		return nil, err
	}
	config, err := pgxpool.ParseConfig(given.address(security))
	if err != nil {
		return nil, explainParsing(err)
	}
	conn := config.ConnConfig
	conn.RuntimeParams = given.session()
	conn.MaxProtocolMessageBodyLen = value.MaxBytes
	// By default pgx keeps every notification that a LISTEN brings.
	conn.OnNotification = func(*pgconn.PgConn, *pgconn.Notification) {}
	conn.DialFunc = host.Network.Dial
	// The host resolves the name when it dials, and judges what it finds.
	conn.LookupFunc = func(_ context.Context, name string) ([]string, error) {
		if addresses := given.get("hostaddr", "PGHOSTADDR"); !strings.Contains(addresses, ",") {
			name = cmp.Or(addresses, name)
		}
		return []string{name}, nil
	}
	config.AfterConnect = useReadableStyles
	return config, security.loadFiles(host.Disk, &conn.Config)
}

// explainParsing keeps what pgx found wrong, and drops the text that it quotes.
func explainParsing(err error) error {
	parsing, found := errors.AsType[*pgconn.ParseConfigError](err)
	if !found {
		return errMalformed
	}
	parsing.ConnString = ""
	problem := strings.TrimPrefix(parsing.Error(), "cannot parse ``: ")
	if end := strings.IndexAny(problem, "(:"); end >= 0 {
		problem = strings.TrimSpace(problem[:end])
	}
	switch problem {
	case "failed to parse as URL", "invalid port":
		return fmt.Errorf("%s: %w", problem, errMalformed)
	case "failed to read service":
		return errors.New("PGSERVICE is not supported; put the settings in the URL")
	}
	return errors.New(problem)
}

// useReadableStyles has dates and intervals written as pgx reads them, on a server that is set to
// write them otherwise. How it reads a date such as 01/02/2026 stays as it is.
func useReadableStyles(ctx context.Context, conn *pgx.Conn) error {
	for setting, style := range map[string]string{"DateStyle": "ISO", "IntervalStyle": "postgres"} {
		if current, _, _ := strings.Cut(conn.PgConn().ParameterStatus(setting), ","); current != "" && current != style {
			if err := conn.PgConn().Exec(ctx, "SET "+setting+" = "+style).Close(); err != nil {
				return err
			}
		}
	}
	return nil
}
