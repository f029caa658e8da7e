#include "host/lowering/jeffreys_program.hpp"

#include <algorithm>
#include <numbers>
#include <numeric>
#include <unordered_map>

#include "common/invariant.hpp"
#include "host/lowering/expressions.hpp"
#include "host/lowering/log_weight.hpp"
#include "host/numerics/polytope.hpp"
#include "host/numerics/sample_points.hpp"
#include "pirp/error.hpp"

namespace pirp::lowering {
namespace {

using namespace model;
using asymptotics::InformationFormula;
using numerics::DiscreteMeasure;
using Part = ValueGraph::Part;

/// With more parameters, the nested bounds of several cuts can be exponentially many.
constexpr int kMostNested = 4;
/// The middle of the domain is no place to start if its log density is this far below that of another point.
/// It then lies where the information is singular, and its value is only rounding.
constexpr double kSingularDrop = 25;

/// Some consecutive columns of the slopes, in row_index() and column_index().
struct Columns {
  Index first, count;
  Expr slope;
};

std::vector<Columns> columns_of(std::span<const Slope> slopes) {
  const auto is_in_one_column = [](const Slope& slope) {
    return slope.component && slope.component->is_constant();
  };
  std::map<Index, Columns> by_first;
  for (const Slope& slope : slopes) {
    const Source& source = *slope.source;
    const bool is_scattered = std::ranges::any_of(slopes, [&](const Slope& other) {
      return other.source->offset == source.offset && !is_in_one_column(other);
    });
    const Index place = is_scattered ? 0 : source.place(slope.component->value(), 0);
    if (place < 0) continue;
    const Index first = source.offset + place;
    by_first.try_emplace(first, Columns{first, is_scattered ? source.rows : 1}).first->second.slope +=
        !is_scattered     ? slope.factor
        : slope.component ? times(equal(*slope.component, column_index()), slope.factor)
                          : slope.factor * slope.across;
  }
  std::vector<Columns> all;
  for (const auto& [first, columns] : by_first) all.push_back(columns);
  return all;
}

/// Stacks the rows of B. Where J is a mean over nuisance parameters, each of their values adds its own rows.
class Rows {
 public:
  Rows(ValueGraph& graph, Expressions& expressions, Index dimension, const DiscreteMeasure& nuisances)
      : graph_(graph), expressions_(expressions), dimension_(dimension), nodes_(nuisances.size()) {
    DataArray table{nodes_, nuisances.points.width + 1};
    for (Index k = 0; k < nuisances.points.width; ++k) {
      for (Index node = 0; node < nodes_; ++node) table.values.push_back(nuisances.points[node][k]);
    }
    for (const double weight : nuisances.weights) table.values.push_back(std::log(weight) / 2);
    nuisances_ = Source::of_data(std::make_shared<const DataArray>(std::move(table)));
  }

  void add(const InformationFormula::Block& block) {
    Expr log_weight = log_of_weight(block.weight);
    std::vector<Columns> all = columns_of(block.slopes);
    const auto differs = [](const Columns& columns) { return columns.slope.uses_index(row_index()); };
    Index count = block.rows;
    if (!log_weight.uses_index(row_index()) && std::ranges::none_of(all, differs))
      log_weight += std::log(static_cast<double>(std::exchange(count, 1))) / 2;

    for (Columns& columns : all)
      slopes_.push_back(part(over_nodes(columns.slope), rows_, count * nodes_, columns.first, columns.count));
    end_rows(count * nodes_, over_nodes(log_weight) + log_weight_of(node_of_row()));
  }

  /// Makes the result NaN where a quadrature rule misses a part of its law, as pirp itself gives none there.
  void refuse_inexact(const Array& mass_errors) {
    const Index count = mass_errors.shape.rows * nodes_;
    const int misses = part(over_nodes(asymptotics::kUsableMassError < mass_errors.element), 0, count).second;
    const int total = graph_.sum({0, count}, misses), undefined = graph_.number(NAN), zero = graph_.number(0);
    int& first = log_weights_[0].second;
    first = graph_.apply(Op::kAdd, first, graph_.apply(Op::kSelect, total, undefined, zero));
  }

