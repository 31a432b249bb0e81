// Package analysis finds the mistakes in a compiled program that would otherwise show at run time.
package analysis

import (
	"github.com/telo-operator/telo-operator/kernel/fault"
	"github.com/telo-operator/telo-operator/kernel/program"
	"github.com/telo-operator/telo-operator/kernel/schema"
)

// Check returns the problems of a program, which may be incomplete after errors of the compiler.
func Check(*program.Program, *schema.Cache) fault.Diagnostics {
	return nil
}
