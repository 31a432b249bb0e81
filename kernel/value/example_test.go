package value_test

import (
	"fmt"
	"time"

	"github.com/telo-operator/telo-operator/kernel/value"
)

// A map keeps the order of its keys, and With leaves the original as it was.
func ExampleMap() {
	order := value.MapOf("id", "A-1", "tags", value.List([]string{"new"}))
	paid := order.With("paid", true)

	for _, v := range []any{order, paid} {
		text, err := value.Text(v)
		if err != nil {
			panic(err)
		}
		fmt.Println(text)
	}
	// Output:
	// {"id":"A-1","tags":["new"]}
	// {"id":"A-1","tags":["new"],"paid":true}
}

func ExampleDecode() {
	config := value.MapOf("url", "https://example.com", "retries", 3.0, "timeout", "1.5s")

	var decoded struct {
		URL     string `telo:"url"`
		Retries int
		Timeout time.Duration
	}
	err := value.Decode(config, &decoded)
	if err != nil {
		panic(err)
	}
	fmt.Printf("%+v\n", decoded)
	// Output: {URL:https://example.com Retries:3 Timeout:1.5s}
}

// A number from outside is a float64, unless that would lose digits.
func ExampleParseJSON() {
	parsed, err := value.ParseJSON([]byte(`[7, 9007199254740993]`))
	if err != nil {
		panic(err)
	}
	for number := range value.Leaves(parsed) {
		whole, _ := value.AsInt(number)
		fmt.Printf("%T %d\n", number, whole)
	}
	// Output:
	// float64 7
	// int64 9007199254740993
}

func ExampleSortKeys() {
	sorted, err := value.SortKeys(value.MapOf("b", []any{value.MapOf("z", true, "y", false)}, "a", nil))
	if err != nil {
		panic(err)
	}
	fmt.Println(value.Text(sorted))
	// Output: {"a":null,"b":[{"y":false,"z":true}]} <nil>
}
