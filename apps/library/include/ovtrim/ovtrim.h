/* The C API of ovtrim, the same in the full runtime and in every trimmed one.
 *
 * A model is immutable: any number of threads may use it at once. A request holds all that an inference changes, and
 * is for one thread at a time. No function throws, prints or exits. One that fails returns OVTRIM_ERROR, or NULL or -1
 * where it says so, and ovtrim_last_error() then gives the cause. */
#ifndef OVTRIM_OVTRIM_H
#define OVTRIM_OVTRIM_H

/* NOLINTBEGIN(modernize-*, readability-identifier-naming): this is C. */
#include <stddef.h>
#include <stdint.h>

#define OVTRIM_API __attribute__((visibility("default")))

#ifdef __cplusplus
extern "C" {
#endif

typedef struct ovtrim_model ovtrim_model;
typedef struct ovtrim_request ovtrim_request;

typedef enum ovtrim_status { OVTRIM_OK = 0, OVTRIM_ERROR = 1 } ovtrim_status;

/* Types narrower than a byte are packed, as in IR. A boolean is a byte that holds 0 or 1. */
typedef enum ovtrim_type {
  OVTRIM_DYNAMIC,
  OVTRIM_BOOLEAN,
  OVTRIM_F32,
  OVTRIM_F16,
  OVTRIM_BF16,
  OVTRIM_F64,
  OVTRIM_I8,
  OVTRIM_I16,
  OVTRIM_I32,
  OVTRIM_I64,
  OVTRIM_U8,
  OVTRIM_U16,
  OVTRIM_U32,
  OVTRIM_U64,
  OVTRIM_I4,
  OVTRIM_U1,
  OVTRIM_U2,
  OVTRIM_U3,
  OVTRIM_U4,
  OVTRIM_U6,
  OVTRIM_NF4,
  OVTRIM_F4E2M1,
  OVTRIM_F8E4M3,
  OVTRIM_F8E5M2,
  OVTRIM_F8E8M0,
  OVTRIM_STRING
} ovtrim_type;

/* A variable is state: it keeps its value from one inference to the next. */
typedef enum ovtrim_port_kind { OVTRIM_INPUT, OVTRIM_OUTPUT, OVTRIM_VARIABLE } ovtrim_port_kind;

#define OVTRIM_MAX_RANK 12
#define OVTRIM_UNBOUNDED INT64_MAX

/* What a model takes, gives or keeps. A dimension is fixed where its two bounds are equal. */
typedef struct ovtrim_port {
  ovtrim_type type;
  int32_t rank; /* -1 if any rank is allowed */
  int64_t min_shape[OVTRIM_MAX_RANK];
  int64_t max_shape[OVTRIM_MAX_RANK];
} ovtrim_port;

/* A view of dense, row-major elements. */
typedef struct ovtrim_tensor {
  ovtrim_type type;
  int32_t rank;
  int64_t shape[OVTRIM_MAX_RANK];
  const void* data;
} ovtrim_tensor;

OVTRIM_API const char* ovtrim_version(void);

/* The CPUs that this process may use: its affinity mask, capped by its container's quota. */
OVTRIM_API int ovtrim_available_cpus(void);

/* Why the last call that failed on this thread did so. Valid until another one fails there. */
OVTRIM_API const char* ovtrim_last_error(void);

/* "f32", "i64" and so on; NULL for a number that is no type. */
OVTRIM_API const char* ovtrim_type_name(ovtrim_type type);
/* The width of one element; 0 for a number that is no type. */
OVTRIM_API int ovtrim_type_bits(ovtrim_type type);

/* Loads a .ovt or, if the runtime reads IR, an .xml with its .bin. The files are mapped: replace them by renaming, and
 * never write into them while the model lives.
 * `options` is NULL, or a list that ends with NULL of the command line's pipeline options without their dashes, such as
 * "shape=[1,3,?,?]" or "infer-precision=i16". They apply to IR only. Returns NULL on failure. */
OVTRIM_API ovtrim_model* ovtrim_model_load(const char* path, const char* const* options);

/* The same from the contents of a .ovt, or of an .xml and its .bin; `weights` is NULL for the former. The memory must
 * stay unchanged while the model lives. A .ovt that is aligned to 64 bytes is used in place, and any other is copied.
 */
OVTRIM_API ovtrim_model* ovtrim_model_load_memory(const void* model, size_t model_bytes, const void* weights,
                                                  size_t weight_bytes, const char* const* options);

/* The model lives on until its last request is freed. NULL is ignored. */
OVTRIM_API void ovtrim_model_free(ovtrim_model* model);

/* The name that the IR gave it; NULL on failure. */
OVTRIM_API const char* ovtrim_model_name(const ovtrim_model* model);

/* -1 on failure. */
OVTRIM_API int ovtrim_model_port_count(const ovtrim_model* model, ovtrim_port_kind kind);
OVTRIM_API ovtrim_status ovtrim_model_port(const ovtrim_model* model, ovtrim_port_kind kind, int index,
                                           ovtrim_port* port);
/* A port has any number of names. Gives the one numbered `which`, or NULL past the last. It lives as the model does. */
OVTRIM_API const char* ovtrim_model_port_name(const ovtrim_model* model, ovtrim_port_kind kind, int index, int which);
/* The index of the port with that name, or -1. */
OVTRIM_API int ovtrim_model_find_port(const ovtrim_model* model, ovtrim_port_kind kind, const char* name);

/* `threads` counts the caller's; 0 means all the CPUs that the process may use. Returns NULL on failure. */
OVTRIM_API ovtrim_request* ovtrim_request_create(const ovtrim_model* model, int threads);
/* NULL is ignored. */
OVTRIM_API void ovtrim_request_free(ovtrim_request* request);

/* The type must be the port's, and the shape one that the port allows; it may change from one inference to the next.
 * The data is not copied: every inference reads it in place, until the input is set again. */
OVTRIM_API ovtrim_status ovtrim_request_set_input(ovtrim_request* request, int index, const ovtrim_tensor* tensor);

/* Has every inference leave that output in `data`, and fail if it does not fit. NULL undoes it. */
OVTRIM_API ovtrim_status ovtrim_request_set_output_buffer(ovtrim_request* request, int index, void* data, size_t bytes);

/* After a failure the request can still be used. */
OVTRIM_API ovtrim_status ovtrim_request_infer(ovtrim_request* request);

/* An output of the last inference. Its data is valid until the next one. */
OVTRIM_API ovtrim_status ovtrim_request_get_output(const ovtrim_request* request, int index, ovtrim_tensor* tensor);

/* Puts all variables back to their initial values. */
OVTRIM_API ovtrim_status ovtrim_request_reset_state(ovtrim_request* request);
/* Copies `tensor` into a variable. NULL puts that one back to its initial value. */
OVTRIM_API ovtrim_status ovtrim_request_set_variable(ovtrim_request* request, int index, const ovtrim_tensor* tensor);
/* Valid until the variable changes. The data is NULL while it waits for the next inference to give it its first value.
 */
OVTRIM_API ovtrim_status ovtrim_request_get_variable(ovtrim_request* request, int index, ovtrim_tensor* tensor);

#ifdef __cplusplus
}
#endif
/* NOLINTEND(modernize-*, readability-identifier-naming) */

#endif
