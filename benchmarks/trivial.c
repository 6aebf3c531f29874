/* The least that a function over a real[] column can do: read the array, and give a new one. */
#include <postgres.h>
/* It must come first. */
#include <catalog/pg_type.h>
#include <fmgr.h>
#include <utils/array.h>

PG_MODULE_MAGIC;

/* The first `count` elements of a vector that has no NULL. */
PG_FUNCTION_INFO_V1(first_elements);
Datum first_elements(PG_FUNCTION_ARGS) {
  ArrayType* given = PG_GETARG_ARRAYTYPE_P(0); /* NOLINT(performance-no-int-to-ptr) */
  const int count = PG_GETARG_INT32(1);
  if (ARR_NDIM(given) != 1 || ARR_HASNULL(given) || count < 1 || count > ARR_DIMS(given)[0]) {
    PG_RETURN_NULL();
  }
  const size_t size = ARR_OVERHEAD_NONULLS(1) + count * sizeof(float);
  ArrayType* result = palloc(size);
  memcpy(result, given, size);
  SET_VARSIZE(result, size);
  ARR_DIMS(result)[0] = count;
  PG_RETURN_ARRAYTYPE_P(result);
}
