#include "solvers/tiled.hpp"

#include <algorithm>
#include <numeric>

#include "solvers/blockwise_hessian.hpp"
#include "solvers/piecewise.hpp"

namespace pirp {
namespace {

/// Loads each tile afresh for each pass. Its size and largest entropy are those of a sample of the rows.
class TiledChannel final : public PiecewiseChannel {
 public:
  TiledChannel(RowLoader load, const Shape& estimate, Index tile_rows, Index byte_limit)
      : PiecewiseChannel(estimate), load_(std::move(load)), tile_rows_(tile_rows), byte_limit_(byte_limit) {}

  std::unique_ptr<Channel> select(std::span<const Index> rows) override {
    Shape estimate = shape();
    estimate.rows = static_cast<Index>(rows.size());
    estimate.cells = shape().cells / shape().rows * estimate.rows;
    estimate.bytes = shape().bytes / shape().rows * estimate.rows;
    if (estimate.bytes <= byte_limit_ / 2 || estimate.rows <= tile_rows_) return load_(rows);
    return std::make_unique<TiledChannel>(loader_of(rows, load_), estimate, tile_rows_, byte_limit_);
  }

  std::unique_ptr<Hessian> hessian(const Mixture& mixture) override {
    return blockwise_hessian(shape(), load_, std::clamp<Index>(tile_rows_ / 2, 1, kMostBlockRows), mixture);
  }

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
      load_(row_range(first + done, first + done + now))->read(0, now, into.subspan(done * shape().outputs));
    }
  }

 private:
  void for_pieces(const Visit& visit) override {
    for (Index first = 0; first < shape().rows;) {
      const Index last = smaller(shape().rows, first + tile_rows_);
      std::unique_ptr<Channel> tile;
      try {
        tile = load_(row_range(first, last));
      } catch (const std::bad_alloc&) {
        if (tile_rows_ == 1) throw;
        tile_rows_ /= 2;
        continue;
      }
      visit(*tile, first, static_cast<std::size_t>(last - first));
      first = last;
    }
  }

  RowLoader load_;
  Index tile_rows_, byte_limit_;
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

/// As many of the first rows as `load` can hold, up to `kept`, and the rest from `overflow`.
std::unique_ptr<Channel> split(Index rows, Index kept, const RowLoader& load, const RowLoader& overflow) {
  std::unique_ptr<Channel> first;
  for (; !first; kept /= 2) {
    try {
      first = load(row_range(0, kept));
    } catch (const std::bad_alloc&) {
      if (kept == 1) throw;
    }
  }
  const Index border = first->shape().rows;
  return joined(std::move(first), overflow(row_range(border, rows)));
}

}  // namespace

std::vector<Index> row_range(Index first, Index last) {
  std::vector<Index> rows(last - first);
  std::iota(rows.begin(), rows.end(), first);
  return rows;
}

RowLoader loader_of(std::span<const Index> chosen, RowLoader load) {
  return [load = std::move(load), chosen = std::make_shared<std::vector<Index>>(
                                      chosen.begin(), chosen.end())](std::span<const Index> list) {
    std::vector<Index> mapped(list.size());
    std::ranges::transform(list, mapped.begin(), [&](Index k) { return (*chosen)[k]; });
    return load(mapped);
  };
}

std::unique_ptr<Channel> tiled(RowLoader load, const Shape& shape, Index tile_rows, Index byte_limit) {
  return std::make_unique<TiledChannel>(std::move(load), shape, tile_rows, byte_limit);
}

std::unique_ptr<Channel> open_channel(Index rows, const RowLoader& load, double most_bytes,
                                      const std::function<Index()>& byte_limit, Index tile_bytes,
                                      const RowLoader& overflow) {
  constexpr double kAlwaysFits = 1 << 20;
  if (most_bytes <= kAlwaysFits) return load(row_range(0, rows));
  // The rest is for the working set and the vectors over columns.
  const Index usable = byte_limit() / 4 * 3;
  Shape estimate = most_bytes <= static_cast<double>(usable) ? Shape{} : estimate_shape(rows, load);
  try {
    if (estimate.bytes <= usable) return load(row_range(0, rows));
  } catch (const std::bad_alloc&) {
    estimate = estimate_shape(rows, load);
  }
  const Index row_bytes = estimate.bytes / rows + 1;
  if (overflow && rows > 1)
    return split(rows, std::clamp<Index>(usable / row_bytes, 1, rows - 1), load, overflow);
  const Index tile_rows = larger<Index>(1, smaller(tile_bytes, usable / 4) / row_bytes);
  return tiled(load, estimate, tile_rows, usable);
}

}  // namespace pirp
