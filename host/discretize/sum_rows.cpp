#include "host/discretize/sum_rows.hpp"

#include <algorithm>
#include <numeric>

#include "host/discretize/assemble.hpp"

namespace pirp::model {
namespace {

struct SparseRows {
  std::vector<double> values;
  std::vector<Index> starts{0}, columns;
};

/// An uploaded channel, with the numbers that it may go on reading.
class OwningChannel final : public Channel {
 public:
  OwningChannel(std::shared_ptr<const SparseRows> numbers, std::unique_ptr<Channel> inner)
      : numbers_(std::move(numbers)), inner_(std::move(inner)) {}

  [[nodiscard]] const Shape& shape() const override { return inner_->shape(); }
  void mix(std::span<const double> weights, Mixture& into) override { inner_->mix(weights, into); }
  void score(const Mixture& mixture, std::span<double> into) override { inner_->score(mixture, into); }
  void score_each(std::span<const Mixture* const> mixtures, std::span<double> into) override {
    inner_->score_each(mixtures, into);
  }
  Scan scan(const Mixture& mixture, std::span<const double> prices, double level) override {
    return inner_->scan(mixture, prices, level);
  }
  void ascend(std::span<double> weights, Ascent& ascent, const std::function<bool()>& go_on) override {
    inner_->ascend(weights, ascent, go_on);
  }
  std::unique_ptr<Channel> select(std::span<const Index> rows) override {
    return std::make_unique<OwningChannel>(numbers_, inner_->select(rows));
  }
  std::unique_ptr<Hessian> hessian(const Mixture& mixture) override { return inner_->hessian(mixture); }
  std::unique_ptr<Hessian> rough_hessian(const Mixture& mixture, double negligible) override {
    return inner_->rough_hessian(mixture, negligible);
  }
  std::unique_ptr<HessianOperator> hessian_operator(const Mixture& mixture) override {
    return inner_->hessian_operator(mixture);
  }
  std::vector<double> affinities(std::span<const std::pair<Index, Index>> pairs) override {
    return inner_->affinities(pairs);
  }
  void read(Index first, Index count, std::span<double> into) override { inner_->read(first, count, into); }

