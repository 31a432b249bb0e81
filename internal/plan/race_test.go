//go:build race

package plan_test

// The race detector makes the model ten times slower, so `make test` also runs it without.
const defaultHistories = 1000
