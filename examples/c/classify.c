/* Prints the best class for an image. The model has one f32 input and one f32 output, both of fixed shape.
 *
 *   cc classify.c $(pkg-config --cflags --libs ovtrim) -o classify
 *   ./classify model.ovt image.f32        the file holds the input's raw elements
 */
#include <ovtrim/ovtrim.h>
#include <stdio.h>
#include <stdlib.h>

static void require(int condition, const char* message) {
  if (condition) return;
  fprintf(stderr, "%s\n", message ? message : ovtrim_last_error());
  exit(1);
}

static void check(ovtrim_status status) { require(status == OVTRIM_OK, NULL); }

static size_t element_count(const ovtrim_tensor* tensor) {
  size_t count = 1;
  for (int axis = 0; axis < tensor->rank; ++axis) count *= (size_t)tensor->shape[axis];
  return count;
}

int main(int argc, char** argv) {
  require(argc == 3, "usage: classify MODEL IMAGE.f32");
  ovtrim_model* model = ovtrim_model_load(argv[1], NULL);
  require(model != NULL, NULL);
  ovtrim_request* request = ovtrim_request_create(model, 0);
  require(request != NULL, NULL);

  ovtrim_port port;
  check(ovtrim_model_port(model, OVTRIM_INPUT, 0, &port));
  ovtrim_tensor image = {OVTRIM_F32, port.rank, {0}, NULL};
  for (int axis = 0; axis < port.rank; ++axis) image.shape[axis] = port.min_shape[axis];

  const size_t count = element_count(&image);
  float* pixels = malloc(count * sizeof(float));
  FILE* file = fopen(argv[2], "rb");
  require(pixels && file && fread(pixels, sizeof(float), count, file) == count, "cannot read a whole image");
  fclose(file);
  image.data = pixels;

  ovtrim_tensor result;
  check(ovtrim_request_set_input(request, 0, &image));
  check(ovtrim_request_infer(request));
  check(ovtrim_request_get_output(request, 0, &result));
  require(result.type == OVTRIM_F32 && element_count(&result) > 0, "the model gives no f32 scores");

  const float* scores = result.data;
  size_t best = 0;
  for (size_t i = 1; i < element_count(&result); ++i) {
    if (scores[i] > scores[best]) best = i;
  }
  printf("class %zu, score %f\n", best, scores[best]);

  ovtrim_request_free(request);
  ovtrim_model_free(model);
  free(pixels);
  return 0;
}
