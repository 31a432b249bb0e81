package runner

import (
	"context"
	"encoding/json"
	"time"

	"google.golang.org/grpc"
)

// Version is that of the protocol. A manager and a runner whose versions differ do not talk. Adding a
// field or a method needs no new one.
const Version = 1

const (
	// PulseEvery is how often a runner shows that it is alive.
	PulseEvery = time.Second
	// Linger is how long a listener goes on serving once its endpoint is being removed. The proxies
	// of the nodes learn of that later than we do.
	Linger = 5 * time.Second

	// PermitMargin is how long work may take to end once its permit has run out. A runner whose work
	// takes longer ends itself, so after that the manager may have the work repeated or undone.
	PermitMargin = 15 * time.Second

	// The largest frames. A runner's holds a report with 640 KiB of records, an object, or artifacts.
	maxToManager = 6 << 20
	maxToRunner  = 16 << 20
)

// ToRunner is a frame that the manager sends. One of its fields is set.
type ToRunner struct {
	Greeting *Greeting `json:",omitempty"`
	Command  *Command  `json:",omitempty"`
	Answer   *Answer   `json:",omitempty"`
	Renewal  *Renewal  `json:",omitempty"`
}

// ToManager is a frame that a runner sends. One of its fields is set.
//
// A session begins with the artifacts and the report of every application, a pulse, and then a Hello.
type ToManager struct {
	Hello     *Hello     `json:",omitempty"`
	Report    *Report    `json:",omitempty"`
	Artifacts *Artifacts `json:",omitempty"`
	Request   *Request   `json:",omitempty"`
	// Cancel is the id of a request whose answers are no longer wanted.
	Cancel uint64  `json:",omitempty"`
	Undone *Undone `json:",omitempty"`
	Pulse  *Pulse  `json:",omitempty"`
}

// Greeting opens a session, and ends any earlier one.
type Greeting struct {
	Version int
	// Relay asks for metrics in pulses, from a runner that nothing scrapes.
	Relay bool `json:",omitempty"`
}

// Hello ends what a runner sends at the start of a session.
type Hello struct {
	Version int
	// Instance is another each time that the runner's process starts.
	Instance string
}

// Command is a call of a method of Runner. One of the fields after App is set.
type Command struct {
	// Number counts the commands of a session.
	Number uint64
	App    string

	Boot    *Boot       `json:",omitempty"`
	Retry   string      `json:",omitempty"`
	Promote *Promotion  `json:",omitempty"`
	Stop    *Stopping   `json:",omitempty"`
	Assign  *Assignment `json:",omitempty"`
	Forget  bool        `json:",omitempty"`
	Undo    *Undo       `json:",omitempty"`
}

// Stopping is the argument of Stop. It may name an Undo in place of a boot.
type Stopping struct {
	Boot string
	How  StopMode
}

// Undone is the result of an Undo.
type Undone struct {
	ID      string
	Refusal string `json:",omitempty"`
	// Interrupted is set if it was cancelled, and so has neither succeeded nor refused.
	Interrupted bool `json:",omitempty"`
}

// Request is a call of a Method by a boot.
type Request struct {
	ID        uint64
	Namespace string
	App, Boot string
	Method    string
	Argument  json.RawMessage
}

// Answer is a result of a request, or its failure.
type Answer struct {
	ID      uint64
	Result  json.RawMessage `json:",omitempty"`
	Failure *Failure        `json:",omitempty"`
}

// Pulse shows that a runner is alive.
type Pulse struct {
	// Uptime is the runner's own clock.
	Uptime time.Duration
	// Busiest is set while memory is short. It names the application that does the most work.
	Busiest string `json:",omitempty"`
	// Ending is set once the runner has been told to end.
	Ending bool `json:",omitempty"`
	// Traffic and Validators have what was counted since the last pulse, if the manager relays metrics.
	Traffic    map[string]Traffic `json:",omitempty"`
	Validators ValidatorCounts    `json:",omitzero"`
	// Backlogs has the present figures by application, if the manager relays metrics.
	Backlogs map[string]Backlogs `json:",omitempty"`
}

// Backlogs are those of an application, by the name of their resource.
type Backlogs map[string]Backlog

// Backlog counts the unfinished work of a queue or a workflow. See the type of that name in package kernel.
type Backlog struct {
	Kind                             string
	Pending, Waiting, Running, Stuck int64
	OldestPending                    time.Duration
}

// Traffic counts an application's responses.
type Traffic struct {
	// ByClass goes by the first digit of their status, from 2 to 5, and ByLatency by bucket.
	ByClass   [4]uint64
	ByLatency [9]uint64
	Elapsed   time.Duration
}

// ValidatorCounts count what the validator caches of a process have done.
type ValidatorCounts struct {
	Compiles, Hits, Misses int64
}

// Renewal answers a pulse.
type Renewal struct {
	// Until is the runner's uptime at which its permits run out. It is reckoned from the pulse, so a
	// renewal that was long under way, as to a process that was paused, extends nothing.
	Until time.Duration
	// Admit lets a new pod become ready, and Release lets one that is ending go.
	Admit   bool `json:",omitempty"`
	Release bool `json:",omitempty"`
}

// ManagerStream is the manager's end of a session.
type ManagerStream = grpc.BidiStreamingClient[ToRunner, ToManager]

// HostStream is the runner's end.
type HostStream = grpc.BidiStreamingServer[ToRunner, ToManager]

const service, session = "telo.run.Runner", "Session"

// NewServer returns a gRPC server that hands each session to serve. The options bring its credentials.
func NewServer(serve func(HostStream) error, options ...grpc.ServerOption) *grpc.Server {
	server := grpc.NewServer(append(options, grpc.ForceServerCodec(codec{}), grpc.MaxRecvMsgSize(maxToRunner))...)
	server.RegisterService(&grpc.ServiceDesc{ServiceName: service, Streams: []grpc.StreamDesc{{
		StreamName: session, ServerStreams: true, ClientStreams: true,
		Handler: func(_ any, stream grpc.ServerStream) error {
			return serve(&grpc.GenericServerStream[ToRunner, ToManager]{ServerStream: stream})
		},
	}}}, nil)
	return server
}

// OpenSession begins a session with a runner. It lasts until ctx is done.
func OpenSession(ctx context.Context, conn *grpc.ClientConn) (ManagerStream, error) {
	stream, err := conn.NewStream(ctx, &grpc.StreamDesc{ServerStreams: true, ClientStreams: true}, "/"+service+"/"+session,
		grpc.ForceCodec(codec{}), grpc.MaxCallRecvMsgSize(maxToManager))
	if err != nil {
		return nil, err
	}
	return &grpc.GenericClientStream[ToRunner, ToManager]{ClientStream: stream}, nil
}
