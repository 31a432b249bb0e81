package expr_test

import (
	"fmt"
	"math"
	"testing"

	"github.com/stretchr/testify/require"

	"github.com/telo-operator/telo-operator/kernel/expr"
	"github.com/telo-operator/telo-operator/kernel/value"
)

var benchmarks = []struct{ name, source string }{
	{"path", "request.body.cart.owner"},
	{"arithmetic", "order.total > 100.0 ? order.total * 0.9 : order.total + 4.5"},
	{"text", "upper(name) + ' owes ' + string(order.total)"},
	{"filter100", "size(request.body.cart.items.filter(i, i.state in ['paid', 'sent'] && has(i.sku) && i.sku.startsWith('A') && double(i.price) > 20.0))"},
	{"map100", "request.body.cart.items.map(i, {'sku': i.sku, 'gift': 'gift' in i.tags})"},
}

func BenchmarkEval(b *testing.B) {
	items := make([]any, 100)
	for i := range items {
		items[i] = value.MapOf("sku", fmt.Sprint("A-", i), "state", []string{"paid", "open", "sent"}[i%3], "price", float64(i), "tags", []any{"red", "gift"})
	}
	scope := sampleScope(b).With("request", value.MapOf("body", value.MapOf("cart", value.MapOf("owner", "Ada", "items", items))))
	ctx := expr.WithBudget(b.Context(), expr.NewBudget(math.MaxInt64, math.MaxInt64))
	for _, c := range benchmarks {
		e := compile(b, c.source)
		b.Run(c.name, func(b *testing.B) {
			for b.Loop() {
				if _, err := e.Eval(ctx, scope); err != nil {
					b.Fatal(err)
				}
			}
		})
	}
}

func BenchmarkCompile(b *testing.B) {
	for _, c := range benchmarks {
		b.Run(c.name, func(b *testing.B) {
			for b.Loop() {
				_, err := expr.Compile(c.source)
				require.NoError(b, err)
			}
		})
	}
}
