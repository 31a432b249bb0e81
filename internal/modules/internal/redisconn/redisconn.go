// Package redisconn connects the Redis stores to their servers, through the host.
package redisconn

import (
	"cmp"
	"context"
	"errors"
	"fmt"
	"sync"
	"sync/atomic"
	"time"

	"github.com/redis/go-redis/v9"
	"github.com/redis/go-redis/v9/logging"
	"github.com/redis/go-redis/v9/maintnotifications"

	"github.com/telo-operator/telo-operator/internal/modules/internal/netfault"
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

// Client talks to one server, until that turns out to be a node of a Redis Cluster by sending it to
// another. It is safe for concurrent use.
type Client struct {
	options *redis.UniversalOptions
	single  *redis.Client
	cluster atomic.Pointer[redis.ClusterClient]

	// mu orders making the cluster's client and closing.
	mu     sync.Mutex
	closed bool
}

// Open returns a client that is closed with the resource. It connects on first use.
func Open(ctx context.Context, r *kernel.Resource, config Config) (*Client, error) {
	named, err := parseURL(config.URL)
	if err != nil {
		return nil, fmt.Errorf("invalid Redis url: %w", err)
	}
	r.Secrets().Add(named.Password)
	// The library has one logger for the process, and it only repeats the errors that calls return.
	logging.Disable()
	options := &redis.UniversalOptions{
		Addrs: []string{named.Addr}, Username: named.Username, Password: named.Password, DB: named.DB,
		Dialer:        dialer(r.Host().Network, named),
		DialTimeout:   cmp.Or(config.ConnectTimeout, commandTimeout),
		DialerRetries: 1,
		ReadTimeout:   commandTimeout, WriteTimeout: commandTimeout, ContextTimeoutEnabled: true,
		PoolSize: poolSize, MaxActiveConns: poolSize, ReadBufferSize: bufferBytes, WriteBufferSize: bufferBytes,
		Protocol: 2, DisableIdentity: true,
		MaintNotificationsConfig: &maintnotifications.Config{Mode: maintnotifications.ModeDisabled},
	}
	return kernel.Open(ctx, r, "Redis connections", func(context.Context) (*Client, error) {
		return &Client{options: options, single: redis.NewClient(options.Simple())}, nil
	})
}

// Close closes all connections.
func (c *Client) Close() error {
	c.mu.Lock()
	defer c.mu.Unlock()
	c.closed = true
	if cluster := c.cluster.Load(); cluster != nil {
		return errors.Join(cluster.Close(), c.single.Close())
	}
	return c.single.Close()
}

// Ping checks that the server answers and accepts the credentials.
func (c *Client) Ping(ctx context.Context) error {
	if err := c.Do(ctx, "ping").Err(); err != nil {
		return fmt.Errorf("cannot connect to Redis: %w", err)
	}
	return nil
}

// Do runs a command that may be sent again if its connection fails.
func (c *Client) Do(ctx context.Context, args ...any) *redis.Cmd {
	command := redis.NewCmd(ctx, args...)
	c.process(ctx, command)
	return command
}

// Eval runs a script on one key. It is never sent twice: if its answer is lost, it may have counted already.
func (c *Client) Eval(ctx context.Context, script, key string, args ...any) *redis.Cmd {
	command := redis.NewCmd(ctx, append([]any{"eval", script, 1, key}, args...)...)
	c.process(ctx, unrepeatable{command})
	return command
}

type unrepeatable struct{ *redis.Cmd }

func (unrepeatable) NoRetry() bool { return true }

func (c *Client) process(ctx context.Context, command redis.Cmder) {
	// All the attempts at a command share its time.
	ctx, cancel := context.WithTimeout(ctx, max(commandTimeout, c.options.DialTimeout))
	defer cancel()
	var err error
	cluster := c.cluster.Load()
	if cluster == nil {
		err = c.single.Process(ctx, command)
		if isRedirect(err) {
			cluster = c.joinCluster()
		}
	}
	if cluster != nil {
		err = cluster.Process(ctx, command)
	}
	if isRedirect(err) {
		err = errors.New("the nodes of the Redis Cluster do not agree on which of them has the key")
	}
	command.SetErr(netfault.Cause(err))
}

// isRedirect reports whether a node has left a command undone, because another has its key.
func isRedirect(err error) bool {
	return redis.HasErrorPrefix(err, "MOVED ") || redis.HasErrorPrefix(err, "ASK ")
}

// joinCluster returns nil once the client is closed.
func (c *Client) joinCluster() *redis.ClusterClient {
	c.mu.Lock()
	defer c.mu.Unlock()
	if !c.closed && c.cluster.Load() == nil {
		c.cluster.Store(redis.NewClusterClient(c.options.Cluster()))
	}
	return c.cluster.Load()
}

// Millis returns a lifetime as Redis takes it: in whole milliseconds, and not zero.
func Millis(lifetime time.Duration) int64 { return max(lifetime.Milliseconds(), 1) }
