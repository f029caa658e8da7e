// What the back end asks of cuBLAS and cuSOLVER, written from their manuals. Matrices are column-major.
#include <cusolverDn.h>

#include <cmath>

#include "tests/emulator/parts.hpp"

struct cublasContext {
  cudaStream_t stream = nullptr;
};
struct cusolverDnContext {
  cudaStream_t stream = nullptr;
};

namespace {

/// A matrix in device memory, open for as long as this exists.
template <class T>
class DeviceMatrix {
 public:
  DeviceMatrix(T* entries, long rows, long columns, long stride) : entries_(entries), stride_(stride) {
    if (rows < 1 || columns < 1 || stride < rows) emulator::fail("a matrix has a bad shape");
    emulator::require_device(entries, ((columns - 1) * stride + rows) * sizeof(T));
  }
  T& operator()(long i, long j) const { return entries_[i + j * stride_]; }
  /// Of the first `count` entries in two columns.
  [[nodiscard]] double dot(long count, long j, const double* other) const {
    const T* column = entries_ + j * stride_;
    double sum = 0;
    for (long i = 0; i < count; ++i) sum += column[i] * other[i];
    return sum;
  }

 private:
  emulator::DeviceAccess access_;
  T* entries_;
  long stride_;
};

void require_upper(cublasFillMode_t triangle) {
  if (triangle != CUBLAS_FILL_MODE_UPPER) emulator::fail("only upper triangles are emulated");
}

/// Starts a routine of so many flop. False if it must fail.
bool begin(const auto* handle, double flop) {
  if (emulator::call_fails()) return false;
  emulator::catch_up(handle->stream);
  emulator::counts().library_flop += flop;
  return true;
}

}  // namespace

cublasStatus_t cublasCreate(cublasHandle_t* handle) {
  if (emulator::call_fails()) return CUBLAS_STATUS_NOT_INITIALIZED;
  *handle = new cublasContext;
  return CUBLAS_STATUS_SUCCESS;
}

cublasStatus_t cublasDestroy(cublasHandle_t handle) {
  delete handle;
  return CUBLAS_STATUS_SUCCESS;
}

cublasStatus_t cublasSetStream(cublasHandle_t handle, cudaStream_t stream) {
  handle->stream = stream;
  return CUBLAS_STATUS_SUCCESS;
}

cublasStatus_t cublasDaxpy_64(cublasHandle_t handle, int64_t n, const double* factor, const double* x,
                              int64_t x_step, double* y, int64_t y_step) {
  if (!begin(handle, 2.0 * n)) return CUBLAS_STATUS_EXECUTION_FAILED;
  const DeviceMatrix from(x, 1, n, x_step);
  const DeviceMatrix to(y, 1, n, y_step);
  for (long i = 0; i < n; ++i) to(0, i) += *factor * from(0, i);
  return CUBLAS_STATUS_SUCCESS;
}

cublasStatus_t cublasDcopy_64(cublasHandle_t handle, int64_t n, const double* x, int64_t x_step, double* y,
                              int64_t y_step) {
  if (!begin(handle, 0)) return CUBLAS_STATUS_EXECUTION_FAILED;
  const DeviceMatrix from(x, 1, n, x_step);
  const DeviceMatrix to(y, 1, n, y_step);
  for (long i = 0; i < n; ++i) to(0, i) = from(0, i);
  return CUBLAS_STATUS_SUCCESS;
}

cublasStatus_t cublasDgemm_64(cublasHandle_t handle, cublasOperation_t a_operation,
                              cublasOperation_t b_operation, int64_t m, int64_t n, int64_t k,
                              const double* alpha, const double* a_entries, int64_t a_stride,
                              const double* b_entries, int64_t b_stride, const double* beta,
                              double* c_entries, int64_t c_stride) {
  if (!begin(handle, 2.0 * m * n * k)) return CUBLAS_STATUS_EXECUTION_FAILED;
  if (a_operation != CUBLAS_OP_T || b_operation != CUBLAS_OP_N) return CUBLAS_STATUS_NOT_SUPPORTED;
  const DeviceMatrix a(a_entries, k, m, a_stride), b(b_entries, k, n, b_stride);
  const DeviceMatrix c(c_entries, m, n, c_stride);
  for (long j = 0; j < n; ++j) {
    for (long i = 0; i < m; ++i) c(i, j) = *alpha * a.dot(k, i, &b(0, j)) + *beta * c(i, j);
  }
  return CUBLAS_STATUS_SUCCESS;
}

