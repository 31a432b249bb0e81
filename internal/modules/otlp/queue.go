package otlp

import "sync"

const (
	defaultBuffer = 8192
	maxQueueBytes = 4 << 20
	// An export has at most so many items, and stops growing at so many bytes.
	batchItems = 512
	batchBytes = 512 << 10
)

// queue holds what waits for export. It is bounded by count, by size, and by the memory that the
// application may keep. Adding never waits.
type queue[T any] struct {
	limit   int
	dropOld bool
	reserve func(bytes int64) error
	// filled is signalled when there is a whole batch.
	filled chan struct{}

	mu      sync.Mutex
	items   []sized[T]
	bytes   int64
	dropped int
	closed  bool
}

type sized[T any] struct {
	item  T
	bytes int64
}

func (q *queue[T]) add(item T, bytes int64) {
	q.mu.Lock()
	defer q.mu.Unlock()
	isFull := func() bool { return len(q.items) >= q.limit || q.bytes+bytes > maxQueueBytes }
	for q.dropOld && bytes <= maxQueueBytes && isFull() {
		q.pop()
		q.dropped++
	}
	if q.closed || isFull() || q.reserve(bytes) != nil {
		q.dropped++
		return
	}
	q.items = append(q.items, sized[T]{item, bytes})
	q.bytes += bytes
	if len(q.items) >= min(batchItems, q.limit) || q.bytes >= batchBytes {
		select {
		case q.filled <- struct{}{}:
		default:
		}
	}
}

func (q *queue[T]) pop() sized[T] {
	first := q.items[0]
	q.items[0] = sized[T]{}
	q.items = q.items[1:]
	q.bytes -= first.bytes
	_ = q.reserve(-first.bytes) // Giving back cannot fail.
	return first
}

// take returns the next batch, which is empty if nothing waits.
func (q *queue[T]) take() (batch []T) {
	q.mu.Lock()
	defer q.mu.Unlock()
	for bytes := int64(0); len(q.items) > 0 && len(batch) < batchItems && bytes < batchBytes; {
		next := q.pop()
		batch = append(batch, next.item)
		bytes += next.bytes
	}
	return batch
}

// takeDropped returns how many items did not fit since it was last called.
func (q *queue[T]) takeDropped() int {
	q.mu.Lock()
	defer q.mu.Unlock()
	dropped := q.dropped
	q.dropped = 0
	return dropped
}

// close drops what is left, and all that comes later.
func (q *queue[T]) close() {
	q.mu.Lock()
	defer q.mu.Unlock()
	q.closed = true
	for len(q.items) > 0 {
		q.pop()
		q.dropped++
	}
}
