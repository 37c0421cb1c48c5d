-- From format 1 to format 2. store/format_1.cpp runs it, with the steps that SQL cannot take.

DROP VIEW _live_series;

-- Tables are copied rather than altered: SQLite refuses to rename or drop anything while a user's own view is broken.
CREATE TEMP TABLE folder AS SELECT id, root_id, path, parent_id, stamp FROM _folder;
DROP TABLE _folder;
CREATE TABLE _folder(
  id INTEGER PRIMARY KEY, root_id INTEGER NOT NULL, path TEXT NOT NULL, parent_id INTEGER,
  stamp INTEGER NOT NULL DEFAULT 0, UNIQUE(root_id, path)
);
INSERT INTO _folder(id, root_id, path, parent_id, stamp) SELECT id, root_id, path, parent_id, stamp FROM temp.folder;
CREATE INDEX _folder_by_parent ON _folder(parent_id);

CREATE TABLE _manifest_item(
  manifest_id INTEGER NOT NULL, list TEXT NOT NULL, slot INTEGER NOT NULL, name TEXT NOT NULL, text TEXT NOT NULL,
  PRIMARY KEY(manifest_id, list, slot)
) WITHOUT ROWID;

ALTER TABLE _run ADD COLUMN details_version INTEGER NOT NULL DEFAULT 1;
ALTER TABLE _run ADD COLUMN left_out TEXT NOT NULL DEFAULT '';
ALTER TABLE _run ADD COLUMN other_metrics TEXT;
ALTER TABLE _run ADD COLUMN faulty_metrics INTEGER NOT NULL DEFAULT 0;
ALTER TABLE _run ADD COLUMN browser_id INTEGER;
UPDATE _run SET other_metrics = nullif(bytes_by_type_in(details), ''), browser_id = browser_in(details);

ALTER TABLE _upload ADD COLUMN brief_id INTEGER NOT NULL DEFAULT 0;
ALTER TABLE _lab ADD COLUMN conditions TEXT;
UPDATE _lab SET conditions = '' WHERE tool = 'lighthouse';
CREATE TABLE _base_upload(id INTEGER PRIMARY KEY);

-- Nothing tells whether an archive held more than results, so retention must leave it.
UPDATE _artifact SET reason = 'it may also hold files that are no results'
WHERE status = 'ingested' AND (name LIKE '%.zip' OR name LIKE '%.tar' OR name LIKE '%.tgz' OR name LIKE '%.tar.gz' OR name LIKE '%.zip.gz');

CREATE TABLE _known_identity(identity INTEGER PRIMARY KEY, sha TEXT NOT NULL);
INSERT INTO _known_identity(identity, sha) SELECT identity, sha FROM _spent;
DROP TABLE _spent;

UPDATE _meta SET key = 'last_alerted_run' WHERE key = 'last_heard_run';

CREATE TABLE _allowance(
  decision_id INTEGER NOT NULL, build_run INTEGER NOT NULL, series_run INTEGER NOT NULL,
  project TEXT NOT NULL, page TEXT NOT NULL, lab TEXT NOT NULL, branch TEXT NOT NULL, measured INTEGER NOT NULL,
  what TEXT NOT NULL, metric TEXT, value REAL NOT NULL, size REAL NOT NULL, target TEXT NOT NULL
);
CREATE INDEX _allowance_by_build ON _allowance(build_run);
CREATE INDEX _allowance_by_series ON _allowance(series_run);
CREATE INDEX _allowance_by_branch ON _allowance(branch, measured);

-- Format 1 stored only which build an accept named, and adopted some levels by itself. What came of both is read off
-- its derived rows, and becomes allowances.

CREATE TEMP TABLE accepted AS
SELECT d.id AS decision_id, p.build_id, p.series_id, d.metric, b.line != '' AS is_branch
FROM _decision d
JOIN _build b ON b.id = (SELECT build_id FROM _placement WHERE run_id = d.run_id)
  OR (d.sha != '' AND b.sha >= substr(d.sha, 1, 7) AND b.sha < substr(d.sha, 1, 7) || 'g'
    AND (instr(b.sha, d.sha) = 1 OR instr(d.sha, b.sha) = 1)
    AND b.id <= d.last_run AND d.project IN ('', b.project) AND d.branch IN ('', b.branch))
