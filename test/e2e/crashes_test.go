//go:build e2e

package e2e

import (
	"bytes"
	"context"
	"encoding/json"
	"flag"
	"fmt"
	"net/http/httptest"
	"os"
	"path/filepath"
	"strings"
	"testing"
	"text/template"
	"time"

	"github.com/jackc/pgx/v5/pgxpool"
	"github.com/stretchr/testify/assert"
	"github.com/stretchr/testify/require"

	"github.com/telo-operator/telo-operator/internal/modules/sql/sqltest"
)

var (
	crashRuns   = flag.Int("crash-runs", 30, "how many workflows the tests of crashes run, each with ten jobs")
	crashKills  = flag.Int("crash-kills", 8, "how many processes they kill meanwhile")
	crashLapses = flag.Int("crash-lapses", 1, "on PostgreSQL, how many processes they freeze, and how many leases they end early")
	crashSeed   = flag.Uint64("crash-seed", 1, "the seed of the instants at which that happens")
)

// crashTrial says what testdata/crashes/shop.tmpl is to do.
type crashTrial struct {
	// Postgres is the URL of a database. Without it, the journal and the queues are files in Dir.
	Postgres, Dir, Witness string
	Queues                 []string
	Lease                  time.Duration
	// Steps counts those of a run that call the witness.
	Processes, Runs, Steps, JobsPerRun int
	Report                             bool

	faults  map[faultKind]int
	journal crashJournal
}

func TestWorkflowsAndJobsOnPostgreSQLOutliveTheirProcesses(t *testing.T) {
	database := sqltest.CreateDatabase(t, os.Getenv("TELO_TEST_POSTGRES_URL"))
	pool, err := pgxpool.New(t.Context(), database.String())
	require.NoError(t, err)
	defer pool.Close()
	crashTrial{
		Postgres: database.String(), Dir: t.TempDir(), Processes: 3,
		journal: journalInPostgres(t, pool), faults: map[faultKind]int{freeze: *crashLapses, expire: *crashLapses},
	}.run(t)
}

// No process is frozen here, because it might hold the lock of a file that the other needs.
func TestWorkflowsAndJobsInFilesOutliveTheirProcesses(t *testing.T) {
	dir := t.TempDir()
	crashTrial{Dir: dir, Processes: 2, journal: journalInFiles(t, filepath.Join(dir, "journal")), faults: map[faultKind]int{}}.run(t)
}

func (c crashTrial) run(t *testing.T) {
	c.Queues, c.Lease = []string{"starts", "approvals", "jobs"}, 2*time.Second
	c.Runs, c.Steps, c.JobsPerRun = *crashRuns, 6, 10
	c.faults[killInStep], c.faults[killSoon] = *crashKills-*crashKills/2, *crashKills/2
	workers := &crashFleet{t: t, binary: cluster.TeloBinary(t), dir: c.Dir}
	seen := newWitness(workers, c.journal, workCount{steps: c.Runs * c.Steps, jobs: c.Runs * c.JobsPerRun}, c.faults, *crashSeed)
	server := httptest.NewServer(seen)
	defer server.Close()
	defer workers.close()
	c.Witness = server.URL
	c.write(t, "telo.yaml")
	c.Report = true
	c.write(t, "report.yaml")

	began := time.Now()
	for range c.Processes {
		workers.start()
	}
	require.NoError(t, seen.awaitAll(), "not all work was done")
	report := readCrashReport(t, workers)
	workers.close()
	server.Close()

	require.Empty(t, seen.faults, "the work was over before the last fault")
	repeatedSteps := c.checkSteps(t, seen, report)
	repeatedJobs := c.checkJobs(t, seen, report)
	t.Logf("%d workflows and %d jobs took %s, through %d kills, %d freezes and %d leases ended early; %d steps and %d jobs were cut off and ran again",
		c.Runs, c.Runs*c.JobsPerRun, time.Since(began).Round(time.Second), *crashKills, c.faults[freeze], c.faults[expire], repeatedSteps, repeatedJobs)
	if *crashKills > 0 {
		assert.Positive(t, repeatedSteps, "no step was cut off, so this has shown nothing")
	}
}

