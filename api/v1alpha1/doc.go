// Package v1alpha1 holds the types of the API group telo.run, for programs that create or watch them.
//
// A [TeloApplication] is a Telo manifest with its files and its environment. The operator runs it, and
// undoes what it did when it is deleted. A [TeloRunner] configures the pods that the applications of a namespace
// share. Most users never write one, because an application that names none gets the default.
//
// Register the types with [AddToScheme]. An application is up to date and working when its
// status.observedGeneration equals its generation and its [ReadyCondition] is true. The types and the
// reasons of the conditions are constants of this package.
//
// docs/teloapplication.md and docs/runners.md explain every field.
//
// +kubebuilder:object:generate=true
// +groupName=telo.run
package v1alpha1
