// Package yaml reads YAML at run time, with the parser and the limits of manifests.
package yaml

import (
	"bytes"
	"context"
	_ "embed"
	"fmt"

	"github.com/telo-operator/telo-operator/kernel"
	"github.com/telo-operator/telo-operator/kernel/expr"
	"github.com/telo-operator/telo-operator/kernel/fault"
	"github.com/telo-operator/telo-operator/kernel/manifest"
	"github.com/telo-operator/telo-operator/kernel/value"
)

//go:embed telo.yaml
var definitions string

// Module is the module "yaml".
var Module = kernel.Module{
	Name:        "yaml",
	Versions:    "<0.12.0",
	Manifest:    definitions,
	Controllers: map[string]kernel.Controller{"Parse": kernel.Stateless(parse)},
}

// What a call is charged. The parser cannot be interrupted, so its tokens and its tree are paid for in
// advance, by the marks that can start a node. It holds all the tokens of a list or a map in brackets.
// Then each node of the result is charged, where aliases count again.
const (
	textWork, textBytes           = 2, 8
	blockMarkBytes, flowMarkBytes = 400, 1000
	markWork                      = 16
	nodeWork, nodeBytes           = 2, 64
)

func chargeParsing(ctx context.Context, text []byte) error {
	if len(text) > manifest.MaxBytes {
		return nil // The parser refuses it at once.
	}
	count := func(marks ...string) (total int64) {
		for _, mark := range marks {
			total += int64(bytes.Count(text, []byte(mark)))
		}
		return total
	}
	// A dash before a zero byte is one of UTF-16.
	block, flow := count(":", "?", "- ", "-\t", "-\n", "-\r", "-\x00"), count(",", "[", "{")
	size := int64(len(text))
	return expr.Spend(ctx, size*textWork+(block+flow)*markWork, size*textBytes+block*blockMarkBytes+flow*flowMarkBytes)
}

func parse(ctx context.Context, _ *kernel.Resource, inputs struct{ Text []byte }) (any, error) {
	parsing, turn := expr.NewTurn(ctx)
	defer turn.End(nil)
	if err := chargeParsing(parsing, inputs.Text); err != nil {
		return nil, err
	}
	parser := manifest.Parser{Data: true}
	documents, err := parser.Parse("", inputs.Text)
	if err != nil {
		return nil, parseFailure(fault.From(err))
	}
	if err := expr.Spend(ctx, 0, int64(len(inputs.Text))); err != nil {
		return nil, err
	}
	docs := make([]any, len(documents))
	for i, document := range documents {
		nodes := count(document)
		if err := expr.Spend(ctx, nodes*nodeWork, nodes*nodeBytes); err != nil {
			return nil, err
		}
		docs[i] = document.Value()
	}
	return value.MapOf("docs", docs), nil
}

func count(node *manifest.Node) int64 {
	nodes := int64(1)
	for _, item := range node.Items {
		nodes += count(item)
	}
	for _, field := range node.Fields {
		nodes += count(field.Value)
	}
	return nodes
}

// parseFailure throws for text that is too large as well, since a route catches both as bad input.
func parseFailure(cause *fault.Error) error {
	message, code := cause.Message, "BAD_SYNTAX"
	if cause.At.Line > 0 {
		message = fmt.Sprintf("line %d, column %d: %s", cause.At.Line, cause.At.Column, message)
	}
	if cause.Code == fault.LimitExceeded {
		code = cause.Code
	}
	return fault.Throw("ERR_PARSE_FAILED", "%s", message).
		WithData(value.MapOf("errors", []any{value.MapOf("message", message, "code", code)}))
}
