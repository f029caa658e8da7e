#include "host/cpu/channel.hpp"

#include <algorithm>
#include <tuple>

#include "common/parallel.hpp"
#include "host/cpu/hessian.hpp"

namespace pirp::cpu {
namespace {

/// A sum over rows restarts this often, which keeps its rounding near that of a pairwise sum.
constexpr Index kRowsPerSum = 1024;
/// Restarting costs a pass over the columns, which sparse rows must first earn so many times over.
constexpr Index kPassesPerRestart = 16;
/// What a row costs beside its cells, in cells: to score it, and to update its weight too.
constexpr Index kCellsPerScore = 16, kCellsPerUpdate = 64;
constexpr Index kCellsBetweenPolls = 1 << 20;
/// Rows that are used twice are taken this much at a time.
constexpr Index kCellsInCache = 2048, kMostRowsInCache = 64;

class StoredChannel final : public Channel {
 public:
  StoredChannel(const Kernels& simd, int threads, const GracePeriod& grace, Rows rows)
      : simd_(simd),
        threads_(threads),
        grace_(grace),
        rows_(std::move(rows)),
        parts_(parts_for(rows_.shape.cells + kCellsPerScore * rows_.shape.rows, threads)) {}

  [[nodiscard]] const Shape& shape() const override { return rows_.shape; }

  void mix(std::span<const double> weights, Mixture& into) override {
    accumulate(into.mass, [&](int, Index first, Index last, double* mass) {
      simd_.mix(rows_.table(), first, last, weights.data() + first, mass);
    });
    finish_mixture(simd_, shape(), into);
  }

  void score(const Mixture& mixture, std::span<double> into) override {
    over_rows([&](int, Index first, Index last) {
      simd_.score(rows_.table(), first, last, mixture.log.data(), into.data() + first);
    });
  }

  void score_each(std::span<const Mixture* const> mixtures, std::span<double> into) override {
    over_rows([&](int, Index first, Index last) {
      for (Index from = first; from < last; from += rows_in_cache()) {
        for (std::size_t k = 0; k < mixtures.size(); ++k) {
          simd_.score(rows_.table(), from, smaller(last, from + rows_in_cache()), mixtures[k]->log.data(),
                      &into[k * shape().rows + from]);
        }
      }
    });
  }

  Scan scan(const Mixture& mixture, std::span<const double> prices, double level) override {
    scores_.resize(shape().rows);
    score(mixture, scores_);
    return Scan::of(scores_, prices, level);
  }

  void ascend(std::span<double> weights, Ascent& ascent, const std::function<bool()>& go_on) override {
    ascend_by(*this, weights, ascent, go_on,
              [&](std::vector<RowAscent>& states, Mixture& mixture) { sweep(states, ascent, mixture); });
  }

  std::unique_ptr<Channel> select(std::span<const Index> chosen) override {
    Rows some;
    some.reset(shape().outputs, shape().columns - shape().outputs);
    some.arenas = rows_.arenas;
    for (Index row : chosen) {
      some.runs.insert(some.runs.end(), rows_.table()[row].first, rows_.table()[row].last);
      some.end_row(rows_.entropies[row]);
    }
    return std::make_unique<StoredChannel>(simd_, threads_, grace_, std::move(some));
  }

  std::unique_ptr<Hessian> hessian(const Mixture& mixture) override { return rough_hessian(mixture, 0); }

  std::unique_ptr<Hessian> rough_hessian(const Mixture& mixture, double negligible) override {
    auto formed = std::make_unique<PanelHessian>(simd_, threads_, grace_);
    formed->form(rows_, mixture, negligible);
    return formed;
  }

  std::unique_ptr<HessianOperator> hessian_operator(const Mixture& mixture) override {
    return std::make_unique<Operator>(*this, mixture);
  }

  std::vector<double> affinities(std::span<const std::pair<Index, Index>> pairs) override {
    std::vector<double> found(pairs.size());
    in_parts(static_cast<Index>(pairs.size()), parts_, [&](int, Index first, Index last) {
      for (Index k = first; k < last; ++k) {
        found[k] = affinity(rows_.table()[pairs[k].first], rows_.table()[pairs[k].second]);
      }
    });
    return found;
  }

