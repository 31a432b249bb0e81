package yaml_test

import (
	"strings"
	"testing"

	"github.com/stretchr/testify/assert"

	"github.com/telo-operator/telo-operator/internal/modules/internal/moduletest"
	"github.com/telo-operator/telo-operator/internal/modules/yaml"
	"github.com/telo-operator/telo-operator/kernel/fault"
	"github.com/telo-operator/telo-operator/kernel/value"
)

const parser = "kind: YAML.Parse\nmetadata: { name: parse }\n"

func TestParse(t *testing.T) {
	f := moduletest.New(t, parser, yaml.Module)
	f.Start()
	for text, want := range map[string]string{
		"# nothing\n":                     `[]`,
		"\ufeffz: no\r\na: 010\r\n":       `[{"z":"no","a":10}]`,
		"1\n---\n---\nnull\n---\n[false]": `[1,[false]]`,
		"a: &a {x: 1}\nb: {<<: *a, y: 2}": `[{"a":{"x":1},"b":{"x":1,"y":2}}]`,
		"a: !Join [b, !Ref c]":            `[{"a":["b","c"]}]`,
		"a: !cel 1 + 1\nb: ${{ c }}":      `[{"a":"1 + 1","b":"${{ c }}"}]`,
	} {
		assert.Equal(t, `{"docs":`+want+`}`, f.JSON("parse", "text", text))
	}
}

func TestBadTextIsThrown(t *testing.T) {
	f := moduletest.New(t, parser, yaml.Module)
	f.Start()
	for text, want := range map[string]string{
		"a: 1\na: 2": "line 2, column 1: duplicate key",
		"a: [1":      "flow sequence",
		strings.Repeat("[", 300) + strings.Repeat("]", 300): "256 levels",
	} {
		failure := fault.From(f.Failure("parse", "text", text))
		assert.Equal(t, "ERR_PARSE_FAILED", failure.Code)
		assert.True(t, failure.Thrown)
		assert.Contains(t, failure.Data.(*value.Map).List("errors")[0].(*value.Map).Text("message"), want)
	}
}

func TestAliasesAreCharged(t *testing.T) {
	f := moduletest.New(t, parser, yaml.Module)
	f.Host.Limits.CallBytes = 1 << 20
	f.Start()
	text := "a: &a [" + strings.Repeat("1,", 500) + "]\nb: [" + strings.Repeat("*a,", 500) + "]"
	assert.Equal(t, fault.LimitExceeded, fault.CodeOf(f.Failure("parse", "text", text)))
}
