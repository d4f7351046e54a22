-- What routing_writer.py gathers from a family's files, one file at a time.

CREATE TABLE sources (source INTEGER, key BIGINT, cohort INTEGER);
CREATE TABLE definitions (
    folded BIGINT, name BIGINT, source INTEGER, line INTEGER, kind VARCHAR, facts INTEGER,
    spelling VARCHAR
);
CREATE TABLE uses (name BIGINT, cohort INTEGER, count BIGINT);
CREATE TABLE files (name BIGINT, file INTEGER, supertype BOOLEAN);
CREATE TABLE runs (name BIGINT, run INTEGER);
CREATE TABLE exports (link BIGINT, run INTEGER);
CREATE TABLE externals (name BIGINT, link BIGINT, run INTEGER, count INTEGER);
CREATE TABLE imports (key BIGINT, cohort INTEGER);
CREATE TABLE offers (key BIGINT, repository INTEGER);
