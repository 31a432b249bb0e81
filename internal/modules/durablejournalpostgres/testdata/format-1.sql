-- Users' databases hold this, so it must go on opening as it stands.
CREATE TABLE "telo_durable_runs" (
  run           text PRIMARY KEY,
  format        smallint NOT NULL,
  workflow      text NOT NULL,
  status        text NOT NULL,
  inputs        text NOT NULL,
  created_at    timestamptz NOT NULL,
  due_at        timestamptz,
  claim_token   text,
  woken         boolean NOT NULL,
  park_path     text,
  park_resource text,
  stuck         text,
  outcome       text,
  finished_at   timestamptz,
  CONSTRAINT "telo_durable_runs_fence" UNIQUE (run, claim_token)
);
CREATE INDEX "telo_durable_runs_due" ON "telo_durable_runs" (workflow, due_at) WHERE finished_at IS NULL;
CREATE INDEX "telo_durable_runs_stuck" ON "telo_durable_runs" (workflow) WHERE stuck IS NOT NULL;
CREATE INDEX "telo_durable_runs_finished" ON "telo_durable_runs" (workflow, finished_at) WHERE finished_at IS NOT NULL;
CREATE TABLE "telo_durable_entries" (
  run         text NOT NULL REFERENCES "telo_durable_runs" (run) ON DELETE CASCADE,
  path        text NOT NULL,
  path_digest bytea NOT NULL,
  seq         bigint GENERATED ALWAYS AS IDENTITY,
  kind        text NOT NULL,
  data        text NOT NULL,
  token       text,
  answer      text,
  PRIMARY KEY (run, path_digest)
);
CREATE INDEX "telo_durable_entries_token" ON "telo_durable_entries" (token, seq) WHERE token IS NOT NULL;

INSERT INTO telo_durable_runs VALUES
  ('done', 1, 'orders', 'completed', '{"n":1}', '2001-01-01T00:00:00.005Z', NULL, NULL, false, NULL, NULL, NULL, '{"ok":true}', '2001-01-02T00:00:00Z'),
  ('parked', 1, 'orders', 'parked', '{"n":2}', '2001-01-01T00:00:00.005Z', '2999-01-01T00:00:00Z', NULL, false, 'approval', 'approve', NULL, NULL, NULL),
  ('orphan', 1, 'orders', 'running', '{"n":3}', '2001-01-01T00:00:00.005Z', '2001-01-01T00:00:30Z', 'gone', false, NULL, NULL, NULL, NULL, NULL);
INSERT INTO telo_durable_entries (run, path, path_digest, kind, data, token) VALUES
  ('parked', 'book', sha256('book'), 'step', '{"id":7}', NULL),
  ('parked', 'approval', sha256('approval'), 'wait', '{}', 'ticket');
