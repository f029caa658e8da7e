#include "cuda/libraries.hpp"

namespace pirp::cuda {

struct Libraries {
  std::unique_ptr<cublasContext, decltype(&cublasDestroy)> blas{nullptr, cublasDestroy};
  std::unique_ptr<cusolverDnContext, decltype(&cusolverDnDestroy)> solver{nullptr, cusolverDnDestroy};
};

namespace {

/// The handle in `slot`, which is made on the context's stream if it is not there yet.
template <class Slot, class Create, class SetStream>
auto handle(Context& context, Slot Libraries::*slot, Create create, SetStream set_stream) {
  if (!context.libraries()) context.libraries() = std::make_shared<Libraries>();
  Slot& held = (*context.libraries()).*slot;
  if (!held) {
    context.trim();
    typename Slot::pointer made = nullptr;
    check(create(&made));
    held.reset(made);
    check(set_stream(made, context.stream()));
  }
  return held.get();
}

}  // namespace

cublasHandle_t blas(Context& context) {
  return handle(context, &Libraries::blas, cublasCreate, cublasSetStream);
}

cusolverDnHandle_t solver(Context& context) {
  return handle(context, &Libraries::solver, cusolverDnCreate, cusolverDnSetStream);
}

/// cuBLAS sees each matrix transposed, and so takes the factors in the other order.
void multiply_each(Context& context, const ProductShape& shape, const Matrices& left, const Matrices& right,
                   const Matrices& into, double scale, double kept) {
  if (shape.count == 0 || shape.rows == 0) return;
  const auto operation = [](const Matrices& factor) {
    return factor.is_transposed ? CUBLAS_OP_T : CUBLAS_OP_N;
  };
  check(cublasDgemmStridedBatched_64(blas(context), operation(right), operation(left), shape.columns,
                                     shape.rows, shape.depth, &scale, right.entries, right.row_length,
                                     right.step, left.entries, left.row_length, left.step, &kept,
                                     into.entries, into.row_length, into.step, shape.count));
}

}  // namespace pirp::cuda
