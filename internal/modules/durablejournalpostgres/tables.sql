CREATE TABLE "telo_durable_runs" (
  run           text PRIMARY KEY,
  format        smallint NOT NULL,       -- The version of the run's rows
  workflow      text NOT NULL,
  status        text NOT NULL,           -- scheduled, running, parked, completed, failed or cancelled
  inputs        text NOT NULL,
  created_at    timestamptz NOT NULL,
  due_at        timestamptz,             -- When a worker may take it. Under a claim, the end of the lease
  claim_token   text,                    -- Names the one claim that may write
  woken         boolean NOT NULL,        -- A delivery has come during this claim
  park_path     text,
  park_resource text,
  stuck         text,                    -- Why the last worker could not go on
  outcome       text,
  finished_at   timestamptz,
  -- With the token in a key, a change of it waits for the transactions that have recorded under it.
  CONSTRAINT "telo_durable_runs_fence" UNIQUE (run, claim_token)
);
CREATE INDEX "telo_durable_runs_due" ON "telo_durable_runs" (workflow, due_at) WHERE finished_at IS NULL;
CREATE INDEX "telo_durable_runs_stuck" ON "telo_durable_runs" (workflow) WHERE stuck IS NOT NULL;
CREATE INDEX "telo_durable_runs_finished" ON "telo_durable_runs" (workflow, finished_at) WHERE finished_at IS NOT NULL;

CREATE TABLE "telo_durable_entries" (
  run         text NOT NULL REFERENCES "telo_durable_runs" (run) ON DELETE CASCADE,
  path        text NOT NULL,
  path_digest bytea NOT NULL,            -- SHA-256, since a path may be too long for an index
  seq         bigint GENERATED ALWAYS AS IDENTITY,
  kind        text NOT NULL,
  data        text NOT NULL,
  token       text,                      -- Set while the entry is a wait that is open to a delivery
  answer      text,
  PRIMARY KEY (run, path_digest)
);
CREATE INDEX "telo_durable_entries_token" ON "telo_durable_entries" (token, seq) WHERE token IS NOT NULL;
