package expr

import "fmt"

// condition returns c as a test, which fails if the value is no bool. user names the operator, for that
// error.
func (c code) condition(user string) testFunc {
	if c.test != nil {
		return c.test
	}
	run := c.run
	return func(f *frame) (bool, error) {
		v, err := run(f)
		result, ok := v.(bool)
		if !ok && err == nil {
			err = errNotBool(user, kindOf(v))
		}
		return result, err
	}
}

func errNotBool(user string, got kind) error {
	return fmt.Errorf("the condition of '%s' must be bool, got %s", user, got)
}

// logical lowers && and ||. An operand that decides the result hides an error in the other.
func (l *lowerer) logical(n *node) code {
	operands := l.lowerAll(n.args)
	left, right := operands[0].condition(n.name), operands[1].condition(n.name)
	decisive := n.op == opOr
	return fold(boolean(func(f *frame) (bool, error) {
		result, leftErr := left(f)
		if leftErr == nil {
			if result == decisive {
				return decisive, nil
			}
			return right(f)
		}
		if f.halts(leftErr) {
			return false, leftErr
		}
		result, rightErr := right(f)
		if rightErr == nil && result == decisive {
			return decisive, nil
		}
		if rightErr != nil && f.halts(rightErr) {
			return false, rightErr
		}
		return false, preferredError(leftErr, rightErr)
	}), operands...)
}

func (l *lowerer) not(n *node) code {
	operand := l.lower(n.args[0])
	return fold(boolean(inverse(operand.condition(n.name))), operand)
}

func inverse(test testFunc) testFunc {
	return func(f *frame) (bool, error) {
		result, err := test(f)
		return !result, err
	}
}

func (l *lowerer) ternary(n *node) code {
	test := l.lower(n.args[0]).condition(n.name)
	then, otherwise := l.lower(n.args[1]).run, l.lower(n.args[2]).run
	return code{run: func(f *frame) (any, error) {
		switch result, err := test(f); {
		case err != nil:
			return nil, err
		case result:
			return then(f)
		}
		return otherwise(f)
	}}
}