JOIN _point p ON p.build_id = b.id
JOIN _series s ON s.id = p.series_id
WHERE d.kind = 'accept' AND d.before IS NULL AND names_page(d.page, s.page);
CREATE INDEX temp.accepted_by_point ON accepted(build_id, series_id);

CREATE TEMP TABLE trusted AS  -- The base points that had values, each with the one before it in its history.
SELECT p.build_id, p.series_id, p.position, b.sha IS NULL AS is_batch,
  lag(p.build_id) OVER (PARTITION BY p.series_id, b.sha IS NULL ORDER BY p.position) AS build_before
FROM _point p JOIN _build b ON b.id = p.build_id
WHERE b.line = '' AND EXISTS (SELECT 1 FROM _value WHERE build_id = p.build_id AND series_id = p.series_id AND p75 NOT NULL);

CREATE TEMP TABLE kept(build_id, series_id, what, metric, decision_id);

-- On the base branch: every level that it moved to, and the last that passed in each history.
INSERT INTO kept(build_id, series_id, what, metric)
SELECT end_build, series_id, 'level', metric FROM _change WHERE ending IN ('accepted', 'adopted') AND side = 'worse'
UNION
SELECT end_build, series_id, 'empty_page', NULL FROM _change WHERE ending IN ('accepted', 'adopted') AND side = 'better'
UNION
SELECT build_id, series_id, 'level', metric FROM (
  SELECT t.build_id, t.series_id, v.metric, max(t.position)
  FROM trusted t JOIN _value v USING (build_id, series_id)
  WHERE v.status IN ('pass', 'improvement') AND v.upper NOT NULL
  GROUP BY t.series_id, t.is_batch, v.metric);

-- Redirects and lost metrics that it no longer called broken.
INSERT INTO kept(build_id, series_id, what, metric)
SELECT t.build_id, t.series_id, 'redirect', NULL FROM redirect r JOIN trusted t USING (build_id, series_id)
WHERE r.target IS NOT (SELECT target FROM redirect WHERE build_id = t.build_before AND series_id = t.series_id)
UNION ALL
SELECT t.build_id, t.series_id, 'lost_metric', v.metric
FROM trusted t JOIN _value v ON v.build_id = t.build_before AND v.series_id = t.series_id
WHERE v.status NOT NULL
  AND NOT EXISTS (SELECT 1 FROM _value WHERE build_id = t.build_id AND series_id = t.series_id AND metric = v.metric);

-- A page that went on in another lab.
CREATE TEMP TABLE span AS
SELECT series_id, project, page, is_batch, min(position) AS first, max(position) AS last
FROM trusted JOIN _series s ON s.id = series_id GROUP BY series_id, is_batch;
CREATE TEMP TABLE new_lab AS
SELECT b.id AS build_id, old.series_id AS old_series, new.series_id AS new_series
FROM span old JOIN span new USING (project, page, is_batch)
JOIN _build b ON b.project = new.project AND b.line = '' AND b.position = new.first
WHERE new.first > old.last;
INSERT INTO kept(build_id, series_id, what)
SELECT build_id, old_series, 'gone_series' FROM new_lab UNION SELECT build_id, new_series, 'new_series' FROM new_lab;

-- On a branch: whatever the accepted build differed in.
INSERT INTO kept(build_id, series_id, what, metric)
SELECT build_id, series_id, 'level', v.metric FROM accepted a JOIN _value v USING (build_id, series_id)
WHERE is_branch AND coalesce(a.metric, v.metric) = v.metric AND iif(v.metric = 'score', p75 < lower, p75 > upper)
UNION
SELECT build_id, series_id, 'empty_page', NULL FROM accepted a JOIN _value v USING (build_id, series_id)
WHERE is_branch AND a.metric IS NULL AND v.metric = 'bytes' AND p75 < band_median / 2
UNION
SELECT build_id, series_id, 'redirect', NULL FROM accepted a JOIN redirect USING (build_id, series_id)
WHERE is_branch AND a.metric IS NULL
UNION
SELECT build_id, series_id, 'lost_metric', w.metric FROM accepted a JOIN _window w USING (series_id)
WHERE is_branch AND coalesce(a.metric, w.metric) = w.metric
  AND NOT EXISTS (SELECT 1 FROM _value WHERE build_id = a.build_id AND series_id = a.series_id AND metric = w.metric)
UNION
SELECT build_id, series_id, 'new_series', NULL FROM accepted a
WHERE is_branch AND a.metric IS NULL AND NOT EXISTS (
  SELECT 1 FROM _value WHERE build_id = a.build_id AND series_id = a.series_id AND upper NOT NULL)
