-- What arrived, and what people decided. Nothing can rebuild these tables, so a change to them takes a migration.
-- Tables are private; users query the views. Times are Unix milliseconds. Paths are relative to their root.

CREATE TABLE _meta(key TEXT PRIMARY KEY, value) WITHOUT ROWID;

CREATE TABLE _root(  -- A directory that was watched, ingested or gated.
  id INTEGER PRIMARY KEY,
  path TEXT NOT NULL UNIQUE
);

CREATE TABLE _folder(
  id INTEGER PRIMARY KEY,
  root_id INTEGER NOT NULL,
  path TEXT NOT NULL,
  parent_id INTEGER,                 -- NULL for the root, and once the directory is gone.
  stamp INTEGER NOT NULL DEFAULT 0,  -- Of the directory when all its files were last stored; 0 to list it again.
  UNIQUE(root_id, path)
);
CREATE INDEX _folder_by_parent ON _folder(parent_id);

CREATE TABLE _artifact(
  id INTEGER PRIMARY KEY,
  folder_id INTEGER NOT NULL,
  name TEXT NOT NULL,          -- "a.zip/b.json" for a bad member; "" for the directory itself, if it cannot be listed.
  stamp INTEGER NOT NULL,      -- Hash of inode, size and times; 0 to read it again, -1 once it is gone.
  flags INTEGER NOT NULL,      -- Hash of the command-line labels that it was read under.
  status TEXT NOT NULL,
  reason TEXT,
  upload_id INTEGER,
  arrived INTEGER NOT NULL,
  after_run INTEGER NOT NULL,  -- The last run that was stored before it.
  gave_runs INTEGER NOT NULL,  -- In this version or an earlier one.
  UNIQUE(folder_id, name)
);
CREATE INDEX _artifact_problems ON _artifact(arrived) WHERE status IN ('incomplete', 'rejected');

CREATE TABLE _manifest(  -- One version of a build.json.
  id INTEGER PRIMARY KEY,
  root_id INTEGER NOT NULL,
  folder TEXT NOT NULL,
  artifact_id INTEGER,  -- NULL unless this version is in the directory now.
  readable INTEGER NOT NULL,
  sha TEXT, branch TEXT, project TEXT, job TEXT, url TEXT, release TEXT, runner TEXT, time INTEGER
);
CREATE INDEX _manifest_by_folder ON _manifest(root_id, folder);
CREATE INDEX _manifest_present ON _manifest(artifact_id) WHERE artifact_id IS NOT NULL;

CREATE TABLE _manifest_item(  -- An entry of one of its lists.
  manifest_id INTEGER NOT NULL,
  list TEXT NOT NULL,  -- base, pages, accept, lacking or never_base; see model/job_metadata.h.
  slot INTEGER NOT NULL,
  name TEXT NOT NULL,
  text TEXT NOT NULL,
  PRIMARY KEY(manifest_id, list, slot)
) WITHOUT ROWID;

CREATE TABLE _done(  -- One writing of a `done` file.
  id INTEGER PRIMARY KEY,
  root_id INTEGER NOT NULL,
  folder TEXT NOT NULL
);
CREATE INDEX _done_by_folder ON _done(root_id, folder);

CREATE TABLE _upload(  -- Files that came into one directory together, and the sources of their labels.
  id INTEGER PRIMARY KEY,
  root_id INTEGER NOT NULL,
  folder TEXT NOT NULL,
  flag_sha TEXT, flag_branch TEXT, flag_project TEXT, flag_job TEXT, ignore_path INTEGER NOT NULL,
  manifest_id INTEGER NOT NULL,  -- 0 for none.
  done_id INTEGER NOT NULL,      -- The last `done` before it; 0 for none.
  first_arrival INTEGER NOT NULL, last_arrival INTEGER NOT NULL,
  first_run INTEGER NOT NULL, last_run INTEGER NOT NULL,  -- Its runs are among these.
  brief_id INTEGER NOT NULL DEFAULT 0,                    -- The manifest items that the command line gave.
  is_control INTEGER NOT NULL DEFAULT 0  -- Its runs are of the base commit. The other columns label the candidate.
);
CREATE INDEX _upload_by_folder ON _upload(root_id, folder);

CREATE TABLE _base_upload(id INTEGER PRIMARY KEY);  -- It was of a base branch under earlier settings.

CREATE TABLE _lab(  -- Raw figures, so that a profile enabled later can take stored runs.
  id INTEGER PRIMARY KEY,  -- Hash of the other columns.
  tool TEXT, form_factor TEXT, device TEXT, method TEXT,
  latency_ms REAL, down_kbps REAL, up_kbps REAL, cpu_factor REAL,
  conditions TEXT,  -- NULL while they are not known.
  viewport_width INTEGER, viewport_height INTEGER  -- Reserved: no parser sets them yet.
);