  void read(Index first, Index count, std::span<double> into) override {
    std::fill_n(into.begin(), count * shape().outputs, 0);
    for (Index i = 0; i < count; ++i) {
      for (const Run& run : rows_.table()[first + i]) {
        if (run.column >= shape().outputs) break;
        simd_.add_scaled(run.values, run.length, run.scale, &into[i * shape().outputs + run.column]);
      }
    }
  }

 private:
  class Operator final : public HessianOperator {
   public:
    Operator(StoredChannel& channel, const Mixture& mixture)
        : channel_(channel),
          curvatures_(column_curvatures(channel.shape(), mixture)),
          zeros_(channel.shape().rows) {}

    /// A row's score, with no entropy, is minus its product with the logs.
    void multiply(std::span<const double> vector, std::span<double> into) override {
      RowTable table = channel_.rows_.table();
      table.entropies = zeros_.data();
      channel_.accumulate(mixed_, [&](int, Index first, Index last, double* mass) {
        channel_.simd_.mix(table, first, last, vector.data() + first, mass);
      });
      for (std::size_t y = 0; y < mixed_.size(); ++y) mixed_[y] *= -curvatures_[y];
      channel_.over_rows([&](int, Index first, Index last) {
        channel_.simd_.score(table, first, last, mixed_.data(), into.data() + first);
      });
    }

    void diagonal(std::span<double> into) override {
      channel_.over_rows([&](int, Index first, Index last) {
        for (Index row = first; row < last; ++row) {
          double sum = 0;
          for_each_cell(channel_.rows_.table()[row],
                        [&](Index y, double cell) { sum += cell * cell * curvatures_[y]; });
          into[row] = sum;
        }
      });
    }

   private:
    StoredChannel& channel_;
    std::vector<double> curvatures_, zeros_, mixed_;
  };

  [[nodiscard]] double affinity(RowRuns one, RowRuns other) const {
    double total = 0, roots = 0;
    std::tuple<const double*, const double*, std::int32_t> last;  // The runs of factored rows repeat.
    for_each_overlap(one, other, [&](const Run& a, const Run& b) {
      if (a.column >= shape().outputs) return;
      const std::tuple cells(a.values, b.values, a.length);
      if (std::exchange(last, cells) != cells) roots = simd_.root_dot(a.values, b.values, a.length);
      total += std::sqrt(a.scale) * std::sqrt(b.scale) * roots;
    });
    return total;
  }

  [[nodiscard]] Index rows_in_cache() const {
    return std::clamp<Index>(kCellsInCache * shape().rows / larger<Index>(shape().cells, 1) / 4 * 4, 4,
                             kMostRowsInCache);
  }

  /// Shares out the rows by their cells, since a banded channel's middle rows are the widest.
  template <class Work>
  void over_rows(Work&& work) {
    if (parts_ > 1 && borders_.empty()) {
      Index cells = 0;
      for (Index row = 0; row < shape().rows; ++row) {
        if (cells * parts_ >= shape().cells * static_cast<Index>(borders_.size())) borders_.push_back(row);
        for (const Run& run : rows_.table()[row]) cells += run.length;
      }
      borders_.resize(parts_ + 1, shape().rows);
    }
    if (parts_ == 1) return work(0, Index{0}, shape().rows);
    in_parts(parts_, parts_, [&](int part, Index, Index) { work(part, borders_[part], borders_[part + 1]); });
  }

  /// Sets `mass` to the sum of what work(part, first, last, mass) adds over all rows, in a fixed order.
  template <class Work>
  void accumulate(std::vector<double>& mass, Work&& work) {
    const Index columns = shape().columns;
    const Index stride =
        larger(kRowsPerSum, kPassesPerRestart * columns * shape().rows / larger<Index>(shape().cells, 1));
    mass.assign(columns, 0);
    partial_.resize(2 * parts_);
    over_rows([&](int part, Index first, Index last) {
      std::vector<double>&total = part == 0 ? mass : partial_[2 * part], &recent = partial_[2 * part + 1];
      if (part > 0) total.assign(columns, 0);
      work(part, first, smaller(last, first + stride), total.data());
      for (Index from = first + stride; from < last; from += stride) {
        recent.assign(columns, 0);
        work(part, from, smaller(last, from + stride), recent.data());
        simd_.add_scaled(recent.data(), columns, 1, total.data());
      }
    });
    for (int part = 1; part < parts_; ++part)
      simd_.add_scaled(partial_[2 * part].data(), columns, 1, mass.data());
  }

