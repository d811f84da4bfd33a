-- SPDX-License-Identifier: GPL-2.0
-- A web server's log.
CREATE TABLE pages(id INTEGER PRIMARY KEY, path TEXT UNIQUE, size INTEGER);
CREATE TABLE visits(time INTEGER, page INTEGER, visitor TEXT, status INTEGER);
WITH RECURSIVE n(i) AS (SELECT 0 UNION ALL SELECT i + 1 FROM n WHERE i < 1199)
INSERT INTO pages SELECT i, '/docs/' || (i % 40) || '/page' || i, 200 + i * 389 % 9000 FROM n;
WITH RECURSIVE n(i) AS (SELECT 0 UNION ALL SELECT i + 1 FROM n WHERE i < 7999)
INSERT INTO visits SELECT i * 11, i * i % 1200, 'visitor' || (i * 101 % 613),
	CASE WHEN i % 19 = 0 THEN 404 ELSE 200 END FROM n;
CREATE INDEX visits_by_page ON visits(page, time);
SELECT path, count(*) AS hits FROM pages JOIN visits ON page = id GROUP BY id ORDER BY hits DESC, path LIMIT 8;
SELECT time / 3600, sum(size) FROM visits JOIN pages ON page = id WHERE status = 200 GROUP BY 1 LIMIT 8;
SELECT count(*) FROM pages WHERE NOT EXISTS (SELECT 1 FROM visits WHERE page = id);
DELETE FROM visits WHERE status = 404;
UPDATE pages SET size = size / 2 WHERE substr(path, 7, 1) = '3';
SELECT visitor, max(time) - min(time) FROM visits GROUP BY visitor ORDER BY 2 DESC, 1 LIMIT 8;