  /// The rows are those of formula_information.cpp.
  void add(const MultiNormal& law) {
    const Index count = law.mean.shape.rows;
    const auto as_matrix = [&](const Expr& element) {
      return graph_.assemble({{0, count}, {1, count}}, {part(element, 0, count, 0, count)});
    };
    for (Index k = 0; k < nodes_; ++k) {
      const Expr node = static_cast<double>(k), covariance = at_node(law.covariance.element, node);
      const int lower = graph_.cholesky(as_matrix(covariance));
      std::vector<Part> of_mean;
      for (const auto& [first, width, slope] :
           columns_of(gradient(at_node(law.mean.element, node), kInterestInput, column_index())))
        of_mean.push_back(part(slope, 0, count, first, width));
      if (!of_mean.empty()) {
        const Loops loops = {{0, count}, {1, dimension_}};
        slopes_.push_back({{rows_, 0, loops}, graph_.solve(lower, graph_.assemble(loops, of_mean))});
        end_rows(count, log_weight_of(node));
      }
      const std::map<Index, Expr> of_covariance =
          asymptotics::partial_derivatives(covariance, kInterestInput);
      for (const auto& [column, slope] : of_covariance)
        slopes_.push_back({{rows_, column, {{0, count * count}}}, graph_.whiten(lower, as_matrix(slope))});
      if (!of_covariance.empty()) end_rows(count * count, log_weight_of(node) - std::numbers::ln2 / 2);
    }
  }

  int log_weights() { return graph_.assemble({{0, rows_}}, log_weights_); }
  int slopes() { return graph_.assemble({{0, rows_}, {1, dimension_}}, slopes_); }

 private:
  Part part(Expr formula, Index row, Index rows, Index column = 0, Index columns = 1) {
    FormulaProgram::Region region{row, column};
    for (const FormulaProgram::Loop loop : Loops{{0, rows}, {1, columns}}) {
      if (loop.count > 1) region.loops.push_back(loop);
      if (loop.count == 1) formula = substitute(formula, {{Expr::index(loop.index), 0}});
    }
    return {region, expressions_.value_of(formula, {rows, columns})};
  }

  void end_rows(Index count, const Expr& log_weight) {
    log_weights_.push_back(part(log_weight, rows_, count));
    rows_ += count;
  }

  /// Each row of a formula becomes consecutive rows, one for each node.
  [[nodiscard]] Expr over_nodes(const Expr& formula) const {
    return at_node(substitute(formula, {{row_index(), own_row()}}), node_of_row());
  }
  [[nodiscard]] Expr own_row() const {
    return nodes_ == 1 ? row_index() : floor(row_index() / static_cast<double>(nodes_));
  }
  [[nodiscard]] Expr node_of_row() const {
    return nodes_ == 1 ? 0 : row_index() - static_cast<double>(nodes_) * own_row();
  }

  [[nodiscard]] Expr log_weight_of(const Expr& node) const {
    return Expr::element(nuisances_, node, static_cast<double>(nuisances_->columns - 1));
  }

  /// With data in place of the nuisance parameters.
  [[nodiscard]] Expr at_node(const Expr& formula, const Expr& node) const {
    std::unordered_map<std::uint64_t, Expr> done;
    for (const Expr& e : in_order({&formula, 1}, [](const Expr& e) { return !e.uses(kOtherInput); })) {
      if (!e.uses(kOtherInput)) continue;
      std::vector<Expr> operands;
      for (const Expr& operand : e.operands())
        operands.push_back(operand.uses(kOtherInput) ? done.at(operand.hash()) : operand);
      const bool is_nuisance = e.is(kElement) && e.source()->mask == kOtherInput;
      done[e.hash()] = is_nuisance
                           ? Expr::element(nuisances_, node,
                                           operands[0] + static_cast<double>(e.source()->offset - dimension_))
                           : e.with_operands(operands);
    }
    return formula.uses(kOtherInput) ? done.at(formula.hash()) : formula;
  }

