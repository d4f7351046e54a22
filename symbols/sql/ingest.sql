-- From the staging tables to a run file. Names in braces are the bits of run_file.py and
-- identity.Trait, and whether the indexer is scip-python. Every step is a join, a grouping or a
-- sort, which DuckDB can spill to disk.

-- One of the strings that share a column, which chr(31) separates.
CREATE MACRO field(word) AS replace(coalesce(word, ''), chr(31), ' ');

CREATE TABLE own_packages AS
SELECT DISTINCT package FROM mentioned SEMI JOIN defined USING (key) WHERE link != 0;

-- scip-typescript's counters can give two properties one symbol.
DELETE FROM defined WHERE key IN (
    SELECT key FROM defined WHERE key IN (SELECT key FROM mentioned WHERE traits & {NUMBERED} != 0)
    GROUP BY key HAVING count(DISTINCT (doc, line, col)) > 1
);

-- One row for each key. Where strings disagree on the package, a library's name is the better.
CREATE TABLE identities AS
SELECT m.*, m.key IN (SELECT key FROM defined) AS own,
       m.package IN (FROM own_packages) AS credited
FROM mentioned m
WHERE rowid IN (
    SELECT arg_min(rowid, (package IN (FROM own_packages))::BIGINT * (1::BIGINT << 40) + rowid)
    FROM mentioned GROUP BY key
);
DROP TABLE mentioned;

-- scip-python credits `lib.Name` to the project if `lib` only passes the name on. It is of the
-- package that the rest of `lib` is of.
UPDATE identities i SET package = library.package, version = library.version, credited = false
FROM (
    SELECT split_part(module, '.', 1) AS top, min(package) AS package, min(version) AS version
    FROM identities
    WHERE {PYTHON} AND NOT own AND NOT credited AND package != '' AND traits & {STANDARD} = 0
    GROUP BY top HAVING count(DISTINCT package) = 1
) library
WHERE NOT i.own AND i.credited AND split_part(i.module, '.', 1) = library.top
    AND i.module NOT IN (SELECT module FROM identities WHERE own);

-- Where one string names two things, as for a crate's library and its binary, each defining
-- document gets a symbol of its own, its `part`. Only a plain name in that document is sure to
-- mean it.
CREATE TABLE split AS
SELECT key FROM defined JOIN identities USING (key)
WHERE traits & {DEFINED_ONCE} != 0 AND NOT declaration
GROUP BY key HAVING count(DISTINCT doc) > 1;

CREATE TABLE ranked AS
SELECT *, row_number() OVER (PARTITION BY key, part ORDER BY declaration, doc, line, col) - 1 AS rank
FROM (
    SELECT key, CASE WHEN key IN (FROM split) THEN doc ELSE -1 END AS part, doc, line, col,
           min(rowid) AS origin, min(name) AS name, bool_and(declaration) AS declaration
    FROM defined GROUP BY ALL
);

CREATE TABLE scopes AS
SELECT key, {SCOPED} + (kind = 'variable')::INTEGER * {VARIABLE} AS scope
FROM identities WHERE traits & {LOCAL} != 0;

-- A symbol that is credited to this project and defined nowhere in it is left to the imports.
CREATE TABLE numbered AS
SELECT (row_number() OVER (ORDER BY name, key, part))::INTEGER AS symbol, *
FROM (
    SELECT key, part, name, doc AS home, line AS home_line, col AS home_col,
           ((key, part) IN (SELECT key, part FROM ranked WHERE rank = 1))::INTEGER * {SEVERAL}
               + coalesce(scope, 0) AS marks
    FROM ranked LEFT JOIN scopes USING (key) WHERE rank = 0
    UNION ALL
    SELECT key, -1, name, -1, 0, 0, 0 FROM identities
    WHERE NOT own AND traits & {STANDARD} = 0 AND (NOT credited OR package = '')
);

CREATE TABLE siblings AS
SELECT parent, name, min(key) AS key FROM identities WHERE own
GROUP BY parent, name HAVING count(*) = 1;

CREATE TABLE sole AS
SELECT name, min(key) AS key FROM identities WHERE own AND traits & ({TOP_LEVEL} | {MODULE}) != 0
GROUP BY name HAVING count(*) = 1;

CREATE TABLE settled AS
SELECT s.doc, s.line, s.col, s.end_col, s.token,
       (s.flags | CASE WHEN a.key IS NULL THEN {REPAIRED} ELSE {ALIAS} END)::UTINYINT AS flags,
       a.key IS NULL AND NOT named.own AND named.traits & {STANDARD} != 0 AS standard,
       CASE
           WHEN a.key IS NOT NULL THEN a.key
           WHEN named.kind = 'class' AND s.dotted AND member.key IS NOT NULL THEN member.key
           WHEN named.traits & {TOP_LEVEL} = 0 THEN NULL
           WHEN named.own THEN coalesce(sibling.key, sole.key)
           ELSE s.guess
       END AS key,
       CASE WHEN a.key IS NULL AND NOT named.own THEN nullif(s.renamed, 0) END AS renamed
