package kernel

import (
	"fmt"
	"slices"
	"strings"

	"github.com/telo-operator/telo-operator/internal/kernel/lazy"
	"github.com/telo-operator/telo-operator/kernel/program"
)

// commandLine is an application's command line, parsed: each word is assigned to the input that it sets.
type commandLine struct {
	// words holds the texts that were given for each input. A boolean's is "true" or "false". The key is
	// the input's path, because each variant of a program has Input values of its own.
	words     map[string][]string
	wantsHelp bool
	problems  []string

	// bound holds the inputs that an argument can set.
	bound []*program.Input
	// positions holds the positional inputs that no word has filled yet.
	positions []*program.Input
}

// optionSyntax matches a flag. A hyphen before a digit starts a negative number, and one alone is an
// ordinary word.
var optionSyntax = lazy.Regexp(`^-[^0-9]`)

// parseCommandLine goes on past mistakes, so that they can be reported together.
func parseCommandLine(root *program.Module, args []string) *commandLine {
	c := &commandLine{words: map[string][]string{}, bound: root.Arguments()}
	c.positions = slices.DeleteFunc(slices.Clone(c.bound), func(input *program.Input) bool { return input.Arg.Flag != "" })
	for len(args) > 0 {
		word := args[0]
		args = args[1:]
		switch {
		case word == "--":
			for _, word := range args {
				c.positional(word)
			}
			return c
		case word == "--help":
			c.wantsHelp = true
		case optionSyntax().MatchString(word):
			args = c.option(word, args)
		default:
			c.positional(word)
		}
	}
	return c
}

// CheckArguments returns what is wrong with the shape of a command line for an application, or nil.
func CheckArguments(root *program.Module, args []string) error {
	if !root.OwnsCommandLine() {
		return nil
	}
	return parseCommandLine(root, args).err(root)
}

// err returns all the mistakes as one error, or nil. c may be nil.
func (c *commandLine) err(root *program.Module) error {
	if c == nil || c.problems == nil {
		return nil
	}
	return fmt.Errorf("%s; usage: %s", strings.Join(c.problems, "; "), synopsis(root))
}

func (c *commandLine) refuse(format string, args ...any) {
	c.problems = append(c.problems, fmt.Sprintf(format, args...))
}

func (c *commandLine) positional(word string) {
	if len(c.positions) == 0 {
		c.refuse("unexpected argument '%s'", word)
		return
	}
	input := c.positions[0]
	c.words[input.String()] = append(c.words[input.String()], word)
	if !input.Arg.Repeats {
		c.positions = c.positions[1:]
	}
}

// option reads a flag, and returns the words after it and its value.
func (c *commandLine) option(word string, rest []string) []string {
	name, text, hasText := word, "", false
	if strings.HasPrefix(word, "--") {
		name, text, hasText = strings.Cut(word, "=")
	}
	input, negated := c.named(name)
	switch {
	case input == nil:
		c.refuseUnknown(name)
		return rest
	case input.Arg.Type == "boolean" && hasText:
		c.refuse("%s takes no value; write --%s or --no-%[2]s", name, input.Arg.Flag)
		return rest
	case input.Arg.Type == "boolean":
		text = fmt.Sprint(!negated)
	case !hasText && len(rest) == 0:
		c.refuse("%s needs a value", name)
		return rest
	case !hasText:
		text, rest = rest[0], rest[1:]
	}
	if len(c.words[input.String()]) > 0 && !input.Arg.Repeats {
		c.refuse("--%s is given twice", input.Arg.Flag)
	} else {
		c.words[input.String()] = append(c.words[input.String()], text)
	}
	return rest
}

// named returns the input that a flag sets, or nil. negated is true for the form --no-flag.
func (c *commandLine) named(name string) (_ *program.Input, negated bool) {
	for _, input := range c.bound {
		switch arg := input.Arg; {
		case arg.Flag == "":
		case name == "--"+arg.Flag || (arg.Short != "" && name == "-"+arg.Short):
			return input, false
		case name == "--no-"+arg.Flag && arg.Type == "boolean":
			return input, true
		}
	}
	return nil, false
}

// refuseUnknown reports an unknown flag. For one such as -p8080 it says how to write it.
func (c *commandLine) refuseUnknown(name string) {
	if short, _ := c.named(name[:2]); short != nil && short.Arg.Type != "boolean" {
		c.refuse("%s has its value attached; write %s %s", name, name[:2], strings.TrimPrefix(name[2:], "="))
		return
	}
	c.refuse("unknown option %s", name)
}

// value returns what the command line gives an input, and whether it does.
func (c *commandLine) value(input *program.Input) (_ any, isGiven bool, _ error) {
	if c == nil || c.words[input.String()] == nil {
		return nil, false, nil
	}
	items := make([]any, len(c.words[input.String()]))
	for i, word := range c.words[input.String()] {
		var err error
		items[i], err = ParseEnvironmentValue(word, input.Arg.Type)
		if err != nil {
			return nil, true, err
		}
	}
	if input.Arg.Repeats {
		return items, true, nil
	}
	return items[0], true, nil
}

// argumentName spells an input as a user would type it.
func argumentName(input *program.Input) string {
	if input.Arg.Flag == "" {
		return "<" + input.Name + ">"
	}
	return "--" + input.Arg.Flag
}
