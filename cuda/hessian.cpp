// K is kept as the lower triangle of a row-major square, which cuBLAS and cuSOLVER see as an upper triangle.
#include "cuda/hessian.hpp"

#include <algorithm>

#include "cuda/libraries.hpp"

namespace pirp::cuda {

namespace {

/// A narrower product would be limited by memory.
constexpr Index kLeastPanelWidth = 128;
constexpr cublasFillMode_t kTriangle = CUBLAS_FILL_MODE_UPPER;

/// K on the host, with the narrowest band that holds it.
BandMatrix download_band(const Buffer<double>& device_square, int size) {
  const std::vector<double> square = device_square.download();
  const auto row = [&](int i) { return square.data() + Index{i} * size; };
  int width = 0;
  for (int i = 0; i < size; ++i) {
    const double* first = std::find_if(row(i), row(i) + i - width, [](double entry) { return entry != 0; });
    width = static_cast<int>(row(i) + i - first);
  }
  BandMatrix matrix(size, width);
  const Band band = matrix.view();
  for (int i = 0; i < size; ++i)
    std::copy(row(i) + band.first(i), row(i) + i + 1, band.row(i) + band.first(i));
  return matrix;
}

class DeviceHessian final : public Hessian {
 public:
  DeviceHessian(Context& context, Buffer<double> square, int size)
      : context_(context),
        size_(size),
        square_(std::move(square)),
        factor_(context, square_.size()),
        column_(context, size),
        info_(context, 1) {
    int doubles = 0;
    check(cusolverDnDpotrf_bufferSize(solver(context), kTriangle, size, factor_.data(), size, &doubles));
    workspace_ = Buffer<double>(context, doubles);
  }

  bool factor(std::span<const double> shift) override {
    const double one = 1;
    column_.upload(shift.first(size_));
    check(cudaMemcpyAsync(factor_.data(), square_.data(), square_.bytes(), cudaMemcpyDeviceToDevice,
                          context_.stream()));
    check(cublasDaxpy_64(blas(context_), size_, &one, column_.data(), 1, factor_.data(), size_ + 1));
    check(cusolverDnDpotrf(solver(context_), kTriangle, size_, factor_.data(), size_, workspace_.data(),
                           static_cast<int>(workspace_.size()), info_.data()));
    // A NaN need not be reported, but it spreads to the last pivot.
    int info = 0;
    double last_pivot = 0;
    context_.download({info_.part({&info, 1}), factor_.part({&last_pivot, 1}, factor_.size() - 1)});
    return info == 0 && last_pivot > 0;
  }

  void solve(std::span<double> sides) override {
    const Buffer<double> device_sides(context_, sides);
    check(cusolverDnDpotrs(solver(context_), kTriangle, size_, static_cast<int>(sides.size() / size_),
                           factor_.data(), size_, device_sides.data(), size_, info_.data()));
    device_sides.download(sides);
  }

  void diagonal(std::span<double> into) override {
    check(cublasDcopy_64(blas(context_), size_, square_.data(), size_ + 1, column_.data(), 1));
    column_.download(into.first(size_));
  }

  const BandMatrix& entries() override {
    if (entries_.size == 0) entries_ = download_band(square_, size_);
    return entries_;
  }

 private:
  Context& context_;
  int size_;
  Buffer<double> square_, factor_, column_, workspace_;
  Buffer<int> info_;
  BandMatrix entries_;
};

}  // namespace

std::unique_ptr<Hessian> form_hessian(Context& context, const Rows& rows, const Mixture& mixture) {
  const Shape& shape = rows.shape;
  if (shape.rows > (1 << 20)) throw CardFull();
  const int size = static_cast<int>(shape.rows);
  Buffer<double> square(context, shape.rows * size);
  square.fill_bytes(0);

  // The rows are written out in full, but only some columns at a time.
  const auto affordable = static_cast<Index>(context.flop_per_launch() / size / size);
  const Index panel_width =
      std::min(shape.columns,
               std::max<Index>(std::min(context.scratch_numbers() / size, affordable), kLeastPanelWidth));
  const Buffer<double> masses(context, mixture.mass), panel(context, size * panel_width);
  for (Index first = 0, end = 0; first < shape.columns; first = end) {
    end = std::min(first + panel_width, first < shape.outputs ? shape.outputs : shape.columns);
    expand(context, rows, 0, size, {static_cast<int>(first), static_cast<int>(end)}, masses.data(),
           panel.data());
    const double sign = column_sign(first, shape.outputs), one = 1;
    const int width = static_cast<int>(end - first);
    check(cublasDsyrk(blas(context), kTriangle, CUBLAS_OP_T, size, width, &sign, panel.data(), width, &one,
                      square.data(), size));
  }
  return std::make_unique<DeviceHessian>(context, std::move(square), size);
}

void score_by_product(Context& context, const Rows& rows, std::span<const Mixture* const> mixtures,
                      std::span<double> into) {
  const Index size = rows.shape.rows, columns = rows.shape.columns, count = std::ssize(mixtures);
  Buffer<double> logs(context, count * columns), scores(context, count * size);
  for (Index k = 0; k < count; ++k) {
    logs.upload(mixtures[k]->log, k * columns);
    check(cublasDcopy_64(blas(context), size, rows.entropies.data(), 1, scores.data() + k * size, 1));
  }
  const double minus_one = -1, one = 1;
  check(cublasDgemm_64(blas(context), CUBLAS_OP_T, CUBLAS_OP_N, size, count, columns, &minus_one,
                       rows.values->data(), rows.dense_stride, logs.data(), columns, &one, scores.data(),
                       size));
  scores.download(into.first(count * size));
}

}  // namespace pirp::cuda
