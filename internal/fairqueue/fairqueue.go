// Package fairqueue orders a controller's work so that no namespace waits behind another's.
//
// In a plain queue, one tenant who applies a thousand applications delays everybody's next edit by a
// thousand passes. With priorities, a tenant who keeps editing would stop all other work. Here the
// namespaces take turns, and urgency counts only within one.
package fairqueue

import (
	"container/list"

	"k8s.io/client-go/util/workqueue"
	"sigs.k8s.io/controller-runtime/pkg/reconcile"
)

// maxOvertaken is how many urgent requests may go before one that waits in the same namespace.
const maxOvertaken = 15

// New returns the queue of a controller. isUrgent is asked whenever a request is added, with the queue
// locked, so it must not block.
func New(name string, limiter workqueue.TypedRateLimiter[reconcile.Request], isUrgent func(reconcile.Request) bool) workqueue.TypedRateLimitingInterface[reconcile.Request] {
	ordered := workqueue.NewTypedWithConfig(workqueue.TypedQueueConfig[reconcile.Request]{
		Name: name, Queue: &order{isUrgent: isUrgent, lanes: map[string]*lane{}},
	})
	return workqueue.NewTypedRateLimitingQueueWithConfig(limiter, workqueue.TypedRateLimitingQueueConfig[reconcile.Request]{
		DelayingQueue: workqueue.NewTypedDelayingQueueWithConfig(workqueue.TypedDelayingQueueConfig[reconcile.Request]{Name: name, Queue: ordered}),
	})
}

// order is a workqueue.Queue. The work queue around it locks, and never adds a request twice.
type order struct {
	isUrgent func(reconcile.Request) bool
	// lanes has the namespaces that have requests, and turns has them in the order in which they are served.
	lanes  map[string]*lane
	turns  []*lane
	length int
}

// lane holds the requests of one namespace.
type lane struct {
	urgent []reconcile.Request
	// usual is a linked list, since a request that becomes urgent leaves from the middle. places indexes it.
	usual  list.List
	places map[reconcile.Request]*list.Element
	// overtaken counts the urgent requests that have gone before the first usual one.
	overtaken int
}

func (o *order) Len() int { return o.length }

func (o *order) Push(request reconcile.Request) {
	l := o.lanes[request.Namespace]
	if l == nil {
		l = &lane{places: map[reconcile.Request]*list.Element{}}
		o.lanes[request.Namespace], o.turns = l, append(o.turns, l)
	}
	o.length++
	if o.isUrgent(request) {
		l.urgent = append(l.urgent, request)
	} else {
		l.places[request] = l.usual.PushBack(request)
	}
}

// Touch moves a request ahead that has become urgent while it waited.
func (o *order) Touch(request reconcile.Request) {
	l := o.lanes[request.Namespace]
	if l.places[request] != nil && o.isUrgent(request) {
		l.removeUsual(request)
		l.urgent = append(l.urgent, request)
	}
}

func (o *order) Pop() reconcile.Request {
	l := o.turns[0]
	o.turns = o.turns[1:]
	o.length--
	request := l.pop()
	if len(l.urgent)+l.usual.Len() > 0 {
		o.turns = append(o.turns, l)
	} else {
		delete(o.lanes, request.Namespace)
	}
	return request
}

func (l *lane) pop() reconcile.Request {
	waiting := l.usual.Front()
	if waiting != nil && (len(l.urgent) == 0 || l.overtaken == maxOvertaken) {
		request, _ := waiting.Value.(reconcile.Request)
		l.removeUsual(request)
		l.overtaken = 0
		return request
	}
	if waiting != nil {
		l.overtaken++
	}
	request := l.urgent[0]
	l.urgent = l.urgent[1:]
	return request
}

func (l *lane) removeUsual(request reconcile.Request) {
	l.usual.Remove(l.places[request])
	delete(l.places, request)
}
