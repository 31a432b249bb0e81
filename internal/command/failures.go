package command

import (
	"fmt"
	"strings"

	"github.com/telo-operator/telo-operator/kernel"
	"github.com/telo-operator/telo-operator/kernel/fault"
)

const maxBlockedNames = 10

// failure is one cause of a failed run, with the resources that it kept from starting.
type failure struct {
	cause   *fault.Error
	blocked []string
}

// failuresOf lists what went wrong: for a boot its root causes, and then what teardown added.
func failuresOf(err error, report kernel.Report) []failure {
	if joined, several := err.(interface{ Unwrap() []error }); several {
		var failures []failure
		for _, part := range joined.Unwrap() {
			failures = append(failures, failuresOf(part, report)...)
		}
		return failures
	}
	causes := report.RootCauses()
	if fault.CodeOf(err) != fault.InitializationFailed || len(causes) == 0 || causes[0].Name != fault.From(err).Resource {
		return []failure{{cause: fault.From(err)}}
	}
	blocked := map[string][]string{}
	for _, entry := range report.Resources {
		blocked[entry.BlockedBy] = append(blocked[entry.BlockedBy], entry.Name)
	}
	failures := make([]failure, len(causes))
	for i, cause := range causes {
		failures[i] = failure{
			cause:   &fault.Error{Code: cause.Code, Message: cause.Message, Resource: cause.Name, At: cause.At},
			blocked: blocked[cause.Name],
		}
	}
	return failures
}

// failures quotes no source, since a line of a manifest may hold a secret's default.
func (p printer) failures(failures []failure, a application) {
	for _, f := range failures {
		message := f.cause.Message
		if f.cause.Step != "" {
			message = fmt.Sprintf("step '%s': %s", f.cause.Step, message)
		}
		if f.cause.Resource != "" {
			message = f.cause.Resource + ": " + message
		}
		p.headline(a.place(f.cause.At), severityError, message, f.cause.Code)
		if names := strings.Join(f.blocked[:min(len(f.blocked), maxBlockedNames)], ", "); names != "" {
			if len(f.blocked) > maxBlockedNames {
				names += ", …"
			}
			p.printf("    %s blocked by %s: %s\n", counted(len(f.blocked), "resource"), f.cause.Resource, names)
		}
	}
	p.totals(len(failures), 0)
}
