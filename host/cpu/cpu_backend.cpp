#include "host/cpu/cpu_backend.hpp"

#include <algorithm>
#include <atomic>

#include "common/parallel.hpp"
#include "host/cpu/channel.hpp"
#include "host/cpu/data_sets.hpp"
#include "host/cpu/scattered_channel.hpp"
#include "host/cpu/small_solver.hpp"
#include "host/cpu/sum_laws.hpp"
#include "host/system/resources.hpp"

namespace pirp::cpu {
namespace {

/// A thread's share of a few live channels may waste a tenth of this on huge pages.
constexpr Index kAmpleBytesPerThread = 128 << 20;

class CpuBackend final : public Backend {
 public:
  CpuBackend(int threads, const GracePeriod& grace, Index memory_limit_bytes)
      : threads_(system::thread_count(threads)),
        grace_(grace),
        lease_(memory_limit_bytes > 0 && memory_limit_bytes < kAmpleBytesPerThread * threads_) {}

  [[nodiscard]] std::string name() const override { return "cpu"; }
  [[nodiscard]] std::string description() const override {
    return std::to_string(threads_) + (threads_ == 1 ? " thread, " : " threads, ") + simd_.target;
  }
  [[nodiscard]] Index free_bytes() const override { return system::free_bytes(); }

  std::unique_ptr<Channel> upload(const MatrixView& matrix, Groups groups,
                                  std::span<const Index> rows) override {
    const Index count = rows.empty() ? matrix.rows : static_cast<Index>(rows.size());
    const Index width = matrix.sparse() ? 1 + matrix.row_starts[matrix.rows] / matrix.rows : matrix.columns;
    const Index group_count = groups.empty() ? 1 : *std::max_element(groups.begin(), groups.end()) + 1;
    const RowAdder add = [&](Index first, Index last, Rows& into) {
      add_matrix_rows(simd_, matrix, groups, rows, first, last, grace_, into);
    };
    if (is_scattered(matrix, rows))
      return make_scattered_channel(simd_, threads_, grace_, count, matrix.columns, group_count, add);
    return make_channel(simd_, threads_, grace_, count, matrix.columns, group_count, count * width, add);
  }

  std::unique_ptr<Channel> build(const ChannelProgram& program, const Table& points) override {
    return make_channel(simd_, threads_, grace_, points.size(), program.outputs(), program.groups(),
                        points.size() * program.outputs() * program.terms,
                        [&](Index first, Index last, Rows& into) {
                          add_program_rows(simd_, program, points, first, last, grace_, into);
                        });
  }

  std::unique_ptr<DataSets> draw(const DrawRequest& request) override {
    return draw_data_sets(request, threads_, grace_);
  }

  void convolve(const SumProgram& program, std::span<const double> masses, std::span<double> into) override {
    cpu::convolve(program, masses, into, threads_, grace_);
  }

  void solve_small(std::span<const MatrixView> channels, double tolerance, std::span<SmallSolution> solutions,
                   std::span<double> weights, const std::function<bool(Index)>& go_on) override {
    constexpr Index kBetweenPolls = 1024;  // A tenth of a second, at 64 x 64 on one core.
    const Index count = std::ssize(channels);
    std::vector<Index> offsets{0};
    for (const MatrixView& channel : channels) offsets.push_back(offsets.back() + channel.rows);
    for (Index first = 0; first < count && (first == 0 || go_on(first)); first += kBetweenPolls) {
      const Index last = smaller(count, first + kBetweenPolls);
      Index cells = 0;
      for (Index k = first; k < last; ++k) cells += 32 * channels[k].rows * (channels[k].columns + 16);
      std::atomic<Index> next = first;
      const int parts = static_cast<int>(smaller<Index>(last - first, parts_for(cells, threads_)));
      in_parts(parts, parts, [&](int, Index, Index) {
        SmallSolver solver(simd_);
        for (Index k = next++; k < last; k = next++)
          solutions[k] = solver.solve(channels[k], tolerance, &weights[offsets[k]]);
      });
    }
  }

 private:
  const Kernels& simd_ = kernels();
  int threads_;
  const GracePeriod& grace_;
  PageLease lease_;
};

}  // namespace

std::unique_ptr<Backend> make_backend(int threads, const GracePeriod& grace, Index memory_limit_bytes) {
  return std::make_unique<CpuBackend>(threads, grace, memory_limit_bytes);
}

}  // namespace pirp::cpu
