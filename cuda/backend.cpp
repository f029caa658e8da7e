// The CUDA back end, as the solvers see it.
#include <algorithm>
#include <chrono>
#include <optional>

#include "common/cuda_module.hpp"
#include "cuda/data_sets.hpp"
#include "cuda/hessian.hpp"
#include "cuda/small.hpp"
#include "cuda/sum_laws.hpp"
#include "cuda/sweeper.hpp"

namespace pirp::cuda {
namespace {

class DeviceHessianOperator final : public HessianOperator {
 public:
  DeviceHessianOperator(Context& context, Sweeper& sweeper, Index rows, const Mixture& mixture)
      : sweeper_(sweeper), masses_(context, mixture.mass), zeros_(context, rows) {
    zeros_.fill_bytes(0);
  }

  void multiply(std::span<const double> vector, std::span<double> into) override {
    sweeper_.multiply(masses_, zeros_, vector, into);
  }
  void diagonal(std::span<double> into) override { sweeper_.diagonal(masses_, into); }

 private:
  Sweeper& sweeper_;
  Buffer<double> masses_, zeros_;
};

class DeviceChannel final : public Channel {
 public:
  DeviceChannel(std::shared_ptr<Context> context, Rows rows)
      : context_(std::move(context)), rows_(std::move(rows)) {}

  [[nodiscard]] const Shape& shape() const override { return rows_.shape; }

  void mix(std::span<const double> weights, Mixture& into) override {
    // Selecting the rows that have weight costs about as much as a pass over this many cells.
    const Index selection_cells = Index{context_->device().multiProcessorCount} << 17;
    const auto weighted = [](double weight) { return weight != 0; };
    if (shape().cells < selection_cells ||
        4 * std::count_if(weights.begin(), weights.end(), weighted) > shape().rows) {
      return sweeper().mix(weights, into);
    }
    std::vector<Index> rows;
    std::vector<double> their_weights;
    for (Index row = 0; row < shape().rows; ++row) {
      if (!weighted(weights[row])) continue;
      rows.push_back(row);
      their_weights.push_back(weights[row]);
    }
    const Rows some = select_rows(*context_, rows_, rows);
    Sweeper(*context_, some).mix(their_weights, into);
  }
  void score(const Mixture& mixture, std::span<double> into) override { sweeper().score(mixture, into); }
  void score_each(std::span<const Mixture* const> mixtures, std::span<double> into) override {
    // A product reads the zeros too, so it pays only once the passes would add up to more.
    if (rows_.dense_stride > 0 && std::ssize(mixtures) * shape().cells > shape().rows * shape().columns) {
      return score_by_product(*context_, rows_, mixtures, into);
    }
    for (std::size_t k = 0; k < mixtures.size(); ++k)
      score(*mixtures[k], into.subspan(k * shape().rows, shape().rows));
  }
  Scan scan(const Mixture& mixture, std::span<const double> prices, double level) override {
    return sweeper().scan(mixture, prices, level);
  }
  void ascend(std::span<double> weights, Ascent& ascent, const std::function<bool()>& go_on) override {
    sweeper().ascend(weights, ascent, go_on);
  }

  std::unique_ptr<Channel> select(std::span<const Index> rows) override {
    return std::make_unique<DeviceChannel>(context_, select_rows(*context_, rows_, rows));
  }
  std::unique_ptr<Hessian> hessian(const Mixture& mixture) override {
    return form_hessian(*context_, rows_, mixture);
  }
  std::unique_ptr<HessianOperator> hessian_operator(const Mixture& mixture) override {
    return std::make_unique<DeviceHessianOperator>(*context_, sweeper(), shape().rows, mixture);
  }
  std::vector<double> affinities(std::span<const std::pair<Index, Index>> pairs) override {
    return row_affinities(*context_, rows_, pairs);
  }
  void read(Index first, Index count, std::span<double> into) override {
    const Index outputs = shape().outputs;
    const Index at_once = std::min(count, 1 + context_->scratch_numbers() / outputs);
    const Buffer<double> cells(*context_, at_once * outputs);
    for (Index done = 0; done < count; done += at_once) {
      const Index rows = std::min(at_once, count - done);
      expand(*context_, rows_, first + done, rows, {0, static_cast<int>(outputs)}, nullptr, cells.data());
      cells.download(into.subspan(done * outputs, rows * outputs));
    }
  }

 private:
  Sweeper& sweeper() { return sweeper_ ? *sweeper_ : sweeper_.emplace(*context_, rows_); }

  std::shared_ptr<Context> context_;
  Rows rows_;
  std::optional<Sweeper> sweeper_;
};

class CudaBackend final : public Backend {
 public:
  explicit CudaBackend(int threads) : context_(std::make_shared<Context>(threads)) {}

  [[nodiscard]] std::string name() const override { return PIRP_CUDA_BACKEND_NAME; }
  [[nodiscard]] std::string description() const override {
    const cudaDeviceProp& device = context_->device();
    return std::string(device.name) + ", " + std::to_string(device.multiProcessorCount) +
           " multiprocessors, " + std::to_string(device.totalGlobalMem >> 20) + " MiB";
  }
  [[nodiscard]] Index free_bytes() const override { return context_->free_bytes(); }

  std::unique_ptr<Channel> upload(const MatrixView& matrix, Groups groups,
                                  std::span<const Index> rows) override {
    return std::make_unique<DeviceChannel>(context_, upload_rows(*context_, matrix, groups, rows));
  }
  std::unique_ptr<Channel> build(const ChannelProgram& program, const Table& points) override {
    return std::make_unique<DeviceChannel>(context_, build_rows(*context_, program, points));
  }
  std::unique_ptr<DataSets> draw(const DrawRequest& request) override {
    return draw_data_sets(context_, request);
  }
  void convolve(const SumProgram& program, std::span<const double> masses, std::span<double> into) override {
    cuda::convolve(*context_, program, masses, into);
  }
  void solve_small(std::span<const MatrixView> channels, double tolerance, std::span<SmallSolution> solutions,
                   std::span<double> weights, const std::function<bool(Index)>& go_on) override {
    if (!second_context_) second_context_ = std::make_shared<Context>(context_->host_threads());
    solve_small_channels({context_.get(), second_context_.get()}, channels, tolerance, solutions, weights,
                         go_on);
  }

 private:
  std::shared_ptr<Context> context_, second_context_;
};

Card describe() { return usable_hardware().rates; }

std::unique_ptr<Backend> make_backend(int threads) { return std::make_unique<CudaBackend>(threads); }

double copy_speed() {
  const auto context = std::make_shared<Context>(1);
  const Index bytes = std::min<Index>(context->free_bytes() / 4, Index{4} << 30);
  Buffer<char> from(*context, bytes), to(*context, bytes);
  from.fill_bytes(0x5a);
  double best = 0;
  for (int trial = 0; trial < 10; ++trial) {
    context->wait();
    const auto began = std::chrono::steady_clock::now();
    check(cudaMemcpyAsync(to.data(), from.data(), bytes, cudaMemcpyDeviceToDevice, context->stream()));
    context->wait();
    const std::chrono::duration<double> taken = std::chrono::steady_clock::now() - began;
    best = std::max(best, 2 * static_cast<double>(bytes) / taken.count());
  }
  return best;
}

}  // namespace
}  // namespace pirp::cuda

const pirp::cuda::Module* pirp_cuda_module_4() {
  static constexpr pirp::cuda::Module kModule{pirp::cuda::describe, pirp::cuda::make_backend,
                                              pirp::cuda::copy_speed};
  return &kModule;
}
