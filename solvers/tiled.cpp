#include "solvers/tiled.hpp"

#include <algorithm>
#include <numeric>
#include <stdexcept>

namespace pirp {
namespace {

std::vector<Index> range(Index first, Index last) {
  std::vector<Index> rows(last - first);
  std::iota(rows.begin(), rows.end(), first);
  return rows;
}

/// Every operation is a sum, or a list, over tiles of consecutive rows.
class TiledChannel final : public Channel {
 public:
  TiledChannel(RowLoader load, const Shape& estimate, Index tile_rows, Index byte_limit)
      : load_(std::move(load)), shape_(estimate), tile_rows_(tile_rows), byte_limit_(byte_limit) {}

  /// Its size and largest entropy are those of a sample of the rows.
  [[nodiscard]] const Shape& shape() const override { return shape_; }

  void mix(std::span<const double> weights, Mixture& into) override {
    into.mass.assign(shape_.columns, 0);
    for_tiles([&](Channel& tile, Index first, std::size_t count) {
      add_mix(tile, weights.subspan(first, count), into);
    });
    finish(into, 1);
  }

  void score(const Mixture& mixture, std::span<double> into) override {
    for_tiles([&](Channel& tile, Index first, std::size_t count) {
      tile.score(mixture, into.subspan(first, count));
    });
  }

  void score_each(std::span<const Mixture* const> mixtures, std::span<double> into) override {
    for_tiles([&](Channel& tile, Index first, std::size_t count) {
      std::vector<double> scores(mixtures.size() * count);
      tile.score_each(mixtures, scores);
      for (std::size_t k = 0; k < mixtures.size(); ++k)
        std::copy_n(&scores[k * count], count, &into[k * shape_.rows + first]);
    });
  }

  /// A tile's first or last row may pass for a peak, which does no harm.
  Scan scan(const Mixture& mixture, std::span<const double> prices, double level) override {
    Scan all;
    for_tiles([&](Channel& tile, Index first, std::size_t count) {
      const Scan part = tile.scan(mixture, prices.empty() ? prices : prices.subspan(first, count), level);
      all.upper = larger(all.upper, part.upper);
      for (const Peak& peak : part.peaks) all.peaks.push_back({first + peak.row, peak.score});
    });
    return all;
  }

  void ascend(std::span<double> weights, Ascent& ascent, const std::function<bool()>& go_on) override {
    std::vector<RowAscent> states(weights.size());
    std::transform(weights.begin(), weights.end(), states.begin(), RowAscent::of);
    Mixture mixture, next;
    mix(weights, mixture);
    do {
      SweepTotals totals;
      next.mass.assign(shape_.columns, 0);
      for_tiles([&](Channel& tile, Index first, std::size_t count) {
        std::vector<double> values(count);
        tile.score(mixture, values);
        for (std::size_t i = 0; i < count; ++i)
          values[i] = ascent.update(states[first + i], values[i], totals);
        add_mix(tile, values, next);
      });
      ascent.finish_sweep(totals);
      finish(next, totals.next_total);
      std::swap(mixture, next);
    } while (!ascent.finished() && go_on());
    for (std::size_t i = 0; i < states.size(); ++i) weights[i] = std::exp(states[i].scored);
  }

  std::unique_ptr<Channel> select(std::span<const Index> rows) override {
    const RowLoader some = [load = load_,
                            chosen = std::vector(rows.begin(), rows.end())](std::span<const Index> list) {
      std::vector<Index> mapped;
      for (Index k : list) mapped.push_back(chosen[k]);
      return load(mapped);
    };
    Shape estimate = shape_;
    estimate.rows = static_cast<Index>(rows.size());
    estimate.cells = shape_.cells / shape_.rows * estimate.rows;
    estimate.bytes = shape_.bytes / shape_.rows * estimate.rows;
    if (estimate.bytes <= byte_limit_ / 2 || estimate.rows <= tile_rows_) return load_(rows);
    return std::make_unique<TiledChannel>(some, estimate, tile_rows_, byte_limit_);
  }

