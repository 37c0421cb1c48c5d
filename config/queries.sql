-- Ready-made queries. Copy one, or run them all:
--   sqlite3 -readonly -box -cmd '.timeout 5000' /var/lib/tidemark/tidemark.db < queries.sql

-- The latest builds.
SELECT time, branch, substr(sha, 1, 7) AS sha, verdict, clean_runs, runs
FROM builds ORDER BY time DESC LIMIT 20;

-- What the next build will be judged by.
SELECT page, metric, size, round(median, 3) AS median, round(lower, 3) AS lower, round(upper, 3) AS upper
FROM windows ORDER BY page, metric;

-- What is open, and the commits to look between.
SELECT page, metric, substr(last_good_sha, 1, 7) AS good, substr(first_sha, 1, 7) AS bad, since, reason
FROM regressions WHERE state = 'open' ORDER BY since;

-- Each page's LCP on the base branch, by week.
SELECT page, strftime('%Y-%W', time) AS week, round(avg(p75)) AS lcp
FROM build_metrics WHERE metric = 'lcp' AND is_base GROUP BY page, week ORDER BY page, week;

-- The noisiest series, whose bands are the widest for their level.
SELECT page, metric, round(100 * mad / median, 1) AS mad_percent
FROM windows WHERE median > 0 ORDER BY mad_percent DESC LIMIT 10;

-- Why runs were set aside.
SELECT outcome, reason, count(*) AS runs
FROM runs WHERE outcome != 'clean' GROUP BY outcome, reason ORDER BY runs DESC;

-- Files that could not be used.
SELECT path, status, reason FROM artifacts WHERE status IN ('incomplete', 'rejected');

-- What is creeping.
SELECT page, metric, since, round(percent) AS percent FROM drift ORDER BY percent DESC;

-- Who decided what.
SELECT time, user, kind, coalesce(sha, build, before) AS subject, reason FROM decisions ORDER BY time;
