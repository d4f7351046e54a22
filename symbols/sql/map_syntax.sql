-- From the staging tables to the sorted ones of a syntax file. Python fills `mapped.groups`.

CREATE TABLE sorted AS FROM definitions ORDER BY name, source, line, col;
DROP TABLE definitions;
CREATE TABLE out.definitions AS SELECT * EXCLUDE record FROM sorted;
CREATE TABLE mapped.definitions AS SELECT name AS key, source, line, col, record AS text FROM sorted;
DROP TABLE sorted;

CREATE TABLE out.uses AS SELECT name, * EXCLUDE name FROM uses ORDER BY ALL;
DROP TABLE uses;
CREATE TABLE mapped.places AS SELECT line, col, end_col, enclosing FROM out.uses;

CREATE TABLE mapped.renames AS
SELECT name AS key, source, record AS text FROM out.renames ORDER BY ALL;

CREATE TABLE mapped.locals AS
SELECT source::BIGINT << 32 | bound_line AS key, * EXCLUDE (source, bound_line)
FROM out.locals ORDER BY ALL;
