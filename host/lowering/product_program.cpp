// Each block of the prior gives its kernel as one factor, and the mass that depends on its parents as
// another. A function of one position is a table that goes on along its tails. One of several is the formula
// itself, if there is one, and otherwise a table, which then needs finite ranges.
#include "host/lowering/product_program.hpp"

#include <fmt/format.h>

#include <algorithm>

#include "host/lowering/expressions.hpp"
#include "host/lowering/jeffreys_program.hpp"
#include "host/numerics/polytope.hpp"
#include "host/numerics/spline_fit.hpp"
#include "pirp/error.hpp"

namespace pirp::lowering {
namespace {

using namespace asymptotics;
using model::Expr;
using Argument = ProductPrior::Argument;
using PositionFunction = std::function<double(const Point&)>;

/// An end is linear, and a function constant, if that holds to this at probes of these scales.
constexpr double kSameEnd = 1e-9, kSameLogMass = 1e-6, kCheckedScales[] = {1, 3};
/// A table follows a tail so far past its edge, by when any correction has faded. Under a power of the
/// logarithm it goes on to the largest double, and under a faster growth until the log density is this large.
constexpr double kFadingStretch = 12, kLastPosition = 700, kHugeLogDensity = 1e12;

double table_end(const Tail& tail) {
  if (tail.is_explosive())
    return tail.edge + tail.side * std::clamp(std::log(kHugeLogDensity / std::abs(tail.size)) / tail.rate,
                                              1.0, kFadingStretch * 4);
  return tail.log_power != 0 ? tail.side * kLastPosition : tail.edge + tail.side * kFadingStretch;
}

class ProductBuilder {
 public:
  ProductBuilder(const OrderedPrior& prior, int end, const RunContext& context)
      : prior_(prior),
        parameters_(prior.parameters()),
        end_(end),
        context_(context),
        anchor_values_(parameters_.values_at(prior.anchor())),
        probes_(scattered_positions(parameters_, prior.anchor(), kCheckedScales, 3)) {}

  ProductPrior run() {
    for (int k = 0; k < parameters_.size(); ++k) {
      const bool is_kept = k < end_ && !parameters_[k].is_listed();
      places_.push_back(is_kept ? static_cast<int>(product_.axes.size()) : Argument::kConstant);
      if (is_kept) add_axis(k);
    }
    for (const Block& block : prior_.blocks()) {
      if (block.members[0] < end_ && !parameters_[block.members[0]].is_listed()) add_block(block);
    }
    const bool has_conditions = prior_.blocks()[0].members[0] == 0 && !parameters_.conditions().empty();
    if (!stated_.is(0) || has_conditions) add_stated(has_conditions);
    return std::move(product_);
  }

 private:
  void add_axis(int k) {
    const OpenParameter& parameter = parameters_[k];
    SplineTable::Axis axis{parameter.name};
    add_lines(parameter, parameter.ends.low, Op::kMax, axis.lower);
    add_lines(parameter, parameter.ends.high, Op::kMin, axis.upper);
    product_.axes.push_back(std::move(axis));
    product_.start.push_back(anchor_values_[k]);
  }

  void add_lines(const OpenParameter& parameter, const Expr& end, Op tightest,
                 std::vector<SplineTable::Line>& into) const {
    if (end.is(tightest)) {
      for (const Expr& part : end.operands()) add_lines(parameter, part, tightest, into);
      return;
    }
    if (end.is_constant()) {
      if (std::isfinite(end.value())) into.push_back({end.value()});
      return;
    }
    const model::Function function(end);
    Point unit(parameters_.size());
    SplineTable::Line& line = into.emplace_back(1 + product_.axes.size(), 0.0);
    line[0] = function(unit);
    for (const int parent : parameter.parents) {
      unit[parent] = 1;
      line[1 + place_of(parent, parameter)] = function(unit) - line[0];
      unit[parent] = 0;
    }
    for (const Point& probe : probes_) {
      const Point values = parameters_.values_at(probe);
      double linear = line[0];
      for (const int parent : parameter.parents) linear += line[1 + places_[parent]] * values[parent];
      if (!(std::abs(function(values) - linear) <= kSameEnd * (1 + std::abs(linear))))
        throw InputError(
            fmt::format("an end of the range of {} is not linear in the other parameters", parameter.name));
    }
  }

  [[nodiscard]] int place_of(int k, const OpenParameter& user) const {
    if (places_[k] != Argument::kConstant) return places_[k];
    throw InputError(fmt::format("the prior of {} depends on {}, which takes only listed values", user.name,
                                 parameters_[k].name));
  }

