package durablejournalfile_test

import (
	"bytes"
	"os"
	"path/filepath"
	"testing"
	"time"

	"github.com/stretchr/testify/assert"
	"github.com/stretchr/testify/require"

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

var claim = durablelocal.Claim{Run: "run", Token: "first"}

func start(t *testing.T, journal durablelocal.Journal) {
	t.Helper()
	_, admitted, err := journal.Admit(t.Context(), durablelocal.Admission{ID: claim.Run, Workflow: "w", Inputs: "{}", Token: claim.Token, Lease: time.Hour})
	require.NoError(t, err)
	require.True(t, admitted)
}

func entry(path string) durablelocal.Entry {
	return durablelocal.Entry{Path: path, Kind: "step", Data: "{}"}
}

func TestATornRecordLosesOnlyItself(t *testing.T) {
	directory := t.TempDir()
	_, journal := boot(t, directory)
	start(t, journal)
	require.NoError(t, journal.Append(t.Context(), claim, []durablelocal.Entry{entry("a"), entry("torn")}))
	file := filepath.Join(directory, "run.ndjson")
	whole, err := os.ReadFile(file)
	require.NoError(t, err)
	last := bytes.LastIndexByte(whole[:len(whole)-1], '\n') + 1
	for _, torn := range [][]byte{whole[:last+1], whole[:len(whole)-9], whole[:len(whole)-1], append(whole[:last:last], make([]byte, 4096)...)} {
		require.NoError(t, os.WriteFile(file, torn, 0o600))
		_, reopened := boot(t, directory)
		require.NoError(t, reopened.Append(t.Context(), claim, []durablelocal.Entry{entry("b")}))
		entries, err := reopened.Entries(t.Context(), claim.Run)
		require.NoError(t, err)
		assert.Equal(t, []durablelocal.Entry{entry("a"), entry("b")}, entries)
	}

	require.NoError(t, os.WriteFile(file, whole[:20], 0o600))
	_, reopened := boot(t, directory)
	start(t, reopened)
}

func TestTheRunsOfADeadWorkerAreDueAtOnce(t *testing.T) {
	directory := t.TempDir()
	dying, first := boot(t, directory)
	_, second := boot(t, directory)
	start(t, first)
	request := durablelocal.ClaimRequest{Workflow: "w", Limit: 1, Token: "second", Lease: time.Hour}
	runs, err := second.Claim(t.Context(), request)
	require.NoError(t, err)
	assert.Empty(t, runs)
	require.NoError(t, dying.Running.Teardown(t.Context()))
	runs, err = second.Claim(t.Context(), request)
	require.NoError(t, err)
	assert.Len(t, runs, 1)
}

func TestAFileOfAnotherFormatIsLeftAlone(t *testing.T) {
	directory := t.TempDir()
	file, later := filepath.Join(directory, "run.ndjson"), `{"format":2,"run":"run","workflow":"w","state":{"status":"completed"}}`+"\n"
	require.NoError(t, os.WriteFile(file, []byte(later), 0o600))
	app, journal := boot(t, directory)
	_, _, err := journal.Admit(t.Context(), durablelocal.Admission{ID: "run", Workflow: "w", Inputs: "{}"})
	assert.ErrorContains(t, err, "is not a run in format 1")
	_, err = journal.Purge(t.Context(), "w", 0, 10)
	require.NoError(t, err)
	assert.Contains(t, app.Stderr.String(), "run.ndjson")
	kept, err := os.ReadFile(file)
	require.NoError(t, err)
	assert.Equal(t, later, string(kept))
}

func TestALinkCannotLeadOutOfTheFolder(t *testing.T) {
	directory, outside := t.TempDir(), filepath.Join(t.TempDir(), "other")
	require.NoError(t, os.Symlink(outside, filepath.Join(directory, "run.ndjson")))
	_, journal := boot(t, directory)
	_, _, err := journal.Admit(t.Context(), durablelocal.Admission{ID: "run", Workflow: "w", Inputs: "{}"})
	require.Error(t, err)
	assert.NoFileExists(t, outside)
	_, err = journal.Stats(t.Context())
	assert.NoError(t, err)
}

func TestTheFileOfAStuckRunDoesNotGrowForEver(t *testing.T) {
	directory := t.TempDir()
	_, journal := boot(t, directory)
	start(t, journal)
	require.NoError(t, journal.Append(t.Context(), claim, []durablelocal.Entry{entry("a")}))
	for range 140 {
		require.NoError(t, journal.Release(t.Context(), claim, durablelocal.Verdict{Status: durablelocal.Running, Stuck: "no fit"}))
		_, err := journal.Claim(t.Context(), durablelocal.ClaimRequest{Workflow: "w", ID: claim.Run, Limit: 1, Token: claim.Token, Lease: time.Hour})
		require.NoError(t, err)
	}
	text, err := os.ReadFile(filepath.Join(directory, "run.ndjson"))
	require.NoError(t, err)
	assert.Less(t, bytes.Count(text, []byte("\n")), 100)
	assert.Contains(t, string(text), `"path":"a"`)
}

func TestAFileThatCannotBeReadImpairsTheJournalUntilItIsMendedOrRemoved(t *testing.T) {
	directory := t.TempDir()
	_, first := boot(t, directory)
	start(t, first)
	file := filepath.Join(directory, "run.ndjson")
	whole, err := os.ReadFile(file)
	require.NoError(t, err)
	for _, mend := range []func() error{func() error { return os.WriteFile(file, whole, 0o600) }, func() error { return os.Remove(file) }} {
		require.NoError(t, os.WriteFile(file, append([]byte("x"), whole...), 0o600))
		app, journal := boot(t, directory)
		_, err = journal.Stats(t.Context())
		require.NoError(t, err)
		require.Len(t, app.Running.Ailments(), 1)
		assert.Contains(t, app.Running.Ailments()[0].Message, "run.ndjson")
		require.NoError(t, mend())
		_, err = journal.Stats(t.Context())
		require.NoError(t, err)
		assert.Empty(t, app.Running.Ailments())
	}
}
