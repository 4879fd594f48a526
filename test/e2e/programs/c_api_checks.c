/* c_api_checks CHECK SEQUENCE.ovt, for the model `sequence` of app_models.py. It prints nothing unless a check fails.
 */
#include <malloc.h>
#include <ovtrim/ovtrim.h>
#include <pthread.h>
#include <stdio.h>
#include <stdlib.h>
#include <string.h>

#define EXPECT(condition) ((condition) ? (void)0 : fail(#condition, __LINE__))
#define EXPECT_REFUSAL(failed, words) EXPECT((failed) && strstr(ovtrim_last_error(), words))

enum { kFeatures = 24, kHidden = 8, kMostBatch = 3, kMostLength = 40, kThreads = 8 };

static float features[kMostBatch * kMostLength * kFeatures];
static int32_t mask[kMostBatch * kMostLength];
static ovtrim_model* model;

static void fail(const char* condition, int line) {
  printf("line %d: %s; the last error is '%s'\n", line, condition, ovtrim_last_error());
  exit(1);
}

/* Gives the pooled output. */
static const float* run(ovtrim_request* request, int batch, int length) {
  const ovtrim_tensor inputs[] = {{OVTRIM_F32, 3, {batch, length, kFeatures}, features},
                                  {OVTRIM_I32, 2, {batch, length}, mask}};
  ovtrim_tensor pooled;
  for (int i = 0; i < 2; ++i) EXPECT(ovtrim_request_set_input(request, i, &inputs[i]) == OVTRIM_OK);
  EXPECT(ovtrim_request_infer(request) == OVTRIM_OK && ovtrim_request_get_output(request, 1, &pooled) == OVTRIM_OK);
  EXPECT(pooled.type == OVTRIM_F32 && pooled.rank == 2 && pooled.shape[0] == batch && pooled.shape[1] == kHidden);
  return pooled.data;
}

static size_t heap_in_use(void) { return mallinfo2().uordblks + mallinfo2().hblkhd; }

static void check_flat_memory(void) {
  ovtrim_request* request = ovtrim_request_create(model, 1);
  size_t warm = 0;
  for (int i = 0; i < 100000; ++i) {
    run(request, 1 + i % kMostBatch, 1 + i * 7 % kMostLength);
    if (i == 1000) warm = heap_in_use();
  }
  EXPECT(heap_in_use() <= warm + 4096);
  ovtrim_request_free(request);
}

static float pooled_by_length[kMostLength + 1][kHidden];

static void* run_own_request(void* argument) {
  const int seed = *(const int*)argument;
  ovtrim_request* request = ovtrim_request_create(model, 1 + seed % 2);
  for (int i = 0; i < 200; ++i) {
    const int length = 1 + (seed + i * 3) % kMostLength;
    EXPECT(memcmp(run(request, 1, length), pooled_by_length[length], sizeof pooled_by_length[0]) == 0);
  }
  EXPECT(*ovtrim_last_error() == 0);
  ovtrim_request_free(request);
  return NULL;
}

static void check_threads(void) {
  ovtrim_request* alone = ovtrim_request_create(model, 1);
  for (int length = 1; length <= kMostLength; ++length) {
    memcpy(pooled_by_length[length], run(alone, 1, length), sizeof pooled_by_length[0]);
  }
  ovtrim_request_free(alone);
  EXPECT(ovtrim_request_infer(NULL) == OVTRIM_ERROR); /* which the other threads must not see */
  pthread_t threads[kThreads];
  int seeds[kThreads];
  for (int i = 0; i < kThreads; ++i) {
    seeds[i] = i;
    EXPECT(pthread_create(&threads[i], NULL, run_own_request, &seeds[i]) == 0);
  }
  for (int i = 0; i < kThreads; ++i) pthread_join(threads[i], NULL);
}

static void check_ports(void) {
  ovtrim_port port;
  EXPECT(ovtrim_model_port_count(model, OVTRIM_INPUT) == 2 && ovtrim_model_port_count(model, OVTRIM_VARIABLE) == 0);
  EXPECT(ovtrim_model_port(model, OVTRIM_INPUT, 0, &port) == OVTRIM_OK && port.type == OVTRIM_F32 && port.rank == 3);
  EXPECT(port.max_shape[1] == OVTRIM_UNBOUNDED && port.min_shape[2] == kFeatures && port.max_shape[2] == kFeatures);
  EXPECT(strcmp(ovtrim_model_port_name(model, OVTRIM_INPUT, 1, 0), "mask") == 0);
  EXPECT(!ovtrim_model_port_name(model, OVTRIM_INPUT, 1, 1));
  EXPECT(ovtrim_model_find_port(model, OVTRIM_OUTPUT, "pooled") == 1);
  EXPECT(strcmp(ovtrim_type_name(OVTRIM_NF4), "nf4") == 0 && ovtrim_type_bits(OVTRIM_BF16) == 16);
}

