// Package kerneltest runs manifests in tests. It is how a module is tested: through the real compiler
// and kernel, as its users will run it.
//
// [New] writes a manifest to a temporary folder, and returns a [Fixture] that knows the modules which
// the test passes. Then one call does the rest:
//
//   - [Fixture.Output] runs the application to its end, and returns what it printed.
//   - [Fixture.Run] and [Fixture.Refusal] return the error of one that should fail.
//   - [Fixture.Start] leaves its servers running until the test ends.
//   - [Fixture.Compile] returns the diagnostics, to test a kernel.Check.
//
// A whole test looks like this:
//
//	func TestGreet(t *testing.T) {
//		f := kerneltest.New(t, manifest, greeter.Module)
//		f.Host.Env["NAME"] = "Ada"
//		assert.Equal(t, "Hello, Ada!\n", f.Output())
//	}
//
// The application has an empty environment, and the machine's real network, files and clock. Change
// Fixture.Host to replace any of them. Besides the modules that are passed, a manifest can use the core
// kinds, such as Telo.Sequence and Telo.Value.
package kerneltest
