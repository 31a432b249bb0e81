package fleet

import (
	"context"
	"encoding/json"
	"errors"
	"fmt"

	"k8s.io/apimachinery/pkg/types"

	"github.com/telo-operator/telo-operator/internal/runner"
	"github.com/telo-operator/telo-operator/kernel/fault"
)

// requestCost is charged for a request's goroutine, beside its argument.
const requestCost = 4 << 10

// Caller is the boot that a request comes from. The fleet vouches for all but the application's name
// and the boot, which are the runner's word.
type Caller struct {
	App             types.NamespacedName
	Boot            string
	Runner          Key
	Place, Instance string
}

// Desk answers requests, by their method. Each runs in a goroutine of its own.
type Desk map[string]func(ctx context.Context, from Caller, argument json.RawMessage, answer func(json.RawMessage)) error

// Handle adds a method that has one answer.
func Handle[A, R any](desk Desk, method runner.Method[A, R], handle func(context.Context, Caller, A) (R, error)) {
	Stream(desk, method, func(ctx context.Context, from Caller, argument A, answer func(R)) error {
		result, err := handle(ctx, from, argument)
		if err == nil {
			answer(result)
		}
		return err
	})
}

// Stream adds a method that answers until it is cancelled.
func Stream[A, R any](desk Desk, method runner.Method[A, R], handle func(context.Context, Caller, A, func(R)) error) {
	desk[string(method)] = func(ctx context.Context, from Caller, encoded json.RawMessage, answer func(json.RawMessage)) error {
		var argument A
		if err := json.Unmarshal(encoded, &argument); err != nil {
			return Refusal("the argument of %s is not valid", method)
		}
		var failure error
		err := handle(ctx, from, argument, func(result R) {
			var data []byte
			if data, failure = json.Marshal(result); failure == nil {
				answer(data)
			}
		})
		return errors.Join(err, failure)
	}
}

// Refusal returns the error for a request that is not the runner's to make.
func Refusal(format string, args ...any) error {
	return &runner.Failure{Code: runner.Refused, Message: "the manager refuses: " + fmt.Sprintf(format, args...)}
}

// FailureOf returns an error as it travels.
func FailureOf(err error) *runner.Failure {
	failure := &runner.Failure{Message: err.Error()}
	if known, found := errors.AsType[*runner.Failure](err); found {
		failure.Code = known.Code
	} else if coded, found := errors.AsType[*fault.Error](err); found {
		failure.Code = coded.Code
	}
	return failure
}

func (s *session) takeRequest(ctx context.Context, request *runner.Request) error {
	f, g := s.link.fleet, s.link.group
	if s.instance == "" || s.requests[request.ID] != nil || !IsID(request.App) || !IsID(request.Boot) {
		return misconduct("it has sent a request that is not valid")
	}
	from := Caller{
		App:  types.NamespacedName{Namespace: g.key.Namespace, Name: request.App},
		Boot: request.Boot, Runner: g.key, Place: s.link.place.ID, Instance: s.instance,
	}
	var refusal error
	// The argument is held twice: as it came, and decoded.
	handle, size := f.options.Desk[request.Method], requestCost+2*len(request.Argument)
	switch {
	case request.Namespace != g.key.Namespace:
		refusal = Refusal("this runner is of the namespace %s", g.key.Namespace)
	case handle == nil:
		refusal = Refusal("it has no such method")
	case !g.ns.budget.admit(request.App, size, g.ns.allowance()):
		refusal = fault.Limit("the objects and requests of one application may take %d MiB of the manager's memory", baseAllowance>>21)
	}
	if refusal != nil {
		// Answering in line slows a runner down that asks faster than it reads.
		f.mu.Unlock()
		defer f.mu.Lock()
		s.answer(ctx, &runner.Answer{ID: request.ID, Failure: FailureOf(refusal)})
		return nil
	}
	ctx, cancel := context.WithCancel(ctx)
	s.requests[request.ID] = cancel
	f.running.Go(func() {
		defer cancel()
		err := handle(ctx, from, request.Argument, func(result json.RawMessage) { s.answer(ctx, &runner.Answer{ID: request.ID, Result: result}) })
		if err != nil {
			s.answer(ctx, &runner.Answer{ID: request.ID, Failure: FailureOf(err)})
		}
		f.mu.Lock()
		defer f.mu.Unlock()
		delete(s.requests, request.ID)
		g.ns.budget.dismiss(request.App, size)
	})
	return nil
}

func (s *session) answer(ctx context.Context, answer *runner.Answer) {
	if ctx.Err() != nil {
		return
	}
	select {
	case s.answers <- answer:
	case <-ctx.Done():
	}
}