static void check_own_buffers(void) {
  float first[kHidden], own[kHidden];
  ovtrim_request* request = ovtrim_request_create(model, 1);
  ovtrim_model_free(model); /* the request keeps it */
  model = NULL;
  memcpy(first, run(request, 1, 5), sizeof first);
  EXPECT(ovtrim_request_set_output_buffer(request, 1, own, sizeof own) == OVTRIM_OK);
  EXPECT(run(request, 1, 5) == own && memcmp(own, first, sizeof own) == 0);
  features[0] += 1; /* read in place, without being set again */
  EXPECT(ovtrim_request_infer(request) == OVTRIM_OK && memcmp(own, first, sizeof own) != 0);

  const ovtrim_tensor larger = {OVTRIM_F32, 3, {2, 5, kFeatures}, features};
  EXPECT(ovtrim_request_set_input(request, 0, &larger) == OVTRIM_OK);
  EXPECT_REFUSAL(ovtrim_request_infer(request), "needs 64 bytes");
  EXPECT(ovtrim_request_set_output_buffer(request, 1, NULL, 0) == OVTRIM_OK && run(request, 2, 5) != own);
  ovtrim_request_free(request);
}

static void check_mistakes(void) {
  ovtrim_request* request = ovtrim_request_create(model, 1);
  ovtrim_tensor tensor = {OVTRIM_F32, 3, {1, 2, kFeatures}, features};
  const char* const options[] = {"shape=[1,2,24],[1,2]", NULL};
  EXPECT_REFUSAL(!ovtrim_model_load("no such file.ovt", NULL), "no such file.ovt");
  EXPECT_REFUSAL(!ovtrim_model_load(NULL, options), "NULL");
  EXPECT_REFUSAL(!ovtrim_request_create(NULL, 1), "NULL");
  EXPECT_REFUSAL(!ovtrim_request_create(model, -1), "thread");
  EXPECT_REFUSAL(ovtrim_model_find_port(model, OVTRIM_INPUT, "musk") == -1, "'mask'");
  EXPECT_REFUSAL(ovtrim_request_infer(request), "not set");
  EXPECT_REFUSAL(ovtrim_request_get_output(request, 0, &tensor), "no outputs");
  EXPECT_REFUSAL(ovtrim_request_set_input(request, 2, &tensor), "no input 2");
  EXPECT_REFUSAL(ovtrim_request_set_input(request, 1, &tensor), "takes i32 [?,?], not f32 [1,2,24]");
  EXPECT_REFUSAL(ovtrim_request_set_variable(request, 0, &tensor), "no variable 0");
  tensor.data = (const char*)features + 1;
  EXPECT_REFUSAL(ovtrim_request_set_input(request, 0, &tensor), "aligned");
  tensor.rank = 13;
  EXPECT_REFUSAL(ovtrim_request_set_input(request, 0, &tensor), "rank");

  run(request, 1, 3);
  const ovtrim_tensor other_length = {OVTRIM_I32, 2, {1, 4}, mask};
  EXPECT(ovtrim_request_set_input(request, 1, &other_length) == OVTRIM_OK);
  EXPECT_REFUSAL(ovtrim_request_infer(request), "masked");
  run(request, 1, 3);
  ovtrim_request_free(request);
}

static void check_loading_from_memory(const char* path) {
  static _Alignas(64) char image[1 << 20];
  ovtrim_request* mapped = ovtrim_request_create(model, 1);
  for (int offset = 0; offset < 2; ++offset) {
    FILE* file = fopen(path, "rb");
    const size_t size = fread(image + offset, 1, sizeof image - 1, file);
    fclose(file);
    EXPECT_REFUSAL(!ovtrim_model_load_memory(image + offset, size / 2, NULL, 0, NULL), "again");
    ovtrim_model* loaded = ovtrim_model_load_memory(image + offset, size, NULL, 0, NULL);
    ovtrim_request* request = ovtrim_request_create(loaded, 1);
    EXPECT(memcmp(run(request, 1, 9), run(mapped, 1, 9), kHidden * sizeof(float)) == 0);
    ovtrim_request_free(request);
    ovtrim_model_free(loaded);
  }
  ovtrim_request_free(mapped);
}

int main(int argc, char** argv) {
  EXPECT(argc == 3 && (model = ovtrim_model_load(argv[2], NULL)));
  for (int i = 0; i < kMostBatch * kMostLength * kFeatures; ++i) features[i] = (float)(i * 37 % 101) / 50 - 1;
  for (int i = 0; i < kMostBatch * kMostLength; ++i) mask[i] = i % 5 != 4;
  if (strcmp(argv[1], "flat-memory") == 0) {
    check_flat_memory();
  } else if (strcmp(argv[1], "threads") == 0) {
    check_threads();
  } else if (strcmp(argv[1], "ports") == 0) {
    check_ports();
  } else if (strcmp(argv[1], "own-buffers") == 0) {
    check_own_buffers();
  } else if (strcmp(argv[1], "mistakes") == 0) {
    check_mistakes();
  } else {
    EXPECT(strcmp(argv[1], "from-memory") == 0);
    check_loading_from_memory(argv[2]);
  }
  ovtrim_model_free(model);
  return 0;
}