  std::unique_ptr<Curvature> curvature(const Mixture& /*mixture*/) override { throw std::bad_alloc(); }

  std::vector<double> affinities(std::span<const std::pair<Index, Index>> pairs) override {
    std::vector<double> all;
    const std::size_t at_once = (tile_rows_ + 1) / 2;
    for (std::size_t from = 0; from < pairs.size(); from += at_once) {
      std::vector<Index> rows;
      std::vector<std::pair<Index, Index>> local;
      for (const auto& [a, b] : pairs.subspan(from, smaller(at_once, pairs.size() - from))) {
        local.emplace_back(rows.size(), rows.size() + 1);
        rows.insert(rows.end(), {a, b});
      }
      const std::vector<double> part = load_(rows)->affinities(local);
      all.insert(all.end(), part.begin(), part.end());
    }
    return all;
  }

  void read(Index first, Index count, std::span<double> into) override {
    for (Index done = 0; done < count; done += tile_rows_) {
      const Index now = smaller(tile_rows_, count - done);
      load_(range(first + done, first + done + now))->read(0, now, into.subspan(done * shape_.outputs));
    }
  }

 private:
  template <class Visit>
  void for_tiles(Visit&& visit) {
    for (Index first = 0; first < shape_.rows;) {
      const Index last = smaller(shape_.rows, first + tile_rows_);
      std::unique_ptr<Channel> tile;
      try {
        tile = load_(range(first, last));
      } catch (const std::bad_alloc&) {
        if (tile_rows_ == 1) throw;
        tile_rows_ /= 2;
        continue;
      }
      visit(*tile, first, static_cast<std::size_t>(last - first));
      first = last;
    }
  }

  void add_mix(Channel& tile, std::span<const double> weights, Mixture& total) {
    tile.mix(weights, part_);
    for (Index y = 0; y < shape_.columns; ++y) total.mass[y] += part_.mass[y] - floored(0, y, shape_.outputs);
  }

  void finish(Mixture& mixture, double total) const {
    mixture.log.resize(shape_.columns);
    for (Index y = 0; y < shape_.columns; ++y) {
      mixture.mass[y] = floored(mixture.mass[y] / total, y, shape_.outputs);
      mixture.log[y] = column_sign(y, shape_.outputs) * std::log(mixture.mass[y]);
    }
  }

  RowLoader load_;
  Shape shape_;
  Index tile_rows_, byte_limit_;
  Mixture part_;
};

Shape estimate_shape(Index rows, const RowLoader& load) {
  const Index count = smaller<Index>(rows, std::clamp<Index>(rows / 64, 4, 64));
  std::vector<Index> sample;
  for (Index k = 0; k < count; ++k) sample.push_back((2 * k + 1) * rows / (2 * count));
  Shape shape = load(sample)->shape();
  const double factor = static_cast<double>(rows) / static_cast<double>(count);
  shape.rows = rows;
  shape.band = Shape{}.band;
  shape.cells = static_cast<Index>(static_cast<double>(shape.cells) * factor);
  shape.bytes = static_cast<Index>(static_cast<double>(shape.bytes) * factor);
  return shape;
}

}  // namespace

std::unique_ptr<Channel> open_channel(Index rows, const RowLoader& load, double most_bytes,
                                      const std::function<Index()>& byte_limit, Index tile_bytes) {
  constexpr double kAlwaysFits = 1 << 20;
  if (most_bytes <= kAlwaysFits) return load(range(0, rows));
  // The rest is for the working set and the vectors over rows and columns.
  const Index usable = byte_limit() / 4 * 3;
  Shape estimate = most_bytes <= static_cast<double>(usable) ? Shape{} : estimate_shape(rows, load);
  try {
    if (estimate.bytes <= usable) return load(range(0, rows));
  } catch (const std::bad_alloc&) {
    estimate = estimate_shape(rows, load);
  }
  const Index tile_rows = larger<Index>(1, smaller(tile_bytes, usable / 4) / (estimate.bytes / rows + 1));
  return std::make_unique<TiledChannel>(load, estimate, tile_rows, usable);
}

}  // namespace pirp
