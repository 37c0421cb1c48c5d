-- The public views. They are made anew with the derived tables, and may use only what the sqlite3 shell has built in.

CREATE VIEW artifacts(  -- One row per file, and per bad member of an archive.
  path,    -- Below the drop directory.
  status,  -- ingested, ignored, incomplete (cut short or pending) or rejected.
  reason,  -- Why it was not ingested, or not all of it.
  time,    -- When it was last read (UTC).
  root     -- The drop directory, or the directory that was ingested or gated.
) AS SELECT
  f.path || iif(f.path = '' OR a.name = '', '', '/') || a.name, a.status, a.reason,
  strftime('%Y-%m-%d %H:%M:%f', a.arrived / 1000.0, 'unixepoch'), r.path
FROM _artifact a
JOIN _folder f ON f.id = a.folder_id
JOIN _root r ON r.id = f.root_id;

CREATE VIEW runs(  -- One row per run in a file. A metric that was not measured is NULL.
  project,          -- Its project; 'default' unless a label says otherwise.
  page,             -- The requested URL without secrets, and the name of a flow step.
  lab,              -- Tool, device, throttling, CPU factor and runner.
  artifact,         -- The file's path.
  build,            -- The build's short name.
  sha,              -- Its commit; NULL for a scheduled batch.
  branch,           -- Its branch.
  time,             -- When it was measured (UTC), or when it arrived if its clock was wrong.
  tool,             -- lighthouse or webpagetest.
  tool_version,     -- The tool's version, if the file gives it.
  benchmark_index,  -- The lab machine's speed by Lighthouse; higher is faster.
  final_url,        -- Where the load ended; without its query after a redirect.
  outcome,          -- clean, duplicate, failed, timeout, bad_sha, off_profile or control. Only clean runs count.
  reason,           -- The outcome in words.
  lcp,              -- Largest Contentful Paint, ms.
  fcp,              -- First Contentful Paint, ms.
  tbt,              -- Total Blocking Time, ms.
  inp,              -- Interaction to Next Paint, ms; only in timespans of user flows.
  speed_index,      -- Speed Index, ms.
  ttfb,             -- Server response time (Lighthouse) or time to first byte (WebPageTest), ms.
  cls,              -- Cumulative Layout Shift.
  bytes,            -- Bytes transferred.
  requests,         -- Number of requests.
  score,            -- Lighthouse's performance score, 0 to 100.
  other_metrics,    -- A JSON object; the view other_metrics has them as rows.
  slowness,         -- How many times as slow as usual its machine was; NULL if that is not known.
  browser           -- Its name and major version, if the file gives them.
) AS SELECT
  s.project, s.page, s.lab, f.path || iif(f.path = '' OR a.name = '', '', '/') || a.name, b.name, b.sha, b.branch,
  strftime('%Y-%m-%d %H:%M:%f', p.time / 1000.0, 'unixepoch'), l.tool, n.text, r.benchmark_index,
  iif(r.redirect = '', r.url, r.redirect), p.outcome, nullif(p.reason, ''), r.lcp, r.fcp, r.tbt, r.inp,
  r.speed_index, r.ttfb, r.cls, r.bytes, r.requests, r.score, r.other_metrics,
  (SELECT slowdown_factor FROM _run_slowdown WHERE run_id = r.id AND p.outcome = 'clean'),
  (SELECT text FROM _name WHERE id = r.browser_id)
FROM _run_assignment p
JOIN _series s ON s.id = p.series_id
JOIN _build b ON b.id = p.build_id
JOIN _run r ON r.id = p.run_id
LEFT JOIN _lab l ON l.id = r.lab_id
LEFT JOIN _name n ON n.id = r.version_id
LEFT JOIN _artifact a ON a.id = r.artifact_id
LEFT JOIN _folder f ON f.id = a.folder_id;

