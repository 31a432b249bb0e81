//go:build e2e

package e2e

import (
	"fmt"
	"io"
	"net"
	"net/url"
	"os"
	"strings"
	"testing"
	"time"

	"github.com/stretchr/testify/assert"
	"github.com/stretchr/testify/require"
	"k8s.io/apimachinery/pkg/api/meta"

	"github.com/telo-operator/telo-operator/api/v1alpha1"
)

const needsPostgres = `
kind: Telo.Application
metadata: { name: Shop }
imports: { Sql: builtin:sql, Postgres: builtin:postgres, Console: builtin:console }
secrets:
  url: { env: DATABASE_URL, type: string, default: %q }
targets:
  - { name: ask, invoke: !ref query, inputs: { sql: SELECT 6 * 7 AS answer } }
  - { invoke: !ref Console.writeLine, inputs: { output: "the database says ${{ steps.ask.result.rows[0].answer }}" } }
---
kind: Sql.Query
metadata: { name: query }
connection: !ref db
---
kind: Postgres.Connection
metadata: { name: db }
connectionString: !cel secrets.url
`

func TestADatabaseThatIsDownIsTheRootCauseUntilItIsUp(t *testing.T) {
	if os.Getenv("TELO_TEST_POSTGRES_URL") == "" {
		t.Skip("TELO_TEST_POSTGRES_URL is not set")
	}
	database, err := url.Parse(os.Getenv("TELO_TEST_POSTGRES_URL"))
	require.NoError(t, err)
	manager := cluster.StartManager(t, "--allow-egress=127.0.0.1/32")
	team := newTenant(t)
	server := database.Host
	database.Host = closedPort(t)
	team.create("shop", fmt.Sprintf(needsPostgres, database))

	status := team.awaitReason("shop", v1alpha1.InitFailedReason).Status
	require.Len(t, status.Resources, 2)
	root, blocked := status.Resources[0], status.Resources[1]
	assert.Equal(t, []string{"db", "Failed", "query", "db"}, []string{root.Name, root.State, blocked.Name, blocked.BlockedBy})
	assert.Regexp(t, `^db \(telo.yaml:\d+\).*connection refused`, meta.FindStatusCondition(status.Conditions, v1alpha1.ReadyCondition).Message)
	assert.NotContains(t, team.kubectl("get", "telo/shop", "-o", "jsonpath={.status}"), database.User.String())

	forward(t, database.Host, server)
	assert.EqualValues(t, 1, team.await("shop", v1alpha1.ReadyCondition).Generation)
	assert.Contains(t, manager.Log(), "the database says 42")
}

func closedPort(t *testing.T) (address string) {
	listener, err := net.Listen("tcp", "127.0.0.1:0")
	require.NoError(t, err)
	require.NoError(t, listener.Close())
	return listener.Addr().String()
}

// forward brings a server up at an address of the test's, since other tests need it all the while.
func forward(t *testing.T, address, server string) {
	listener, err := net.Listen("tcp", address)
	require.NoError(t, err)
	t.Cleanup(func() { _ = listener.Close() })
	pipe := func(to, from net.Conn) {
		_, _ = io.Copy(to, from)
		_ = to.Close()
	}
	go func() {
		for near, err := listener.Accept(); err == nil; near, err = listener.Accept() {
			far, err := net.Dial("tcp", server)
			if err != nil {
				_ = near.Close()
				continue
			}
			go pipe(near, far)
			go pipe(far, near)
		}
	}()
}

// The pause keeps the old revision serving while the new one's schedule is already running.
const ticksEverySecond = `
kind: Telo.Application
metadata: { name: Clock }
imports: { Schedule: builtin:scheduler, Timer: builtin:timer, Console: builtin:console }
variables:
  edition: { env: EDITION, type: string, default: first }
targets:
  - !ref schedule
  - { invoke: { kind: Timer.Delay }, inputs: { duration: 3s } }
---
kind: Schedule.Cron
metadata: { name: schedule }
cron: "* * * * * *"
invoke: !ref Console.writeLine
inputs: { output: "tick of ${{ variables.edition }}" }
`

func TestAScheduleDoesNotFireTwiceDuringAnUpdate(t *testing.T) {
	manager := cluster.StartManager(t)
	team := newTenant(t)
	began := time.Now().Unix()
	team.create("clock", ticksEverySecond)
	team.await("clock", v1alpha1.ReadyCondition)
	for i := range 2 {
		edition := fmt.Sprint("edition-", i)
		team.setEnv("clock", v1alpha1.EnvVar{Name: "EDITION", Value: edition})
		team.await("clock", v1alpha1.ReadyCondition)
		require.Eventually(t, func() bool { return strings.Contains(manager.Log(), "of "+edition) }, patience, pause)
	}
	// Ticks are counted, because a late one may run in the same second as the next.
	ticks := int64(strings.Count(manager.Log(), "tick of "))
	assert.LessOrEqual(t, ticks, time.Now().Unix()-began)
}
