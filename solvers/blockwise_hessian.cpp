#include "solvers/blockwise_hessian.hpp"

#include "common/team.hpp"

namespace pirp {
namespace {

/// Rows `first` to `last`, and the span of the outputs that they reach.
struct Block {
  int first, last;
  Index low = 0, high = 0;

  [[nodiscard]] bool meets(const Block& other) const { return low < other.high && other.low < high; }
};

std::vector<Block> blocks_of(const Shape& shape, const RowLoader& load, Index block_rows) {
  std::vector<Block> blocks;
  Mixture mixture;
  for (Index first = 0; first < shape.rows; first += block_rows) {
    const Index last = smaller(shape.rows, first + block_rows);
    Block& block =
        blocks.emplace_back(Block{static_cast<int>(first), static_cast<int>(last), 0, shape.outputs});
    if (shape.columns > shape.outputs) continue;  // Groups tie all rows together.
    load(row_range(first, last))->mix(std::vector<double>(last - first, 1), mixture);
    const auto is_empty = [&](Index y) { return mixture.mass[y] == floored(0, y, shape.outputs); };
    while (is_empty(block.low)) ++block.low;
    while (is_empty(block.high - 1)) --block.high;
  }
  return blocks;
}

using Pairs = std::vector<std::pair<Block, Block>>;

/// The earlier of each pair comes first. A pair also stands for each of its blocks with itself.
Pairs meeting_pairs(const std::vector<Block>& blocks) {
  Pairs pairs;
  for (const Block& later : blocks) {
    const std::size_t pairs_before = pairs.size();
    for (const Block* earlier = blocks.data(); earlier != &later; ++earlier) {
      if (earlier->meets(later)) pairs.emplace_back(*earlier, later);
    }
    if (pairs.size() == pairs_before) pairs.emplace_back(later, later);
  }
  return pairs;
}

int band_of(const Pairs& pairs) {
  int width = 1;
  for (const auto& [earlier, later] : pairs) width = larger(width, later.last - 1 - earlier.first);
  return width;
}

class BandHessian final : public Hessian {
 public:
  explicit BandHessian(BandMatrix entries) : entries_(std::move(entries)) {}

  bool factor(std::span<const double> shift) override {
    factor_ = entries_;
    for (int i = 0; i < factor_.size; ++i) factor_.view().row(i)[i] += shift[i];
    return pirp::factor(SerialTeam{}, factor_.view());
  }
  void solve(std::span<double> sides) override {
    for (std::size_t at = 0; at < sides.size(); at += factor_.size)
      substitute(SerialTeam{}, factor_.view(), &sides[at]);
  }
  void diagonal(std::span<double> into) override {
    for (int i = 0; i < entries_.size; ++i) into[i] = entries_.at(i, i);
  }
  const BandMatrix& entries() override { return entries_; }

 private:
  BandMatrix entries_, factor_;
};

}  // namespace

Index blockwise_band(const Shape& shape, const RowLoader& load, Index block_rows) {
  return band_of(meeting_pairs(blocks_of(shape, load, block_rows)));
}

std::unique_ptr<Hessian> blockwise_hessian(const Shape& shape, const RowLoader& load, Index block_rows,
                                           const Mixture& mixture) {
  const Pairs pairs = meeting_pairs(blocks_of(shape, load, block_rows));
  BandMatrix k(static_cast<int>(shape.rows), band_of(pairs));
  for (const auto& [earlier, later] : pairs) {
    std::vector<Index> rows = row_range(earlier.first, earlier.last);
    for (Index row = larger(earlier.last, later.first); row < later.last; ++row) rows.push_back(row);
    const std::unique_ptr<Channel> both = load(rows);
    const std::unique_ptr<Hessian> part = both->hessian(mixture);
    const BandMatrix& entries = part->entries();
    for (int i = 0; i < entries.size; ++i) {
      for (int j = 0; j <= i; ++j) k.view().row(static_cast<int>(rows[i]))[rows[j]] = entries.at(i, j);
    }
  }
  return std::make_unique<BandHessian>(std::move(k));
}

}  // namespace pirp
