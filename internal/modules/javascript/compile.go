package javascript

import (
	"errors"
	"fmt"

	"github.com/dop251/goja"
	"github.com/dop251/goja/parser"
	esbuild "github.com/evanw/esbuild/pkg/api"

	"github.com/telo-operator/telo-operator/internal/kernel/lazy"
)

// The code becomes a function's body, so its top-level variables are fresh on each call. The prologue
// has no line break, which keeps the code's line numbers.
const (
	prologue = `var __script = function (input, telo) { "use strict"; `
	epilogue = `
;if (typeof main !== "function") throw new Error("the script must declare a function main(input)");
return main(input); };`
)

// ownHelpers puts those of js/generators.js in the place of esbuild's.
const ownHelpers = "var { __await, __asyncGenerator, __yieldStar } = __generators;"

// staleLoopState finds the variables of a lowered `for await`. esbuild does not reset them, so a loop that
// has failed once would throw the same error at the end of each later run.
var staleLoopState = lazy.Regexp(`, (more\d*), (temp\d*), (error\d*); more`)

// compile returns a program that evaluates to a function, which makes the script's function from the
// exports of js/generators.js.
func compile(name, code string) (*goja.Program, error) {
	if code == "" {
		return nil, errors.New("the script is missing code")
	}
	source := prologue + code + epilogue
	if program, err := compileEnclosed(name, source); err == nil {
		return program, nil
	}
	lowered, err := lower(source)
	if err != nil {
		return nil, err
	}
	return compileEnclosed(name, lowered)
}

func checkSyntax(code string) error {
	_, err := compile("code", code)
	return err
}

// compileEnclosed keeps the source's declarations, esbuild's helpers among them, out of globalThis.
func compileEnclosed(name, source string) (*goja.Program, error) {
	// goja would read the file that a sourceMappingURL comment names.
	tree, err := goja.Parse(name, "(__generators) => { "+source+"\nreturn __script; }", parser.WithDisableSourceMaps)
	if err != nil {
		return nil, err
	}
	return goja.CompileAST(tree, true)
}

// lower rewrites the syntax that goja lacks.
func lower(source string) (string, error) {
	result := esbuild.Transform(source, esbuild.TransformOptions{
		Supported: map[string]bool{"async-generator": false, "using": false},
	})
	if len(result.Errors) == 0 {
		return staleLoopState().ReplaceAllString(string(result.Code), ", $1 = false, $2, $3 = null; more") + ownHelpers, nil
	}
	first := result.Errors[0]
	if first.Location == nil {
		return "", fmt.Errorf("SyntaxError: %s", first.Text)
	}
	return "", fmt.Errorf("SyntaxError on line %d of the code: %s", first.Location.Line, first.Text)
}
