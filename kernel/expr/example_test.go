package expr_test

import (
	"context"
	"fmt"
	"time"

	"github.com/telo-operator/telo-operator/kernel/expr"
	"github.com/telo-operator/telo-operator/kernel/value"
)

func Example() {
	e, err := expr.Compile(`order.items.filter(i, i.price > 10.0).map(i, upper(i.name))`)
	if err != nil {
		panic(err)
	}
	order := value.MapOf("items", []any{
		value.MapOf("name", "tea", "price", 4.0),
		value.MapOf("name", "pot", "price", 30.0),
	})
	scope := expr.NewScope(time.Now).With("order", order)

	fmt.Println(e.Eval(context.Background(), scope))
	fmt.Println(e.Paths())
	// Output:
	// [POT] <nil>
	// [[order items]]
}

func ExampleBudget() {
	e, err := expr.Compile(`range(1000).all(x, range(1000).all(y, x + y >= 0))`)
	if err != nil {
		panic(err)
	}
	ctx := expr.WithBudget(context.Background(), expr.NewBudget(10_000, 1<<20))

	_, err = e.Eval(ctx, expr.NewScope(time.Now))
	fmt.Println(err)
	// Output: limit exceeded: one call has a budget of 10000 units of work
}

func ExampleExpr_Check() {
	e, err := expr.Compile(`inputs.nmae`)
	if err != nil {
		panic(err)
	}
	inputs := expr.Type{Schema: value.MapOf("properties", value.MapOf("name", value.MapOf("type", "string")))}

	_, problems := e.Check(expr.Env{Variables: map[string]expr.Type{"inputs": inputs}})
	for _, problem := range problems {
		fmt.Println(problem.Code, problem.Fix)
	}
	// Output: CEL_UNKNOWN_FIELD inputs.name
}
