package fleet

import (
	"crypto/sha256"
	"fmt"
	"time"

	metav1 "k8s.io/apimachinery/pkg/apis/meta/v1"
	"k8s.io/apimachinery/pkg/types"

	"github.com/telo-operator/telo-operator/api/v1alpha1"
	"github.com/telo-operator/telo-operator/internal/owned"
	"github.com/telo-operator/telo-operator/internal/runner"
)

// Key names a runner.
type Key struct {
	// Namespace is that of its applications.
	Namespace string
	// Name is a TeloRunner's, or the application's if the runner is dedicated.
	Name      string
	Dedicated bool
	// Undoing marks the stand-in that undoes a runner's actions once its namespace can have no pods.
	Undoing bool
}

// Digest is short enough for a name or a label.
func (k Key) Digest() string {
	return fmt.Sprintf("%.10x", sha256.Sum256(fmt.Appendf(nil, "%s/%s/%t/%t", k.Namespace, k.Name, k.Dedicated, k.Undoing)))
}

// ServerName is the DNS name in the runner's certificate.
func (k Key) ServerName() string { return k.Digest() + "." + k.Namespace + ".runner.telo.run" }

// Selector matches the pods that the Services of the runner's applications lead to.
func (k Key) Selector() map[string]string {
	if k.Dedicated {
		return owned.Labels(k.Name)
	}
	return map[string]string{v1alpha1.RunnerLabel: k.Name}
}

// Provider makes the processes of runners exist, as pods or as children of the manager. It reads
// Fleet.Demand and answers with Fleet.Observe. Its methods do not block.
type Provider interface {
	// Changed is called when a runner is first asked about, and when the demand for it changes.
	Changed(key Key)
	// Replace asks for a new process in place of one that cannot be relied on.
	Replace(key Key, place string)
}

// Use is what one application wants of a runner.
type Use struct {
	// Needed is false if the application only has to know what runs there, as while it is deleted.
	Needed bool
	// Dedicated is set for an application's own runner, and for its stand-in.
	Dedicated *Dedicated
}

// Dedicated describes the pods of one application. It is not changed.
type Dedicated struct {
	// Owner has the application's namespace, name and UID.
	Owner metav1.ObjectMeta
	// Anchor is for owned.Anchor.
	Anchor         types.UID
	Pods           v1alpha1.PodSettings
	ServiceAccount string
	// Settings stands for the two above. Each pod has it as Place.Settings.
	Settings string
	// Replicas is nil to leave the count as it is.
	Replicas *int32
	// Retry replaces the pods that are failing, whenever it has a new value.
	Retry string
	// Kept is what a new pod mounts, or nil to leave that as it is. KeptTag changes with its meaning.
	Kept    []byte
	KeptTag string
}

// Demand is what all applications want of a runner.
type Demand struct {
	// Users names the applications that need it, in no order.
	Users     []string
	Dedicated *Dedicated
	// Complete is false until every application of the namespace has had its say, as just after the
	// manager's start. Until then a runner without users must be left as it is.
	Complete bool
}

// Observation is a runner as its provider sees it.
type Observation struct {
	// Places are its pods or its process, oldest first.
	Places []Place
	// Wanted is how many there should be while it has users.
	Wanted int32
	// Trouble is why one of them does not run, for a reason that waiting will not mend.
	Trouble string
}

// Place is a pod or a child process. It stays the same when its process is started again.
type Place struct {
	ID string
	// Address is the host:port of its control port, and empty while no process runs there.
	Address string
	// Down is set if it is certain that no process runs there.
	Down bool
	// IP is where other replicas reach it, if they can.
	IP string
	// Settings is that of the Dedicated that it was made from.
	Settings string
	// Current is set if it is made as its runner is configured now.
	Current bool
	// Routed is set while Services lead to it, and Ending once it is being deleted.
	Routed, Ending bool
	// Exits counts the times that its process has ended unasked. LastExit completes "its runner …".
	Exits    int
	LastExit string
}

// View is a runner as one application sees it.
type View struct {
	Key Key
	Observation
	// Known is false until its provider has looked, and while a first connection is being made.
	Known bool
	// Replicas are the places that the manager is connected to.
	Replicas []Replica
	// LostAt has, for the other places, when their last session ended, if they have had one.
	LostAt map[string]time.Time
	// Lately completes "its runner …" with what happened to a replica that was lost a moment ago.
	Lately string
	// Blamed is set if Lately names an application.
	Blamed bool
}

// Replica is one process of a runner, with what it has of one application. It is not changed.
type Replica struct {
	Place
	Runner   Key
	Instance string
	Report   runner.Report
	// Behind is set until the report reflects every command.
	Behind bool
	// Times go by the ids of boots.
	Times map[string]Times
}

// Times are when the manager first saw a boot, and when it last saw it pause, move on or be stopped.
type Times struct {
	Born, Changed time.Time
}

// Crash is the end of a runner's process that an application may have caused.
type Crash struct {
	// How completes "its runner …".
	How string
	// Booting is the revision that it was booting, if any.
	Booting string
	// Sole is set if no other application is suspected.
	Sole bool
}

// Verdict is an application's say in whether a pod may become ready, or go.
type Verdict struct {
	// Settled is set once the application has booted or failed there.
	Settled bool
	// Pauses is set if it has failed there, and a pod that this one is to replace serves it.
	Pauses bool
	// Spare is set if it can do without the pod.
	Spare bool
}
