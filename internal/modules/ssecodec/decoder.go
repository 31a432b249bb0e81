package ssecodec

import (
	"bufio"
	"bytes"
	"cmp"
	"context"
	"errors"
	"io"
	"strconv"
	"strings"
	"unicode/utf8"

	"github.com/telo-operator/telo-operator/internal/modules/internal/flow"
	"github.com/telo-operator/telo-operator/kernel"
	"github.com/telo-operator/telo-operator/kernel/expr"
	"github.com/telo-operator/telo-operator/kernel/value"
)

const maxLineBytes = 1 << 20

// decoder reads events as the HTML standard describes (section 9.2.6), except that it keeps a last one
// which lacks its blank line: no reconnection will bring that again.
type decoder struct {
	r      *kernel.Resource
	source *flow.Source
	lines  *bufio.Scanner
	begun  bool
	// afterReturn is set if the last line ended in a carriage return, which a line feed may yet follow.
	afterReturn bool
	// searched is how much of the next line is known to hold no break.
	searched int
	// id lasts from one event to the next. It is nil until there has been one.
	id any
	// paid is the size of the largest event so far. The others are garbage once they have been read.
	paid int
}

// event is the part of an event that has been read.
type event struct {
	name  string
	data  []byte
	retry any
}

func decode(_ context.Context, call flow.Call) (any, error) {
	chunks := flow.Map(call.Input, func(item any) (any, error) {
		if _, isBytes := flow.Bytes(item); !isBytes {
			return nil, flow.Invalid(call.Resource, "items must be bytes or text, not %s", value.TypeName(item))
		}
		return item, nil
	})
	d := &decoder{r: call.Resource, source: flow.NewSource(chunks)}
	d.lines = bufio.NewScanner(d.source)
	d.lines.Buffer(nil, maxLineBytes)
	d.lines.Split(d.splitLine)
	return value.MapOf("records", value.NewStream(d.next, chunks.Close)), nil
}

// splitLine ends a line at a carriage return without waiting for what follows, which may take long.
func (d *decoder) splitLine(unread []byte, atEnd bool) (advance int, line []byte, _ error) {
	if d.afterReturn && len(unread) > 0 {
		d.afterReturn = false
		if unread[0] == '\n' {
			advance, unread = 1, unread[1:]
		}
	}
	end := bytes.IndexAny(unread[d.searched:], "\r\n")
	switch {
	case end >= 0:
		end += d.searched
		d.afterReturn, d.searched = unread[end] == '\r', 0
		return advance + end + 1, unread[:end], nil
	case atEnd && len(unread) > 0 && errors.Is(d.source.More(), io.EOF):
		d.searched = 0
		return advance + len(unread), unread, nil
	}
	d.searched = len(unread)
	return advance, nil, nil
}

func (d *decoder) next(ctx context.Context) (any, error) {
	d.source.Under(ctx)
	var e event
	for d.lines.Scan() {
		line := d.lines.Text()
		if !d.begun {
			line, d.begun = strings.TrimPrefix(line, "\ufeff"), true
		}
		switch {
		case line != "":
			if err := d.add(ctx, &e, line); err != nil {
				return nil, err
			}
		case e.data != nil:
			return d.record(e), nil
		default:
			e = event{}
		}
	}
	switch err := d.lines.Err(); {
	case errors.Is(err, bufio.ErrTooLong):
		return nil, flow.Invalid(d.r, "a line is longer than %d MiB", maxLineBytes>>20)
	case err != nil:
		return nil, err
	case e.data != nil:
		return d.record(e), nil
	}
	return nil, io.EOF
}

// add takes in one line. A comment is a field without a name, and is ignored as any unknown one is.
func (d *decoder) add(ctx context.Context, e *event, line string) error {
	if !utf8.ValidString(line) {
		return flow.Invalid(d.r, "a line is not valid UTF-8")
	}
	field, text, _ := strings.Cut(line, ":")
	text = strings.TrimPrefix(text, " ")
	switch field {
	case "event":
		e.name = text
	case "id":
		if !strings.Contains(text, "\x00") {
			d.id = text
		}
	case "retry":
		if milliseconds, err := strconv.ParseUint(text, 10, 63); err == nil {
			e.retry = int64(milliseconds)
		}
	case "data":
		e.data = append(append(e.data, text...), '\n')
		if len(e.data) > value.MaxBytes {
			return flow.TooLarge("the data of an event")
		}
		growth := max(len(e.data)-d.paid, 0)
		d.paid += growth
		return expr.Spend(ctx, 0, int64(growth))
	}
	return nil
}

func (d *decoder) record(e event) *value.Map {
	record := value.MapOf("event", cmp.Or(e.name, "message"), "data", string(e.data[:len(e.data)-1]))
	if d.id != nil {
		record.Set("id", d.id)
	}
	if e.retry != nil {
		record.Set("retry", e.retry)
	}
	return record
}
