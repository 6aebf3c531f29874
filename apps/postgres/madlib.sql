-- Apache MADlib's functions. Those whose names start with an underscore are not for users.
-- Every name reaches a statement through regclass or %I, and every value through %L or USING.

-- The parts of a name as SQL spells it, or else the whole name as one identifier.
CREATE FUNCTION netlift._parts(name text) RETURNS text[] LANGUAGE plpgsql IMMUTABLE STRICT AS $$
BEGIN
  RETURN parse_ident(name);
EXCEPTION WHEN invalid_parameter_value THEN
  RETURN ARRAY[name];
END
$$;

CREATE FUNCTION netlift._quoted(name text) RETURNS text LANGUAGE sql IMMUTABLE STRICT
  RETURN (SELECT string_agg(quote_ident(part), '.' ORDER BY place)
          FROM unnest(netlift._parts(name)) WITH ORDINALITY AS parts (part, place));

-- MADlib takes the name of a table of architectures as it stands, and the others as SQL spells them.
CREATE FUNCTION netlift._find_table(name text, is_literal boolean) RETURNS regclass LANGUAGE sql STABLE
  RETURN coalesce(CASE WHEN is_literal THEN to_regclass(quote_ident(name)) END,
                  to_regclass(netlift._quoted(name)), to_regclass(quote_ident(name)));

CREATE FUNCTION netlift._columns(source regclass) RETURNS text[] LANGUAGE sql STABLE
  RETURN ARRAY(SELECT attname::text FROM pg_catalog.pg_attribute
               WHERE attrelid = source AND attnum > 0 AND NOT attisdropped);

CREATE FUNCTION netlift._table(name text, is_literal boolean, needed text[] DEFAULT '{}') RETURNS regclass
LANGUAGE plpgsql STABLE AS $$
DECLARE
  source regclass := netlift._find_table(name, is_literal);
  missing text[] := ARRAY(SELECT wanted FROM unnest(needed) AS wanted WHERE wanted <> ALL (netlift._columns(source)));
BEGIN
  IF source IS NULL THEN
    RAISE undefined_table USING MESSAGE = format('there is no table named %L', name);
  ELSIF missing <> '{}' THEN
    RAISE undefined_column USING MESSAGE = format('the table %s lacks the columns %s', source, array_to_string(missing, ', '));
  END IF;
  RETURN source;
END
$$;

CREATE FUNCTION netlift._architectures(name text) RETURNS regclass LANGUAGE sql STABLE
  RETURN netlift._table(name, true, '{model_id, model_arch, model_weights, name, description, __internal_madlib_id__}');

CREATE FUNCTION netlift._column(source regclass, name text) RETURNS text LANGUAGE plpgsql STABLE AS $$
DECLARE
  parts text[] := netlift._parts(name);
BEGIN
  IF cardinality(parts) = 1 AND parts[1] = ANY (netlift._columns(source)) THEN
    RETURN parts[1];
  ELSIF name = ANY (netlift._columns(source)) THEN
    RETURN name;
  END IF;
  RAISE undefined_column USING MESSAGE = format('the table %s has no column named %L', source, name);
END
$$;

CREATE FUNCTION netlift.load_keras_model(keras_model_arch_table varchar, model_arch json,
  model_weights bytea DEFAULT NULL, name text DEFAULT NULL, description text DEFAULT NULL) RETURNS void
LANGUAGE plpgsql AS $$
DECLARE
  parts text[] := netlift._parts(keras_model_arch_table);
  target regclass;
  next_id text := 'DEFAULT';
  new_id integer;
