package kernel

import "context"

// function is the instance of a Telo.Function. It has nothing to do, because the compiler ties each
// call to the function's body.
type function struct{}

func newFunction(context.Context, *Resource) (Instance, error) { return function{}, nil }

func (function) Init(context.Context) error { return nil }
