-- The tables of a syntax file, and staging tables for the two that are sorted at the end.

CREATE TABLE out.sources (source INTEGER, key BIGINT, blob BLOB, grammar VARCHAR, package VARCHAR);
CREATE TABLE out.imports (source INTEGER, key BIGINT);
CREATE TABLE out.renames (source INTEGER, name BIGINT, record BLOB);
CREATE TABLE out.locals (
    source INTEGER, bound_line INTEGER, bound_col INTEGER,
    line INTEGER, col INTEGER, end_col INTEGER, called UTINYINT
);

CREATE TABLE mapped.scopes (text BLOB);
CREATE TABLE mapped.parses (text BLOB);
CREATE TABLE mapped.groups (
    key BIGINT, source INTEGER, flags USMALLINT, alias INTEGER, receiver INTEGER, binding INTEGER,
    digest BIGINT, start BIGINT, count INTEGER, first_line INTEGER, last_line INTEGER, lines INTEGER
);

CREATE TABLE definitions (
    source INTEGER, name BIGINT, line INTEGER, col INTEGER, folded BIGINT, spelling VARCHAR,
    kind VARCHAR, reach UTINYINT, declaration BOOLEAN, top_level BOOLEAN, ordinal INTEGER,
    record BLOB
);

CREATE TABLE uses (
    source INTEGER, name BIGINT, flags USMALLINT, alias INTEGER, receiver INTEGER, binding INTEGER,
    line INTEGER, col INTEGER, end_col INTEGER, enclosing INTEGER
);