CREATE VIEW other_metrics(  -- One row per clean run and metric beyond the usual ten.
  project,   -- Its project; 'default' unless a label says otherwise.
  page,      -- The requested URL without secrets, and the name of a flow step.
  lab,       -- Tool, device, throttling, CPU factor and runner.
  artifact,  -- The file's path.
  build,     -- The build's short name.
  sha,       -- Its commit; NULL for a scheduled batch.
  branch,    -- Its branch.
  time,      -- When it was measured (UTC).
  metric,    -- Such as script_bytes, third_party_bytes, accessibility (0 to 100) or timing.NAME (ms).
  value      -- In that run.
) AS SELECT
  project, page, lab, artifact, build, sha, branch, time, m.key, m.value
FROM runs, json_each(runs.other_metrics) m
WHERE outcome = 'clean';

CREATE VIEW builds(  -- One row per build: one attempt at a commit on a branch, or one batch of a scheduled lab.
  build,       -- A short name that commands take in place of a commit.
  project,     -- Its project; 'default' unless a label says otherwise.
  sha,         -- Its commit; NULL for a scheduled batch.
  branch,      -- Its branch.
  time,        -- When the build was measured (UTC).
  url,         -- The CI job, from build.json.
  verdict,     -- As gate gives it. Looks that were evaluated together share one.
  runs,        -- All its runs, duplicates too.
  clean_runs,  -- Those that count.
  release,     -- What a scheduled lab found deployed, from build.json.
  is_base,     -- 1 on a base branch.
  history,     -- commits or scheduled on a base branch, and else branch.
  base_sha     -- The nearest of its ancestors that the base branch has measured, in 12 digits at most.
) AS SELECT
  b.name, b.project, b.sha, b.branch, strftime('%Y-%m-%d %H:%M:%f', b.time / 1000.0, 'unixepoch'), nullif(b.url, ''),
  coalesce((SELECT status FROM _verdict WHERE attempt_group_id = v.attempt_group_id ORDER BY position DESC LIMIT 1), 'broken'),
  b.run_count, b.clean_run_count, nullif(b.release, ''), b.history != 'branch', b.history, nullif(b.base_sha, '')
FROM _build b
LEFT JOIN _verdict v ON v.build_id = b.id
WHERE (b.sha IS NOT NULL OR b.run_count > b.duplicate_count)     -- A renamed staging directory leaves no batch behind.
  AND (NOT b.is_from_snapshot OR v.build_id IS NOT NULL);  -- A snapshot knows old builds only by name.

CREATE VIEW build_metrics(  -- One row per build, series and metric. A broken series has none.
  project,  -- Its project; 'default' unless a label says otherwise.
  page,     -- The requested URL without secrets, and the name of a flow step.
  lab,      -- Tool, device, throttling, CPU factor and runner.
  build,    -- The build's short name.
  sha,      -- Its commit; NULL for a scheduled batch.
  branch,   -- Its branch.
  time,     -- When the build was measured (UTC).
  metric,   -- lcp, fcp, tbt, inp, speed_index, ttfb (ms), cls, bytes, requests, score, or another that is evaluated.
  p75,      -- The build's value: the 75th percentile of its clean runs (the 25th for score).
  median,   -- Of those runs.
  min,      -- The lowest of them.
  max,      -- The highest of them.
  runs,     -- How many had this metric.
  is_base,  -- 1 on a base branch.
  history   -- commits or scheduled on a base branch, and else branch.
) AS SELECT
  s.project, s.page, s.lab, b.name, b.sha, b.branch, strftime('%Y-%m-%d %H:%M:%f', b.time / 1000.0, 'unixepoch'),
  v.metric, v.p75, v.median, v.min, v.max, v.run_count, b.history != 'branch', b.history
FROM _series_measurement p
JOIN _series s ON s.id = p.series_id
JOIN _build b ON b.id = p.build_id
CROSS JOIN _value v ON v.build_id = p.build_id AND v.series_id = p.series_id
WHERE v.p75 IS NOT NULL;

