package heap

import (
	"os"
	"runtime"
	"runtime/debug"
	"runtime/metrics"
	"testing"
	"time"

	"github.com/stretchr/testify/assert"
)

func TestThePaceIsTheUsualOneAfterTheFirstCollection(t *testing.T) {
	if os.Getenv("GOGC") != "" {
		t.Skip("GOGC sets the pace")
	}
	AddHeadroom(1 << 20)
	runtime.GC()
	assert.Eventually(t, func() bool {
		percent := []metrics.Sample{{Name: "/gc/gogc:percent"}}
		metrics.Read(percent)
		return percent[0].Value.Uint64() == 100
	}, time.Minute, time.Millisecond)
}

func TestALimitCutsTheHeadroomToAnEighthOfIt(t *testing.T) {
	t.Setenv("GOGC", "")
	defer debug.SetMemoryLimit(debug.SetMemoryLimit(-1))
	AddHeadroom(16 << 20)
	SetLimit(64 << 20)
	assert.Equal(t, int64(8<<20), ballastBytes())
}