  ValueGraph& graph_;
  Expressions& expressions_;
  Index dimension_, nodes_;
  /// A row for each node: the nuisance parameters, and then half the logarithm of its weight.
  std::shared_ptr<const Source> nuisances_;
  Index rows_ = 0;
  std::vector<Part> log_weights_, slopes_;
};

Point start_of(const asymptotics::Jeffreys& jeffreys) {
  const Domain& domain = jeffreys.instance().domain;
  Point middle, other = numerics::generic_points(domain, 1)[0];
  for (const Axis& axis : domain.axes) {
    middle.push_back(std::isfinite(axis.width()) ? std::midpoint(axis.low, axis.high)
                                                 : std::clamp(0.0, axis.low + 1, axis.high - 1));
  }
  const auto is_well_inside = [&](const PointFunction& cut) { return cut(middle) < -Domain::kCutSlack; };
  if (!std::ranges::all_of(domain.cuts, is_well_inside)) return other;
  const double central = jeffreys.log_density(middle);
  return std::isfinite(central) && !(central < jeffreys.log_density(other) - kSingularDrop) ? middle : other;
}

std::vector<SplineTable::Axis> straight_bounds(const Instance& instance) {
  const std::size_t cuts = instance.domain.cuts.size();
  if (cuts == 0 || (cuts > 1 && instance.dimension > kMostNested)) return {};
  try {
    std::vector<SplineTable::Axis> axes = numerics::nested_bounds(instance.domain);
    for (int k = 0; k < instance.dimension; ++k) axes[k].name = instance.parameters[k].name;
    return axes;
  } catch (const InputError&) {
    return {};  // A curved edge is left to the program's conditions.
  }
}

void add_conditions(const Instance& instance, ValueGraph& graph, Expressions& expressions,
                    FormulaProgram& program) {
  const Array all = Array::of_input(0, {instance.dimension}, kInterestInput, {});
  Substitution as_inputs;
  for (int k = 0; k < instance.dimension && !instance.is_wide(); ++k)
    as_inputs.emplace_back(Expr::variable(k), all.at(k));
  for (const Expr& cut : instance.cuts) {
    const int holds = graph.condition(expressions.value_of(substitute(cut, as_inputs) <= Domain::kCutSlack));
    if (graph[holds].kind != FormulaProgram::Kind::kNumber) program.conditions.push_back(holds);
  }
}

}  // namespace

FormulaProgram jeffreys_program(const asymptotics::Jeffreys& jeffreys) {
  const Instance& instance = jeffreys.instance();
  const std::optional<InformationFormula> formula = asymptotics::information_formula(instance, {});
  invariant(formula && jeffreys.has_formula(), "the prior has a formula");
  FormulaProgram program{.nested_bounds = straight_bounds(instance)};
  const Point start = start_of(jeffreys);
  for (int k = 0; k < instance.dimension; ++k) {
    const FreeParameter& parameter = instance.parameters[k];
    program.parameters.push_back({parameter.name, parameter.low, parameter.high, start[k]});
  }
  ValueGraph graph(program);
  Expressions expressions(graph, instance.spec.data);
  add_conditions(instance, graph, expressions, program);
  Rows rows(graph, expressions, instance.dimension, jeffreys.nuisances());
  for (const InformationFormula::Block& block : formula->blocks) rows.add(block);
  for (const InformationFormula::Normal& normal : formula->normals) rows.add(normal.law);
  for (const Array& errors : formula->mass_errors) rows.refuse_inexact(errors);
  program.log_weights = rows.log_weights();
  program.slopes = rows.slopes();
  return program;
}

}  // namespace pirp::lowering
