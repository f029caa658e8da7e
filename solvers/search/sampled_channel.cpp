// Sampled columns as a Channel. Those of T and S are its outputs. Those of S alone count with a minus sign,
// and so take the place of its groups.
#include <Eigen/Core>
#include <numeric>

#include "host/numerics/matrices.hpp"
#include "solvers/search/sampled_columns.hpp"

namespace pirp::search {
namespace {

using Part = SampledColumns::Part;
using RowMajor = Eigen::Matrix<double, Eigen::Dynamic, Eigen::Dynamic, Eigen::RowMajor>;

class DenseHessian final : public Hessian {
 public:
  explicit DenseHessian(BandMatrix entries) : entries_(std::move(entries)) {}

  bool factor(std::span<const double> shift) override {
    const int size = entries_.size;
    Table shifted{size, {entries_.data.begin(), entries_.data.begin() + Index{size} * size}};
    for (int i = 0; i < size; ++i) shifted[i][i] += shift[i];
    std::optional<Table> lower = numerics::cholesky(std::move(shifted));
    if (lower) factor_ = std::move(*lower);
    return lower.has_value();
  }
  void solve(std::span<double> sides) override { numerics::solve_factored(factor_, sides); }
  void diagonal(std::span<double> into) override {
    for (int i = 0; i < entries_.size; ++i) into[i] = entries_.at(i, i);
  }
  const BandMatrix& entries() override { return entries_; }

 private:
  BandMatrix entries_;
  Table factor_;
};

class SampledChannel final : public Channel {
 public:
  SampledChannel(std::span<Part> parts, Table points, Neighbourhood around, Index& passes)
      : parts_(parts), points_(std::move(points)), around_(std::move(around)), passes_(passes) {
    const Index columns = parts[0].sources * parts[0].draws;
    shape_ = {.rows = points_.size(), .outputs = columns, .columns = columns * std::ssize(parts)};
    for (std::size_t part = 0; part < parts.size(); ++part) {
      coefficients_.push_back(parts[part].simulator->coefficients(points_, nullptr));
      const RowSums sums = pass(part, {});
      std::vector<double>& totals = totals_.emplace_back();
      for (Index row = 0; row < shape_.rows; ++row)
        totals.push_back(row_totals(sums, row, rows(part).terms).first);
      shape_.cells += std::ssize(around_.patterns[part].rows) * parts[part].draws;
    }
    shape_.largest_entropy = kLargestRounding / kEpsilon;
  }

  [[nodiscard]] const Shape& shape() const override { return shape_; }

  void mix(std::span<const double> weights, Mixture& into) override {
    into.mass.resize(shape_.columns);
    into.log.resize(shape_.columns);
    for (std::size_t part = 0; part < parts_.size(); ++part) {
      std::vector<double> masses(weights.size());
      std::ranges::transform(weights, totals_[part], masses.begin(), std::divides());
      pass(part, masses);
      parts_[part].data->get_log_mixture(std::span(into.log).subspan(part * shape_.outputs, shape_.outputs));
    }
    for (Index column = 0; column < shape_.columns; ++column) {
      into.mass[column] = floored(std::exp(into.log[column]), column, shape_.outputs);
      into.log[column] = column_sign(column, shape_.outputs) * std::log(into.mass[column]);
    }
  }

  void score(const Mixture& mixture, std::span<double> into) override {
    std::ranges::fill(into, 0);
    for (std::size_t part = 0; part < parts_.size(); ++part) {
      const double sign = parts_[part].simulator->sign;
      std::vector<double> logs(shape_.outputs);
      for (Index column = 0; column < shape_.outputs; ++column)
        logs[column] = sign * mixture.log[part * shape_.outputs + column];
      parts_[part].data->set_log_mixture(logs);
      const RowSums sums = pass(part, {});
      for (Index row = 0; row < shape_.rows; ++row) {
        const auto [total, surprise] = row_totals(sums, row, rows(part).terms);
        into[row] += sign * (surprise / total - std::log(total));
      }
    }
  }

  void score_each(std::span<const Mixture* const> mixtures, std::span<double> into) override {
    for (std::size_t k = 0; k < mixtures.size(); ++k)
      score(*mixtures[k], into.subspan(k * shape_.rows, shape_.rows));
  }

  Scan scan(const Mixture& mixture, std::span<const double> prices, double level) override {
    std::vector<double> scores(shape_.rows);
    score(mixture, scores);
    return Scan::of(scores, prices, level);
  }

