package queuesql_test

import (
	"context"
	"fmt"
	"math/rand/v2"
	"slices"
	"sync"
	"testing"
	"time"

	"github.com/stretchr/testify/assert"
	"github.com/stretchr/testify/require"

	"github.com/telo-operator/telo-operator/internal/modules/sql/sqltest"
	"github.com/telo-operator/telo-operator/kernel/fault"
	"github.com/telo-operator/telo-operator/kernel/value"
)

// Replicas stop at random instants. Half of the handlers that this cuts off lose their claims, as if they had been killed.
func TestWorkersThatAreCutOffLoseNoMessageAndShareNone(t *testing.T) {
	const messages, groups, replicas, cuts = 120, 8, 3, 8
	for name, queue := range map[string]string{"plain": "name: main", "grouped": grouped} {
		t.Run(name, func(t *testing.T) {
			onEach(t, func(t *testing.T, db sqltest.Database) {
				var (
					mu     sync.Mutex
					random = rand.New(rand.NewPCG(19, 1))
					busy   = map[string]bool{}
					done   = map[string][]int64{}
				)
				draw := func(n int) int {
					mu.Lock()
					defer mu.Unlock()
					return random.IntN(n)
				}
				observer := start(t, db, "name: main", queue)
				// handler notes in doomed the messages whose claims it has made void.
				handler := func(doomed *diary, willStop bool) hook {
					return func(ctx context.Context, inputs *value.Map) error {
						id, message := inputs.Text("id"), inputs.Map("message")
						turn := map[string]string{"plain": id, "grouped": message.Text("group")}[name]
						mu.Lock()
						assert.False(t, busy[turn], "%s has two workers", turn)
						busy[turn] = true
						mu.Unlock()
						time.Sleep(time.Duration(draw(30)) * time.Millisecond)
						if willStop && draw(3) == 0 {
							<-ctx.Done()
						}
						err := ctx.Err()
						if err != nil && draw(2) == 0 {
							_, failure := observer.Exec(t.Context(), "UPDATE jobs SET claim_token = 'void' WHERE message_id = '"+id+"'")
							assert.NoError(t, failure)
							doomed.note(id)
						} else if draw(5) == 0 {
							err = fault.Throw("FLAKY", "try again")
						}
						mu.Lock()
						defer mu.Unlock()
						if busy[turn] = false; err == nil {
							done[turn] = append(done[turn], message.At("n").(int64))
						}
						return err
					}
				}
				fleet, doomed := make([]*replica, replicas+cuts), make([]diary, replicas+cuts)
				for i := range fleet {
					fleet[i] = start(t, db, "name: main", queue, "attempts: 2", "attempts: 1000, maxDelay: 5ms")
				}
				var batch []any
				for n := range messages {
					batch = append(batch, value.MapOf("id", fmt.Sprint("m", n), "message", value.MapOf("n", int64(n), "group", fmt.Sprint("g", n%groups))))
				}
				observer.call("many", "messages", batch)
				for i, replica := range fleet {
					replica.work(handler(&doomed[i], i < cuts))
					if victim := i - replicas; victim >= 0 {
						time.Sleep(time.Duration(draw(100)) * time.Millisecond)
						fleet[victim].stop()
						for _, id := range doomed[victim].read() {
							t.Log("lost the claim on", id)
							observer.Rows("UPDATE jobs SET lease_until = " + longAgo + " WHERE claim_token = 'void' AND message_id = '" + id + "'")
						}
					}
				}
				require.Eventually(t, func() bool {
					return len(observer.call("list", "state", "completed", "limit", 1000.0).List("messages")) == messages
				}, patience, 5*glance)

				mu.Lock()
				defer mu.Unlock()
				var all []int64
				for turn, handled := range done {
					assert.True(t, slices.IsSorted(handled), "%s was handled in the order %v", turn, handled)
					all = append(all, handled...)
				}
				assert.Len(t, all, messages)
				slices.Sort(all)
				assert.Len(t, slices.Compact(all), messages)
			})
		})
	}
}
