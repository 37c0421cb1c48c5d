-- From format 2 to format 3.

ALTER TABLE _upload ADD COLUMN is_control INTEGER NOT NULL DEFAULT 0;

ALTER TABLE _lab ADD COLUMN viewport_width INTEGER;
ALTER TABLE _lab ADD COLUMN viewport_height INTEGER;

ALTER TABLE _run ADD COLUMN element_count INTEGER;
ALTER TABLE _run ADD COLUMN failed_requests TEXT;
ALTER TABLE _run ADD COLUMN script_breakdowns TEXT;
ALTER TABLE _run ADD COLUMN rewrite_hash INTEGER NOT NULL DEFAULT 0;
CREATE TABLE _script_breakdown(id INTEGER PRIMARY KEY, modules TEXT NOT NULL);

UPDATE _run SET outcome = 'timeout', faulty_metrics = 0
WHERE outcome = 'failed' AND reason = 'Lighthouse reported PAGE_HUNG';

ALTER TABLE _allowance ADD COLUMN is_absolute INTEGER NOT NULL DEFAULT 0;
ALTER TABLE _allowance ADD COLUMN resets_creep INTEGER NOT NULL DEFAULT 0;
UPDATE _allowance SET resets_creep = 1 WHERE what = 'level';

-- Derived tables that format 3 no longer has.
DROP TABLE IF EXISTS _checkpoint;
DROP TABLE IF EXISTS _state;
DROP TABLE IF EXISTS _standing;
DROP TABLE IF EXISTS _brief;
DROP TABLE IF EXISTS _copied_commit;
DROP TABLE IF EXISTS _naming_part;
DROP TABLE IF EXISTS _part;
DROP TABLE IF EXISTS _placement;
DROP TABLE IF EXISTS _point;
DROP TABLE IF EXISTS _slowness;
