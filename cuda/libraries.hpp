// cuBLAS and cuSOLVER. They take long to start, so each is started when it is first needed.
#pragma once

#include <cusolverDn.h>

#include "cuda/context.hpp"

namespace pirp::cuda {

inline void check(cublasStatus_t status) { check_library("cuBLAS", status, CUBLAS_STATUS_ALLOC_FAILED); }
inline void check(cusolverStatus_t status) {
  check_library("cuSOLVER", status, CUSOLVER_STATUS_ALLOC_FAILED);
}

cublasHandle_t blas(Context& context);
cusolverDnHandle_t solver(Context& context);

/// Row-major matrices, each `step` after the one before. A step of 0 makes one serve for all.
struct Matrices {
  double* entries;
  Index row_length, step;
  bool is_transposed = false;
};

struct ProductShape {
  Index count, rows, columns, depth;
};

/// into = scale * left * right + kept * into, for each of the matrices.
void multiply_each(Context& context, const ProductShape& shape, const Matrices& left, const Matrices& right,
                   const Matrices& into, double scale = 1, double kept = 0);

}  // namespace pirp::cuda
