-- It can be run again, so CREATE EXTENSION runs it on any store, and a writer on one that has lost its trigger.
DO $migration$
DECLARE
  keeper regrole := (SELECT relowner FROM pg_catalog.pg_class WHERE oid = 'netlift.models'::regclass);
  maker regrole := (SELECT relowner FROM pg_catalog.pg_class WHERE oid = pg_catalog.to_regclass('netlift.retired'));
BEGIN
  IF EXISTS (SELECT FROM netlift.schema_version WHERE version > 2) THEN
    RETURN;
  ELSIF maker IS NULL THEN
    -- The numbers of removed versions, which are never given out again. Whoever adds a model or dumps
    -- the store reads this, so it holds no names. With no key, a restore may repeat a row.
    CREATE TABLE netlift.retired (name_sha256 bytea NOT NULL, version integer NOT NULL);
    CREATE INDEX ON netlift.retired (name_sha256, version);
    GRANT SELECT ON netlift.retired TO PUBLIC;
  ELSIF NOT pg_catalog.pg_has_role(maker, keeper, 'USAGE') THEN
    -- A trigger on that table would run with the keeper's rights.
    RAISE insufficient_privilege USING
      MESSAGE = pg_catalog.format('netlift.retired belongs to %s, and netlift.models to %s; give them one owner', maker, keeper);
  END IF;
  DROP FUNCTION IF EXISTS netlift.retire() CASCADE;
  -- Like a foreign key's cascade, it acts as the tables' owner, so removing needs no further grant.
  CREATE FUNCTION netlift.retire() RETURNS trigger
  LANGUAGE plpgsql SECURITY DEFINER SET search_path = pg_catalog, pg_temp AS $$
  BEGIN
    IF TG_RELID <> 'netlift.models'::regclass THEN
      RAISE insufficient_privilege USING MESSAGE = 'netlift.retire is a trigger for netlift.models alone';
    ELSIF TG_OP = 'TRUNCATE' THEN
      INSERT INTO netlift.retired SELECT sha256(convert_to(name, 'UTF8')), version FROM netlift.models;
      DELETE FROM netlift.files;
    ELSE
      INSERT INTO netlift.retired VALUES (sha256(convert_to(OLD.name, 'UTF8')), OLD.version);
      DELETE FROM netlift.files WHERE model_id = OLD.id AND TG_OP = 'DELETE';
    END IF;
    RETURN NULL;
  END
  $$;
  REVOKE ALL ON FUNCTION netlift.retire() FROM PUBLIC;
  EXECUTE pg_catalog.format('ALTER FUNCTION netlift.retire() OWNER TO %s', keeper);
  EXECUTE pg_catalog.format('ALTER TABLE netlift.retired OWNER TO %s', keeper);
  CREATE TRIGGER retire_each AFTER DELETE OR UPDATE OF name, version ON netlift.models
    FOR EACH ROW EXECUTE FUNCTION netlift.retire();
  CREATE TRIGGER retire_all BEFORE TRUNCATE ON netlift.models EXECUTE FUNCTION netlift.retire();
  -- The key has to go: a parallel restore into tables that exist may copy the files first.
  ALTER TABLE netlift.files DROP CONSTRAINT IF EXISTS files_model_id_fkey;
  -- Logical replication forbids deleting from a published table that has neither this nor a key.
  ALTER TABLE netlift.schema_version REPLICA IDENTITY FULL;
  DELETE FROM netlift.schema_version;
  INSERT INTO netlift.schema_version VALUES (2);
END
$migration$;
