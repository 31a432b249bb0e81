package logging

import (
	"context"
	"fmt"
	"io"
	"io/fs"
	"log/slog"
	"runtime"
	"strconv"
	"strings"
	"sync"
	"sync/atomic"
	"unicode"

	"github.com/telo-operator/telo-operator/kernel/value"
)

// Format is how a console or a file sink writes. Empty fields mean "auto".
type Format struct {
	// Level replaces the threshold of every module.
	Level           *Level
	Encoding, Color string
}

// Writer is a sink that writes each record as one line. It has no queue: the line is written when Write
// returns, so none is dropped.
type Writer struct {
	level           *Level
	pretty, colored bool

	mu   sync.Mutex
	json jsonEncoder
	// pending holds the lines that are not being written yet, and batch is their number among the system
	// calls. So records can share one; see Batched.
	pending []byte
	batch   uint64

	// outMu is held during a system call, while other processors go on adding lines.
	outMu sync.Mutex
	out   io.Writer
	spare []byte
	// written counts the batches that have been written.
	written atomic.Uint64
}

type batchedKey struct{}

// Batched marks a context whose record is one of many that goroutines log at about the same time, as with
// requests. A [Writer] then yields once before it writes, so that the other goroutines can add their lines
// and all share one system call.
func Batched(ctx context.Context) context.Context { return context.WithValue(ctx, batchedKey{}, true) }

// NewWriter returns a sink that writes to out. env tells whether colours are wanted.
func NewWriter(out io.Writer, format Format, env map[string]string) *Writer {
	terminal := isTerminal(out)
	return &Writer{
		out:     out,
		level:   format.Level,
		pretty:  format.Encoding == "pretty" || (format.Encoding != "json" && terminal),
		colored: format.Color == "always" || (format.Color != "never" && wantsColor(env, terminal)),
	}
}

func isTerminal(out io.Writer) bool {
	file, isFile := out.(interface{ Stat() (fs.FileInfo, error) })
	if !isFile {
		return false
	}
	info, err := file.Stat()
	return err == nil && info.Mode()&fs.ModeCharDevice != 0
}

func wantsColor(env map[string]string, terminal bool) bool {
	switch {
	case env["NO_COLOR"] != "":
		return false
	case env["FORCE_COLOR"] != "":
		return env["FORCE_COLOR"] != "0"
	case env["CLICOLOR_FORCE"] != "" && env["CLICOLOR_FORCE"] != "0":
		return true
	}
	return terminal && env["CLICOLOR"] != "0" && env["TERM"] != "dumb"
}

// Wants goes by the sink's own level if it has one.
func (w *Writer) Wants(_ context.Context, level, threshold slog.Level) bool {
	if w.level != nil {
		threshold = slog.Level(*w.level)
	}
	return level >= threshold
}

func (w *Writer) Write(ctx context.Context, record Record) error {
	batch := w.add(record)
	if ctx.Value(batchedKey{}) != nil {
		runtime.Gosched()
	}
	if w.written.Load() > batch {
		// Another goroutine has written this line along with its own.
		return nil
	}
	return w.flush(batch)
}

// add returns the batch that the record's line is in.
func (w *Writer) add(record Record) (batch uint64) {
	w.mu.Lock()
	defer w.mu.Unlock()
	if w.pretty {
		w.pending = append(w.appendPretty(w.pending, record), '\n')
	} else {
		w.pending = append(w.json.append(w.pending, record), '\n')
	}
	return w.batch
}

// flush writes a batch, unless the goroutine before it has.
func (w *Writer) flush(batch uint64) error {
	w.outMu.Lock()
	defer w.outMu.Unlock()
	if w.written.Load() > batch {
		return nil
	}
	defer w.written.Add(1)
	w.mu.Lock()
	lines := w.pending
	w.pending, w.spare = w.spare[:0], lines
	w.batch++
	w.mu.Unlock()
	_, err := w.out.Write(lines)
	return err
}

var levelColors = map[string]string{"TRACE": "2", "DEBUG": "34", "INFO": "32", "WARN": "33", "ERROR": "31", "FATAL": "1;41"}

func (w *Writer) appendPretty(line []byte, record Record) []byte {
	level := levelName(record.Level)
	line = fmt.Appendf(line, "%s %s %s.%s  %s", record.Time.Format("15:04:05.000"),
		w.paint(levelColors[level], fmt.Sprintf("%-5s", level)), record.Kind, record.Name, quoteIf(record.Message, unicode.IsControl))
	separator := "  "
	for key, v := range record.Attributes.All() {
		text, _ := value.Text(v)
		line = fmt.Appendf(line, "%s%s=%s", separator, w.paint("2", key), quoteIf(text, func(r rune) bool {
			return unicode.IsSpace(r) || unicode.IsControl(r) || r == '"' || r == '='
		}))
		separator = " "
	}
	if record.Span.IsValid() {
		line = fmt.Appendf(line, "%s%s=%s", separator, w.paint("2", "trace_id"), record.Span.TraceID())
	}
	return line
}

// quoteIf keeps text from forging a line or steering the terminal.
func quoteIf(text string, special func(rune) bool) string {
	if strings.ContainsFunc(text, special) {
		return strconv.Quote(text)
	}
	return text
}

func (w *Writer) paint(color, text string) string {
	if !w.colored {
		return text
	}
	return "\x1b[" + color + "m" + text + "\x1b[0m"
}
