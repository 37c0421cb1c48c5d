-- A pure function of facts, decisions and settings. These tables are never migrated: when the version of the rules
-- differs, they are dropped and filled again.

-- Builds ------------------------------------------------------------------------------------------------------------

CREATE TABLE _stale_run(id INTEGER PRIMARY KEY);  -- Runs to be placed again.

CREATE TABLE _series(
  id INTEGER PRIMARY KEY,
  project TEXT NOT NULL, page TEXT NOT NULL, lab TEXT NOT NULL, form_factor TEXT NOT NULL,
  canonical_page INTEGER,  -- Hash of the project and page, without the stripped components that name it.
  UNIQUE(page, project, lab)
);
CREATE INDEX _series_by_canonical_page ON _series(canonical_page);

CREATE TABLE _discriminator_candidate(  -- Left out of a page's name, in a base build that has the page with another too.
  build_id INTEGER NOT NULL, canonical_page INTEGER NOT NULL, component TEXT NOT NULL, commit_key INTEGER NOT NULL,
  PRIMARY KEY(build_id, canonical_page, component)
) WITHOUT ROWID;
CREATE INDEX _discriminator_candidate_by_page ON _discriminator_candidate(canonical_page, component, commit_key);

CREATE TABLE _discriminator(canonical_page INTEGER NOT NULL, component TEXT NOT NULL, PRIMARY KEY(canonical_page, component)) WITHOUT ROWID;

CREATE TABLE _build(  -- model/build.h explains the columns.
  id INTEGER PRIMARY KEY,
  label_key INTEGER NOT NULL, is_from_snapshot INTEGER NOT NULL,
  name TEXT NOT NULL, project TEXT NOT NULL, branch TEXT NOT NULL, history TEXT NOT NULL, sha TEXT,
  branch_is_directory INTEGER NOT NULL,
  stated_time INTEGER, time INTEGER NOT NULL, measured INTEGER NOT NULL,
  first_attempt_id INTEGER NOT NULL, position_time INTEGER NOT NULL, position BLOB NOT NULL,
  metadata_hash INTEGER NOT NULL, base_sha TEXT NOT NULL, base_time INTEGER,
  start_done INTEGER NOT NULL, start_time INTEGER NOT NULL, start_run INTEGER NOT NULL, is_one_run_group INTEGER NOT NULL,
  url TEXT NOT NULL, release TEXT NOT NULL,
  run_count INTEGER NOT NULL, clean_run_count INTEGER NOT NULL, duplicate_count INTEGER NOT NULL, control_run_count INTEGER NOT NULL,
  last_run INTEGER NOT NULL, first_arrival INTEGER NOT NULL, last_arrival INTEGER NOT NULL
);
CREATE INDEX _build_by_label ON _build(label_key, start_done, start_time, start_run);
CREATE INDEX _build_by_name ON _build(name);
CREATE INDEX _build_by_sha ON _build(sha);
CREATE INDEX _build_by_position ON _build(project, history, position);
CREATE INDEX _build_by_base ON _build(project, history, base_time, position) WHERE base_time IS NOT NULL;
CREATE INDEX _build_by_time ON _build(project, time);
CREATE INDEX _build_by_last_run ON _build(last_run);
CREATE INDEX _branch_build_by_commit ON _build(first_attempt_id, position) WHERE history = 'branch';
CREATE INDEX _branch_build_without_commit ON _build(project, branch, position) WHERE history = 'branch' AND sha IS NULL;

CREATE TABLE _job_metadata(build_id INTEGER PRIMARY KEY, metadata BLOB NOT NULL);

CREATE TABLE _ancestor(  -- The first seven digits of a build's base, and of each nearer ancestor.
  build_id INTEGER NOT NULL, sha TEXT NOT NULL,
  PRIMARY KEY(build_id, sha)
) WITHOUT ROWID;
CREATE INDEX _ancestor_by_sha ON _ancestor(sha);

CREATE TABLE _snapshot_commit(  -- Only in a snapshot: a commit that its source's base branch has measured.
  project TEXT NOT NULL, sha TEXT NOT NULL, position_time INTEGER NOT NULL,
  PRIMARY KEY(project, sha)
) WITHOUT ROWID;

