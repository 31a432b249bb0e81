// Package redisconn connects the Redis stores to their servers, through the host.
package redisconn

import (
	"cmp"
	"context"
	"crypto/tls"
	"errors"
	"fmt"
	"net"
	"net/url"
	"strings"
	"time"

	"github.com/redis/go-redis/v9"
	"github.com/redis/go-redis/v9/logging"
	"github.com/redis/go-redis/v9/maintnotifications"

	"github.com/telo-operator/telo-operator/kernel"
)

const (
	poolSize       = 16
	bufferBytes    = 8 << 10
	commandTimeout = 5 * time.Second
)

// Config is the part of a store's configuration that all have.
type Config struct {
	URL            string `telo:"url"`
	KeyPrefix      string
	ConnectTimeout time.Duration
}

// Open returns a client that is closed with the resource. It connects on first use.
func Open(ctx context.Context, r *kernel.Resource, config Config) (*redis.Client, error) {
	named, err := parseURL(config.URL)
	if err != nil {
		return nil, fmt.Errorf("invalid Redis url: %w", err)
	}
	r.Secrets().Add(named.Password)
	// The library has one logger for the process, and it only repeats the errors that calls return.
	logging.Disable()
	return kernel.Open(ctx, r, "Redis connections", func(context.Context) (*redis.Client, error) {
		return redis.NewClient(&redis.Options{
			Network: named.Network, Addr: named.Addr, Username: named.Username, Password: named.Password, DB: named.DB,
			Dialer:        dialer(r.Host().Network, named.TLSConfig),
			DialTimeout:   cmp.Or(config.ConnectTimeout, commandTimeout),
			DialerRetries: 1,
			// A command whose answer was lost may have been carried out, and must not count twice.
			MaxRetries:  -1,
			ReadTimeout: commandTimeout, WriteTimeout: commandTimeout, ContextTimeoutEnabled: true,
			PoolSize: poolSize, MaxActiveConns: poolSize, ReadBufferSize: bufferBytes, WriteBufferSize: bufferBytes,
			Protocol: 2, DisableIdentity: true,
			MaintNotificationsConfig: &maintnotifications.Config{Mode: maintnotifications.ModeDisabled},
		}), nil
	})
}

// Ping checks that the server answers and accepts the credentials.
func Ping(ctx context.Context, client *redis.Client) error {
	if err := client.Ping(ctx).Err(); err != nil {
		return fmt.Errorf("cannot connect to Redis at %s: %w", client.Options().Addr, err)
	}
	return nil
}

// Millis returns a lifetime as Redis takes it: in whole milliseconds, and not zero.
func Millis(lifetime time.Duration) int64 { return max(lifetime.Milliseconds(), 1) }

func parseURL(text string) (*redis.Options, error) {
	if !strings.Contains(text, "://") && text != "" {
		text = "redis://" + text
	}
	parsed, err := url.Parse(text)
	if err != nil {
		// The error would quote the URL, password and all.
		return nil, errors.New("write it as redis://user:password@host:port/database, with special characters percent-encoded")
	}
	// The pool is not a manifest's to size, and other clients' options are no error.
	query := url.Values{}
	if parsed.Query().Has("db") {
		query.Set("db", parsed.Query().Get("db"))
	}
	parsed.RawQuery = query.Encode()
	return redis.ParseURL(parsed.String())
}

func dialer(through kernel.Network, secured *tls.Config) func(context.Context, string, string) (net.Conn, error) {
	return func(ctx context.Context, network, address string) (net.Conn, error) {
		conn, err := through.Dial(ctx, network, address)
		if err != nil {
			return nil, err
		}
		if secured == nil {
			return bound(conn), nil
		}
		session := tls.Client(conn, secured)
		if err := session.HandshakeContext(ctx); err != nil {
			_ = conn.Close()
			return nil, err
		}
		return bound(session), nil
	}
}