BEGIN
  IF coalesce(keras_model_arch_table, '') = '' OR model_arch IS NULL THEN
    RAISE null_value_not_allowed USING MESSAGE = 'load_keras_model needs a table''s name and an architecture';
  END IF;
  -- Two sessions must not both make the table, nor choose the same id.
  PERFORM pg_advisory_xact_lock(hashtext('netlift.load_keras_model'), hashtext(lower(parts[cardinality(parts)])));
  IF netlift._find_table(keras_model_arch_table, true) IS NULL THEN
    BEGIN
      EXECUTE format('CREATE TABLE %s (model_id serial PRIMARY KEY, model_arch json, model_weights bytea, '
                     'name text, description text, __internal_madlib_id__ text)',
                     CASE WHEN cardinality(parts) = 2 OR keras_model_arch_table LIKE '"%"'
                          THEN netlift._quoted(keras_model_arch_table) ELSE quote_ident(keras_model_arch_table) END);
    EXCEPTION WHEN duplicate_table THEN
      -- The session that held the lock made it, and this one's catalog cache was behind.
    END;
  END IF;
  target := netlift._architectures(keras_model_arch_table);
  -- MADlib 2's model_id has no sequence.
  IF pg_get_serial_sequence(target::text, 'model_id') IS NULL THEN
    next_id := format('(SELECT coalesce(max(model_id), 0) + 1 FROM %s)', target);
  END IF;
  EXECUTE format('INSERT INTO %s (model_id, model_arch, model_weights, name, description, __internal_madlib_id__) '
                 'VALUES (%s, $1, $2, $3, $4, $5) RETURNING model_id', target, next_id)
    INTO new_id
    USING model_arch, model_weights, name, description, format('__madlib_temp_%s__', gen_random_uuid());
  RAISE INFO 'Keras Model Arch: Added model id % to % table', new_id, target;
END
$$;

CREATE FUNCTION netlift.delete_keras_model(keras_model_arch_table varchar, model_id integer) RETURNS void
LANGUAGE plpgsql AS $$
DECLARE
  target regclass := netlift._architectures(keras_model_arch_table);
  deleted bigint;
  has_rows text := format('SELECT EXISTS (SELECT FROM %s)', target);
  is_kept boolean;
BEGIN
  EXECUTE format('DELETE FROM %s WHERE model_id = $1', target) USING model_id;
  GET DIAGNOSTICS deleted = ROW_COUNT;
  IF deleted = 0 THEN
    RAISE no_data_found USING MESSAGE = format('the table %s has no model whose model_id is %s', target, model_id);
  END IF;
  -- As in MADlib, the table goes with its last row. It stays if it might hold rows that this
  -- transaction cannot see.
  EXECUTE has_rows INTO is_kept;
  IF is_kept OR row_security_active(target) OR current_setting('transaction_isolation') <> 'read committed'
     OR NOT pg_has_role((SELECT relowner FROM pg_catalog.pg_class WHERE oid = target), 'USAGE') THEN
    RETURN;
  END IF;
  EXECUTE format('LOCK TABLE %s', target);
  EXECUTE has_rows INTO is_kept;
  IF NOT is_kept THEN
    EXECUTE format('DROP TABLE %s', target);
  END IF;
END
$$;

REVOKE ALL ON FUNCTION netlift.load_keras_model, netlift.delete_keras_model FROM PUBLIC;

-- One row's classes. `job` is a MadlibPrediction as JSON, and each input is a real[].
CREATE FUNCTION netlift._classes(job text, VARIADIC inputs "any")
  RETURNS TABLE (class_name text, class_value text, prob double precision, rank integer)
  AS 'MODULE_PATHNAME', 'netlift_madlib_classes' LANGUAGE c STABLE PARALLEL SAFE COST 500 ROWS 5;