 private:
  std::shared_ptr<const SparseRows> numbers_;
  std::unique_ptr<Channel> inner_;
};

}  // namespace

SumRows::SumRows(std::vector<LatticeAxis> axes, SumProgram program, Index blocks, Index terms)
    : axes_(std::move(axes)), program_(std::move(program)), blocks_(blocks), terms_(terms) {
  axes_.insert(axes_.begin(), SumProgram::kMaxComponents - axes_.size(), LatticeAxis{});
  for (const LatticeAxis& axis : axes_) {
    refuse_wide(static_cast<double>(blocks * block_columns_) * static_cast<double>(axis.size()));
    block_columns_ *= axis.size();
    if (axis.role == Role::kTarget) group_columns_ *= axis.size();
  }
  for (Index column = 0; column < blocks * block_columns_; ++column)
    groups_.push_back(static_cast<std::int32_t>(column / group_columns_));
}

Table SumRows::group_values() const {
  Table table{SumProgram::kMaxComponents};
  for (Index column = 0; column < block_columns_; column += group_columns_) {
    Index stride = block_columns_;
    for (const LatticeAxis& axis : axes_) {
      const auto cell = static_cast<double>(axis.first + column / (stride /= axis.size()) % axis.size());
      table.values.push_back(axis.role == Role::kAveraged ? axis.origin + cell * axis.step : 0);
    }
  }
  return table;
}

void SumRows::unwrap(const double* masses, const double* periodic, double weight, Cells& cells) const {
  constexpr int kAxes = SumProgram::kMaxComponents;
  Index from[kAxes], to[kAxes];
  for (int j = 0; j < kAxes; ++j) {
    double mean = 0;
    for (std::size_t part = 0; part < program_.counts.size(); ++part) {
      const double* steps = &program_.steps[part * program_.nodes * kAxes + j];
      for (Index k = 0; k < program_.nodes; ++k) mean += program_.counts[part] * masses[k] * steps[k * kAxes];
    }
    const auto start = static_cast<Index>(std::ceil(mean - axes_[j].below));
    from[j] = std::max(start, axes_[j].first);
    to[j] = std::min(start + axes_[j].window - 1, axes_[j].last);
  }
  // Rounding in the transform is raised to the power of the number of draws. The inverse adds a few of its
  // own.
  constexpr double kRoundingsOfInverse = 8;
  const double draws = std::accumulate(program_.counts.begin(), program_.counts.end(), 0.0);
  const double noise =
      *std::max_element(periodic, periodic + program_.cells()) * kEpsilon * (kRoundingsOfInverse + draws);
  const auto wrapped = [&](int j, Index cell) {
    return (cell % axes_[j].window + axes_[j].window) % axes_[j].window;
  };
  for (Index a = from[0]; a <= to[0]; ++a) {
    for (Index b = from[1]; b <= to[1]; ++b) {
      const double* line = periodic + (wrapped(0, a) * axes_[1].window + wrapped(1, b)) * axes_[2].window;
      const Index column =
          ((a - axes_[0].first) * axes_[1].size() + b - axes_[1].first) * axes_[2].size() - axes_[2].first;
      for (Index c = from[2], at = wrapped(2, c); c <= to[2];
           ++c, at = at + 1 == axes_[2].window ? 0 : at + 1) {
        if (line[at] > noise) cells.emplace_back(column + c, weight * line[at]);
      }
    }
  }
}

std::unique_ptr<Channel> SumRows::operator()(Backend& backend, Channel& draws) const {
  constexpr Index kTileDoubles = 1 << 21;
  // A rarer condition leaves only the transform's rounding.
  constexpr double kRarest = 1e-8;
  const Index count = draws.shape().rows, laws = blocks_ * terms_, nodes = program_.nodes;
  const Index tile = std::max<Index>(1, kTileDoubles / (laws * std::max(nodes, program_.cells())));
  const auto rows = std::make_shared<SparseRows>();
  std::vector<double> masses, periodic, weights;
  Cells cells;
  for (Index first = 0; first < count; first += tile) {
    const Index size = std::min(tile, count - first);
    masses.resize(size * laws * nodes);
    periodic.resize(size * laws * program_.cells());
    draws.read(first, size, masses);
    weights.clear();
    for (auto law = masses.begin(); law != masses.end(); law += nodes) {
      const double weight = weights.emplace_back(std::accumulate(law, law + nodes, 0.0));
      if (weight > 0) std::for_each(law, law + nodes, [&](double& mass) { mass /= weight; });
    }
    backend.convolve(program_, masses, periodic);
    for (Index block = 0; block < size * blocks_; ++block) {
      cells.clear();
      double weight = 0, found = 0;
      for (Index law = block * terms_; law < (block + 1) * terms_; ++law) {
        weight += weights[law];
        if (weights[law] > 0)
          unwrap(&masses[law * nodes], &periodic[law * program_.cells()], weights[law], cells);
      }
      if (terms_ > 1) std::ranges::sort(cells);
      for (const auto& cell : cells) found += cell.second;
      if (!(found >= kRarest * weight)) throw RareCondition(first + block / blocks_);
      for (std::size_t i = 0; i < cells.size(); ++i) {
        if (i == 0 || cells[i].first != cells[i - 1].first) {
          rows->columns.push_back(block % blocks_ * block_columns_ + cells[i].first);
          rows->values.push_back(0);
        }
        rows->values.back() += cells[i].second * (weight / found);
      }
      if ((block + 1) % blocks_ == 0) rows->starts.push_back(std::ssize(rows->values));
    }
  }
  const MatrixView matrix{count, columns(), rows->values.data(), rows->starts.data(), rows->columns.data()};
  return std::make_unique<OwningChannel>(
      rows, backend.upload(matrix, groups_.back() == 0 ? Groups{} : groups_, {}));
}

}  // namespace pirp::model
