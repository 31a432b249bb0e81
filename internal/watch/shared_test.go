package watch

import (
	"io"
	"testing"
	"time"

	"github.com/stretchr/testify/assert"
	"github.com/stretchr/testify/require"
)

func TestARevisionThatHasEndedTakesNoInput(t *testing.T) {
	var in input
	source, keyboard := io.Pipe()
	ended := make(chan struct{})
	close(ended)
	old, err := io.ReadAll(in.reader(source, ended))
	require.NoError(t, err)
	assert.Empty(t, old)

	go func() {
		_, err := io.WriteString(keyboard, "Ada\n")
		keyboard.CloseWithError(err)
	}()
	next, err := io.ReadAll(in.reader(source, nil))
	require.NoError(t, err)
	assert.Equal(t, "Ada\n", string(next))
}

func TestATickFiresInOneRevision(t *testing.T) {
	var all ticks
	due := time.Now()
	assert.Equal(t, []bool{true, false, true, true},
		[]bool{all.claim("a", due), all.claim("a", due), all.claim("b", due), all.claim("a", due.Add(time.Second))})
}