CREATE TABLE _run_assignment(  -- A run that is held back has none.
  run_id INTEGER PRIMARY KEY,
  build_id INTEGER NOT NULL, series_id INTEGER NOT NULL,
  time INTEGER NOT NULL, outcome TEXT NOT NULL, reason TEXT NOT NULL
);
CREATE INDEX _run_assignment_by_build ON _run_assignment(build_id, series_id);
CREATE INDEX _run_assignment_by_series ON _run_assignment(series_id);

CREATE TABLE _series_measurement(  -- What one build measured of one series: the input of evaluation.
  build_id INTEGER NOT NULL, series_id INTEGER NOT NULL,
  digest INTEGER NOT NULL,  -- Of its runs' numbers, so that it is not written again unchanged; 0 if they are excluded.
  measurement BLOB NOT NULL,
  details BLOB NOT NULL,
  UNIQUE(build_id, series_id)
);
CREATE INDEX _series_measurement_by_series ON _series_measurement(series_id, build_id);

CREATE TABLE _bad_file(  -- An incomplete or rejected artifact, and a build that it came with.
  owner_key INTEGER NOT NULL,   -- Hash of its commit or label; 0 for a directory.
  build_id INTEGER NOT NULL,  -- 0 while there is none.
  path TEXT NOT NULL, status TEXT NOT NULL, reason TEXT NOT NULL,
  upload_id INTEGER NOT NULL, arrived INTEGER NOT NULL, after_run INTEGER NOT NULL
);
CREATE INDEX _bad_file_by_owner ON _bad_file(owner_key);
CREATE INDEX _bad_file_by_build ON _bad_file(build_id);
CREATE INDEX _bad_file_by_upload ON _bad_file(upload_id);
CREATE INDEX IF NOT EXISTS _bad_artifact_by_upload ON _artifact(upload_id) WHERE status IN ('incomplete', 'rejected');

CREATE TABLE _stale_upload(id INTEGER PRIMARY KEY);  -- Its bad files are to be matched with builds again.
INSERT OR IGNORE INTO _stale_upload(id) SELECT upload_id FROM _artifact WHERE status IN ('incomplete', 'rejected');

-- Verdicts ----------------------------------------------------------------------------------------------------------

CREATE TABLE _verdict(  -- On a commit after one of its attempts, or on a batch.
  build_id INTEGER PRIMARY KEY,
  attempt_group_id INTEGER NOT NULL,  -- The attempts of one group share the verdict of the last.
  project TEXT NOT NULL, history TEXT NOT NULL, position BLOB NOT NULL,
  status TEXT NOT NULL,
  context_hash INTEGER NOT NULL,  -- See evaluation/build_evaluation.h.
  verdict BLOB NOT NULL,
  state BLOB NOT NULL  -- Of a base history after the build.
);
CREATE INDEX _verdict_by_group ON _verdict(attempt_group_id, position, status);
CREATE INDEX _verdict_by_position ON _verdict(project, history, position);

CREATE TABLE _history_entry(  -- What later evaluations read of one series of one build.
  build_id INTEGER NOT NULL, series_id INTEGER NOT NULL, history TEXT NOT NULL,
  position BLOB NOT NULL,           -- Empty on a branch.
  first_build_id INTEGER NOT NULL,  -- Of the pooled attempts. The last entry with this value replaces the others.
  digest INTEGER NOT NULL,          -- Of the entry and its rows in _value, so that those are not written again unchanged.
  entry BLOB NOT NULL,
  UNIQUE(build_id, series_id)
);
CREATE INDEX _history_entry_by_series ON _history_entry(series_id, history, position);

CREATE TABLE _value(  -- A value, its check, or both.
  build_id INTEGER NOT NULL, series_id INTEGER NOT NULL, metric TEXT NOT NULL,
  p75 REAL, median REAL, min REAL, max REAL, run_count INTEGER,
  pooled_p75 REAL,  -- With the earlier attempts that were evaluated with it, if that differs.
  status TEXT, band_median REAL, lower REAL, upper REAL,
  effect_size REAL, z_score REAL,   -- The estimated effect and its z-score, unless the P75 values were enough to pass it.
  reason TEXT, diagnostics BLOB,  -- In words and as types; NULL for an ordinary pass.
  PRIMARY KEY(build_id, series_id, metric)
) WITHOUT ROWID;