  [[nodiscard]] std::vector<Argument> standardized(const std::vector<int>& chosen, const Block& user) const {
    std::vector<Argument> arguments;
    arguments.reserve(chosen.size());
    for (const int k : chosen)
      arguments.push_back({place_of(k, parameters_[user.members[0]]), parameters_[k].moves()});
    return arguments;
  }

  [[nodiscard]] FormulaProgram::Parameter formula_parameter(int k) const {
    const OpenParameter& parameter = parameters_[k];
    const OpenRange range = parameter.moves() ? OpenRange{} : parameter.standard;
    return {parameter.name, range.low, range.high, anchor_values_[k]};
  }

  void add_block(const Block& block) {
    const OpenParameter& first = parameters_[block.members[0]];
    const bool is_alone = block.members.size() == 1 && block.parents.empty();
    const bool is_cut = block.members[0] < parameters_.dimension() && !parameters_.conditions().empty();
    if (first.law) {
      stated_ += first.log_prior();
    } else if (block.is_flat) {
      divide_by_widths(block);
    } else if (is_alone && !is_cut) {
      try {
        add_line(block, block.members[0], *prior_.line(block.members[0], prior_.anchor()), false);
        divide_by_widths(block);
      } catch (const std::runtime_error&) {
        if (!add_formulas(block)) throw;
      }
    } else if (!add_formulas(block)) {
      add_kernel_table(block);
    }
    add_mass(block);
  }

  void divide_by_widths(const Block& block) {
    for (const int k : block.members) {
      if (parameters_[k].moves() && parameters_[k].standard.is_bounded())
        product_.shares.push_back(places_[k]);
    }
  }

  /// A kernel is a density of the position, and a mass that divides is none.
  void add_line(const Block& block, int k, const LineDensity& line, bool divides) {
    const OpenParameter& parameter = parameters_[k];
    for (const int side : {-1, 1}) {
      if (!line.tail(side).is_settled && line.tail(side).is_integrable != true)
        throw InputError(
            fmt::format("the density cannot be continued to the ends of the range of {}", parameter.name));
    }
    const auto log_density = [&](double z) {
      return line.log_at(z) - (divides ? 0 : parameter.standard.log_slope(z));
    };
    std::vector<double> knots = line.setting().edges;
    knots.insert(knots.end(), {line.tail(-1).edge, line.tail(1).edge, line.setting().start});
    const OpenRange span{table_end(line.tail(-1)), table_end(line.tail(1))};
    product_.factors.push_back(
        {fit_line_spline(parameter.name, parameter.standard, span, knots, log_density, context_),
         standardized({k}, block), divides});
  }

  void add_table(const Block& block, const std::vector<int>& chosen, const PositionFunction& function,
                 bool divides) {
    Domain box;
    std::vector<std::string> names;
    for (const int k : chosen) {
      const OpenRange& range = parameters_[k].standard;
      if (!range.is_bounded()) {
        throw InputError(
            fmt::format("the prior of {} has no formula, and ties several parameters, so a table of it "
                        "needs a finite range for {}",
                        parameters_[block.members[0]].name, parameters_[k].name));
      }
      box.axes.push_back({range.low, range.high});
      names.push_back(parameters_[k].name);
    }
    const double shift = function(prior_.anchor());
    const auto density = [&](const Table& points) {
      std::vector<double> values;
      Point positions = prior_.anchor();
      for (Index i = 0; i < points.size(); ++i) {
        for (int d = 0; d < points.width; ++d)
          positions[chosen[d]] = parameters_[chosen[d]].standard.position(points[i][d]);
        values.push_back(std::exp(function(positions) - shift));
      }
      return values;
    };
    product_.factors.push_back(
        {fit_spline(names, box, density, context_), standardized(chosen, block), divides});
    product_.log_constant += divides ? -shift : shift;
  }

  void add_kernel_table(const Block& block) {
    const auto log_kernel = [&](const Point& positions) {
      double found = prior_.log_kernel(block, positions);
      for (const int k : block.members) found -= parameters_[k].standard.log_slope(positions[k]);
      return found;
    };
    std::vector<int> chosen = block.parents;
    chosen.insert(chosen.end(), block.members.begin(), block.members.end());
    add_table(block, chosen, log_kernel, false);
    divide_by_widths(block);
  }

