// Command manager is the operator of TeloApplications. It decides, and its runners run.
package main

import "github.com/telo-operator/telo-operator/internal/manager"

func main() { manager.Main() }
