package fairqueue

import (
	"fmt"
	"math/rand/v2"
	"strings"
	"testing"

	"github.com/stretchr/testify/assert"
	"github.com/stretchr/testify/require"
	"k8s.io/apimachinery/pkg/types"
	"k8s.io/apimachinery/pkg/util/sets"
	"k8s.io/client-go/util/workqueue"
	"sigs.k8s.io/controller-runtime/pkg/reconcile"
)

// fixture names a request as namespace/name.
type fixture struct {
	workqueue.TypedRateLimitingInterface[reconcile.Request]
	urgent sets.Set[string]
}

func newFixture(t *testing.T) fixture {
	t.Helper()
	urgent := sets.New[string]()
	queue := New("", workqueue.DefaultTypedControllerRateLimiter[reconcile.Request](), func(r reconcile.Request) bool { return urgent.Has(r.String()) })
	t.Cleanup(queue.ShutDown)
	return fixture{queue, urgent}
}

func (f fixture) add(keys ...string) {
	for _, key := range keys {
		namespace, name, _ := strings.Cut(key, "/")
		f.Add(reconcile.Request{NamespacedName: types.NamespacedName{Namespace: namespace, Name: name}})
	}
}

func (f fixture) take() string {
	request, _ := f.Get()
	f.Done(request)
	return request.String()
}

func (f fixture) takeAll() (keys []string) {
	for f.Len() > 0 {
		keys = append(keys, f.take())
	}
	return keys
}

func TestNamespacesTakeTurnsHoweverUrgentOneIs(t *testing.T) {
	f := newFixture(t)
	f.urgent.Insert("busy/1", "busy/2", "busy/3")
	f.add("busy/1", "busy/2", "busy/3", "quiet/1", "other/1", "other/2")
	assert.Equal(t, []string{"busy/1", "quiet/1", "other/1", "busy/2", "other/2", "busy/3"}, f.takeAll())
}

func TestARequestThatBecomesUrgentGoesFirstInItsNamespace(t *testing.T) {
	f := newFixture(t)
	f.add("team/1", "team/2", "team/3")
	f.urgent.Insert("team/3", "team/4")
	f.add("team/3", "team/4", "team/3", "team/2")
	assert.Equal(t, []string{"team/3", "team/4", "team/1", "team/2"}, f.takeAll())
}

func TestUrgentRequestsThatKeepComingStarveNoOther(t *testing.T) {
	f := newFixture(t)
	f.urgent.Insert("team/edited")
	f.add("team/waiting")
	for range maxOvertaken {
		f.add("team/edited")
		require.Equal(t, "team/edited", f.take())
	}
	f.add("team/edited")
	assert.Equal(t, []string{"team/waiting", "team/edited"}, f.takeAll())
}

func TestEachRequestComesOutOnce(t *testing.T) {
	random := rand.New(rand.NewPCG(1, 2))
	f, queued := newFixture(t), sets.New[string]()
	for range 20_000 {
		switch key := fmt.Sprint(random.IntN(4), "/", random.IntN(12)); random.IntN(7) {
		case 0:
			f.urgent.Insert(key)
		case 1:
			f.urgent.Delete(key)
		case 2, 3:
			if queued.Len() > 0 {
				taken := f.take()
				require.True(t, queued.Has(taken), taken)
				queued.Delete(taken)
			}
		default:
			f.add(key)
			queued.Insert(key)
		}
		require.Equal(t, queued.Len(), f.Len())
	}
	assert.ElementsMatch(t, queued.UnsortedList(), f.takeAll())
}
