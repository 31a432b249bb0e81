package command

import (
	"fmt"
	"io"
	"os"
	"strconv"
	"strings"
	"unicode"

	"golang.org/x/term"

	"github.com/telo-operator/telo-operator/internal/kernel/lazy"
	"github.com/telo-operator/telo-operator/kernel/fault"
)

const (
	severityError   = "error"
	severityWarning = "warning"
	// quoteWidth is how much of a long line is shown on each side of the caret.
	quoteWidth = 80
)

// The SGR parameters of the colours in use.
const (
	dim    = "2"
	red    = "31"
	green  = "32"
	yellow = "33"
)

// printer writes for people.
type printer struct {
	out     io.Writer
	colours bool
}

func newPrinter(file *os.File) printer {
	return printer{out: file, colours: term.IsTerminal(int(file.Fd())) && os.Getenv("NO_COLOR") == "" && os.Getenv("TERM") != "dumb"}
}

func (p printer) printf(format string, args ...any) { _, _ = fmt.Fprintf(p.out, format, args...) }

func (p printer) paint(colour, text string) string {
	if !p.colours {
		return text
	}
	return "\x1b[" + colour + "m" + text + "\x1b[0m"
}

func (p printer) findings(found findings) {
	if len(found.Diagnostics) == 0 {
		p.printf("%s  No issues found\n", p.paint(green, "✓"))
		return
	}
	for _, f := range found.Diagnostics {
		p.headline(f.at, f.Severity, f.Message, f.Code)
		if strings.TrimSpace(f.source) != "" {
			p.quote(f.Line, f.source, f.caret)
		}
		if replacement := f.Fix.Replacement; replacement != "" && !strings.Contains(f.Message, replacement) {
			p.printf("    try: %s\n", printable(replacement))
		}
	}
	p.totals(found.ErrorCount, found.WarnCount)
}

// headline starts with file:line:column, which editors and terminals turn into a link.
func (p printer) headline(at fault.Position, severity, message, code string) {
	place, colour := at.String(), red
	if at.Line > 0 && at.Column > 0 {
		place += ":" + strconv.Itoa(at.Column)
	}
	if place != "" {
		place += "  "
	}
	if severity == severityWarning {
		colour = yellow
	}
	message = strings.ReplaceAll(printable(message), "\n", "\n    ")
	p.printf("%s%s  %s  %s\n", printable(place), p.paint(colour, severity), message, p.paint(dim, printable(code)))
}

// errorHeadline matches what headline prints for an error, without colours. A message of several lines
// has its code on the last.
var errorHeadline = lazy.Regexp(`(?m)^(?:\S.*?  )?error  (.+?)(?:  [A-Z][A-Z0-9_]*)?$`)

// lastErrorIn returns the message of the last error that another telo has printed, or its first line.
func lastErrorIn(output string) string {
	found := errorHeadline().FindAllStringSubmatch(output, -1)
	if found == nil {
		return ""
	}
	return found[len(found)-1][1]
}

func (p printer) quote(number int, line string, column int) {
	characters := []rune(printable(strings.ReplaceAll(line, "\t", " ")))
	caret := min(max(column-1, 0), len(characters))
	before, after := string(characters[:caret]), string(characters[caret:])
	if caret > quoteWidth {
		before, caret = "…"+string(characters[caret-quoteWidth:caret]), quoteWidth+1
	}
	if rest := []rune(after); len(rest) > 2*quoteWidth {
		after = string(rest[:2*quoteWidth]) + "…"
	}
	margin := fmt.Sprintf("%5d |", number)
	p.printf("%s %s%s\n", p.paint(dim, margin), before, after)
	p.printf("%s %s%s\n", p.paint(dim, fmt.Sprintf("%*s", len(margin), "|")), strings.Repeat(" ", caret), p.paint(red, "^"))
}

func (p printer) totals(errorCount, warningCount int) {
	var parts []string
	if errorCount > 0 {
		parts = append(parts, p.paint(red, counted(errorCount, severityError)))
	}
	if warningCount > 0 {
		parts = append(parts, p.paint(yellow, counted(warningCount, severityWarning)))
	}
	p.printf("\n%s\n", strings.Join(parts, ", "))
}

func counted(n int, noun string) string {
	if n == 1 {
		return "1 " + noun
	}
	return fmt.Sprintf("%d %ss", n, noun)
}

// printable keeps a manifest's text from steering the terminal.
func printable(text string) string {
	return strings.Map(func(r rune) rune {
		if unicode.IsControl(r) && r != '\n' && r != '\t' {
			return unicode.ReplacementChar
		}
		return r
	}, text)
}
