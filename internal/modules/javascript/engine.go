package javascript

import (
	"errors"
	"slices"

	"github.com/dop251/goja"
	"github.com/dop251/goja/parser"

	"github.com/telo-operator/telo-operator/kernel/fault"
)

// maxStackDepth is below Node's, because goja unwinds callbacks and async functions in quadratic time.
const maxStackDepth = 3000

// engine is the interpreter with its globals. It may be used only during a turn. As in goja, its methods
// throw by panicking.
type engine struct {
	loop *loop
	vm   *goja.Runtime
	// bindings are the Go functions that the files in js/ are given.
	bindings *goja.Object
	core     core
	// libraries holds the exports of the files in js/ that have been loaded.
	libraries map[string]*goja.Object

	// origin keys the hidden property of an object that stands for a Go value.
	origin *goja.Symbol

	// work is what enter is about to run.
	work       func()
	jobs       jobs
	rejections []rejection
}

// core is what js/core.js exports for Go, taken before any script can replace a global.
type core struct {
	enter                                    goja.Callable
	work, uncaught, settle, telo             goja.Value
	newDate, newError, newDuration           goja.Value
	newStream, iterate, describe, simplified goja.Value
}

type rejection struct {
	promise *goja.Promise
	call    *call
}

func newEngine(l *loop) *engine {
	e := &engine{loop: l, vm: goja.New(), libraries: map[string]*goja.Object{}, origin: goja.NewSymbol("origin")}
	e.vm.SetMaxCallStackSize(maxStackDepth)
	e.vm.SetParserOptions(parser.WithDisableSourceMaps)
	e.vm.SetTimeSource(l.host.Clock.Now)
	e.vm.SetAsyncContextTracker(l)
	e.vm.SetPromiseRejectionTracker(e.trackRejection)
	e.jobs = jobsOf(e.vm)
	e.bindings = e.newBindings()
	exports := e.library("core")
	e.core = core{
		settle: exports.Get("settle"), telo: exports.Get("telo"),
		newDate: exports.Get("newDate"), newError: exports.Get("newError"), newDuration: exports.Get("newDuration"),
		newStream: exports.Get("newStream"), iterate: exports.Get("iterate"),
		describe: exports.Get("describe"), simplified: exports.Get("simplified"),
		work:     e.callback(e.doWork),
		uncaught: e.callback(func(thrown goja.Value) { l.current.Load().fail(e.toError(thrown)) }),
	}
	e.core.enter, _ = goja.AssertFunction(exports.Get("enter"))
	return e
}

// enter runs work under a frame of JavaScript, without which goja would run promise jobs after every
// function that work calls. An interrupt that comes before work has begun was meant for earlier work.
func (e *engine) enter(work func()) (err error) {
	for e.work = work; e.work != nil; {
		_, err = e.core.enter(nil, e.core.work, e.core.uncaught)
	}
	return err
}

func (e *engine) doWork(goja.Value) {
	defer e.jobs.collect()
	work := e.work
	e.work = nil
	work()
}

func (e *engine) apply(function goja.Value, arguments ...goja.Value) goja.Value {
	callable, isFunction := goja.AssertFunction(function)
	if !isFunction {
		panic(e.vm.NewTypeError("%s is not a function", function))
	}
	return must(callable(nil, arguments...))
}

func (e *engine) function(body func(goja.FunctionCall) goja.Value) goja.Value {
	return e.vm.ToValue(body)
}

func (e *engine) callback(body func(goja.Value)) goja.Value {
	return e.function(func(call goja.FunctionCall) goja.Value {
		body(call.Argument(0))
		return goja.Undefined()
	})
}

// rethrow passes on an error of goja's: an exception, an interrupt or a stack overflow.
func rethrow(err error) {
	if err != nil {
		panic(err)
	}
}

func must[T any](result T, err error) T {
	rethrow(err)
	return result
}

// throwIf throws a Go error as an Error. If no script handles it, its caller gets the same Go error.
func (e *engine) throwIf(err error) {
	if err == nil {
		return
	}
	classified := fault.From(err)
	code, data := goja.Undefined(), goja.Undefined()
	if classified.Code != fault.Internal {
		code = e.vm.ToValue(classified.Code)
	}
	if classified.Data != nil {
		data = e.toJS(classified.Data)
	}
	panic(e.standFor(e.apply(e.core.newError, e.vm.ToValue(classified.Message), code, data), err))
}

func (e *engine) toError(thrown goja.Value) error {
	if err, fromGo := originOf[error](e, thrown); fromGo {
		return err
	}
	described := e.apply(e.core.describe, thrown).ToObject(e.vm)
	message := described.Get("message").String()
	if code := described.Get("code"); code != nil {
		x := exporter{engine: e, script: e.loop.current.Load().script}
		return fault.Throw(code.String(), "%s", message).WithData(x.export(described.Get("data"), 0))
	}
	return errors.New(message)
}

func (e *engine) trackRejection(promise *goja.Promise, operation goja.PromiseRejectionOperation) {
	if operation == goja.PromiseRejectionReject {
		e.rejections = append(e.rejections, rejection{promise, e.loop.current.Load()})
		return
	}
	e.rejections = slices.DeleteFunc(e.rejections, func(r rejection) bool { return r.promise == promise })
}

func (e *engine) reportRejections() {
	unhandled := e.rejections
	e.rejections = nil
	for _, r := range unhandled {
		r.call.log("A script left a rejected promise unhandled", e.toError(r.promise.Result()))
	}
}
