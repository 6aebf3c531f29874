CREATE TABLE netlift.schema_version (version integer NOT NULL);

INSERT INTO netlift.schema_version VALUES (1);

GRANT SELECT ON netlift.schema_version TO PUBLIC;

CREATE TABLE netlift.models (
  id bigint GENERATED ALWAYS AS IDENTITY PRIMARY KEY,
  name text NOT NULL,
  version integer NOT NULL,
  description text NOT NULL,
  added timestamptz NOT NULL DEFAULT now(),
  format text NOT NULL,
  parameters bigint NOT NULL,
  bytes bigint NOT NULL,
  checksum text NOT NULL,
  obstacle text,
  model_path text NOT NULL,
  weights_path text NOT NULL,
  options json NOT NULL,
  inspection json NOT NULL,
  UNIQUE (name, version)
);

CREATE TABLE netlift.files (
  model_id bigint NOT NULL REFERENCES netlift.models ON DELETE CASCADE,
  path text NOT NULL,
  part integer NOT NULL,
  content bytea NOT NULL,
  PRIMARY KEY (model_id, path, part)
);

-- Weights hardly compress, and trying to is most of the time that adding them would take.
ALTER TABLE netlift.files ALTER content SET STORAGE EXTERNAL;
