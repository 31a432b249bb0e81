package httpserver

import (
	"context"
	"fmt"
	"net/http"

	"github.com/telo-operator/telo-operator/internal/modules/httpdispatch"
	"github.com/telo-operator/telo-operator/kernel"
	"github.com/telo-operator/telo-operator/kernel/expr"
	"github.com/telo-operator/telo-operator/kernel/value"
)

// operation is a route of an API, or a server's notFoundHandler.
type operation struct {
	r        *kernel.Resource
	written  *value.Map
	intake   *intake
	inputs   kernel.Template
	handler  *kernel.Ref
	outcomes httpdispatch.Outcomes
	// shared is the `catches` of the route's API.
	shared *catcher
	// rules are the route's own. refusalIntake makes the `request` of its `catches` when they refuse one.
	rules         accessRules
	refusalIntake *intake
	// isFallback is set for a notFoundHandler.
	isFallback bool
	// exactInputs is set if the handler gets its `inputs` and nothing else.
	exactInputs bool
}

func newOperation(ctx context.Context, r *kernel.Resource, written *value.Map, handlerField string) (_ *operation, err error) {
	op := &operation{r: r, written: written, inputs: kernel.NewTemplate(written.At("inputs")), exactInputs: r.Follows(explicitInputs)}
	if err := value.Decode(written.At(handlerField), &op.handler); err != nil {
		return nil, fmt.Errorf("%s: %w", handlerField, err)
	}
	handsOver := op.handler != nil && !op.inputs.IsSet() && !op.exactInputs
	if op.intake, err = newIntake(r, written, handsOver); err != nil {
		return nil, err
	}
	if op.rules, err = newAccessRules(r, written.Map("authentication"), written.Map("authorization")); err != nil {
		return nil, err
	}
	op.refusalIntake = headIntake(r, written.At("catches"))
	op.outcomes, err = httpdispatch.Compile(ctx, r, written, outcomeRules(r))
	return op, err
}

func newFallback(ctx context.Context, r *kernel.Resource, written *value.Map) (*operation, error) {
	if inputs, isMap := written.At("inputs").(*value.Map); isMap && inputs.Len() == 0 {
		written = written.Without("inputs")
	}
	op, err := newOperation(ctx, r, written, "invoke")
	if err != nil {
		return nil, err
	}
	op.isFallback = true
	return op, nil
}

func (op *operation) serve(ctx context.Context, x *exchange) error {
	// A refusal comes before the handler has done anything.
	if op.outcomes.Streams {
		if err := x.held.holdStream(); err != nil {
			return err
		}
	}
	request, err := op.intake.read(ctx, x)
	if err != nil {
		return err
	}
	scope := op.r.Scope().With("request", request)
	var result any
	if op.handler != nil {
		inputs, err := op.inputsFor(ctx, scope, request)
		if err != nil {
			return err
		}
		if result, err = op.handler.Invoke(ctx, inputs); err != nil {
			return op.catch(ctx, x, scope, err)
		}
	}
	if output := httpdispatch.OutputOf(result); output != nil {
		defer output.Close()
	}
	if err := x.upload.overflow(); err != nil {
		return err
	}
	var response httpdispatch.Response
	if op.isFallback && len(op.outcomes.Returns) == 0 {
		response, err = responseIn(result)
	} else {
		response, err = op.outcomes.Return(ctx, scope, result, x.header("Accept"))
	}
	if err != nil {
		return err
	}
	if err = x.send(ctx, response); err != nil && x.status != 0 {
		op.emitStreamFailure(x, response, err)
	}
	return err
}

func (op *operation) inputsFor(ctx context.Context, scope *expr.Scope, request *value.Map) (inputs *value.Map, err error) {
	if op.exactInputs {
		return op.inputs.Inputs(ctx, scope)
	}
	if !op.inputs.IsSet() {
		inputs = value.MapOf("request", request)
	} else if inputs, err = op.inputs.Inputs(ctx, scope); err != nil {
		return nil, err
	}
	if op.isFallback {
		inputs = inputs.With("inputs", inputs)
	}
	return inputs, nil
}

// catch answers for a thrown error that the `catches` of the route or its API cover, and passes any other on.
func (op *operation) catch(ctx context.Context, x *exchange, scope *expr.Scope, failure error) error {
	if tooLarge := x.upload.overflow(); tooLarge != nil {
		return tooLarge
	}
	if !x.mayCatch(ctx, failure) {
		return failure
	}
	if err := x.catch(ctx, op.outcomes, scope, failure); err != nil {
		return op.shared.catch(ctx, x, err)
	}
	return nil
}

// responseIn reads a result that describes its own response.
func responseIn(result any) (httpdispatch.Response, error) {
	described := struct {
		Status  int
		Headers *value.Map
		Body    any
	}{Status: http.StatusOK, Body: result}
	if fields, isMap := result.(*value.Map); isMap {
		if err := value.Decode(fields, &described); err != nil {
			return httpdispatch.Response{}, fmt.Errorf("the result of the notFoundHandler: %w", err)
		}
	}
	if !isFinalStatus(described.Status) {
		return httpdispatch.Response{}, fmt.Errorf("the notFoundHandler returned %d, which is not a status code", described.Status)
	}
	response := httpdispatch.Plain(described.Status, described.Body)
	response.Headers = described.Headers
	return response, nil
}

func isFinalStatus(status int) bool { return status >= 200 && status <= 599 }

func (op *operation) emitStreamFailure(x *exchange, response httpdispatch.Response, err error) {
	failure := op.r.Secrets().Error(err)
	op.r.Announce("Http.Api.streamFailed", value.MapOf(
		"path", op.written.Map("request").Text("path"), "method", x.request.Method,
		"status", float64(response.Status), "mime", response.ContentType,
		"error", value.MapOf("message", failure.Message, "code", failure.Code)))
}
