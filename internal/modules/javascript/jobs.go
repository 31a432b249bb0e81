package javascript

import (
	"reflect"

	"github.com/dop251/goja"
)

// jobs holds the promise jobs that are due, so that the loop can run them one by one. Left to itself,
// goja runs them all in one go and drops the rest when one is interrupted, which would leave other
// calls waiting for ever. It has no hook for this, so its queue is reached by reflection.
type jobs struct {
	// enqueued is goja's queue.
	enqueued *[]func()
	due      []func()
}

func jobsOf(vm *goja.Runtime) jobs {
	queue := reflect.ValueOf(vm).Elem().FieldByName("jobQueue")
	enqueued, _ := reflect.NewAt(queue.Type(), queue.Addr().UnsafePointer()).Interface().(*[]func())
	return jobs{enqueued: enqueued}
}

// collect takes what goja has enqueued. It must be called before control leaves the interpreter.
func (j *jobs) collect() {
	j.due = append(j.due, *j.enqueued...)
	clear(*j.enqueued)
	*j.enqueued = (*j.enqueued)[:0]
}

// next returns the oldest job, or nil.
func (j *jobs) next() (job func()) {
	if len(j.due) > 0 {
		job, j.due[0], j.due = j.due[0], nil, j.due[1:]
	}
	return job
}
