package runner

import (
	"crypto/sha256"
	"encoding/hex"
	"encoding/json"

	"github.com/telo-operator/telo-operator/effects"
)

// Method is something that a boot can ask of the manager, with the types of its argument and its result.
//
// The manager keeps nothing between two requests but what is in the ledger. So a request that loses its
// connection is simply sent again, to whichever manager leads by then.
type Method[Argument, Result any] string

// The ledger.
const (
	// AwaitEffect returns the record with an id, or nil, once nobody else works on that effect. It
	// fails unless the boot may write.
	AwaitEffect Method[string, *effects.Record] = "AwaitEffect"
	// PutRecord stores the record of an action, and returns it as it is stored. A pending one takes a
	// permit, and any other gives it back.
	PutRecord Method[Put, effects.Record] = "PutRecord"
	// UndoEffect has the manager undo the action with an id, whose first `do` has failed.
	UndoEffect Method[string, Nothing] = "UndoEffect"
	// BeginJob takes the permit for the work with an id, which is to run a job's targets.
	BeginJob Method[string, Nothing] = "BeginJob"
	// FinishJob stores their result, and gives the permit back.
	FinishJob Method[Finish, Nothing] = "FinishJob"
)

// Kubernetes objects, which the manager reaches as the application's ServiceAccount.
const (
	ResolveObject Method[Object, ObjectName]  = "ResolveObject"
	ReadObject    Method[Object, Observation] = "ReadObject"
	ApplyObject   Method[Object, Observation] = "ApplyObject"
	// FollowObject answers each time that the object may have changed, until it is cancelled.
	FollowObject Method[Object, Observation] = "FollowObject"

	ReadLookup Method[effects.Query, Found] = "ReadLookup"
	// FollowLookup answers at once, and again each time that the answer is another, until it is cancelled.
	FollowLookup Method[effects.Query, Found] = "FollowLookup"
)

// The rest.
const (
	// LoadValidators returns the baked validators that the application has stored.
	LoadValidators Method[Nothing, map[string][]byte] = "LoadValidators"
	// PullCredential returns what spec.pullSecrets has for a repository, or else the zero value.
	PullCredential Method[Repository, Credential] = "PullCredential" //nolint:gosec // A method's name.
	// ChoosePort returns the runner's port that is to stand for one of the application's.
	ChoosePort Method[PortWanted, int32] = "ChoosePort"
	// ListFiles and ReadFile copy the application's folder from the manager's volume.
	ListFiles Method[Nothing, []FileInfo] = "ListFiles"
	ReadFile  Method[FilePart, []byte]    = "ReadFile"
)

// AnyBoot stands for the boot in ChoosePort, since ports are the application's.
const AnyBoot = "any"

// Nothing is the argument or the result of a method that has none.
type Nothing struct{}

// Put is a record to store, as part of some work.
type Put struct {
	Work   string
	Record effects.Record
}

// Finish is the result of the work that ran a job's targets.
type Finish struct {
	Work   string
	Result JobResult
}

// Object is a declared object.
type Object struct {
	Declared json.RawMessage
	Adopt    bool                `json:",omitempty"`
	Replace  bool                `json:",omitempty"`
	Kept     []effects.KeptField `json:",omitempty"`
	// Record is its effect, for applying and following it.
	Record effects.Record `json:",omitzero"`
}

// ObjectName has an object's identity, and its name for people.
type ObjectName struct {
	Key, Description string
}

// Observation is an object at one moment. See the type of that name in package kernel.
type Observation struct {
	// Object is absent if it does not exist, which sets Missing, or could not be read.
	Object  json.RawMessage `json:",omitempty"`
	Missing bool            `json:",omitempty"`
	// Progress is empty if the object's status says that it is ready, and otherwise what it says.
	Progress    string `json:",omitempty"`
	Failed      bool   `json:",omitempty"`
	Final       bool   `json:",omitempty"`
	Leaving     bool   `json:",omitempty"`
	Established bool   `json:",omitempty"`
	Fight       string `json:",omitempty"`
	// Failure is why following it cannot keep it as declared.
	Failure *Failure `json:",omitempty"`
}

// Found is the answer to a query. See the type of that name in package kernel.
type Found struct {
	Description string            `json:",omitempty"`
	Objects     []json.RawMessage `json:",omitempty"`
	// Failure is why a query that is followed has no answer just now.
	Failure *Failure `json:",omitempty"`
}

// Repository is one of an OCI registry, such as acme/billing at registry.example.com.
type Repository struct {
	Host, Name string
}

// Credential opens a repository. It is kept nowhere.
type Credential struct {
	Username, Password, RefreshToken string
}

// PortWanted is a port of the manifest's.
type PortWanted struct {
	Port int32
	// Taken is an earlier answer that turned out to be in use.
	Taken int32 `json:",omitempty"`
}

// FileInfo is a file or a folder of an application's.
type FileInfo struct {
	Path string
	// Digest is the SHA-256 of a file's content, and empty for a folder.
	Digest string `json:",omitempty"`
	Size   int64  `json:",omitempty"`
}

// FilePart asks for the next piece of a file.
type FilePart struct {
	Path   string
	Offset int64
}

// Failure is an error as it travels.
type Failure struct {
	Code    string `json:",omitempty"`
	Message string
}

func (f *Failure) Error() string { return f.Message }

// Refused is the code for a request that the manager does not answer for this runner or this boot.
const Refused = "ERR_REQUEST_REFUSED"

// EffectID returns the id of an application's durable effect with a key.
func EffectID(namespace, app, key string) string {
	sum := sha256.Sum256([]byte(namespace + "/" + app + "/" + key))
	return hex.EncodeToString(sum[:12])
}
