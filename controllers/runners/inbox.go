package runners

import (
	"context"
	"sync"

	"k8s.io/apimachinery/pkg/util/sets"
	"k8s.io/client-go/util/workqueue"

	"github.com/telo-operator/telo-operator/internal/fleet"
)

// inbox takes the fleet's calls, which must not block and may come before the controller has a queue.
type inbox struct {
	mu    sync.Mutex
	queue workqueue.TypedRateLimitingInterface[fleet.Key]
	early sets.Set[fleet.Key]
	// unwanted has the names of the pods that are to be replaced.
	unwanted map[fleet.Key][]string
}

func newInbox() *inbox {
	return &inbox{early: sets.New[fleet.Key](), unwanted: map[fleet.Key][]string{}}
}

func (i *inbox) start(_ context.Context, queue workqueue.TypedRateLimitingInterface[fleet.Key]) error {
	i.mu.Lock()
	defer i.mu.Unlock()
	i.queue = queue
	for key := range i.early {
		queue.Add(key)
	}
	i.early = nil
	return nil
}

func (i *inbox) add(key fleet.Key) {
	i.mu.Lock()
	defer i.mu.Unlock()
	if i.queue == nil {
		i.early.Insert(key)
	} else {
		i.queue.Add(key)
	}
}

func (i *inbox) putUnwanted(key fleet.Key, pod string) {
	i.mu.Lock()
	defer i.mu.Unlock()
	i.unwanted[key] = append(i.unwanted[key], pod)
}

func (i *inbox) takeUnwanted(key fleet.Key) []string {
	i.mu.Lock()
	defer i.mu.Unlock()
	defer delete(i.unwanted, key)
	return i.unwanted[key]
}
