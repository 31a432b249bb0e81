// Command telo writes, runs and ships Telo applications, and is the process of a runner.
package main

import "github.com/telo-operator/telo-operator/cli"

func main() { cli.Main() }