  /// Scores a few rows, updates them, and mixes them while they are still in cache.
  void sweep(std::vector<RowAscent>& states, Ascent& ascent, Mixture& mixture) {
    const Index batch = rows_in_cache();
    std::vector<SweepTotals> totals(parts_);
    accumulate(mixture.mass, [&](int part, Index first, Index last, double* mass) {
      SweepTotals mine;
      double values[kMostRowsInCache];
      for (Index from = first; from < last; from += batch) {
        const Index to = smaller(last, from + batch);
        simd_.score(rows_.table(), from, to, mixture.log.data(), values);
        for (Index i = from; i < to; ++i) values[i - from] = ascent.update(states[i], values[i - from], mine);
        simd_.mix(rows_.table(), from, to, values, mass);
      }
      totals[part].add(mine);
    });
    for (int part = 1; part < parts_; ++part) totals[0].add(totals[part]);
    ascent.finish_sweep(totals[0]);
    for (double& mass : mixture.mass) mass *= 1 / totals[0].next_total;
    finish_mixture(simd_, shape(), mixture);
  }

  const Kernels& simd_;
  int threads_;
  const GracePeriod& grace_;
  Rows rows_;
  int parts_;
  std::vector<Index> borders_;
  std::vector<double> scores_;
  std::vector<std::vector<double>> partial_;
};

}  // namespace

void ascend_by(Channel& channel, std::span<double> weights, Ascent& ascent,
               const std::function<bool()>& go_on,
               const std::function<void(std::vector<RowAscent>&, Mixture&)>& sweep) {
  std::vector<RowAscent> states(weights.size());
  std::transform(weights.begin(), weights.end(), states.begin(), RowAscent::of);
  Mixture mixture;
  channel.mix(weights, mixture);
  const Index sweeps_per_poll =
      ascent.watched
          ? 1
          : 1 + kCellsBetweenPolls / (channel.shape().cells + kCellsPerUpdate * channel.shape().rows);
  do {
    sweep(states, mixture);
  } while (!ascent.finished() && ((ascent.sweeps - 1) % sweeps_per_poll != 0 || go_on()));
  for (std::size_t i = 0; i < states.size(); ++i) weights[i] = std::exp(states[i].scored);
}

std::vector<double> column_curvatures(const Shape& shape, const Mixture& mixture) {
  std::vector<double> curvatures(shape.columns);
  for (Index y = 0; y < shape.columns; ++y) curvatures[y] = column_sign(y, shape.outputs) / mixture.mass[y];
  return curvatures;
}

std::unique_ptr<Channel> make_channel(const Kernels& simd, int threads, const GracePeriod& grace, Index count,
                                      Index outputs, Index groups, Index cells, const RowAdder& add) {
  // A cell costs several times more to make than to sweep.
  std::vector<Rows> parts(smaller<Index>(larger<Index>(count, 1), parts_for(4 * cells, threads)));
  in_parts(count, static_cast<int>(parts.size()), [&](int part, Index first, Index last) {
    Rows mine;  // Not in `parts`, whose members share cache lines.
    mine.reset(outputs, groups);
    mine.runs.reserve(last - first);
    mine.starts.reserve(last - first + 1);
    mine.entropies.reserve(last - first);
    add(first, last, mine);
    parts[part] = std::move(mine);
  });
  for (std::size_t part = 1; part < parts.size(); ++part) parts[0].append(std::move(parts[part]));
  measure_band(parts[0].shape, [table = parts[0].table()](Index row) {
    return std::pair(table[row].first->column, table[row].last[-1].end());
  });
  return std::make_unique<StoredChannel>(simd, threads, grace, std::move(parts[0]));
}

}  // namespace pirp::cpu
