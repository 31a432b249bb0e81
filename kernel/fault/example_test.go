package fault_test

import (
	"fmt"

	"github.com/telo-operator/telo-operator/kernel/fault"
)

// An error keeps its code when it is wrapped, and the innermost place that it was given.
func Example() {
	var err error = fault.Throw("OUT_OF_STOCK", "the item is sold out")
	err = fault.Locate(err, "reserve", fault.Position{File: "telo.yaml", Line: 12})
	err = fmt.Errorf("checkout: %w", err)
	err = fault.Locate(err, "api", fault.Position{File: "telo.yaml", Line: 40})

	fmt.Println(fault.CodeOf(err), fault.From(err).Thrown)
	fmt.Println(fault.Describe(err))
	// Output:
	// OUT_OF_STOCK true
	// reserve (telo.yaml:12): OUT_OF_STOCK: checkout: the item is sold out
}

func ExampleHint() {
	fmt.Println("no table 'ordres'" + fault.Hint("ordres", []string{"customers", "orders"}))
	// Output: no table 'ordres'; did you mean 'orders'?
}
