#include "host/model/quadrature/steps.hpp"

#include <algorithm>
#include <numeric>

namespace pirp::model {
namespace {

using numerics::Interval;

/// Finding a cell takes two enclosures for each bit of a double.
constexpr std::size_t kEnclosuresPerCell = 256;
/// Each is the end of a panel.
constexpr std::size_t kMostPlacedSteps = 1 << 15;
/// A fifth power of this is still a double.
constexpr double kFarthestStep = 1e60;
/// A stretch narrower than this share of its place is a single point, or rounding beside a step.
constexpr double kLeastCellShare = 1e-13;
/// Doubles that are closer than this may have the same multiple, which would seem to decide a step.
constexpr double kBlurShare = 4 * kEpsilon;
/// Nearer to 0 than this, a square underflows.
constexpr double kLeastCellWidth = 1e-150;

/// Half way through the doubles between two.
double middle_double(double low, double high) {
  if (low < 0 && 0 < high) return 0;
  if (low < 0) return -middle_double(std::abs(high), -low);
  return std::bit_cast<double>(
      std::midpoint(std::bit_cast<std::uint64_t>(low + 0.0), std::bit_cast<std::uint64_t>(high)));
}

class StepFinder {
 public:
  StepFinder(const std::vector<Expr>& functions, const Expr& variable, std::size_t most_cells)
      : functions_(functions),
        variable_(index_of(variable)),
        most_cells_(most_cells),
        at_(kVariables),
        found_(functions.size()) {
    table_.values.resize(functions.size());
  }

  std::optional<StepTable> run(double low, double high) {
    if (!search(low, high)) return {};
    close_stretch(high);
    if (table_.cuts.empty()) return {};
    table_.cuts.erase(table_.cuts.begin());
    return table_;
  }

 private:
  /// Visits the stretches on which the functions are constant, in ascending order. False past a limit.
  bool search(double low, double high) {
    if (++enclosures_ > kEnclosuresPerCell * most_cells_ || table_.cuts.size() > most_cells_) return false;
    if (is_level(low, high)) {
      std::vector<double> values;
      // Where a function is undefined it counts as infinite, which is as invalid but equals itself.
      for (const Interval& range : found_) values.push_back(range.is_empty() ? kInfinity : range.low);
      if (values != stretch_) {
        close_stretch(low);
        stretch_ = std::move(values);
        stretch_start_ = low;
      }
      return true;
    }
    const double middle = middle_double(low, high);
    // Rounding leaves even neighbouring doubles undecided where floor(exp(x)) steps at 0, and there are
    // 10^18.
    const auto is_undecided = [&](double x) {
      return !is_level(x, std::nextafter(x + kBlurShare * std::abs(x), kInfinity));
    };
    const bool is_blurred = enclosures_ > kEnclosuresPerCell * table_.cuts.size() && is_undecided(low) &&
                            is_undecided(middle) && is_undecided(high);
    return is_blurred || is_sliver(low, high, kEpsilon) || (search(low, middle) && search(middle, high));
  }

  /// Leaves the functions' bounds in found_.
  bool is_level(double low, double high) {
    at_[variable_] = {low, high};
    functions_.evaluate<Interval>(at_, found_);
    return std::ranges::all_of(found_,
                               [](const Interval& range) { return range.is_point() || range.is_empty(); });
  }

  static bool is_sliver(double low, double high, double share) {
    return high - low <= std::max(share * std::abs(low), kLeastCellWidth);
  }

  void close_stretch(double end) {
    if (stretch_.empty() || is_sliver(stretch_start_, end, kLeastCellShare) || stretch_ == last_cell_) return;
    table_.cuts.push_back(std::abs(stretch_start_) <= 2 * kLeastCellWidth ? 0 : stretch_start_);
    for (std::size_t i = 0; i < stretch_.size(); ++i) table_.values[i].push_back(stretch_[i]);
    last_cell_ = stretch_;
  }

  Function functions_;
  int variable_;
  std::size_t most_cells_, enclosures_ = 0;
  std::vector<Interval> at_, found_;
  std::vector<double> stretch_, last_cell_;  ///< The functions' values there.
  double stretch_start_ = 0;
  StepTable table_;  ///< Its cuts start with the low end of the first cell.
};

}  // namespace

std::optional<StepTable> tabulate_steps(const std::vector<Expr>& functions, const Expr& variable,
                                        Interval range, std::size_t most_cells) {
  const double low = std::max(range.low, -kFarthestStep), high = std::min(range.high, kFarthestStep);
  return low < high ? StepFinder(functions, variable, most_cells).run(low, high) : std::nullopt;
}

std::optional<std::vector<double>> place_steps(const Expr& steps, const Expr& variable, Interval range) {
  if (steps.uses(~variable.mask())) return {};
  // The ends show at once that a fine rounding has too many.
  const double rise =
      (substitute(steps, {{variable, range.high}}) - substitute(steps, {{variable, range.low}})).value();
  if (steps.is(Op::kFloor) && std::isfinite(rise) && std::abs(rise) > kMostPlacedSteps) return {};
  const std::optional<StepTable> table = tabulate_steps({steps}, variable, range, kMostPlacedSteps);
  return table ? std::optional(table->cuts) : std::nullopt;
}

std::optional<Crossing> crossing(const Expr& function, const Expr& variable, const Expr& level) {
  if (function.same(variable)) return Crossing{level};
  const int side = function[0].uses(variable) ? 0 : 1;
  const Expr other = function.operands().size() == 2 ? function[1 - side] : 0;
  if (other.uses(variable)) return {};
  const auto inside = [&](const Expr& inner_level, bool rises = true) {
    std::optional<Crossing> found = crossing(function[side], variable, inner_level);
    if (found) found->rises = found->rises == rises;
    return found;
  };
  if (function.is(Op::kAdd)) return inside(level - other);
  if (function.is(Op::kSubtract)) return side == 0 ? inside(level + other) : inside(other - level, false);
  if (function.is(Op::kNegate)) return inside(-level, false);
  if (function.is(Op::kLog)) return inside(exp(level));
  if (function.is(Op::kLog1p)) return inside(expm1(level));
  if (function.is(Op::kExp)) return inside(log(max(level, 0)));
  if (function.is(Op::kSqrt)) return inside(square(max(level, 0)));
  if (!std::isnormal(other.value())) return {};
  if (function.is(Op::kMultiply)) return inside(level / other, other.value() > 0);
  return function.is(Op::kDivide) && side == 0 ? inside(level * other, other.value() > 0) : std::nullopt;
}

}  // namespace pirp::model
