package v1alpha1

import (
	"cmp"
	"time"
)

// Names in an application's metadata.
const (
	// Finalizer stays until the application's effects are undone.
	Finalizer = "telo.run/effects"
	// RequestedAtAnnotation retries now, and runs a finished job again, each time its value changes.
	RequestedAtAnnotation = "reconcile.fluxcd.io/requestedAt"
	// ForgetAnnotation lists refusing effects, by id, to drop without undoing them.
	ForgetAnnotation = "telo.run/forget"
	// DurableAnnotation is set before the first durable action, so that a lost ledger is noticed.
	DurableAnnotation = "telo.run/durable"
	// HasFilesAnnotation says where an application has written files, so that their loss is noticed.
	HasFilesAnnotation = "telo.run/has-files"
)

// The types of conditions.
const (
	ReadyCondition          = "Ready"
	HealthyCondition        = "Healthy"
	ReconcilingCondition    = "Reconciling"
	StalledCondition        = "Stalled"
	ValidatedCondition      = "Validated"
	InitializedCondition    = "Initialized"
	DeferredCondition       = "Deferred"
	WithheldCondition       = "Withheld"
	RecoveryFailedCondition = "RecoveryFailed"
	RunnerDegradedCondition = "RunnerDegraded"
)

// The reasons of conditions and Events.
const (
	RunningReason            = "Running"
	CompletedReason          = "Completed"
	SucceededReason          = "Succeeded"
	ProgressingReason        = "Progressing"
	WaitingReason            = "Waiting"
	SuspendedReason          = "Suspended"
	DeletingReason           = "Deleting"
	SourceUnavailableReason  = "SourceUnavailable"
	InvalidSpecReason        = "InvalidSpec"
	InvalidManifestReason    = "InvalidManifest"
	DependencyNotReadyReason = "DependencyNotReady"
	DependencyCycleReason    = "DependencyCycle"
	InitFailedReason         = "InitFailed"
	TargetFailedReason       = "TargetFailed"
	PodFailedReason          = "PodFailed"
	RunnerUnavailableReason  = "RunnerUnavailable"
	RunnerCrashedReason      = "RunnerCrashed"
	WarningsReason           = "Warnings"
	ServiceFailedReason      = "ServiceFailed"
	BlockedReason            = "Blocked"
	WithheldReason           = "Withheld"
	InverseRefusedReason     = "InverseRefused"
	TimedOutReason           = "TimedOut"
	RolledBackReason         = "RolledBack"
	LedgerUnavailableReason  = "LedgerUnavailable"
	LedgerLostReason         = "LedgerLost"
	UnhealthyReason          = "Unhealthy"
	RepairedReason           = "Repaired"
	ReplacedReason           = "Replaced"
	PrunedReason             = "Pruned"
	APIErrorReason           = "APIError"
)

const defaultTimeout = 5 * time.Minute

// TimeoutOrDefault returns how long a revision may take.
func (s *TeloApplicationSpec) TimeoutOrDefault() time.Duration {
	if s.Timeout == nil {
		return defaultTimeout
	}
	return s.Timeout.Duration
}

// RunnerOrDefault returns the name of the application's TeloRunner, unless it is dedicated.
func (s *TeloApplicationSpec) RunnerOrDefault() string { return cmp.Or(s.Runner, DefaultRunner) }

// ServiceAccountOrDefault returns the name of the identity that Kube.Object acts as.
func (s *TeloApplicationSpec) ServiceAccountOrDefault() string {
	return cmp.Or(s.ServiceAccountName, "default")
}
