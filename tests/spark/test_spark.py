"""netlift.spark on real Spark, with two executors in processes of their own. It needs Java 17."""

import json
import os
import shutil
import sys
from decimal import Decimal
from pathlib import Path

import numpy as np
import pyarrow as pa
import pyarrow.parquet as pq
import pyspark
import pytest
from pyspark.sql import SparkSession, functions
from pyspark.sql.functions import spark_partition_id

import netlift
import netlift.spark

ROOT = Path(__file__).parents[2]
DIGITS = ROOT / "examples/demo/digits.keras"
FIXTURES = ROOT / "tests/fixtures"
VALUE_FIELDS = {"DT_FLOAT": "float_val", "DT_INT64": "int64_val"}


def graph(dtype, shape, *nodes):
    """A TensorFlow graph with the input x and the constant thousand.

    Each node is "NAME OP INPUT...". Those named y and z are the outputs.
    """
    sizes = "".join(f"dim {{ size: {size} }} " for size in shape)
    value = f'attr {{ key: "value" value {{ tensor {{ dtype: {dtype} {VALUE_FIELDS[dtype]}: 1000 }} }} }}'
    lines = [
        f'node {{ name: "x" op: "Placeholder" attr {{ key: "dtype" value {{ type: {dtype} }} }}',
        f'       attr {{ key: "shape" value {{ shape {{ {sizes} }} }} }} }}',
        f'node {{ name: "thousand" op: "Const" {value} }}',
    ]
    for name, op, *inputs in map(str.split, nodes):
        lines.append(f'node {{ name: "{name}" op: "{op}" input: {json.dumps(inputs)} }}')
    return netlift.load("\n".join(lines).encode(), outputs=[node.split()[0] for node in nodes if node[0] in "yz"])


@pytest.fixture(scope="module")
def spark():
    os.environ["SPARK_HOME"] = str(Path(pyspark.__file__).parent)
    os.environ["PYSPARK_PYTHON"] = sys.executable
    os.environ["SPARK_LOCAL_IP"] = "127.0.0.1"
    session = (
        SparkSession.builder.master("local-cluster[2,1,1024]")
        .config("spark.ui.enabled", "false")
        .config("spark.scheduler.minRegisteredResourcesRatio", "1")
        .config("spark.scheduler.maxRegisteredResourcesWaitingTime", "300s")
        .config("spark.executorEnv.PYTHONPATH", str(Path(netlift.__file__).parents[1]))
        .getOrCreate()
    )
    yield session
    session.stop()


def column_of(array):
    if array.ndim == 1:
        return pa.array(array)
    flat = array.reshape(len(array), -1)
    return pa.ListArray.from_arrays(np.arange(len(flat) + 1, dtype=np.int32) * flat.shape[1], flat.ravel())


def scored(spark, model, arrays):
    """Spark's answer for each row, in the rows' order."""
    names = [f"x{index}" for index in range(len(arrays))]
    table = pa.table({"id": np.arange(len(arrays[0]))} | dict(zip(names, map(column_of, arrays), strict=True)))
    frame = spark.createDataFrame(table).coalesce(2)
    return [row[1] for row in sorted(frame.select("id", netlift.spark.udf(model)(*names)).collect())]


def test_scores_a_million_parquet_rows_as_the_library_does(spark, tmp_path, monkeypatch):
    pixels = np.random.default_rng(0).integers(0, 256, (1_000_000, 64), np.uint8)
    (tmp_path / "rows").mkdir()
    for part, ids in enumerate(np.split(np.arange(len(pixels)), 8)):
        table = pa.table({"id": ids, "pixels": column_of(pixels[ids].astype(np.float32))})
        pq.write_table(table, tmp_path / f"rows/{part}.parquet")

    log, unpack = tmp_path / "loads", netlift.spark.unpack

    def logged_unpack(packed, max_threads):
        loaded = unpack(packed, max_threads)
        with log.open("a") as file:
            # An executor works in a folder that is named after its number.
            file.write(f"{Path.cwd().name} {os.getpid()} {loaded._origin.options.threads}\n")
        return loaded

    monkeypatch.setattr(netlift.spark, "unpack", logged_unpack)

    # With the file deleted, the executors can get the model only from the job.
    model = netlift.load(shutil.copy(DIGITS, tmp_path))
    score = netlift.spark.udf(model)
    (tmp_path / DIGITS.name).unlink()

    spark.conf.set("spark.sql.files.maxPartitionBytes", "8m")
    rows = spark.read.parquet(str(tmp_path / "rows"))
    result = rows.select("id", score("pixels").alias("scores"), spark_partition_id().alias("task"))
    result.write.parquet(str(tmp_path / "scores"))

    table = pq.read_table(tmp_path / "scores").sort_by("id")
    np.testing.assert_array_equal(table["id"], np.arange(len(pixels)))
    scores = table["scores"].combine_chunks().flatten().to_numpy().reshape(-1, 10)
    expected = np.concatenate([model.run(part.reshape(-1, 8, 8, 1))["digit"] for part in np.split(pixels, 1000)])
    np.testing.assert_allclose(scores, expected, rtol=0, atol=1e-5, strict=True)

    executors, workers, threads = zip(*map(str.split, log.read_text().splitlines()), strict=True)
    assert (set(executors), set(threads)) == ({"0", "1"}, {"1"})
    assert len(set(workers)) == len(workers) < len(table["task"].unique())


