/* Runs the C block of a release's docs, on the picture of a seven. */
#include <netlift/c.h>
#include <stdio.h>

int main(void) {
  float pixels[64];
  FILE* picture = fopen("seven.raw", "rb");
  if (!picture || fread(pixels, sizeof pixels, 1, picture) != 1) return 1;
#include "run.c"
  if (error) return 1;
  printf("%.4f\n", ((const float*)outputs[0].data)[7]);
  return 0;
}