CREATE TABLE _accept_file(  -- One that a build of the base branch had first.
  build_id INTEGER NOT NULL, name TEXT NOT NULL,
  project TEXT NOT NULL, position BLOB NOT NULL, position_time INTEGER NOT NULL, time INTEGER NOT NULL,
  commit_id INTEGER NOT NULL,  -- 0 if the file is older than the build's commit, and allows nothing.
  content_hash INTEGER NOT NULL, reason TEXT NOT NULL, text TEXT NOT NULL,
  PRIMARY KEY(build_id, name)
) WITHOUT ROWID;
CREATE INDEX _accept_file_by_name ON _accept_file(name);
CREATE INDEX _accept_file_by_content ON _accept_file(content_hash);
CREATE INDEX _accept_file_by_time ON _accept_file(project, position_time, time);

CREATE TABLE _run_slowdown(  -- Of a clean run's machine, against the usual one of its base.
  run_id INTEGER PRIMARY KEY,
  slowdown_factor REAL
);

CREATE TABLE _change(  -- A regression or an improvement.
  series_id INTEGER NOT NULL, history TEXT NOT NULL,
  metric TEXT NOT NULL, direction TEXT NOT NULL, resolution TEXT NOT NULL,
  since INTEGER NOT NULL, build_count INTEGER NOT NULL, value REAL NOT NULL, median REAL NOT NULL,
  first_build INTEGER NOT NULL, last_good_build INTEGER NOT NULL,
  failed_build INTEGER NOT NULL, end_build INTEGER NOT NULL  -- 0 for none.
);
CREATE INDEX _change_by_series ON _change(series_id, end_build);
CREATE INDEX _change_by_end ON _change(end_build);
CREATE INDEX _change_by_failure ON _change(failed_build);
CREATE INDEX _change_by_first_build ON _change(first_build);
CREATE INDEX _change_by_since ON _change(since);

-- Where each history stands after its last build ---------------------------------------------------------------------

CREATE TABLE _series_summary(
  series_id INTEGER NOT NULL, history TEXT NOT NULL, project TEXT NOT NULL,
  last_position BLOB NOT NULL, last_time INTEGER NOT NULL, overdue_after INTEGER,
  is_broken INTEGER NOT NULL, is_expected INTEGER NOT NULL,
  metrics TEXT NOT NULL,  -- Those that it has values of, a line for each.
  PRIMARY KEY(series_id, history)
) WITHOUT ROWID;
CREATE INDEX _series_summary_by_project ON _series_summary(project, history, is_expected, last_position);

CREATE TABLE _window(
  series_id INTEGER NOT NULL, history TEXT NOT NULL, metric TEXT NOT NULL,
  size INTEGER NOT NULL, median REAL NOT NULL, mad REAL NOT NULL, lower REAL, upper REAL,
  drift_since INTEGER, drift_from REAL,  -- NULL unless it drifts.
  PRIMARY KEY(series_id, history, metric)
) WITHOUT ROWID;
CREATE INDEX _drifting_window ON _window(drift_since) WHERE drift_since IS NOT NULL;

CREATE TABLE _sample(
  series_id INTEGER NOT NULL, history TEXT NOT NULL, metric TEXT NOT NULL, slot INTEGER NOT NULL,
  build_id INTEGER NOT NULL, value REAL NOT NULL, shift REAL NOT NULL,
  PRIMARY KEY(series_id, history, metric, slot)
) WITHOUT ROWID;

-- Only in a baseline snapshot: the history before its first build ----------------------------------------------------

CREATE TABLE _snapshot_origin(
  project TEXT NOT NULL, history TEXT NOT NULL,
  position BLOB NOT NULL,    -- Of the last build that it includes.
  oldest_base_time INTEGER,  -- Of the oldest commit that a branch can be compared with; NULL if all can.
  verdict BLOB NOT NULL, state BLOB NOT NULL,
  UNIQUE(project, history)
);

CREATE TABLE _snapshot_chunk(  -- Consecutive entries of one series, deflated.
  series_id INTEGER NOT NULL, history TEXT NOT NULL,
  position BLOB NOT NULL,  -- Before that of its first entry.
  inflated_size INTEGER NOT NULL, entries BLOB NOT NULL
);
CREATE INDEX _snapshot_chunk_by_series ON _snapshot_chunk(series_id, history, position);