CREATE VIEW checks(  -- One row per value that was evaluated, against what its build was built on.
  project,  -- Its project; 'default' unless a label says otherwise.
  page,     -- The requested URL without secrets, and the name of a flow step.
  lab,      -- Tool, device, throttling, CPU factor and runner.
  build,    -- The build's short name.
  sha,      -- Its commit; NULL for a scheduled batch.
  branch,   -- Its branch.
  time,     -- When the build was measured (UTC).
  metric,   -- lcp, fcp, tbt, inp, speed_index, ttfb (ms), cls, bytes, requests, score, or another that is evaluated.
  value,    -- The P75 of the attempts that were evaluated together; NULL if none can be trusted.
  median,   -- The accepted level; NULL while warming.
  lower,    -- The band's lower edge.
  upper,    -- The band's upper edge.
  status,   -- fail, broken, suspect, inherited, improvement, warming or pass.
  reason,   -- What happened and what changed beside it; NULL for an ordinary pass.
  is_base,  -- 1 on a base branch.
  history,  -- commits or scheduled on a base branch, and else branch.
  excess,   -- The estimated difference from its base commit on the usual machine; NULL if the P75 values were enough.
  sigmas    -- That excess in standard errors.
) AS SELECT
  s.project, s.page, s.lab, b.name, b.sha, b.branch, strftime('%Y-%m-%d %H:%M:%f', b.time / 1000.0, 'unixepoch'),
  v.metric, coalesce(v.pooled_p75, v.p75), v.band_median, v.lower, v.upper, v.status, v.reason, b.history != 'branch', b.history,
  v.effect_size, v.z_score
FROM _series_measurement p
JOIN _series s ON s.id = p.series_id
JOIN _build b ON b.id = p.build_id
CROSS JOIN _value v ON v.build_id = p.build_id AND v.series_id = p.series_id
WHERE v.status IS NOT NULL;

CREATE VIEW windows(  -- One row per history, series and gated metric: its accepted level.
  project,  -- Its project; 'default' unless a label says otherwise.
  page,     -- The requested URL without secrets, and the name of a flow step.
  lab,      -- Tool, device, throttling, CPU factor and runner.
  metric,   -- lcp, fcp, tbt, inp, speed_index, ttfb (ms), cls, bytes, requests, score, or another that is evaluated.
  size,     -- Values in the window.
  median,   -- Their median.
  mad,      -- Their median absolute deviation, times 1.4826.
  lower,    -- The band's lower edge; NULL while warming.
  upper,    -- The band's upper edge.
  history   -- commits or scheduled.
) AS SELECT
  s.project, s.page, s.lab, w.metric, w.size, w.median, w.mad, w.lower, w.upper, w.history
FROM _series s
JOIN _window w ON w.series_id = s.id;

CREATE VIEW window_samples(  -- One row per value in a window.
  project,  -- Its project; 'default' unless a label says otherwise.
  page,     -- The requested URL without secrets, and the name of a flow step.
  lab,      -- Tool, device, throttling, CPU factor and runner.
  metric,   -- lcp, fcp, tbt, inp, speed_index, ttfb (ms), cls, bytes, requests, score, or another that is evaluated.
  build,    -- The build's short name.
  sha,      -- Its commit; NULL for a scheduled batch.
  time,     -- When the build was measured (UTC).
  value,    -- As it counts now: the build's P75 plus shift.
  shift,    -- What accepts have added to it while another regression stayed open; else 0.
  slot,     -- Its place in the window, from 1 for the oldest.
  history   -- commits or scheduled.
) AS SELECT
  s.project, s.page, s.lab, w.metric, b.name, b.sha, strftime('%Y-%m-%d %H:%M:%f', b.time / 1000.0, 'unixepoch'),
  w.value, w.shift, w.slot, w.history
FROM _series s
JOIN _sample w ON w.series_id = s.id
JOIN _build b ON b.id = w.build_id;