cublasStatus_t cublasDgemmStridedBatched_64(cublasHandle_t handle, cublasOperation_t a_operation,
                                            cublasOperation_t b_operation, int64_t m, int64_t n, int64_t k,
                                            const double* alpha, const double* a_entries, int64_t a_stride,
                                            long long a_step, const double* b_entries, int64_t b_stride,
                                            long long b_step, const double* beta, double* c_entries,
                                            int64_t c_stride, long long c_step, int64_t count) {
  if (!begin(handle, 2.0 * m * n * k * count)) return CUBLAS_STATUS_EXECUTION_FAILED;
  const bool a_turned = a_operation == CUBLAS_OP_T, b_turned = b_operation == CUBLAS_OP_T;
  const emulator::DeviceAccess for_all;
  for (long member = 0; member < count; ++member) {
    const DeviceMatrix a(a_entries + member * a_step, a_turned ? k : m, a_turned ? m : k, a_stride);
    const DeviceMatrix b(b_entries + member * b_step, b_turned ? n : k, b_turned ? k : n, b_stride);
    const DeviceMatrix c(c_entries + member * c_step, m, n, c_stride);
    for (long entry = 0; entry < m * n; ++entry) {
      const long i = entry % m, j = entry / m;
      double sum = 0;
      for (long l = 0; l < k; ++l) sum += (a_turned ? a(l, i) : a(i, l)) * (b_turned ? b(j, l) : b(l, j));
      // Where beta is 0, C need not hold numbers.
      c(i, j) = *alpha * sum + (*beta == 0 ? 0 : *beta * c(i, j));
    }
  }
  return CUBLAS_STATUS_SUCCESS;
}

cublasStatus_t cublasDsyrk(cublasHandle_t handle, cublasFillMode_t triangle, cublasOperation_t operation,
                           int n, int k, const double* alpha, const double* a_entries, int a_stride,
                           const double* beta, double* c_entries, int c_stride) {
  if (!begin(handle, 1.0 * n * n * k)) return CUBLAS_STATUS_EXECUTION_FAILED;
  require_upper(triangle);
  if (operation != CUBLAS_OP_T) return CUBLAS_STATUS_NOT_SUPPORTED;
  const DeviceMatrix a(a_entries, k, n, a_stride);
  const DeviceMatrix c(c_entries, n, n, c_stride);
  for (int j = 0; j < n; ++j) {
    for (int i = 0; i <= j; ++i) c(i, j) = *alpha * a.dot(k, i, &a(0, j)) + *beta * c(i, j);
  }
  return CUBLAS_STATUS_SUCCESS;
}

cusolverStatus_t cusolverDnCreate(cusolverDnHandle_t* handle) {
  if (emulator::call_fails()) return CUSOLVER_STATUS_NOT_INITIALIZED;
  *handle = new cusolverDnContext;
  return CUSOLVER_STATUS_SUCCESS;
}

cusolverStatus_t cusolverDnDestroy(cusolverDnHandle_t handle) {
  delete handle;
  return CUSOLVER_STATUS_SUCCESS;
}

cusolverStatus_t cusolverDnSetStream(cusolverDnHandle_t handle, cudaStream_t stream) {
  handle->stream = stream;
  return CUSOLVER_STATUS_SUCCESS;
}

cusolverStatus_t cusolverDnDpotrf_bufferSize(cusolverDnHandle_t, cublasFillMode_t, int n, double*, int,
                                             int* doubles) {
  *doubles = n;
  return CUSOLVER_STATUS_SUCCESS;
}

cusolverStatus_t cusolverDnDpotrf(cusolverDnHandle_t handle, cublasFillMode_t triangle, int n,
                                  double* entries, int stride, double* workspace, int doubles,
                                  int* device_info) {
  if (!begin(handle, 1.0 * n * n * n / 3)) return CUSOLVER_STATUS_EXECUTION_FAILED;
  require_upper(triangle);
  emulator::require_device(workspace, doubles * sizeof(double));
  const DeviceMatrix u(entries, n, n, stride);
  const DeviceMatrix info(device_info, 1, 1, 1);
  info(0, 0) = 0;
  for (int j = 0; j < n && info(0, 0) == 0; ++j) {
    for (int i = 0; i < j; ++i) u(i, j) = (u(i, j) - u.dot(i, i, &u(0, j))) / u(i, i);
    const double pivot = u(j, j) - u.dot(j, j, &u(0, j));
    if (pivot <= 0) info(0, 0) = j + 1;
    u(j, j) = std::sqrt(pivot);
  }
  return CUSOLVER_STATUS_SUCCESS;
}

cusolverStatus_t cusolverDnDpotrs(cusolverDnHandle_t handle, cublasFillMode_t triangle, int n, int count,
                                  const double* entries, int stride, double* sides, int side_stride,
                                  int* device_info) {
  if (!begin(handle, 2.0 * n * n * count)) return CUSOLVER_STATUS_EXECUTION_FAILED;
  require_upper(triangle);
  const DeviceMatrix u(entries, n, n, stride);
  const DeviceMatrix x(sides, n, count, side_stride);
  DeviceMatrix(device_info, 1, 1, 1)(0, 0) = 0;
  for (int k = 0; k < count; ++k) {
    for (int i = 0; i < n; ++i) x(i, k) = (x(i, k) - u.dot(i, i, &x(0, k))) / u(i, i);
    for (int j = n - 1; j >= 0; --j) {
      x(j, k) /= u(j, j);
      for (int i = 0; i < j; ++i) x(i, k) -= u(i, j) * x(j, k);
    }
  }
  return CUSOLVER_STATUS_SUCCESS;
}
