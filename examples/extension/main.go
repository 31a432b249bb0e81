// Command telo is the stock command with one more module.
package main

import "github.com/telo-operator/telo-operator/cli"

func main() {
	cli.Main(slugModule)
}
