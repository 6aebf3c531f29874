CREATE TABLE netlift_schema_version (version INTEGER NOT NULL);

INSERT INTO netlift_schema_version VALUES (1);

CREATE TABLE netlift_models (
  id INTEGER PRIMARY KEY AUTOINCREMENT,
  name TEXT NOT NULL,
  version INTEGER NOT NULL,
  description TEXT NOT NULL,
  added TEXT NOT NULL DEFAULT (strftime('%Y-%m-%dT%H:%M:%SZ')),
  format TEXT NOT NULL,
  parameters INTEGER NOT NULL,
  bytes INTEGER NOT NULL,
  checksum TEXT NOT NULL,
  obstacle TEXT,
  model_path TEXT NOT NULL,
  weights_path TEXT NOT NULL,
  options TEXT NOT NULL,
  inspection TEXT NOT NULL,
  UNIQUE (name, version)
);

CREATE TABLE netlift_files (
  model_id INTEGER NOT NULL REFERENCES netlift_models ON DELETE CASCADE,
  path TEXT NOT NULL,
  part INTEGER NOT NULL,
  content BLOB NOT NULL,
  PRIMARY KEY (model_id, path, part)
);
