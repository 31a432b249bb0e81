package sql

import (
	"context"

	"github.com/telo-operator/telo-operator/kernel"
	"github.com/telo-operator/telo-operator/kernel/fault"
	"github.com/telo-operator/telo-operator/kernel/program"
	"github.com/telo-operator/telo-operator/kernel/value"
)

const invalidInput = "ERR_INVALID_INPUT"

type queryConfig struct {
	placement
	Inputs kernel.Template
}

// query is a Sql.Query or a Sql.Command, which differ in what they count.
type query struct {
	kernel.NoInit
	site
	defaults kernel.Template
	run      func(site, context.Context, Statement) (Result, error)
}

func newQuery(_ context.Context, r *kernel.Resource, config queryConfig) (kernel.Instance, error) {
	at, err := config.resolve(r)
	return &query{site: at, defaults: config.Inputs, run: site.read}, err
}

func newCommand(_ context.Context, r *kernel.Resource, config queryConfig) (kernel.Instance, error) {
	at, err := config.resolve(r)
	return &query{site: at, defaults: config.Inputs, run: site.execute}, err
}

func (q *query) Invoke(ctx context.Context, inputs *value.Map) (any, error) {
	if q.connection == nil {
		return nil, errNowhere
	}
	if !inputs.Has("sql") {
		defaults, err := q.defaults.Inputs(ctx, q.resource.Scope().With("inputs", inputs))
		if err != nil {
			return nil, err
		}
		inputs = defaults.Merge(inputs)
	}
	statement, err := q.statement(inputs.At("sql"), inputs.At("bindings"))
	if err != nil {
		return nil, err
	}
	result, err := q.run(q.site, ctx, statement)
	return result.Value(), err
}

func (q *query) statement(text, bindings any) (Statement, error) {
	switch text := text.(type) {
	case *program.Statement:
		if bindings != nil {
			return Statement{}, fault.Throw(invalidInput, "a `!sql` statement binds its own values, and cannot be combined with `bindings`")
		}
		return q.connection.Dialect.Compose(text.Fragments, text.Values...), nil
	case string:
		args, isList := bindings.([]any)
		if !isList && bindings != nil {
			return Statement{}, fault.Throw(invalidInput, "`bindings` must be a list, not %s", value.TypeName(bindings))
		}
		return Statement{Text: text, Args: args}, nil
	}
	return Statement{}, fault.Throw(invalidInput, "`sql` must be text, not %s", value.TypeName(text))
}
