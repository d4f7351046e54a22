-- From what routing_writer.py has gathered to the tables of routing.py.

CREATE TABLE mapped.sources AS SELECT key, source FROM sources ORDER BY ALL;

CREATE TABLE mapped.definitions AS
SELECT DISTINCT folded AS key, name & {LOW_HALF} AS name, source, line,
                facts + (number << {KIND_SHIFT}) AS facts
FROM definitions JOIN kinds USING (kind) ORDER BY ALL;

CREATE TABLE mapped.uses AS
SELECT name AS key, cohort, sum(count)::BIGINT AS count FROM uses GROUP BY ALL ORDER BY ALL;

CREATE TABLE mapped.files AS
SELECT name AS key, file, bool_or(supertype) AS supertype FROM files GROUP BY ALL ORDER BY ALL;

CREATE TABLE mapped.externals AS
SELECT name AS key, link & {LOW_HALF} AS link, run, count FROM externals ORDER BY ALL;

CREATE TABLE mapped.runs AS SELECT name AS key, run FROM runs ORDER BY ALL;
CREATE TABLE mapped.exports AS SELECT link AS key, run FROM exports ORDER BY ALL;
CREATE TABLE mapped.imports AS SELECT DISTINCT * FROM imports ORDER BY ALL;
CREATE TABLE mapped.offers AS SELECT DISTINCT * FROM offers ORDER BY ALL;
CREATE TABLE mapped.blobs (cohort INTEGER, grammar INTEGER, text BLOB);
CREATE TABLE mapped.names (text BLOB);
