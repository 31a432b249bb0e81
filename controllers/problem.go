package controllers

import (
	"errors"
	"fmt"

	"github.com/telo-operator/telo-operator/api/v1alpha1"
)

// problem is why an application is not ready. Its message leads with the root cause, and holds no secrets.
type problem struct {
	reason, message string
	// final is set if trying again is of no use, so that the application is Stalled at once.
	final bool
	// interim is set if it says only how far a boot has come.
	interim bool
}

func (p *problem) Error() string { return p.message }

func passing(reason, format string, args ...any) *problem {
	return &problem{reason: reason, message: fmt.Sprintf(format, args...)}
}

func interim(message string) *problem {
	return &problem{reason: v1alpha1.ProgressingReason, message: message, interim: true}
}

func final(reason, format string, args ...any) *problem {
	return &problem{reason: reason, message: fmt.Sprintf(format, args...), final: true}
}

// problemOf gives an error that is not a problem already a reason.
func problemOf(err error, reason string) *problem {
	if known, isProblem := errors.AsType[*problem](err); isProblem || err == nil {
		return known
	}
	return passing(reason, "%v", err)
}

func ledgerError(err error) error {
	if err == nil {
		return nil
	}
	return problemOf(err, v1alpha1.LedgerUnavailableReason)
}
