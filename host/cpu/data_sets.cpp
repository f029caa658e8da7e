// Passes over simulated data sets, a block to a thread.
#include "host/cpu/data_sets.hpp"

#include <algorithm>
#include <atomic>
#include <deque>
#include <numeric>

#include "common/parallel.hpp"
#include "host/cpu/block_pass.hpp"
#include "host/cpu/even_selection.hpp"

namespace pirp::cpu {
namespace {

/// A hundred rows of so many cells stay in the second-level cache.
constexpr int kWidestBlock = 128;
/// The blocks' sums wait in a buffer of about this many numbers, and are then added in a fixed order.
constexpr Index kWaitingSums = 1 << 16;
/// Evenness gains little from selecting more data sets than this together.
constexpr int kMostSelected = 1024;

class HostDataSets final : public DataSets {
 public:
  HostDataSets(const DrawRequest& request, int threads, const GracePeriod& grace)
      : simulation_(request.simulation),
        sources_(request.sources),
        sobol_directions_(request.sobol_directions),
        seed_(request.seed),
        first_source_(request.first_source),
        draws_(request.draws),
        width_(smaller(request.draws, kWidestBlock)),
        blocks_each_(draws_ / width_),
        threads_(threads),
        grace_(grace),
        log_proposal_(sources_.size() * draws_) {
    if (!request.is_kept) return;
    simd::AlignedNumbers drawn(std::ssize(log_proposal_) * simulation_.kept());
    const Index together = request.pool == 1 ? 1 : smaller(draws_, kMostSelected) / width_;
    const std::vector<double> spreads = request.pool == 1 ? std::vector<double>() : coefficient_spreads();
    for_blocks(0, blocks() / together, std::ssize(log_proposal_) * request.pool * simulation_.program->slots,
               [&](BlockPass& pass, Index group) {
                 double* const into = &drawn[group * together * width_ * simulation_.kept()];
                 if (request.pool > 1)
                   return draw_evenly(pass, group * together, together, request.pool, spreads, into);
                 draw(pass, group, into);
               });
    kept_ = std::move(drawn);
  }

  SourceMeans propose(const SampledRows& rows, std::span<const double> weights,
                      std::span<const std::int32_t> own) override {
    std::vector<double> sums(2 * blocks());
    for_cells(rows, 0, blocks(), [&](BlockPass& pass, Index block) {
      pass.propose(weights, own.empty() ? std::nullopt : std::optional(own[block / blocks_each_]),
                   &log_proposal_[block * width_], &sums[2 * block]);
    });
    SourceMeans means{std::vector<double>(sources_.size()), std::vector<double>(sources_.size())};
    for (Index block = 0; block < blocks(); ++block) {
      means.divergence[block / blocks_each_] += sums[2 * block] / draws_;
      means.own[block / blocks_each_] += sums[2 * block + 1] / draws_;
    }
    return means;
  }

  RowSums score(const SampledRows& rows, std::span<const double> weights, bool with_slopes) override {
    log_mixture_.resize(log_proposal_.size());
    const int slopes = with_slopes ? simulation_.sloped() : 1;
    const Index row_length = Index{2} * slopes * rows.terms;
    RowSums sums{{2 * slopes, std::vector<double>(rows.size() * row_length)}};
    for (Index first = 0; first < blocks();) {
      std::vector<Index> starts{0};
      for (Index block = first;
           block < blocks() && (starts.back() < kWaitingSums * threads_ || block - first < threads_); ++block)
        starts.push_back(starts.back() + std::ssize(rows.pattern[block / blocks_each_]) * row_length);
      const Index last = first + std::ssize(starts) - 1;
      waiting_.assign(starts.back(), 0);
      for_cells(rows, first, last, [&](BlockPass& pass, Index block) {
        pass.score(weights, &log_proposal_[block * width_], &log_mixture_[block * width_], slopes,
                   waiting_.data() + starts[block - first]);
      });
      for (const double* next = waiting_.data(); first < last; ++first) {
        for (const Index row : rows.pattern[first / blocks_each_]) {
          simd_.add_scaled(next, row_length, 1, &sums.table.values[row * row_length]);
          next += row_length;
        }
      }
    }
    return sums;
  }

  void read(const SampledRows& rows, Index first, Index last, std::span<double> into) override {
    for_cells(rows, first * blocks_each_, last * blocks_each_, [&](BlockPass& pass, Index block) {
      const Index source = block / blocks_each_,
                  before = rows.pattern.starts[source] - rows.pattern.starts[first];
      for (Index place = 0; place < std::ssize(rows.pattern[source]); ++place)
        pass.read(place, &log_proposal_[block * width_],
                  &into[(before + place) * draws_ + block % blocks_each_ * width_]);
    });
  }

  void get_log_mixture(std::span<double> into) override { std::ranges::copy(log_mixture_, into.begin()); }
  void set_log_mixture(std::span<const double> logs) override {
    log_mixture_.assign(logs.begin(), logs.end());
  }

