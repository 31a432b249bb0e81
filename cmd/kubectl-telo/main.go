// Command kubectl-telo is the plugin `kubectl telo`.
package main

import "github.com/telo-operator/telo-operator/cli/plugin"

func main() { plugin.Main() }
