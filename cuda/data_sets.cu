// Passes over simulated data sets, a wave of blocks at a time. Each block's rows are gathered, so that its
// log-likelihoods are one of a batch of matrix products, and its slopes one of another. The host waits once.
#include <algorithm>
#include <numeric>

#include "cuda/data_sets.hpp"
#include "cuda/drawer.cuh"
#include "cuda/libraries.hpp"
#include "cuda/sampled_cells.cuh"

namespace pirp::cuda {
namespace {

constexpr int kWidestBlock = 256;

/// By sources, and by rows.
class DevicePattern {
 public:
  DevicePattern(Context& context, const Pattern& pattern, Index row_count)
      : host(pattern), starts(context, pattern.starts), rows(context, pattern.rows) {
    std::vector<Index> next(row_count + 1);
    for (const std::int32_t row : pattern.rows) ++next[row + 1];
    std::partial_sum(next.begin(), next.end(), next.begin());
    row_starts = Buffer<Index>(context, next);
    std::vector<Appearance> all(pattern.rows.size());
    for (std::int32_t source = 0; source < pattern.sources(); ++source) {
      for (std::int32_t place = 0; place < std::ssize(pattern[source]); ++place)
        all[next[pattern[source][place]]++] = {source, place};
    }
    appearances = Buffer<Appearance>(context, all);
  }

  [[nodiscard]] bool serves(const SampledRows& wanted) const {
    return row_starts.size() == wanted.size() + 1 && host.starts == wanted.pattern.starts &&
           host.rows == wanted.pattern.rows;
  }

  Pattern host;
  Buffer<Index> starts, row_starts;
  Buffer<std::int32_t> rows;
  Buffer<Appearance> appearances;
};

class DeviceDataSets final : public DataSets {
 public:
  DeviceDataSets(std::shared_ptr<Context> context, const DrawRequest& request)
      : context_(std::move(context)),
        simulation_(request.simulation),
        sources_(request.sources.size()),
        draws_(request.draws),
        width_(smaller(draws_, kWidestBlock)),
        blocks_each_(draws_ / width_),
        drawer_(*context_, request, width_),
        log_proposal_(*context_, sources_ * draws_) {
    log_proposal_.fill_bytes(0);
    for (const RowProgram& program : simulation_.program->remainders)
      remainders_.emplace_back(*context_, program);
    for (const RowProgram& program : simulation_.program->remainder_slopes)
      remainder_slopes_.emplace_back(*context_, program);
    if (!request.is_kept) return;
    kept_ = Buffer<double>(*context_, log_proposal_.size() * simulation_.kept());
    drawer_.draw({0, sources_ * blocks_each_}, kept_.data());
  }

  SourceMeans propose(const SampledRows& rows, std::span<const double> weights,
                      std::span<const std::int32_t> own) override {
    const Index columns = log_proposal_.size();
    const Buffer<double> device_weights(*context_, weights), by_column(*context_, 2 * columns),
        means(*context_, 2 * sources_);
    const Buffer<std::int32_t> device_own(*context_, own);
    for_waves(rows, {0, sources_}, [&](const Wave& wave, Index blocks) {
      const Index first = wave.first_block * width_;
      for_each(*context_, blocks * width_,
               Propose{wave, device_weights.data(), device_own.data(), log_proposal_.data() + first,
                       by_column.data() + first, by_column.data() + columns + first},
               column_flop(wave));
    });
    for_each_team(*context_, means.size(), team_threads(draws_),
                  MeanOverDraws{by_column.data(), means.data(), draws_});
    SourceMeans found{std::vector<double>(sources_), std::vector<double>(sources_)};
    context_->download({means.part(found.divergence), means.part(found.own, sources_)});
    return found;
  }

  RowSums score(const SampledRows& rows, std::span<const double> weights, bool with_slopes) override {
    const int slopes = with_slopes ? simulation_.sloped() : 1;
    const Buffer<double> device_weights(*context_, weights);
    Buffer<double> sums(*context_, rows.coefficients.size() * 2 * slopes);
    sums.fill_bytes(0);
    for_waves(rows, {0, sources_}, [&](const Wave& wave, Index blocks) {
      const Index first = wave.first_block * width_, lines = 2 * wave.height;
      for_each(*context_, blocks * width_,
               Score{wave, device_weights.data(), log_proposal_.data() + first, log_mixture().data() + first},
               column_flop(wave));
      Buffer<double> products(*context_, blocks * lines * slopes);
      products.fill_bytes(0);
      multiply_each(*context_, {blocks, lines, smaller(slopes, wave.features), width_},
                    {wave.cells, width_, lines * width_}, data_of(wave, true),
                    {products.data(), slopes, lines * slopes});
      for (const DeviceRowProgram& program :
           std::span(remainder_slopes_).first(with_slopes ? remainder_slopes_.size() : 0)) {
        for_each_machine(*context_, blocks * wave.height * kWarp, program.view().program,
                         AddRemainderSlopes{wave, program.view(), drawer_.constants(), products.data()},
                         program.view().flop() * width_ / kWarp);
      }
      for_each(*context_, sums.size(),
               CollectSums{wave, blocks, pattern_->row_starts.data(), pattern_->appearances.data(),
                           products.data(), sums.data(), slopes});
    });
    return {{2 * slopes, sums.download()}};
  }