-- What pred_type keeps, as members of a job. MADlib reads a number that comes as text, too.
CREATE FUNCTION netlift._kept(pred_type text) RETURNS jsonb LANGUAGE plpgsql IMMUTABLE AS $$
BEGIN
  IF coalesce(lower(pred_type), 'prob') = 'prob' THEN
    RETURN '{}';
  ELSIF lower(pred_type) = 'response' THEN
    RETURN '{"top": 1, "drops_rank": true}';
  ELSIF pred_type ~ '^[1-9]\d{0,9}$' THEN
    RETURN jsonb_build_object('top', pred_type::bigint);
  ELSIF pred_type ~ '^0?\.\d+$' THEN
    RETURN netlift._kept(pred_type::double precision);
  END IF;
  RAISE invalid_parameter_value USING MESSAGE = format(
    'pred_type is ''prob'', ''response'', a whole number above 0, or a fraction from 0.0 up to 1.0, not %L', pred_type);
END
$$;

CREATE FUNCTION netlift._kept(pred_type double precision) RETURNS jsonb LANGUAGE plpgsql IMMUTABLE
SET extra_float_digits = 1 AS $$
BEGIN
  IF pred_type < 0 OR pred_type >= 1 THEN
    RAISE invalid_parameter_value USING MESSAGE = format('a fraction as pred_type is at least 0 and below 1, not %s', pred_type);
  END IF;
  RETURN jsonb_build_object('threshold', pred_type);
END
$$;

CREATE FUNCTION netlift._write_classes(models regclass, job jsonb, test_table text, id_col text,
  independent_varname text, output_table text, use_gpus boolean) RETURNS void
LANGUAGE plpgsql AS $$
DECLARE
  source regclass := netlift._table(test_table, false);
  id_column text := netlift._column(source, id_col);
  -- A comma between quotes is part of a name.
  input_columns text[] := ARRAY(
    SELECT netlift._column(source, btrim(listed[1], E' \t\r\n'))
    FROM regexp_matches(independent_varname, '((?:"[^"]*"|[^,])+)', 'g') AS listed);
  settings text := job || jsonb_build_object('table', models::text);
  workers text := current_setting('max_parallel_workers_per_gather');
BEGIN
  IF input_columns = '{}' OR coalesce(output_table, '') = '' THEN
    RAISE invalid_parameter_value USING MESSAGE = 'independent_varname and output_table must not be empty';
  END IF;
  IF use_gpus THEN
    RAISE NOTICE 'use_gpus is ignored: netlift runs on the CPU';
  END IF;
  -- A model or an argument that is wrong is an error even if there are no rows.
  EXECUTE format('SELECT FROM netlift._classes($1%s)', repeat(', NULL::real[]', cardinality(input_columns)))
    USING settings;
  -- Parallel workers cannot read a temporary table, and the planner does not know that they would.
  IF (SELECT relpersistence = 't' FROM pg_catalog.pg_class WHERE oid = models) THEN
    SET LOCAL max_parallel_workers_per_gather = 0;
  END IF;
  EXECUTE format('CREATE TABLE %s AS SELECT source.%I, kept.class_name, kept.class_value, kept.prob%s '
                 'FROM %s AS source, LATERAL netlift._classes(%L, %s) AS kept',
                 netlift._quoted(output_table), id_column, CASE WHEN NOT job ? 'drops_rank' THEN ', kept.rank' END,
                 source, settings,
                 (SELECT string_agg(format('source.%I::real[]', input), ', ' ORDER BY place)
                  FROM unnest(input_columns) WITH ORDINALITY AS inputs (input, place)));
  PERFORM set_config('max_parallel_workers_per_gather', workers, true);
END
$$;

-- A JSON array of labels of any type, with each as text.
CREATE FUNCTION netlift._labels(labels jsonb) RETURNS jsonb LANGUAGE sql IMMUTABLE
  RETURN to_jsonb(ARRAY(SELECT jsonb_array_elements_text(nullif(labels, 'null'))));

CREATE FUNCTION netlift._predict(model_table text, test_table text, id_col text, independent_varname text,
  output_table text, kept jsonb, use_gpus boolean, mst_key integer) RETURNS void LANGUAGE plpgsql AS $$
