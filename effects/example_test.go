package effects_test

import (
	"context"
	"errors"
	"fmt"

	"github.com/telo-operator/telo-operator/effects"
)

// opens returns an action that stands for opening something.
func opens(name string) effects.Action {
	return func(context.Context) (effects.Inverse, error) {
		fmt.Println("open", name)
		return func(context.Context) error {
			fmt.Println("close", name)
			return nil
		}, nil
	}
}

// Inverses run newest first, and a scope that has been unwound takes no new effect.
func Example() {
	ctx, scope := context.Background(), effects.NewScope()
	for _, name := range []string{"pool", "listener"} {
		if _, err := scope.Do(ctx, name, opens(name)); err != nil {
			panic(err)
		}
	}
	scope.Unwind(ctx)

	_, err := scope.Do(ctx, "timer", opens("timer"))
	fmt.Println(errors.Is(err, effects.ErrScopeClosed))
	// Output:
	// open pool
	// open listener
	// close listener
	// close pool
	// true
}

// A run that fails unwinds its own frame, and leaves the effects of the creation in place.
func ExampleFrame_Unwind() {
	ctx, scope := context.Background(), effects.NewScope()
	if _, err := scope.Do(ctx, "pool", opens("pool")); err != nil {
		panic(err)
	}

	runCtx, frame := scope.Open(ctx)
	if _, err := scope.Do(runCtx, "listener", opens("listener")); err != nil {
		panic(err)
	}
	frame.Unwind(ctx)
	// Output:
	// open pool
	// open listener
	// close listener
}

func ExampleScope_Retry() {
	ctx, scope := context.Background(), effects.NewScope()
	serverError := errors.New("the server is down")
	_, err := scope.Do(ctx, "webhook", func(context.Context) (effects.Inverse, error) {
		return func(context.Context) error { return serverError }, nil
	})
	if err != nil {
		panic(err)
	}
	fmt.Println(scope.Unwind(ctx))

	serverError = nil
	fmt.Println(scope.Retry(ctx))
	// Output:
	// [inverse 'webhook' refused: the server is down]
	// []
}