CREATE VIEW regressions(  -- One row per confirmed step for the worse on the base branch.
  project,        -- Its project; 'default' unless a label says otherwise.
  page,           -- The requested URL without secrets, and the name of a flow step.
  lab,            -- Tool, device, throttling, CPU factor and runner.
  metric,         -- lcp, fcp, tbt, inp, speed_index, ttfb (ms), cls, bytes, requests, score, or another that is evaluated.
  first_build,    -- The build where the step began.
  first_sha,      -- Its commit: the first bad one.
  last_good_sha,  -- The commit of the last build at the level before it.
  since,          -- When the first bad build was measured (UTC).
  ended,          -- When the build that ended it was measured; NULL until then.
  builds,         -- How many builds it has lasted.
  value,          -- The level before it, plus what is left of the step.
  median,         -- The level before it.
  reason,         -- The reason of its first check.
  state,          -- open, fixed, accepted, adopted or retired.
  history         -- commits or scheduled.
) AS SELECT
  s.project, s.page, s.lab, c.metric, bad.name, bad.sha, good.sha,
  strftime('%Y-%m-%d %H:%M:%f', c.since / 1000.0, 'unixepoch'),
  strftime('%Y-%m-%d %H:%M:%f', last.time / 1000.0, 'unixepoch'), c.build_count, c.value, c.median, v.reason,
  iif(c.resolution = 'open' AND NOT t.is_expected, 'retired', c.resolution), c.history
FROM _change c
JOIN _series s ON s.id = c.series_id
JOIN _series_summary t ON t.series_id = c.series_id AND t.history = c.history
JOIN _build bad ON bad.id = c.first_build
LEFT JOIN _build good ON good.id = c.last_good_build
LEFT JOIN _build last ON last.id = c.end_build
LEFT JOIN _value v ON v.build_id = c.first_build AND v.series_id = c.series_id AND v.metric = c.metric
WHERE c.direction = 'worse';

CREATE VIEW drift(  -- One row per series and metric that has crept for the worse inside its band.
  project,     -- Its project; 'default' unless a label says otherwise.
  page,        -- The requested URL without secrets, and the name of a flow step.
  lab,         -- Tool, device, throttling, CPU factor and runner.
  metric,      -- lcp, fcp, tbt, inp, speed_index, ttfb (ms), cls, bytes, requests, score, or another that is evaluated.
  since,       -- When its first step was measured (UTC).
  from_value,  -- The accepted level.
  to_value,    -- The window's median now.
  percent,     -- The change; NULL if it began at 0.
  history      -- commits or scheduled.
) AS SELECT
  s.project, s.page, s.lab, w.metric, strftime('%Y-%m-%d %H:%M:%f', w.drift_since / 1000.0, 'unixepoch'),
  w.drift_from, w.median, 100 * (w.median - w.drift_from) / w.drift_from, w.history
FROM _series s
JOIN _window w ON w.series_id = s.id
JOIN _series_summary t ON t.series_id = w.series_id AND t.history = w.history
WHERE w.drift_since IS NOT NULL AND t.is_expected;

CREATE VIEW decisions(  -- One row per exclude or accept that stands.
  kind,     -- exclude or accept.
  build,    -- The build that it named, or its commit's latest at the time.
  sha,      -- The commit.
  project,  -- NULL for all.
  branch,   -- NULL for all.
  page,     -- NULL for all.
  metric,   -- NULL for all.
  before,   -- The date of accept --before (UTC).
  reason,   -- As given with --reason, or in the file.
  user,     -- Who ran the command.
  time,     -- When (UTC).
  file      -- The name of an accept file; then user is NULL, and time is that of the build that brought it.
) AS SELECT
  d.kind, nullif(d.build, ''), coalesce(nullif(d.sha, ''), (SELECT sha FROM _build WHERE id = d.run_id)),
  nullif(d.project, ''), nullif(d.branch, ''), nullif(d.page, ''), d.metric,
  strftime('%Y-%m-%d %H:%M:%f', d.before / 1000.0, 'unixepoch'), d.reason, d.user,
  strftime('%Y-%m-%d %H:%M:%f', d.time / 1000.0, 'unixepoch'), NULL
FROM _decision d
WHERE d.kind != 'adopt'
UNION ALL SELECT
  'accept', b.name, b.sha, b.project, b.branch, NULL, NULL, NULL, f.reason, NULL,
  strftime('%Y-%m-%d %H:%M:%f', b.time / 1000.0, 'unixepoch'), f.name
FROM _accept_file f
JOIN _build b ON b.id = f.build_id
WHERE f.commit_id != 0;