  /// Where a parameter's own density has plunged, what depends on it is no longer to be trusted.
  [[nodiscard]] LineSetting setting_for_mass(int k) const {
    LineSetting setting = prior_.line_setting(k, true);
    setting.depth = kDeepestFall;
    setting.valley_widths = 0;
    const Block& own = prior_.block_of(k);
    if (own.members.size() > 1 || !own.parents.empty() || own.averaged.empty()) return setting;
    for (const int side : {-1, 1}) {
      const Tail& tail = prior_.line(k, prior_.anchor())->tail(side);
      if (tail.is_explosive()) setting.reach[side < 0 ? 0 : 1] = tail.edge;
    }
    return setting;
  }

  void add_mass(const Block& block) {
    const PositionFunction log_mass = [&](const Point& positions) {
      return prior_.log_mass(block, positions);
    };
    const double at_anchor = log_mass(prior_.anchor());
    if (block.parents.empty() || parameters_[block.members[0]].has_whole_law) {
      product_.log_constant -= at_anchor;
      return;
    }
    const int k = block.parents[0];
    if (block.parents.size() == 1 && !parameters_[k].is_listed()) {
      const LineFunction along = [&, point = prior_.anchor()](double position) mutable {
        point[k] = position;
        return log_mass(point);
      };
      const LineDensity line([&](double position) { return value_or_nan(along, position); },
                             setting_for_mass(k));
      return add_line(block, k, line, true);
    }
    const auto is_same = [&](const Point& probe) {
      return std::abs(log_mass(probe) - at_anchor) < kSameLogMass;
    };
    if (!std::ranges::all_of(probes_, is_same)) return add_table(block, block.parents, log_mass, true);
    product_.log_constant -= at_anchor;
  }

  /// h_j as the determinant over the groups from j on, divided by that over the later ones. False if the
  /// information has no formula, or the kernel is more than that.
  bool add_formulas(const Block& block) {
    const std::optional<PrintableInformation> printable =
        block.averaged.empty() ? prior_.information()->printable(anchor_values_) : std::nullopt;
    if (!printable) return false;
    const int group = parameters_[block.members[0]].group, unknowns = printable->instance->dimension;
    const auto is_argument = [&](int k) {
      return std::ranges::binary_search(block.members, k) || std::ranges::binary_search(block.parents, k);
    };
    if (std::ranges::any_of(block.parents,
                            [&](int k) { return parameters_[k].group == OpenParameter::kKnown; }))
      return false;
    std::vector<FormulaProgram::Parameter> declared;
    std::vector<Argument> arguments;
    Index from_group = 0, later = 0;
    for (int column = 0; column < unknowns; ++column) {
      const int k = printable->order[column];
      // What is held at the anchor must be a constant, and the groups must be whole columns at the start.
      if (!is_argument(k) && parameters_[k].moves()) return false;
      if (parameters_[k].group >= group && from_group++ != column) return false;
      if (parameters_[k].group > group && later++ != column) return false;
      declared.push_back(formula_parameter(k));
      arguments.push_back(is_argument(k) ? Argument{places_[k]} : Argument{.constant = anchor_values_[k]});
    }
    product_.factors.push_back({information_program(*printable, declared, from_group), arguments});
    if (later > 0)
      product_.factors.push_back({information_program(*printable, declared, later), arguments, true});
    return true;
  }

  /// One row with a slope of 1 has its own log weight for half its log determinant.
  void add_stated(bool has_conditions) {
    FormulaProgram program;
    std::vector<Argument> arguments;
    for (int k = 0; k < end_; ++k) {
      program.parameters.push_back(formula_parameter(k));
      arguments.push_back({places_[k], false, anchor_values_[k]});
    }
    ValueGraph graph(program);
    Expressions expressions(graph, parameters_.spec().data);
    for (const Expr& holds : has_conditions ? parameters_.conditions() : std::vector<Expr>())
      program.conditions.push_back(graph.condition(expressions.value_of(holds)));
    program.log_weights = graph.assemble({{0, 1}}, {{{}, expressions.value_of(stated_)}});
    program.slopes = graph.assemble({{0, 1}, {1, 1}}, {{{}, graph.number(1)}});
    product_.factors.push_back({std::move(program), arguments});
  }

  const OrderedPrior& prior_;
  const OpenParameters& parameters_;
  int end_;
  const RunContext& context_;
  Point anchor_values_;
  std::vector<Point> probes_;
  std::vector<int> places_;  ///< Of each parameter among the product's.
  Expr stated_;              ///< The sum of the stated log densities.
  ProductPrior product_;
};

}  // namespace

ProductPrior product_program(const OrderedPrior& prior, int end, const RunContext& context) {
  try {
    return ProductBuilder(prior, end, context).run();
  } catch (const NotComputable& error) {
    throw InputError(error.what());
  }
}

}  // namespace pirp::lowering
