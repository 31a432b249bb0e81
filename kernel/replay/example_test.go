package replay_test

import (
	"context"
	"fmt"
	"time"

	"github.com/telo-operator/telo-operator/kernel/replay"
	"github.com/telo-operator/telo-operator/kernel/value"
)

// A record is JSON, and keeps the types that JSON lacks.
func ExampleEncode() {
	text, err := replay.Encode(value.MapOf("count", int64(7), "pause", time.Minute))
	if err != nil {
		panic(err)
	}
	fmt.Println(text)

	fields, err := replay.Decode(context.Background(), text)
	if err != nil {
		panic(err)
	}
	fmt.Printf("%T %T\n", fields.At("count"), fields.At("pause"))
	// Output:
	// {"v":1,"count":{"$telo":"int","value":"7"},"pause":{"$telo":"duration","value":"1m0s"}}
	// int64 time.Duration
}
