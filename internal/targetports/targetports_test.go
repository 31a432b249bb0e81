package targetports

import (
	"testing"
	"time"

	"github.com/stretchr/testify/assert"
	"github.com/stretchr/testify/require"
	"k8s.io/apimachinery/pkg/types"

	"github.com/telo-operator/telo-operator/internal/runner"
)

var (
	shop      = types.NamespacedName{Namespace: "team", Name: "shop"}
	sibling   = types.NamespacedName{Namespace: "team", Name: "sibling"}
	elsewhere = types.NamespacedName{Namespace: "other", Name: "shop"}
)

func choose(t *testing.T, table *Table, app types.NamespacedName, port, taken int32) int32 {
	t.Helper()
	number, err := table.Choose(app, runner.PortWanted{Port: port, Taken: taken})
	require.NoError(t, err)
	return number
}

func TestPodsGetTheDeclaredNumberIfItIsFreeInTheNamespace(t *testing.T) {
	table := ForPods()
	assert.EqualValues(t, 8080, choose(t, table, shop, 8080, 0))
	assert.EqualValues(t, 8080, choose(t, table, shop, 8080, 0), "every replica gets the same")
	assert.EqualValues(t, 8080, choose(t, table, elsewhere, 8080, 0))
	assert.EqualValues(t, firstNumber, choose(t, table, sibling, 8080, 0))
	assert.EqualValues(t, 80, choose(t, table, shop, 80, 0), "pods may bind low ports")
	for _, reserved := range []int32{0, runner.ProbePort, runner.ControlPort} {
		assert.Greater(t, choose(t, table, shop, reserved, 0), int32(firstNumber))
	}
}

func TestAMachineHasOneSetOfPorts(t *testing.T) {
	table := ForMachine()
	first := choose(t, table, shop, 8080, 0)
	assert.GreaterOrEqual(t, first, int32(firstNumber))
	assert.NotEqual(t, first, choose(t, table, elsewhere, 8080, 0))
	second := choose(t, table, shop, 8080, first)
	assert.NotEqual(t, first, second)
	assert.Equal(t, second, choose(t, table, shop, 8080, 0))
}

func TestTheEphemeralRangeIsLeftOut(t *testing.T) {
	assert.Equal(t, []int32{11000, 11001}, newTable(true, "11002\t60999\n").usable)
	assert.Len(t, newTable(true, "1024 65535").usable, lastNumber-firstNumber+1)
}

func TestAReleasedNumberRestsForAllButItsOwner(t *testing.T) {
	table, now := ForPods(), time.Now()
	table.now = func() time.Time { return now }
	table.Keep(shop, []runner.Port{{Port: 8080, Target: 8080}})
	table.Keep(shop, nil)
	assert.NotEqualValues(t, 8080, choose(t, table, sibling, 8080, 0))
	assert.EqualValues(t, 8080, choose(t, table, shop, 8080, 0))

	table.Keep(shop, nil)
	table.Keep(sibling, nil)
	now = now.Add(restTime + time.Second)
	assert.EqualValues(t, 8080, choose(t, table, sibling, 8080, 0))
	assert.Len(t, table.leases, 1)
}

func TestOneApplicationCannotUseUpTheNumbers(t *testing.T) {
	table := ForMachine()
	for port := range int32(maxHeld) {
		choose(t, table, shop, port+1, 0)
	}
	_, err := table.Choose(shop, runner.PortWanted{Port: 9999})
	require.ErrorIs(t, err, errNoNumber)
	choose(t, table, sibling, 9999, 0)
}
