//go:build !race

package plan_test

const defaultHistories = 100_000
