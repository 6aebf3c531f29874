\echo Use "ALTER EXTENSION netlift UPDATE" to load this file. \quit

-- CREATE EXTENSION runs version 1's script and then this one, so a fresh database and an updated one
-- cannot differ.
SET LOCAL search_path = pg_catalog, pg_temp;

-- The store's tables leave the extension here. DROP EXTENSION then spares them, and pg_dump writes
-- them whole, with their grants and row security.
--
-- So a dump from now on makes the tables itself after CREATE EXTENSION, while a dump of version 1
-- expects CREATE EXTENSION to make them. A marker object tells which. It is a collation, since that is
-- the one kind of object in a schema that pg_dump writes before the extensions.
DO $do$
DECLARE
  is_marked boolean := to_regcollation('netlift.dumps_make_the_tables') IS NOT NULL;
  member text;
BEGIN
  IF is_marked AND to_regclass('netlift.retired') IS NULL AND NOT EXISTS (SELECT FROM netlift.models) THEN
    -- Version 1's script has just made these, and the grant.
    DROP TABLE netlift.files, netlift.models, netlift.schema_version;
    REVOKE USAGE ON SCHEMA netlift FROM PUBLIC;
  ELSE
@postgres_2@
    IF NOT is_marked THEN
      CREATE COLLATION netlift.dumps_make_the_tables FROM "C";
    END IF;
  END IF;

  FOR member IN
    SELECT format('%s %s', object.type, object.identity)
    FROM pg_depend JOIN pg_extension ON (refclassid, refobjid) = (pg_extension.tableoid, pg_extension.oid),
         pg_identify_object(classid, objid, 0) AS object
    WHERE extname = 'netlift' AND deptype = 'e' AND object.identity IN (
      'netlift.schema_version', 'netlift.models', 'netlift.models_id_seq', 'netlift.files', 'netlift.retired',
      'netlift.retire()', 'netlift.dumps_make_the_tables') AND object.type <> 'type'
  LOOP
    EXECUTE 'ALTER EXTENSION netlift DROP ' || member;
  END LOOP;
END
$do$;

-- pg_dump leaves out the grants that a schema had when an extension's script last changed them.
DELETE FROM pg_init_privs WHERE classoid = 'pg_namespace'::regclass AND objoid = 'netlift'::regnamespace;

-- In version 1 these two cast their input to double precision, which rounds large ids.
CREATE OR REPLACE FUNCTION netlift.predict(name text, input numeric[]) RETURNS real[]
  AS 'MODULE_PATHNAME', 'netlift_predict_numeric' LANGUAGE c STRICT STABLE PARALLEL SAFE COST 100;
CREATE OR REPLACE FUNCTION netlift.predict(name text, input text) RETURNS real[]
  LANGUAGE sql STABLE PARALLEL SAFE RETURN netlift.predict(name, input::numeric[]);
