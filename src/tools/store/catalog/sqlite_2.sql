-- It can be run again, on a store that has lost its triggers.
-- The numbers of removed versions, which are never given out again.
CREATE TABLE IF NOT EXISTS netlift_retired (name TEXT NOT NULL, version INTEGER NOT NULL);

CREATE INDEX IF NOT EXISTS netlift_retired_name ON netlift_retired (name, version);

CREATE TRIGGER IF NOT EXISTS netlift_retire_removed AFTER DELETE ON netlift_models BEGIN
  INSERT INTO netlift_retired VALUES (OLD.name, OLD.version);
  -- SQLite heeds foreign keys only when told to.
  DELETE FROM netlift_files WHERE model_id = OLD.id;
END;

CREATE TRIGGER IF NOT EXISTS netlift_retire_renamed AFTER UPDATE OF name, version ON netlift_models BEGIN
  INSERT INTO netlift_retired VALUES (OLD.name, OLD.version);
END;

DELETE FROM netlift_schema_version;

INSERT INTO netlift_schema_version VALUES (2);
