package controllers

import (
	"errors"
	"fmt"

	"github.com/telo-operator/telo-operator/api/v1alpha1"
	"github.com/telo-operator/telo-operator/internal/runner"
)

func retryable(reason, format string, args ...any) *runner.Problem {
	return &runner.Problem{Reason: reason, Message: fmt.Sprintf(format, args...)}
}

func final(reason, format string, args ...any) *runner.Problem {
	return &runner.Problem{Reason: reason, Message: fmt.Sprintf(format, args...), Final: true}
}

// problemOf gives an error that is not a problem already a reason.
func problemOf(err error, reason string) *runner.Problem {
	if known, isProblem := errors.AsType[*runner.Problem](err); isProblem || err == nil {
		return known
	}
	return retryable(reason, "%v", err)
}

func ledgerError(err error) error {
	if err == nil {
		return nil
	}
	return problemOf(err, v1alpha1.LedgerUnavailableReason)
}

func missingRevision(id string, err error) *runner.Problem {
	if err != nil {
		return problemOf(err, v1alpha1.LedgerUnavailableReason)
	}
	return retryable(v1alpha1.LedgerUnavailableReason, "the ledger has lost the revision %s", id)
}
