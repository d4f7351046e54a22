-- Add the syntax file attached as `old`. Its sources are numbered from `first`, and those in the
-- table `sources` are the ones that count.

CREATE OR REPLACE TABLE own AS
SELECT source - {first} AS source, cohort FROM sources WHERE source >= {first};

INSERT INTO definitions
SELECT folded, name, source + {first}, line, kind,
       declaration::INTEGER * {DECLARATION} + top_level::INTEGER * {TOP_LEVEL}
           + (reach = {ANYWHERE})::INTEGER * {EXPORTED},
       spelling
FROM old.definitions SEMI JOIN own USING (source) WHERE kind != 'implementation';

CREATE OR REPLACE TABLE counted AS
SELECT name, cohort, count(*) AS count, bool_or(flags & {SUPERTYPE} != 0) AS supertype
FROM old.uses JOIN own USING (source) GROUP BY ALL;

INSERT INTO uses SELECT name, cohort, count FROM counted;
INSERT INTO files SELECT name, {file}, supertype FROM counted;
INSERT INTO files SELECT DISTINCT name, {file}, false FROM old.definitions;
INSERT INTO files SELECT DISTINCT name, {file}, false FROM old.renames;
INSERT INTO imports SELECT DISTINCT key, cohort FROM old.imports JOIN own USING (source);
