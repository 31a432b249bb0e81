package kernel

import (
	"context"
	"crypto/sha256"
	"encoding/hex"
	"maps"
	"slices"

	"github.com/telo-operator/telo-operator/kernel/program"
	"github.com/telo-operator/telo-operator/kernel/replay"
)

// replay is execute within a durable run. It records the index of the branch, and with it the digest of its
// condition if it has one, so that a revision which moves the branch does not lead the run into another.
func (s *ifStep) replay(ctx context.Context, f flow) error {
	choose := func() (any, error) {
		chosen, err := s.choose(ctx, f)
		if digest := s.digest(chosen); digest != "" {
			return []any{chosen, digest}, err
		}
		return chosen, err
	}
	recorded, at, err := replay.Choose(ctx, f.at, "@if", choose, func(recorded any) (*replay.Cursor, string) { return s.locate(f.at, recorded) })
	if err != nil {
		return err
	}
	chosen, _ := readChoice(recorded)
	return s.branch(chosen).Then.execute(ctx, f.into(at))
}

func readChoice(recorded any) (chosen int64, digest string) {
	if pair, _ := recorded.([]any); len(pair) == 2 {
		recorded = pair[0]
		digest, _ = pair[1].(string)
	}
	chosen, _ = recorded.(int64)
	return chosen, digest
}

// locate returns the cursor of the branch that was recorded, or why there is none. A condition that was
// edited in its place still names the same branch, as long as the names of the steps would show if it did not.
func (s *ifStep) locate(at *replay.Cursor, recorded any) (_ *replay.Cursor, misfit string) {
	chosen, digest := readChoice(recorded)
	if chosen > int64(len(s.Elseif)) {
		return nil, "took an `elseif` that it no longer has"
	}
	if digest != "" && digest != s.digest(chosen) {
		for other := range int64(len(s.Elseif)) + 1 {
			if chosen >= 0 && s.digest(other) == digest {
				return nil, "took a branch that has moved among its `if` and `elseif`"
			}
		}
		if s.resemblesAnother(chosen) {
			return nil, "took a branch whose condition has changed, and which begins with a step of the same name as another branch"
		}
	}
	switch {
	case chosen < 0:
		return at.Below("else"), ""
	case chosen == 0:
		return at.Below("then"), ""
	}
	return at.Nth("elseif", chosen-1), ""
}

// resemblesAnother reports whether the records of a branch would also fit the start of another.
func (s *ifStep) resemblesAnother(chosen int64) bool {
	own := s.branch(chosen).Then
	for other := int64(-1); other <= int64(len(s.Elseif)); other++ {
		steps := s.branch(other).Then
		if other != chosen && len(own) > 0 && len(steps) > 0 && steps[0].name == own[0].name {
			return true
		}
	}
	return false
}

// digest stands for the text of a branch's condition, which for `else` is that of the `if`. It is empty if
// that is no expression.
func (s *ifStep) digest(chosen int64) string {
	condition, isExpr := s.branch(max(chosen, 0)).If.written.(*program.Expr)
	if !isExpr {
		return ""
	}
	sum := sha256.Sum256([]byte(condition.Source))
	return hex.EncodeToString(sum[:8])
}

// locate returns the cursor of the case that was recorded, or why there is none.
func (s *switchStep) locate(at *replay.Cursor, key string) (_ *replay.Cursor, misfit string) {
	if _, matches := s.Cases[key]; matches {
		return at.Case(key), ""
	}
	if key != defaultCase {
		return nil, "took the case '" + key + "', which it no longer has"
	}
	return at.Below("default"), ""
}

// nestedNames returns the names of the steps that are written inside a step at any depth, sorted.
// Those of a resource that it calls are not among them.
func (s Step) nestedNames() (names []string) {
	var lists []Steps
	switch form := s.form.(type) {
	case *ifStep:
		lists = []Steps{form.Then, form.Else}
		for _, candidate := range form.Elseif {
			lists = append(lists, candidate.Then)
		}
	case *switchStep:
		lists = slices.AppendSeq([]Steps{form.Default}, maps.Values(form.Cases))
	case *whileStep:
		lists = []Steps{form.Do}
	case *tryStep:
		lists = []Steps{form.Try, form.Catch, form.Finally}
	}
	for _, inner := range slices.Concat(lists...) {
		names = append(append(names, inner.name), inner.nestedNames()...)
	}
	slices.Sort(names)
	return slices.Compact(names)
}