FROM suspects s
JOIN identities named USING (key)
LEFT JOIN (SELECT DISTINCT * FROM aliases) a ON a.key = s.key AND a.token = s.token
LEFT JOIN siblings member ON member.parent = s.key AND member.name = s.token
LEFT JOIN siblings sibling ON sibling.parent = named.parent AND sibling.name = s.token
LEFT JOIN sole ON sole.name = s.token;

INSERT INTO seen SELECT doc, line, col, end_col, key, flags FROM settled WHERE NOT standard;

-- Names of a language's own library get the symbol 0. They lead nowhere, and are kept so that no
-- name-based link is guessed in their place.
CREATE TABLE kept AS
SELECT doc, line, col, end_col, n.symbol, n.name, flags
FROM (
    SELECT *, CASE WHEN key NOT IN (FROM split) THEN -1 WHEN flags & {QUALIFIED} = 0 THEN doc END AS part
    FROM seen
)
JOIN numbered n USING (key, part)
UNION ALL
SELECT doc, line, col, end_col, 0, i.name, flags
FROM seen JOIN identities i USING (key) WHERE NOT i.own AND i.traits & {STANDARD} != 0
    -- scip-python can take `checks.Warning` for the built-in of that name.
    AND NOT (i.module = 'builtins' AND i.traits & {TOP_LEVEL} != 0 AND flags & {QUALIFIED} != 0)
UNION ALL
SELECT doc, line, col, end_col, 0, token, flags & {CALL} FROM settled WHERE standard;

CREATE TABLE claims AS
SELECT doc, line, col, end_col, n.symbol, n.name, flags & {CALL} | {ALIAS}
FROM settled s JOIN numbered n ON n.key = s.renamed;

CREATE TABLE tally AS
SELECT (SELECT count(*) FROM seen) + (SELECT count(*) FROM settled WHERE standard) AS given,
       (SELECT count(*) FROM kept) AS kept, (SELECT count(*) FROM (SELECT DISTINCT * FROM claims)) AS claims;
INSERT INTO kept FROM claims;
DROP TABLE seen;

CREATE TABLE mentions AS
SELECT name, symbol, doc, line, col, max(end_col) AS end_col, bit_or(flags)::UTINYINT AS flags
FROM kept GROUP BY name, symbol, doc, line, col;
DROP TABLE kept;

CREATE TABLE used AS
SELECT symbol, count(*)::INTEGER AS uses FROM mentions WHERE flags & {DEFINITION} = 0
GROUP BY symbol;

CREATE TABLE out.occurrences AS
SELECT m.doc, m.line, m.col, m.end_col,
       (m.flags | coalesce(n.marks, 0))::UTINYINT AS flags,
       m.symbol, m.name, coalesce(n.home, -1) AS home
FROM mentions m LEFT JOIN numbered n USING (symbol)
ORDER BY m.doc, m.line, m.col, m.symbol;

-- In steps, so that only one large table of text is being joined or sorted at a time.
CREATE TABLE slots AS
SELECT n.name, n.symbol, key, r.rank, r.origin, coalesce(r.declaration, false) AS declaration,
       coalesce(u.uses, 0) AS uses
FROM numbered n LEFT JOIN ranked r USING (key, part) LEFT JOIN used u USING (symbol)
WHERE n.home >= 0 OR u.uses > 0 OR key IN (SELECT parent FROM related);

CREATE TABLE identified AS
SELECT s.*, i.traits & {LOCAL} != 0 AS local, i.link, i.spelling,
       i.traits | CASE WHEN NOT i.own AND i.package IN (FROM lent) THEN {LENT} ELSE 0 END AS traits,
       concat_ws(chr(31), field(CASE WHEN i.own AND local THEN '' ELSE i.nested END), i.kind,
                 field(i.module), field(i.package), field(i.version)) AS words
FROM slots s JOIN identities i USING (key);
DROP TABLE identities;

CREATE TABLE described AS
SELECT i.name, i.symbol, coalesce(d.doc, -1), coalesce(d.line, 0), coalesce(d.col, 0),
       coalesce(d.end_col, 0), coalesce(d.first_line, 0), coalesce(d.last_line, 0),
       i.declaration, i.local, i.traits, i.link, i.uses,
       concat_ws(chr(31), field(coalesce(d.spelling, i.spelling)), i.words,
                 field(d.signature), field(d.documentation)),
       i.rank
FROM identified i LEFT JOIN defined d ON d.rowid = i.origin;
DROP TABLE identified;
DROP TABLE defined;

INSERT INTO out.symbols SELECT * EXCLUDE rank FROM described ORDER BY symbol, rank;

CREATE TABLE out.aliases AS
SELECT DISTINCT symbol, token FROM aliases JOIN numbered USING (key) WHERE home >= 0 ORDER BY ALL;

CREATE TABLE out.relations AS
SELECT DISTINCT c.name AS child_name, c.symbol AS child, p.name AS parent_name, p.symbol AS parent
FROM related JOIN numbered c ON c.key = related.child JOIN numbered p ON p.key = related.parent
WHERE c.home >= 0 AND c.part < 0 AND p.part < 0 AND c.symbol != p.symbol
ORDER BY ALL;
