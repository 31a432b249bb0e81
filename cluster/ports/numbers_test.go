package ports

import (
	"net"
	"testing"
	"time"

	"github.com/stretchr/testify/assert"
	"github.com/stretchr/testify/require"
)

func TestNumbersAvoidTheEphemeralRange(t *testing.T) {
	narrowed := usableNumbers("15000\t60999\n")
	assert.EqualValues(t, firstNumber, narrowed[0])
	assert.EqualValues(t, 14999, narrowed[len(narrowed)-1])
	assert.Len(t, usableNumbers(""), lastNumber-firstNumber+1)
	assert.NotEmpty(t, usableNumbers("1024 65535"))
}

// occupy holds a port, as another process would.
func occupy(t *testing.T) (net.Listener, uint16) {
	socket, number, err := newNumbers("127.0.0.1", usableNumbers(ephemeralRange())).listen(0)
	require.NoError(t, err)
	t.Cleanup(func() { socket.Close() })
	return socket, number
}

func TestAReleasedNumberRests(t *testing.T) {
	socket, only := occupy(t)
	require.NoError(t, socket.Close())
	n := newNumbers("127.0.0.1", []uint16{only})
	require.True(t, n.reserve(only))
	_, _, err := n.listen(0)
	require.ErrorIs(t, err, errNoNumber, "it is held")

	n.release(only)
	_, _, err = n.listen(0)
	require.ErrorIs(t, err, errNoNumber, "it rests")

	n.now = func() time.Time { return time.Now().Add(restTime) }
	socket, number, err := n.listen(0)
	require.NoError(t, err)
	defer socket.Close()
	assert.Equal(t, only, number)
}

func TestARecordedNumberThatIsTakenIsReplaced(t *testing.T) {
	_, taken := occupy(t)
	n := newNumbers("127.0.0.1", usableNumbers(ephemeralRange()))
	require.True(t, n.reserve(taken))
	socket, number, err := n.listen(taken)
	require.NoError(t, err)
	defer socket.Close()
	assert.Equal(t, map[uint16]bool{number: true}, n.held)
	assert.NotEqual(t, taken, number)
}
