// Package yaml reads YAML at run time, with the parser and the limits of manifests.
package yaml

import (
	"context"
	_ "embed"
	"fmt"
	"regexp"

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

// What a call is charged: for each byte of text, which covers the parser's own tree, and for each node
// of the result, where aliases count again.
const (
	textWork, textBytes = 2, 32
	nodeWork, nodeBytes = 2, 48
)

func parse(ctx context.Context, _ *kernel.Resource, inputs struct{ Text []byte }) (any, error) {
	size := int64(min(len(inputs.Text), manifest.MaxBytes))
	if err := expr.Spend(ctx, size*textWork, size*textBytes); err != nil {
		return nil, err
	}
	parser := manifest.Parser{Data: true}
	documents, err := parser.Parse("", inputs.Text)
	if err != nil {
		return nil, parseFailure(fault.From(err))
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

// quotedName finds where the parser's messages quote the text, which may be a secret. The line and the
// column tell as much.
var quotedName = regexp.MustCompile(`(?s)(key|anchor) '.*'|(alias) \*\S+`)

// parseFailure throws for text that is too large as well, since a route catches both as bad input.
func parseFailure(cause *fault.Error) error {
	message, code := quotedName.ReplaceAllString(cause.Message, "$1$2"), "BAD_SYNTAX"
	if cause.At.Line > 0 {
		message = fmt.Sprintf("line %d, column %d: %s", cause.At.Line, cause.At.Column, message)
	}
	if cause.Code == fault.LimitExceeded {
		code = cause.Code
	}
	return fault.Throw("ERR_PARSE_FAILED", "%s", message).
		WithData(value.MapOf("errors", []any{value.MapOf("message", message, "code", code)}))
}