CREATE TABLE _name(  -- Request names, selectors and versions, each kept once.
  id INTEGER PRIMARY KEY,  -- Hash of the text.
  text TEXT NOT NULL
);

CREATE TABLE _run(  -- A run as its file gave it. Never updated.
  id INTEGER PRIMARY KEY,  -- The order of arrival.
  artifact_id INTEGER NOT NULL,
  upload_id INTEGER NOT NULL,
  identity INTEGER NOT NULL,
  stated_time INTEGER NOT NULL,  -- 0 if the file gives none.
  arrived INTEGER NOT NULL,
  url TEXT NOT NULL, step TEXT NOT NULL, redirect TEXT NOT NULL,
  lab_id INTEGER NOT NULL,
  outcome TEXT NOT NULL,  -- clean, failed or timeout: as far as the file alone tells.
  reason TEXT NOT NULL,
  version_id INTEGER NOT NULL,
  benchmark_index REAL,
  lcp REAL, fcp REAL, tbt REAL, inp REAL, speed_index REAL, ttfb REAL, cls REAL, bytes REAL, requests REAL, score REAL,
  details BLOB NOT NULL,
  details_version INTEGER NOT NULL DEFAULT 1,
  left_out TEXT NOT NULL DEFAULT '',  -- What `url` lacks of the URL that was asked for, without secrets.
  other_metrics TEXT,                 -- A JSON object, so that a new one needs no column.
  faulty_metrics INTEGER NOT NULL DEFAULT 0,  -- A bit for each, if it failed only for those.
  browser_id INTEGER,
  -- Reserved: no parser sets these yet.
  element_count INTEGER,
  failed_requests TEXT,                     -- A JSON array of the first-party requests that failed.
  script_breakdowns TEXT,                   -- A JSON object from a script's name to a row of _script_breakdown.

  rewrite_hash INTEGER NOT NULL DEFAULT 0  -- Of the pages.rewrite rules that its job file has already applied.
);
-- The time comes first, so that new runs land beside each other in the index.
CREATE INDEX _run_by_identity ON _run(stated_time, identity);

CREATE TABLE _script_breakdown(  -- Reserved: the bytes of each package and source directory in one script, kept once.
  id INTEGER PRIMARY KEY,  -- Hash of `modules`.
  modules TEXT NOT NULL    -- A JSON object.
);

CREATE TABLE _known_identity(  -- Of a run that was pruned, or left out of a snapshot.
  identity INTEGER PRIMARY KEY,
  sha TEXT NOT NULL  -- The commit for which that run may still count; '' for none.
);

CREATE TABLE _decision(
  id INTEGER PRIMARY KEY,
  kind TEXT NOT NULL,
  sha TEXT NOT NULL,        -- It is about this commit,
  run_id INTEGER NOT NULL,  -- or the build that holds this run,
  before INTEGER,           -- or lasting changes up to this time.
  build TEXT NOT NULL,      -- Only shown.
  project TEXT NOT NULL, branch TEXT NOT NULL, page TEXT NOT NULL, metric TEXT,  -- Empty for all.
  reason TEXT NOT NULL, user TEXT NOT NULL, time INTEGER NOT NULL
);

CREATE TABLE _allowance(  -- One thing that an accept took. Builds and series are derived, so runs stand for them.
  decision_id INTEGER NOT NULL,
  build_run INTEGER NOT NULL,
  series_run INTEGER NOT NULL,
  project TEXT NOT NULL, page TEXT NOT NULL, lab TEXT NOT NULL,  -- The series, where that run is not stored.
  branch TEXT NOT NULL, measured INTEGER NOT NULL,               -- Of the build.
  what TEXT NOT NULL, metric TEXT,
  value REAL NOT NULL,  -- The level,
  size REAL NOT NULL,   -- and how much worse that was than its base.
  target TEXT NOT NULL,  -- Of a redirect.
  is_absolute INTEGER NOT NULL DEFAULT 0,  -- The check was confounded, so `value` holds on a branch too.
  resets_creep INTEGER NOT NULL DEFAULT 0  -- It is from format 1 or 2, where an accept covered all creep before it.
);
CREATE INDEX _allowance_by_build ON _allowance(build_run);
CREATE INDEX _allowance_by_series ON _allowance(series_run);
CREATE INDEX _allowance_by_branch ON _allowance(branch, measured);

CREATE TABLE _announced(subject TEXT PRIMARY KEY) WITHOUT ROWID;

CREATE TABLE _outbox(  -- Events that the hook has not taken yet.
  id INTEGER PRIMARY KEY,
  event TEXT NOT NULL,
  attempts INTEGER NOT NULL DEFAULT 0,
  due INTEGER NOT NULL DEFAULT 0,
  error TEXT NOT NULL DEFAULT ''
);