UNION
SELECT a.build_id, other.id, 'gone_series', NULL FROM accepted a
JOIN _series s ON s.id = a.series_id JOIN _series other USING (page, project)
WHERE is_branch AND a.metric IS NULL
  AND NOT EXISTS (SELECT 1 FROM _point WHERE build_id = a.build_id AND series_id = other.id)
  AND NOT EXISTS (SELECT 1 FROM _value WHERE build_id = a.build_id AND series_id = a.series_id AND upper NOT NULL);

-- Each goes with the accept that it came of, so that `accept --undo` still takes it back, or else with nobody's.
CREATE INDEX temp.accepted_by_series ON accepted(series_id);
UPDATE kept SET decision_id = coalesce(
  (SELECT max(decision_id) FROM accepted a WHERE a.build_id = kept.build_id
    AND (a.series_id = kept.series_id OR kept.what = 'gone_series') AND coalesce(a.metric, kept.metric) IS kept.metric),
  (SELECT max(a.decision_id) FROM _change c JOIN accepted a ON a.build_id = c.end_build AND a.series_id = c.series_id
    WHERE kept.what = 'level' AND c.series_id = kept.series_id AND c.metric = kept.metric AND c.ending = 'accepted'
      AND coalesce(a.metric, c.metric) = c.metric AND c.end_build <= kept.build_id),
  (SELECT max(d.id) FROM _change c JOIN _decision d ON d.before >= c.since JOIN _series s ON s.id = c.series_id
    WHERE kept.what = 'level' AND c.series_id = kept.series_id AND c.metric = kept.metric AND c.ending = 'accepted'
      AND coalesce(d.metric, c.metric) = c.metric AND d.project IN ('', s.project) AND names_page(d.page, s.page)));
INSERT INTO _decision(kind, sha, run_id, build, project, branch, page, last_run, reason, user, time)
SELECT 'adopt', '', 0, '', '', '', '', 0, 'the levels of format 1', '', 0
WHERE EXISTS (SELECT 1 FROM kept WHERE decision_id IS NULL);

INSERT INTO _allowance(
  decision_id, build_run, series_run, project, page, lab, branch, measured, what, metric, value, size, target)
SELECT coalesce(k.decision_id, (SELECT id FROM _decision WHERE kind = 'adopt')), b.id,
  coalesce((SELECT run_id FROM _placement WHERE series_id = s.id AND run_id >= b.id AND +build_id = b.id),
    (SELECT max(run_id) FROM _placement WHERE series_id = s.id)),
  s.project, s.page, s.lab, b.branch,
  coalesce((SELECT max(time) FROM _placement WHERE build_id = b.id AND outcome != 'duplicate'), b.time),
  k.what, k.metric, coalesce(v.p75, 0), coalesce(abs(v.p75 - v.band_median), 0),
  iif(k.what = 'redirect', r.target, '')
FROM kept k JOIN _build b ON b.id = k.build_id JOIN _series s ON s.id = k.series_id
LEFT JOIN _value v USING (build_id, series_id, metric)
LEFT JOIN redirect r USING (build_id, series_id);

CREATE TEMP TABLE decision AS
SELECT id, kind, sha, run_id, before, build, project, branch, page, metric, reason, user, time FROM _decision;
DROP TABLE _decision;
CREATE TABLE _decision(
  id INTEGER PRIMARY KEY, kind TEXT NOT NULL, sha TEXT NOT NULL, run_id INTEGER NOT NULL, before INTEGER,
  build TEXT NOT NULL, project TEXT NOT NULL, branch TEXT NOT NULL, page TEXT NOT NULL, metric TEXT,
  reason TEXT NOT NULL, user TEXT NOT NULL, time INTEGER NOT NULL
);
INSERT INTO _decision(id, kind, sha, run_id, before, build, project, branch, page, metric, reason, user, time)
SELECT id, kind, sha, run_id, before, build, project, branch, page, metric, reason, user, time FROM temp.decision;

DROP TABLE _judged;
DROP TABLE temp.accepted;
DROP TABLE temp.decision;
DROP TABLE temp.folder;
DROP TABLE temp.kept;
DROP TABLE temp.new_lab;
DROP TABLE temp.redirect;
DROP TABLE temp.span;
DROP TABLE temp.trusted;
