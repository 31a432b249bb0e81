package durablejournalfile_test

import (
	"testing"

	"github.com/telo-operator/telo-operator/internal/modules/durable"
	"github.com/telo-operator/telo-operator/internal/modules/durablejournalfile"
	"github.com/telo-operator/telo-operator/internal/modules/durablelocal"
	"github.com/telo-operator/telo-operator/internal/modules/durablelocal/journaltest"
	"github.com/telo-operator/telo-operator/internal/modules/internal/moduletest"
)

func boot(t *testing.T, directory string) (*moduletest.App, durablelocal.Journal) {
	t.Helper()
	app := moduletest.New(t, "kind: DurableJournalFile.Journal\nmetadata: { name: runs }\ndirectory: "+directory,
		durablejournalfile.Module, durablelocal.Module, durable.Module).Boot()
	return app, moduletest.Instance[durablelocal.Journal](app, "runs")
}

func TestContract(t *testing.T) {
	journaltest.Run(t, func(t *testing.T) func() durablelocal.Journal {
		directory := t.TempDir()
		return func() durablelocal.Journal {
			_, journal := boot(t, directory)
			return journal
		}
	})
}
