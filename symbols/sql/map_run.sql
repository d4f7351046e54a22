-- The mapped tables of run_file.py, from what ingest.sql has made. Python fills the last two.

DROP TABLE mentions;
DROP TABLE described;

CREATE TABLE mapped.occurrences AS
SELECT doc::BIGINT << 32 | line AS key, line, col, end_col, flags, symbol FROM out.occurrences;

CREATE TABLE mapped.homes AS
SELECT name, home, home_line, home_col
FROM (SELECT symbol, name, home, home_line, home_col FROM numbered UNION ALL SELECT 0, 0, -1, 0, 0)
ORDER BY symbol;

CREATE TABLE mapped.symbols AS
SELECT name AS key, * EXCLUDE (name, words), encode(words) AS text
FROM out.symbols WHERE NOT local OR doc < 0;

CREATE TABLE mapped.aliases AS
SELECT token AS key, name, symbol FROM out.aliases JOIN numbered USING (symbol) ORDER BY ALL;

CREATE TABLE mapped.below AS SELECT parent AS key, child_name, child FROM out.relations ORDER BY ALL;
CREATE TABLE mapped.above AS SELECT child AS key, parent_name, parent FROM out.relations ORDER BY ALL;

CREATE TABLE placed AS
SELECT CASE WHEN flags & {SCOPED} != 0 THEN symbol ELSE name END AS key,
       doc, symbol, flags & ({CALL} | {REPAIRED}) AS flags, line, col, end_col
FROM out.occurrences WHERE flags & {DEFINITION} = 0 ORDER BY ALL;

CREATE TABLE mapped.places AS SELECT line, col, end_col FROM placed;

CREATE TABLE mapped.groups (
    key BIGINT, doc INTEGER, symbol INTEGER, flags UTINYINT, digest BIGINT,
    start BIGINT, count INTEGER, first_line INTEGER, last_line INTEGER, lines INTEGER
);
CREATE TABLE mapped.documents (text BLOB);
