-- What checking.py finds, document by document. A key is that of identity.py; a name is the key of
-- its spelling.

CREATE TABLE seen (doc INTEGER, line INTEGER, col INTEGER, end_col INTEGER, key BIGINT, flags UTINYINT);

CREATE TABLE defined (
    key BIGINT, doc INTEGER, line INTEGER, col INTEGER, end_col INTEGER,
    first_line INTEGER, last_line INTEGER, declaration BOOLEAN,
    name BIGINT, spelling VARCHAR, signature VARCHAR, documentation VARCHAR
);

CREATE TABLE mentioned (
    name BIGINT, key BIGINT, link BIGINT, spelling VARCHAR, nested VARCHAR, module VARCHAR,
    package VARCHAR, version VARCHAR, kind VARCHAR, traits INTEGER, parent BIGINT
);

CREATE TABLE suspects (
    doc INTEGER, line INTEGER, col INTEGER, end_col INTEGER, key BIGINT, flags UTINYINT,
    token BIGINT, dotted BOOLEAN, guess BIGINT, renamed BIGINT
);

CREATE TABLE aliases (key BIGINT, token BIGINT);
CREATE TABLE related (child BIGINT, parent BIGINT);
CREATE TABLE lent (package VARCHAR);

CREATE TABLE out.documents (doc INTEGER, path BLOB, blob BLOB);
CREATE TABLE out.symbols (
    name BIGINT, symbol INTEGER, doc INTEGER, line INTEGER, col INTEGER, end_col INTEGER,
    first_line INTEGER, last_line INTEGER, declaration BOOLEAN, local BOOLEAN, traits INTEGER,
    link BIGINT, uses INTEGER, words VARCHAR
);
CREATE TABLE out.line_hashes (doc INTEGER, hashes BLOB USING COMPRESSION uncompressed);