DECLARE
  models regclass := netlift._table(model_table, false, '{model_weights, model_arch}');
  summaries regclass := netlift._table(
    (SELECT format('%s.%I', relnamespace::regnamespace, relname || '_summary') FROM pg_catalog.pg_class WHERE oid = models),
    false, '{dependent_varname, normalizing_const}');
  summary jsonb;
  divisor double precision;
  names jsonb;
  dependent text;
  labels jsonb;
  class_values jsonb := '[]';
BEGIN
  IF ('mst_key' = ANY (netlift._columns(models))) <> (mst_key IS NOT NULL) THEN
    RAISE invalid_parameter_value USING MESSAGE = format(
      CASE WHEN mst_key IS NULL THEN 'the table %s holds models by mst_key, so one must be given'
           ELSE 'mst_key was given, but the table %s has no such column' END, models);
  END IF;
  EXECUTE format('SELECT to_jsonb(summary), normalizing_const FROM %s AS summary', summaries) INTO STRICT summary, divisor;
  -- Before MADlib 1.18 there was one dependent column, and its labels were in class_values.
  names := jsonb_path_query_array(summary, 'lax $.dependent_varname[*]');
  FOR dependent IN SELECT jsonb_array_elements_text(names) LOOP
    labels := coalesce(summary -> (dependent || '_class_values'),
                       summary -> (netlift._parts(dependent || '_class_values'))[1], summary -> 'class_values');
    IF labels IS NULL THEN
      RAISE undefined_column USING MESSAGE = format('the table %s lacks the column %s_class_values', summaries, dependent);
    END IF;
    class_values := class_values || jsonb_build_array(netlift._labels(labels));
  END LOOP;
  PERFORM netlift._write_classes(
    models, kept || jsonb_build_object('id', mst_key, 'normalizing_const', divisor, 'class_names', names, 'class_values', class_values),
    test_table, id_col, independent_varname, output_table, use_gpus);
END
$$;

CREATE FUNCTION netlift._predict_byom(model_arch_table text, model_id integer, test_table text, id_col text,
  independent_varname text, output_table text, kept jsonb, use_gpus boolean, class_values text[],
  normalizing_const double precision, dependent_count integer) RETURNS void LANGUAGE plpgsql AS $$
BEGIN
  IF model_id IS NULL THEN
    RAISE null_value_not_allowed USING MESSAGE = 'model_id must not be NULL';
  ELSIF normalizing_const <= 0 OR normalizing_const >= 'Infinity' THEN
    RAISE invalid_parameter_value USING MESSAGE = format('normalizing_const must be above 0, not %s', normalizing_const);
  ELSIF array_ndims(class_values) > 2 THEN
    RAISE invalid_parameter_value USING MESSAGE = 'class_values holds one list of labels for each output';
  END IF;
  PERFORM netlift._write_classes(
    netlift._table(model_arch_table, true, '{model_id, model_arch, model_weights}'),
    kept || jsonb_build_object('id', model_id, 'normalizing_const', normalizing_const, 'dependent_count', dependent_count,
                               'class_values', CASE array_ndims(class_values) WHEN 1 THEN ARRAY[class_values] ELSE class_values END),
    test_table, id_col, independent_varname, output_table, use_gpus);
END
$$;

CREATE FUNCTION netlift.madlib_keras_predict(model_table varchar, test_table varchar, id_col varchar,
  independent_varname varchar, output_table varchar, pred_type varchar DEFAULT 'prob',
  use_gpus boolean DEFAULT false, mst_key integer DEFAULT NULL) RETURNS void LANGUAGE sql
  RETURN netlift._predict(model_table, test_table, id_col, independent_varname, output_table,
                          netlift._kept(pred_type::text), use_gpus, mst_key);

CREATE FUNCTION netlift.madlib_keras_predict(model_table varchar, test_table varchar, id_col varchar,
  independent_varname varchar, output_table varchar, pred_type integer,
  use_gpus boolean DEFAULT false, mst_key integer DEFAULT NULL) RETURNS void LANGUAGE sql
  RETURN netlift._predict(model_table, test_table, id_col, independent_varname, output_table,
                          netlift._kept(pred_type::text), use_gpus, mst_key);