func (c crashTrial) write(t *testing.T, name string) {
	shop, err := template.New("shop.tmpl").Delims("[[", "]]").ParseFiles("testdata/crashes/shop.tmpl")
	require.NoError(t, err)
	var manifest bytes.Buffer
	require.NoError(t, shop.Execute(&manifest, c))
	require.NoError(t, os.WriteFile(filepath.Join(c.Dir, name), manifest.Bytes(), 0o600))
}

// crashReport is what the stores hold once all work has ended.
type crashReport struct {
	Outcomes []struct{ Run, Status string }
	Payments []struct{ Run string }
	Messages []struct {
		Queue, ID, State string
		Attempts         int
	}
}

func readCrashReport(t *testing.T, workers *crashFleet) (report crashReport) {
	ctx, cancel := context.WithTimeout(t.Context(), patience)
	defer cancel()
	var log strings.Builder
	command := workers.command(ctx, "report.yaml")
	command.Stderr = &log
	output, err := command.Output()
	require.NoError(t, err, "some work never ended:\n%s", &log)
	require.NoError(t, json.Unmarshal(output, &report))
	return report
}

// checkSteps has two signs of a recorded step that ran again. The witness looks into the journal whenever a step
// is repeated. And since compaction deletes records, each step also passes on the result of the one before it.
func (c crashTrial) checkSteps(t *testing.T, seen *witness, report crashReport) (repeated int) {
	require.Len(t, report.Outcomes, c.Runs)
	payments := map[string]int{}
	for _, payment := range report.Payments {
		payments[payment.Run]++
	}
	stepOf := map[string]string{}
	for _, outcome := range report.Outcomes {
		assert.Equal(t, "completed", outcome.Status, outcome.Run)
		// A journal in files cannot commit with the database, so there a transaction may run again.
		if c.Postgres != "" {
			assert.Equal(t, 1, payments[outcome.Run], "payments of %s", outcome.Run)
		}
		assert.Positive(t, payments[outcome.Run], "payments of %s", outcome.Run)

		for step := range c.Steps {
			name := stepName(outcome.Run, step)
			calls := seen.calls[name]
			require.NotEmpty(t, calls, "%s never ran", name)
			repeated += len(calls) - 1
			assert.Empty(t, stepOf[calls[0].ID], "%s has the id of another step", name)
			stepOf[calls[0].ID] = name
			for _, call := range calls {
				// A worker that was about to call when it was struck cannot be kept from calling late.
				assert.False(t, call.needless && !call.afterFault, "%s ran again although it was recorded: %+v", name, calls)
				assert.Equal(t, calls[0].ID, call.ID, "%s had another id when it ran again", name)
				assert.Equal(t, calls[0].Previous, call.Previous, "the step before %s had two results", name)
			}
		}
	}
	return repeated
}

func (c crashTrial) checkJobs(t *testing.T, seen *witness, report crashReport) (repeated int) {
	counts := map[string]int{}
	for _, message := range report.Messages {
		counts[message.Queue]++
		assert.Equal(t, "completed", message.State, "%s in %s", message.ID, message.Queue)
		if message.Queue != "jobs" {
			continue
		}
		attempts := map[int]int{}
		for _, call := range seen.calls[message.ID] {
			attempts[call.Attempt]++
			assert.Equal(t, 1, attempts[call.Attempt], "attempt %d of %s had two workers", call.Attempt, message.ID)
			assert.LessOrEqual(t, call.Attempt, message.Attempts, "%s ran after it was completed", message.ID)
		}
		assert.Contains(t, attempts, message.Attempts, "%s was completed by a worker that did not have it", message.ID)
		repeated += len(attempts) - 1
	}
	assert.Equal(t, map[string]int{"starts": c.Runs, "approvals": c.Runs, "jobs": c.Runs * c.JobsPerRun}, counts)
	return repeated
}

func stepName(run string, step int) string { return fmt.Sprintf("step %d of %s", step, run) }