 private:
  [[nodiscard]] Index blocks() const { return sources_.size() * blocks_each_; }

  const double* draw(BlockPass& pass, Index block, double* into) const {
    const Index source = block / blocks_each_;
    return pass.draw(sources_[source], child_seed(seed_, first_source_ + source),
                     block % blocks_each_ * width_, into);
  }

  /// Of each feature's coefficient, over the sources.
  [[nodiscard]] std::vector<double> coefficient_spreads() const {
    std::vector<double> spreads(simulation_.features());
    for (int k = 0; k < simulation_.features(); ++k) {
      for (Index i = 0; i < sources_.size(); ++i)
        spreads[k] = larger(spreads[k], std::abs(sources_[i][k] - sources_[0][k]) / 2);
    }
    return spreads;
  }

  /// Fills some blocks of one source from `pool` times as many.
  void draw_evenly(BlockPass& pass, Index first, Index count, int pool, std::span<const double> spreads,
                   double* into) const {
    const Index source = first / blocks_each_, kept = simulation_.kept(), size = count * pool * width_;
    const std::uint64_t seed = child_seed(seed_, first_source_ + source);
    simd::AlignedNumbers all(size * kept);
    for (Index at = 0; at < size; at += width_)
      pass.draw(sources_[source], seed, first % blocks_each_ * pool * width_ + at, &all[at * kept]);
    const auto place = [&](Index draw, Index feature) {
      return (draw & -width_) * kept + feature * width_ + (draw & (width_ - 1));
    };

    std::vector<Candidate> candidates(size);
    for (int k = 1; k < smaller<Index>(kept, kSelectionAxes + 1); ++k) {
      const double* const some = &all[k * width_];
      const double mean = std::reduce(some, some + width_) / width_;
      const double deviation =
          std::sqrt(std::transform_reduce(some, some + width_, 0.0, std::plus(),
                                          [&](double x) { return (x - mean) * (x - mean); }) /
                    width_);
      // Likelihood ratios change over a standard deviation, unless the sources hardly differ along this axis.
      const double scale = smaller(spreads[k], 1 / deviation);
      for (Index i = 0; i < size && std::isfinite(scale * mean); ++i) {
        const double here = scale * (all[place(i, k)] - mean);
        candidates[i].place[k - 1] = std::isfinite(here) ? static_cast<float>(here) : 0;
      }
    }
    for (Index i = 0; i < size; ++i) candidates[i].number = static_cast<std::int32_t>(i);
    select_evenly(candidates, count * width_, child_seed(~seed, first));
    for (Index i = 0; i < count * width_; ++i) {
      for (Index k = 0; k < kept; ++k) into[place(i, k)] = all[place(candidates[i].number, k)];
    }
  }

  template <class Work>
  void for_blocks(Index first, Index last, Index cells, Work&& work) {
    const int parts =
        static_cast<int>(smaller<Index>(larger<Index>(1, last - first), parts_for(cells, threads_)));
    while (std::ssize(passes_) < parts) passes_.emplace_back(simulation_, sobol_directions_, width_);
    std::atomic<Index> next = first;
    in_parts(parts, parts, [&](int part, Index, Index) {
      for (Index block = next++; block < last; block = next++) {
        grace_.throw_if_over();
        work(passes_[part], block);
      }
    });
  }

  /// Calls `work` on each block once its log-likelihoods are found.
  template <class Work>
  void for_cells(const SampledRows& rows, Index first, Index last, Work&& work) {
    if (first == last) return;
    const Index pairs =
        rows.pattern.starts[(last - 1) / blocks_each_ + 1] - rows.pattern.starts[first / blocks_each_];
    const Index sources = (last - 1) / blocks_each_ + 1 - first / blocks_each_;
    const Index work_each = pairs / sources * rows.terms * (2 + simulation_.program->kept_inputs) +
                            (kept_.empty() ? simulation_.program->slots : 0);
    for_blocks(first, last, (last - first) * width_ * work_each, [&](BlockPass& pass, Index block) {
      pass.begin(rows, block / blocks_each_,
                 kept_.empty() ? draw(pass, block, nullptr) : &kept_[block * width_ * simulation_.kept()]);
      work(pass, block);
    });
  }

  const simd::Kernels& simd_ = simd::kernels();
  Simulation simulation_;
  Table sources_;
  std::span<const std::uint32_t> sobol_directions_;
  std::uint64_t seed_;
  Index first_source_;
  int draws_, width_, blocks_each_, threads_;
  const GracePeriod& grace_;
  simd::AlignedNumbers kept_, log_proposal_, log_mixture_, waiting_;
  std::deque<BlockPass> passes_;
};

}  // namespace

std::unique_ptr<DataSets> draw_data_sets(const DrawRequest& request, int threads, const GracePeriod& grace) {
  return std::make_unique<HostDataSets>(request, threads, grace);
}

}  // namespace pirp::cpu
