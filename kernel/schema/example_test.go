package schema_test

import (
	"fmt"
	"os"

	"github.com/telo-operator/telo-operator/kernel/schema"
	"github.com/telo-operator/telo-operator/kernel/value"
)

func orderLineSchema() *schema.Schema {
	document, err := value.ParseJSON([]byte(`{
		"type": "object",
		"required": ["item"],
		"additionalProperties": false,
		"properties": {
			"item": { "type": "string" },
			"count": { "type": "integer", "minimum": 1, "default": 1 }
		}
	}`))
	if err != nil {
		panic(err)
	}
	s, err := schema.New(document, nil)
	if err != nil {
		panic(err)
	}
	return s
}

func ExampleValidator_Apply() {
	validator, err := schema.NewCache(schema.CacheOptions{}).InMemory(orderLineSchema())
	if err != nil {
		panic(err)
	}

	filled, err := validator.Apply(value.MapOf("item", "tea"))
	if err != nil {
		panic(err)
	}
	text, _ := value.Text(filled)
	fmt.Println(text)

	_, err = validator.Apply(value.MapOf("item", "tea", "count", 0.0))
	fmt.Println(err)
	// Output:
	// {"item":"tea","count":1}
	// /count must be >= 1
}

// The parameters of a query all arrive as text.
func ExampleSchema_Accept() {
	accepted, err := orderLineSchema().Accept(value.MapOf("item", "tea", "count", "3", "utm", "mail"), nil)
	if err != nil {
		panic(err)
	}
	text, _ := value.Text(accepted)
	fmt.Println(text)
	// Output: {"item":"tea","count":3}
}

// The second cache stands for a later process, which loads what the first has baked.
func ExampleCache_Persisted() {
	dir, err := os.MkdirTemp("", "validators")
	if err != nil {
		panic(err)
	}
	defer os.RemoveAll(dir)

	for range 2 {
		cache := schema.NewCache(schema.CacheOptions{Store: schema.NewFolder(dir, true)})
		if _, err := cache.Persisted(orderLineSchema()); err != nil {
			panic(err)
		}
		fmt.Println("compiled:", cache.Stats().Compiles, "loaded:", cache.Stats().Hits)
		cache.Close()
	}
	// Output:
	// compiled: 1 loaded: 0
	// compiled: 0 loaded: 1
}
