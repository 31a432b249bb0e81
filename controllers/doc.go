// Package controllers is the operator: it reconciles TeloApplications. Package runners, below it, keeps
// the pods of their runners. [Setup] adds the operator to a controller-runtime manager, whose cache
// must be made with [CacheOptions].
//
// The manager decides, and runners run. No manifest is parsed or evaluated here. The reconciler gathers
// an application's files and environment into a revision, orders a runner to boot it, and turns the
// runner's reports into status.
//
// # A pass
//
// Each reconcile is one pass of four steps:
//
//   - observe.go takes a snapshot: the object, its sources, its ledger, the runners' reports and the
//     time.
//   - Package internal/plan decides what to do. It is a pure function of the snapshot, and holds the
//     state machine.
//   - act.go carries out the plan: orders to runners, and a change to the ledger.
//   - status.go writes the status that the plan calls for.
//
// A pass never waits for a runner; a new report queues another pass. No action is remembered either.
// What has failed is in the next plan again, so a new manager can take over at any point.
//
// # Beside the passes
//
// Runners have no access to the API server. They ask the manager to write their ledger and to apply
// their objects, and desk.go answers. The inverses of durable effects can take long, so sweep.go runs
// them in the background.
//
// docs/architecture.md has the states and the rules.
package controllers