def test_takes_a_column_for_each_input_and_gives_a_struct(spark):
    model = netlift.load(DIGITS, shapes={"pool": (None, 4, 4, 32)}, outputs=["digit", "rescale"])
    random = np.random.default_rng(1)
    arrays = [random.random((50, *tensor.shape[1:]), np.float32) for tensor in model.inputs]
    assert len(arrays) == 2
    rows = scored(spark, model, arrays)
    for name, expected in model.run(arrays).items():
        np.testing.assert_allclose([row[name] for row in rows], expected.reshape(50, -1), atol=1e-5)


@pytest.mark.parametrize(
    "options", [{"shapes": (1, 8, 8, 1)}, {"replace": {"rescale": "(x - mean(x)) / 255"}}], ids=["fixed", "mixing"]
)
def test_each_row_gets_the_answer_that_it_has_alone(spark, options):
    model = netlift.load(DIGITS, **options)
    pictures = 255 * np.random.default_rng(2).random((20, 8, 8, 1), np.float32)
    expected = [model.run(picture)["digit"][0] for picture in pictures]
    np.testing.assert_allclose(scored(spark, model, [pictures]), expected, atol=1e-5)


def test_gives_a_number_where_a_row_has_one(spark):
    model = netlift.load(DIGITS, replace={"digit": "argmax(x @ w0 + w1, 1)"})
    pictures = 255 * np.random.default_rng(3).random((20, 8, 8, 1), np.float32)
    assert scored(spark, model, [pictures]) == model.run(pictures)["digit"].tolist()


@pytest.fixture(params=["arrow", "pandas"])
def answers(request, spark, monkeypatch):
    """A function that scores one column, through Arrow or through pandas, which Spark before 4.1 uses."""
    if request.param == "pandas":
        monkeypatch.delattr(functions, "arrow_udf")

    def score(model, kind, values, **options):
        frame = spark.createDataFrame([(value,) for value in values], f"x {kind}").coalesce(1)
        return [row[0] for row in frame.select(netlift.spark.udf(model, **options)("x")).collect()]

    return score


def test_a_null_gives_null(answers):
    above = graph("DT_FLOAT", [-1, 2], "y Greater x thousand")
    assert answers(above, "array<float>", [None, [1.0, 2e3], [None, 2e3]]) == [None, [False, True], None]
    assert answers(above, "array<float>", [None]) == [None]
    assert answers(above, "array<int>", [[None, 2000]], missing="nan") == [[False, True]]
    assert answers(above, "struct<a: int, b: double>", [(1, 2e3), (1, None)]) == [[False, True], None]
    both = graph("DT_INT64", [-1], "y FloorMod x thousand", "z Greater x thousand")
    scored, null = answers(both, "long", [1234, None])
    assert scored == (234, True)
    assert null in (None, (None, None))


def test_a_null_is_nan_to_a_model_that_replaces_nans(answers):
    nodes = ["gap IsNan x", "y SelectV2 gap thousand x"]
    assert answers(graph("DT_FLOAT", [-1], *nodes), "double", [1.0, None]) == [1, 1000]
    assert answers(graph("DT_FLOAT", [-1], *nodes), "double", [1.0, None], missing="null") == [1, None]
    assert answers(graph("DT_FLOAT", [-1, 2], *nodes), "array<double>", [[None, 2.0], None]) == [[1000, 2], None]


@pytest.mark.parametrize("answers", ["arrow"], indirect=True)
def test_large_ids_stay_exact_beside_a_null_and_nan_is_not_null(answers):
    bucket, large = graph("DT_INT64", [-1], "y FloorMod x thousand"), 1234567890123456789
    assert answers(bucket, "long", [large, None]) == [789, None]
    assert answers(bucket, "decimal(25, 2)", [Decimal(large), None]) == [789, None]
    assert np.isnan(answers(graph("DT_FLOAT", [-1], "y Add x thousand"), "float", [np.nan]))
    with pytest.raises(pyspark.errors.PythonException, match="came as a float"):
        answers(bucket, "double", [float(large)])


def test_rows_of_uneven_length_are_refused(answers):
    with pytest.raises(pyspark.errors.PythonException, match="from 1 to 3 values"):
        answers(graph("DT_FLOAT", [-1, 2], "y Add x thousand"), "array<float>", [[1.0], [2.0, 3.0, 4.0]])


@pytest.mark.parametrize("answers", ["arrow"], indirect=True)
def test_a_struct_like_an_ml_vector_is_refused_and_not_taken_for_null(answers):
    with pytest.raises(pyspark.errors.PythonException, match="vector_to_array"):
        answers(graph("DT_FLOAT", [-1, 1], "y Neg x"), "struct<size: int, values: array<double>>", [(None, [1.0])])


def test_refuses_on_the_driver_what_cannot_score_rows():
    for path, options, words in (
        (ROOT / "examples/denoiser/denoiser.keras", {}, "stateful"),
        (DIGITS, {"shapes": (4, 8, 8, 1)}, "a batch that is free or 1"),
        (FIXTURES / "keras-custom/k3-class-h5/model.h5", {}, "Affine"),
    ):
        with pytest.raises(netlift.UnsupportedError, match=words):
            netlift.spark.udf(netlift.load(path, **options))
