package expr

import (
	"strings"

	"github.com/google/cel-go/common"
	"github.com/google/cel-go/parser"

	"github.com/telo-operator/telo-operator/kernel/fault"
	"github.com/telo-operator/telo-operator/kernel/value"
)

const maxSourceBytes = 100_000

// parse returns the tree of an expression, from the quick parser if that can read it, and else from cel-go.
func parse(source string) (*node, error) {
	if len(source) > maxSourceBytes {
		return nil, fault.Limit("an expression may take %d bytes", maxSourceBytes)
	}
	if tree := parseQuickly(source); tree != nil {
		return tree, nil
	}
	return parseFully(source)
}

// parseFully parses with cel-go, and converts its tree to ours.
func parseFully(source string) (*node, error) {
	// Macros stay calls: each is lowered to a loop of its own, which beats the general expansion.
	celParser, err := parser.NewParser(parser.EnableOptionalSyntax(true), parser.EnableIdentEscapeSyntax(true),
		parser.MaxRecursionDepth(value.MaxDepth),
		parser.ErrorRecoveryLimit(1), parser.ErrorReportingLimit(2))
	if err != nil {
		return nil, err
	}
	text := common.NewTextSource(source)
	parsed, problems := celParser.Parse(text)
	if all := problems.GetErrors(); len(all) > 0 {
		return nil, parseError(source, text, all[0])
	}
	c := converter{source: source, runes: []rune(source), info: parsed.SourceInfo(), equalities: map[*node]int32{}}
	tree := c.convert(parsed.Expr())
	return tree, c.err
}

func parseError(source string, text common.Source, problem *common.Error) error {
	// cel-go tells this error from the others only by its text.
	if strings.Contains(problem.Message, "recursion") && problem.Location.Line() < 1 {
		return fault.Limit("an expression may nest %d levels deep", value.MaxDepth)
	}
	offset, _ := text.LocationOffset(problem.Location)
	message := strings.TrimPrefix(problem.Message, "Syntax error: ")
	message, _, _ = strings.Cut(message, " expecting {")
	at := byteOffset(source, offset)
	if strings.HasPrefix(source[at:], opener) {
		message = "an expression has no `${{ }}` in it; leave them out, or write text with holes as !interpolate"
	}
	return &SyntaxError{Message: message, Offset: at}
}

func byteOffset(source string, codePoints int32) int {
	return offsetOf(source, int64(max(codePoints, 0)))
}
