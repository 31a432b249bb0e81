package logging_test

import (
	"encoding/json"
	"fmt"
	"runtime"
	"strings"
	"sync"
	"testing"
	"time"

	"github.com/stretchr/testify/assert"
	"github.com/stretchr/testify/require"

	"github.com/telo-operator/telo-operator/kernel/logging"
)

// recorder keeps each write apart.
type recorder struct {
	mu     sync.Mutex
	writes []string
}

func (r *recorder) Write(p []byte) (int, error) {
	r.mu.Lock()
	defer r.mu.Unlock()
	r.writes = append(r.writes, string(p))
	return len(p), nil
}

func (r *recorder) String() string {
	r.mu.Lock()
	defer r.mu.Unlock()
	return strings.Join(r.writes, "")
}

func TestACrowdSharesWritesAndEachRecordIsOutWhenWriteReturns(t *testing.T) {
	defer runtime.GOMAXPROCS(runtime.GOMAXPROCS(1))
	const records = 200
	var out recorder
	sink := logging.NewWriter(&out, logging.Format{}, nil)
	var crowd sync.WaitGroup
	for i := range records {
		crowd.Go(func() {
			message := fmt.Sprintf("<%d>", i)
			assert.NoError(t, sink.Write(logging.Batched(t.Context()), logging.Record{Message: message}))
			assert.Equal(t, 1, strings.Count(out.String(), message))
		})
	}
	crowd.Wait()
	assert.Equal(t, records, strings.Count(out.String(), "\n"))
	assert.Less(t, len(out.writes), records)
}

func TestTimesHaveNineDigitsInUTC(t *testing.T) {
	for nanoseconds, want := range map[int]string{0: "000000000", 1200: "000001200", 999999999: "999999999"} {
		var out recorder
		at := time.Date(2026, 3, 4, 6, 0, 7, nanoseconds, time.FixedZone("", 3600))
		require.NoError(t, logging.NewWriter(&out, logging.Format{}, nil).Write(t.Context(), logging.Record{Time: at}))
		var line struct{ Time string }
		require.NoError(t, json.Unmarshal([]byte(out.String()), &line))
		assert.Equal(t, "2026-03-04T05:00:07."+want+"Z", line.Time)
	}
}