  void read(const SampledRows& rows, Index first, Index last, std::span<double> into) override {
    const Index first_pair = rows.pattern.starts[first];
    const Buffer<double> cells(*context_, (rows.pattern.starts[last] - first_pair) * draws_);
    for_waves(rows, {first, last}, [&](const Wave& wave, Index blocks) {
      for_each(*context_, blocks * width_,
               Read{wave, log_proposal_.data() + wave.first_block * width_, cells.data(), first_pair},
               column_flop(wave));
    });
    cells.download(into.first(cells.size()));
  }

  void get_log_mixture(std::span<double> into) override { log_mixture().download(into); }
  void set_log_mixture(std::span<const double> logs) override { log_mixture().upload(logs); }

 private:
  static double column_flop(const Wave& wave) { return 2 * kFunctionFlop * static_cast<double>(wave.height); }

  Buffer<double>& log_mixture() {
    if (log_mixture_.size() == 0) {
      log_mixture_ = Buffer<double>(*context_, log_proposal_.size());
      log_mixture_.fill_bytes(0);
    }
    return log_mixture_;
  }

  [[nodiscard]] Matrices data_of(const Wave& wave, bool is_transposed) const {
    // cuBLAS only reads its factors.
    return {const_cast<double*>(wave.data), width_, Index{wave.kept} * width_, is_transposed};
  }

  /// Shows each wave of these sources' blocks, once its log-likelihoods are found.
  template <class Visit>
  void for_waves(const SampledRows& rows, Jobs sources, Visit&& visit) {
    if (!pattern_ || !pattern_->serves(rows)) pattern_.emplace(*context_, rows.pattern, rows.size());
    const Buffer<double> all(*context_, rows.coefficients.values);
    const int sloped = simulation_.sloped(), kept = simulation_.kept();
    const Index end = sources.last * blocks_each_;
    for (Index first = sources.first * blocks_each_, last = first; first < end; first = last) {
      Index height = rows.terms;
      for (; last < end; ++last) {
        const Index taller = larger(height, std::ssize(rows.pattern[last / blocks_each_]) * rows.terms);
        const Index each = 2 * taller * (width_ + sloped) + Index{kept} * width_;
        if (last > first && (last + 1 - first) * each > numbers_at_once(*context_)) break;
        height = taller;
      }
      const Index blocks = last - first;
      const Buffer<double> drawn(*context_, kept_.size() > 0 ? 0 : blocks * kept * width_);
      const Buffer<double> coefficients(*context_, blocks * height * sloped),
          cells(*context_, 2 * blocks * height * width_);
      if (kept_.size() == 0) drawer_.draw({first, last}, drawn.data());
      const Wave wave{pattern_->starts.data(),
                      pattern_->rows.data(),
                      kept_.size() > 0 ? kept_.data() + first * kept * width_ : drawn.data(),
                      coefficients.data(),
                      cells.data(),
                      first,
                      height,
                      rows.terms,
                      width_,
                      blocks_each_,
                      simulation_.features(),
                      sloped,
                      kept};
      for_each(*context_, coefficients.size(), GatherCoefficients{wave, all.data(), rows.coefficients.width});
      multiply_each(*context_, {blocks, height, width_, wave.features},
                    {coefficients.data(), sloped, height * sloped}, data_of(wave, false),
                    {cells.data(), width_, 2 * height * width_});
      for (const DeviceRowProgram& remainder : remainders_) {
        for_each_machine(*context_, blocks * height * width_, remainder.view().program,
                         AddRemainder{wave, remainder.view(), drawer_.constants()}, remainder.view().flop());
      }
      visit(wave, blocks);
    }
  }

  std::shared_ptr<Context> context_;
  Simulation simulation_;
  Index sources_;
  int draws_, width_, blocks_each_;
  Drawer drawer_;
  std::vector<DeviceRowProgram> remainders_, remainder_slopes_;
  Buffer<double> kept_, log_proposal_, log_mixture_;
  std::optional<DevicePattern> pattern_;
};

}  // namespace

std::unique_ptr<DataSets> draw_data_sets(std::shared_ptr<Context> context, const DrawRequest& request) {
  return std::make_unique<DeviceDataSets>(std::move(context), request);
}

}  // namespace pirp::cuda
