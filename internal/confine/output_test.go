package confine

import (
	"fmt"
	"log/slog"
	"strings"
	"testing"

	"github.com/go-logr/logr/funcr"
	"github.com/stretchr/testify/assert"
	"github.com/stretchr/testify/require"
	"golang.org/x/time/rate"
)

func capture() (*output, *[]string) {
	var lines []string
	return newOutput(funcr.New(func(_, line string) { lines = append(lines, line) }, funcr.Options{LogInfoLevel: new("")}), true), &lines
}

func TestEachLineIsARecord(t *testing.T) {
	o, lines := capture()
	fmt.Fprint(&o.stdout, "one\ntw")
	fmt.Fprint(&o.stderr, "unfinished")
	fmt.Fprint(&o.stdout, "o\r\n")
	slog.New(o.handler()).Error("failed", "application", "another")
	o.flush()
	assert.Equal(t, []string{
		`"msg"="one" "stream"="stdout"`,
		`"msg"="two" "stream"="stdout"`,
		`"msg"="failed" "stream"="log" "severity"="ERROR" "fields"={"application"="another"}`,
		`"msg"="unfinished" "stream"="stderr"`,
	}, *lines)
}

func TestSecretsAreRemovedWhereverOutputIsCut(t *testing.T) {
	o, lines := capture()
	o.secrets.Load().Add([]any{"hunter-two", "hunted first\nhunted second"})
	fmt.Fprint(&o.stdout, "split hunter")
	fmt.Fprint(&o.stdout, "-two\nhunted first\nhunted second\n")
	fmt.Fprint(&o.stdout, strings.Repeat("x", maxLine-5), " hunter-two ", strings.Repeat("x", 2*maxLine))
	fmt.Fprint(&o.stdout, "the rest of it\nnext\n")

	require.Len(t, *lines, 3)
	assert.NotContains(t, strings.Join(*lines, ""), "hunt")
	assert.Less(t, len((*lines)[1]), maxLine+100)
	assert.Contains(t, (*lines)[2], `"next"`)
}

func TestAFloodIsDroppedAndCounted(t *testing.T) {
	o, lines := capture()
	o.ordinary = rate.NewLimiter(0, 10*(lineCost+len("line")))
	for range 100 {
		fmt.Fprintln(&o.stdout, "line")
	}
	log := slog.New(o.handler()).With("resource", "server")
	log.Info("dropped too")
	log.Error("still shown")
	require.Len(t, *lines, 12)
	assert.Contains(t, (*lines)[10], `"lines"=91`)
	assert.Contains(t, (*lines)[11], "still shown")
}

func TestDropsBetweenAdmittedLinesAreToldTogether(t *testing.T) {
	o, lines := capture()
	o.ordinary, o.reports = rate.NewLimiter(0, 0), rate.NewLimiter(0, 1)
	log := slog.New(o.handler())
	for range 10 {
		log.Info("dropped")
		log.Error("shown")
	}
	o.flush()
	require.Len(t, *lines, 12)
	assert.Contains(t, (*lines)[0], `"lines"=1`)
	assert.Contains(t, (*lines)[11], `"lines"=9`)
}