  void ascend(std::span<double> weights, Ascent& ascent, const std::function<bool()>& go_on) override {
    std::vector<RowAscent> states(weights.size());
    std::ranges::transform(weights, states.begin(), RowAscent::of);
    std::vector<double> scores(weights.size());
    Mixture mixture;
    do {
      for (Index row = 0; row < shape_.rows; ++row)
        weights[row] = std::exp(states[row].next - ascent.log_total);
      mix(weights, mixture);
      score(mixture, scores);
      SweepTotals totals;
      for (Index row = 0; row < shape_.rows; ++row)
        std::ignore = ascent.update(states[row], scores[row], totals);
      ascent.finish_sweep(totals);
    } while (!ascent.finished() && go_on());
  }

  std::unique_ptr<Channel> select(std::span<const Index> rows) override {
    Table some{points_.width};
    for (const Index row : rows) some.push_back(points_[row]);
    return std::make_unique<SampledChannel>(parts_, std::move(some), around_.of_rows(rows), passes_);
  }

  std::unique_ptr<Hessian> hessian(const Mixture& mixture) override {
    const auto size = static_cast<int>(shape_.rows);
    BandMatrix entries(size, size);
    RowMajor products;
    for (std::size_t part = 0; part < parts_.size(); ++part) {
      for_cells(part, [&](std::span<const std::int32_t> rows, Index first, RowMajor& cells) {
        const Eigen::Map<const Eigen::ArrayXd> masses(&mixture.mass[part * shape_.outputs + first],
                                                      cells.cols());
        cells.array().rowwise() *= masses.rsqrt().transpose().eval();
        products.setZero(cells.rows(), cells.rows());
        products.selfadjointView<Eigen::Lower>().rankUpdate(cells, parts_[part].simulator->sign);
        for (Index i = 0; i < cells.rows(); ++i) {
          for (Index j = 0; j <= i; ++j) entries.view().row(rows[i])[rows[j]] += products(i, j);
        }
      });
    }
    return std::make_unique<DenseHessian>(std::move(entries));
  }

  std::vector<double> affinities(std::span<const std::pair<Index, Index>> pairs) override {
    std::vector<double> sums(pairs.size());
    for_cells(0, [&](std::span<const std::int32_t> rows, Index, const RowMajor& cells) {
      for (std::size_t k = 0; k < pairs.size(); ++k) {
        const auto one = std::ranges::find(rows, pairs[k].first),
                   other = std::ranges::find(rows, pairs[k].second);
        if (one == rows.end() || other == rows.end()) continue;
        sums[k] +=
            cells.row(one - rows.begin()).cwiseProduct(cells.row(other - rows.begin())).cwiseSqrt().sum();
      }
    });
    return sums;
  }

  void read(Index first, Index count, std::span<double> into) override {
    std::vector<Index> wanted(count);
    std::iota(wanted.begin(), wanted.end(), first);
    std::ranges::fill(into.first(count * shape_.outputs), 0);
    const std::unique_ptr<Channel> some = select(wanted);
    static_cast<SampledChannel&>(*some).for_cells(
        0, [&](std::span<const std::int32_t> rows, Index column, const RowMajor& cells) {
          for (Index i = 0; i < cells.rows(); ++i)
            std::copy_n(&cells(i, 0), cells.cols(), &into[rows[i] * shape_.outputs + column]);
        });
  }

 private:
  /// R is right to some tens of times this, as the back ends' exponentials are.
  static constexpr double kLargestRounding = 1e-9;

  [[nodiscard]] SampledRows rows(std::size_t part) const {
    return {coefficients_[part], parts_[part].simulator->terms, around_.patterns[part]};
  }

  RowSums pass(std::size_t part, std::span<const double> masses) {
    ++passes_;
    return parts_[part].data->score(rows(part), masses, false);
  }

  /// Shows the cells of each source's columns, with their rows and the first of those columns.
  template <class Visit>
  void for_cells(std::size_t part, Visit&& visit) {
    RowMajor cells;
    for (Index source = 0; source < parts_[part].sources; ++source) {
      const std::span<const std::int32_t> present = around_.patterns[part][source];
      if (present.empty()) continue;
      cells.resize(std::ssize(present), parts_[part].draws);
      parts_[part].data->read(rows(part), source, source + 1,
                              {cells.data(), static_cast<std::size_t>(cells.size())});
      cells = cells.array().max(-kLargestLogRatio).min(kLargestLogRatio).exp();
      for (Index i = 0; i < cells.rows(); ++i) cells.row(i) /= totals_[part][present[i]];
      visit(present, source * parts_[part].draws, cells);
    }
  }

  std::span<Part> parts_;
  Table points_;
  Neighbourhood around_;
  Index& passes_;
  Shape shape_;
  std::vector<Table> coefficients_;
  std::vector<std::vector<double>> totals_;
};

}  // namespace

std::unique_ptr<Channel> SampledColumns::channel(const Table& points, const Neighbourhood& around) {
  return std::make_unique<SampledChannel>(parts_, points, around, passes_);
}

}  // namespace pirp::search