CREATE FUNCTION netlift.madlib_keras_predict(model_table varchar, test_table varchar, id_col varchar,
  independent_varname varchar, output_table varchar, pred_type double precision,
  use_gpus boolean DEFAULT false, mst_key integer DEFAULT NULL) RETURNS void LANGUAGE sql
  RETURN netlift._predict(model_table, test_table, id_col, independent_varname, output_table,
                          netlift._kept(pred_type), use_gpus, mst_key);

CREATE FUNCTION netlift.madlib_keras_predict_byom(model_arch_table varchar, model_id integer, test_table varchar,
  id_col varchar, independent_varname varchar, output_table varchar, pred_type varchar DEFAULT 'prob',
  use_gpus boolean DEFAULT NULL, class_values text[] DEFAULT NULL, normalizing_const double precision DEFAULT NULL,
  dependent_count integer DEFAULT 1) RETURNS void LANGUAGE sql
  RETURN netlift._predict_byom(model_arch_table, model_id, test_table, id_col, independent_varname, output_table,
                               netlift._kept(pred_type::text), use_gpus, class_values, normalizing_const, dependent_count);

CREATE FUNCTION netlift.madlib_keras_predict_byom(model_arch_table varchar, model_id integer, test_table varchar,
  id_col varchar, independent_varname varchar, output_table varchar, pred_type integer,
  use_gpus boolean DEFAULT NULL, class_values text[] DEFAULT NULL, normalizing_const double precision DEFAULT NULL,
  dependent_count integer DEFAULT 1) RETURNS void LANGUAGE sql
  RETURN netlift._predict_byom(model_arch_table, model_id, test_table, id_col, independent_varname, output_table,
                               netlift._kept(pred_type::text), use_gpus, class_values, normalizing_const, dependent_count);

CREATE FUNCTION netlift.madlib_keras_predict_byom(model_arch_table varchar, model_id integer, test_table varchar,
  id_col varchar, independent_varname varchar, output_table varchar, pred_type double precision,
  use_gpus boolean DEFAULT NULL, class_values text[] DEFAULT NULL, normalizing_const double precision DEFAULT NULL,
  dependent_count integer DEFAULT 1) RETURNS void LANGUAGE sql
  RETURN netlift._predict_byom(model_arch_table, model_id, test_table, id_col, independent_varname, output_table,
                               netlift._kept(pred_type), use_gpus, class_values, normalizing_const, dependent_count);

-- As in MADlib, a call with no argument or with one word says how the function is used.
CREATE FUNCTION netlift._usage(name text) RETURNS varchar LANGUAGE sql STABLE
  RETURN (SELECT string_agg(format('netlift.%s(%s)', proname, pg_get_function_arguments(oid)), E'\n' ORDER BY oid)
          FROM pg_catalog.pg_proc WHERE pronamespace = to_regnamespace('netlift') AND proname = name AND pronargs > 1);

CREATE FUNCTION netlift.load_keras_model(message varchar DEFAULT NULL) RETURNS varchar LANGUAGE sql STABLE
  RETURN netlift._usage('load_keras_model');
CREATE FUNCTION netlift.delete_keras_model(message varchar DEFAULT NULL) RETURNS varchar LANGUAGE sql STABLE
  RETURN netlift._usage('delete_keras_model');
CREATE FUNCTION netlift.madlib_keras_predict(message varchar DEFAULT NULL) RETURNS varchar LANGUAGE sql STABLE
  RETURN netlift._usage('madlib_keras_predict');
CREATE FUNCTION netlift.madlib_keras_predict_byom(message varchar DEFAULT NULL) RETURNS varchar LANGUAGE sql STABLE
  RETURN netlift._usage('madlib_keras_predict_byom');
