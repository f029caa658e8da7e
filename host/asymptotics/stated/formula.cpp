#include "host/asymptotics/stated/formula.hpp"

#include <fmt/format.h>

#include <algorithm>

#include "host/asymptotics/assumptions.hpp"
#include "host/asymptotics/stated/directions.hpp"
#include "host/asymptotics/stated/rule_formula.hpp"
#include "host/numerics/qr.hpp"
#include "host/numerics/vectors.hpp"
#include "pirp/error.hpp"

namespace pirp::asymptotics {

using namespace model;

namespace {

/// A column takes part in a combination if it gives over this share of it.
constexpr double kPartOfCombination = 1e-6;
constexpr std::size_t kMostNamed = 8;
/// A rule is tried at so many points, or at fewer where its work, in operations, is near the limit.
constexpr Index kRuleProbes = 40, kLeastRuleProbes = 3;
constexpr double kMostRuleWork = 2e10;
/// It may miss this much of the mass there, which leaves room for the points between.
constexpr double kRuleError = 1e-10;
constexpr int kFinestRule = 7;
/// Any curve has levelled off here, and its square is still a double.
constexpr double kHuge = 1e100;

/// Everything that a block's rows are made of.
std::vector<Expr*> parts_of(InformationFormula::Block& block) {
  std::vector<Expr*> parts = {&block.weight};
  for (Slope& slope : block.slopes) {
    parts.insert(parts.end(), {&slope.factor, slope.component ? &*slope.component : &slope.across});
  }
  return parts;
}

/// The sum of all that each row is made of, which is finite if they all are.
std::vector<double> row_totals(const InformationFormula::Block& block, std::span<const double> parameters) {
  std::vector<Array> arrays;
  for (const Slope& slope : block.slopes) {
    arrays.push_back({block.weight * slope.factor, {block.rows}});
    if (!slope.component) arrays.push_back({slope.across, {block.rows, slope.source->rows}});
  }
  ArrayFunction function(arrays);
  const ArrayView* view = function(parameters).data();
  std::vector<double> totals(block.rows);
  for (const Array& array : arrays) {
    for (Index column = 0; column < larger(array.shape.columns, Index{1}); ++column) {
      for (Index row = 0; row < block.rows; ++row) totals[row] += (*view)(row, column);
    }
    ++view;
  }
  return totals;
}

/// A row whose law no parameter moves, such as that of a dose of 0, adds nothing. But its law often is
/// degenerate, and its formula 0 / 0.
void drop_idle_rows(const std::vector<Expr>& arguments, const Table& probes,
                    InformationFormula::Block& block) {
  const std::vector<double> sizes = row_totals(block, probes[0]);
  if (std::ranges::all_of(sizes, [](double value) { return std::isfinite(value); })) return;

  std::vector<bool> moves(block.rows);
  for (const Expr& argument : arguments) {
    const std::vector<double> first = values_of({argument, {block.rows}}, probes[0]);
    for (Index probe = 1; probe < probes.size(); ++probe) {
      const std::vector<double> other = values_of({argument, {block.rows}}, probes[probe]);
      for (Index i = 0; i < block.rows; ++i) moves[i] = moves[i] || other[i] != first[i];
    }
  }
  std::vector<double> kept;
  for (Index i = 0; i < block.rows; ++i) {
    if (moves[i] || std::isfinite(sizes[i])) kept.push_back(static_cast<double>(i));
  }
  if (std::ssize(kept) == block.rows) return;
  block.rows = std::ssize(kept);
  for (Expr* part : block.rows > 0 ? parts_of(block) : std::vector<Expr*>())
    *part = substitute(*part, {{row_index(), Array::of_values(kept).element}});
}

/// At a dose of 0, a curve in its logarithm or its inverse has levelled off, but its slope is 0 times
/// infinity. So in the rows where the data take a curve to such an end, a constant stands in for what is
/// infinite.
Law with_constant_ends(const Law& law, Index rows, std::span<const double> parameters) {
  Substitution constants;
  const auto replace = [&](const Expr& part, const Expr& is_at_end, const Expr& constant) {
    if (!part.uses(kAnyInput) || is_at_end.indices() != row_index().indices()) return;
    // Another row may pass through such a place, as (a - x)^1 does, and keeps its slope there.
    std::vector<double> is_taken = values_of({is_at_end, {rows}}, parameters);
    if (std::ranges::count(is_taken, 1) == 0) return;
    const Expr choice = select(Array::of_values(std::move(is_taken)).element, constant, part);
    constants.emplace_back(part, substitute(choice, constants));  // Curves may be nested.
  };
  for (const Expr& node : all_nodes(law.arguments)) {
    if (node.is(Op::kExp) || node.is(Op::kErfc) || node.is(Op::kTanh) || node.is(Op::kAtan))
      replace(node[0], equal(abs(node[0]), kInfinity), select(node[0] < 0, -kHuge, kHuge));
    if (node.is(Op::kPow)) {
      const Expr exponent = node[1] * log(node[0]);
      replace(node, equal(abs(exponent), kInfinity), select(exponent < 0, 0, kHuge));
    }
  }
  return law.with(constants);
}

/// The coarsest rule that holds every row's mass at all the probes.
std::optional<RuleFormula> accurate_rule(const StatedLaw& stated, const Instance& instance, Mask mask) {
  const Table probes = spread_parameters(instance, kRuleProbes);
  for (int level = 0; level <= kFinestRule; ++level) {
    std::optional<RuleFormula> rule = rule_formula(stated, mask, level);
    if (!rule) continue;
    const Array failures{Expr::sum(row_index(), stated.rows(), kRuleError < rule->mass_error)};
    ArrayFunction count_failures({&failures, 1});
    if (count_failures.work() > kMostRuleWork) return {};
    const Index affordable = smaller(
        probes.size(),
        kLeastRuleProbes + static_cast<Index>(kMostRuleWork / kRuleProbes / (1 + count_failures.work())));
    Index passed = 0;
    while (passed < affordable && count_failures(probes[passed])[0](0) == 0) ++passed;
    if (passed == affordable) return rule;
  }
  return {};
}

bool add_law(const StatedLaw& stated, const Instance& instance, const Table& probes,
             InformationFormula& formula) {
  if (const std::optional<MultiNormal>& normal = stated.multi_normal()) {
    formula.normals.push_back({*normal, &stated.source()});
    formula.predictors.insert(formula.predictors.end(), {normal->mean, normal->covariance});
    return true;
  }
  const Law law = stated.outline();
  const Index rows = larger(stated.rows(), Index{1});
  if (stated.width() == 0 && (law.parents() & formula.mask) == 0) return true;
  std::optional<std::vector<Direction>> directions =
      information_directions(with_constant_ends(law, rows, probes[0]), formula.mask);
  std::vector<Expr> arguments = law.arguments;
  if (!directions) {
    const std::optional<RuleFormula> rule = stated.rows() > 0 && stated.width() == 0
                                                ? accurate_rule(stated, instance, formula.mask)
                                                : std::nullopt;
    if (!rule) return false;
    directions = rule->directions;
    arguments = rule->predictors;
    formula.mass_errors.push_back({rule->mass_error, {rows}});
  }
  for (const Direction& direction : *directions) {
    InformationFormula::Block block{rows, direction.weight, {}, &stated.source()};
    for (const auto& [coefficient, predictor] : direction.terms) {
      for (const Slope& slope : gradient(predictor, formula.mask, column_index()))
        block.slopes.emplace_back(slope).factor *= coefficient;
    }
    drop_idle_rows(arguments, probes, block);
    if (block.rows > 0 && !block.slopes.empty()) formula.blocks.push_back(std::move(block));
  }
  for (const Expr& argument : arguments) {
    if (argument.uses(formula.mask))
      formula.predictors.push_back({within_monotone_link(argument, formula.mask), {rows}});
  }
  return true;
}

bool is_constant_slope(const Slope& slope) {
  return !slope.factor.uses(kAnyInput) && !slope.across.uses(kAnyInput);
}

/// The names of the columns before `last` of which it is a combination.
std::vector<std::string> spanning_names(const Table& root, Index last, const Instance& instance) {
  const Table earlier{root.width, {root.values.begin(), root.values.begin() + last * root.width}};
  const std::vector<double> shares = numerics::least_squares(earlier, root[last], kEpsilon);
  std::vector<std::string> names;
  for (Index k = 0; k < last && names.size() <= kMostNamed; ++k) {
    if (std::abs(shares[k]) * numerics::norm(root[k]) > kPartOfCombination * numerics::norm(root[last]))
      names.push_back(names.size() < kMostNamed ? instance.parameters[k].name : "...");
  }
  return names;
}

}  // namespace

bool InformationFormula::is_linear() const {
  return normals.empty() && std::ranges::all_of(predictors, [&](const Array& predictor) {
           return std::ranges::all_of(gradient(predictor.element, mask, column_index()), is_constant_slope);
         });
}

std::optional<InformationFormula> information_formula(const Instance& instance,
                                                      const InformationQuery& query) {
  const Spec& spec = instance.spec;
  if (sees_only_summaries(spec)) return {};
  InformationFormula formula{.copies = query.copies(instance),
                             .mask = query.covers_nuisances ? kAnyInput : kInterestInput};

  const Scope scope = instance.vector_scope();
  const Table probes = generic_parameters(instance);
  const std::vector<const Statistic*> needed = spec.needed(laws_of(spec));
  for (const Statistic* statistic : needed) {
    if (!query.counts(*statistic, spec)) continue;
    if (!states_law(statistic->definition) || !spec.stands_alone(*statistic, needed)) return {};
    if (!add_law(StatedLaw(statistic->definition, scope, statistic->name), instance, probes, formula))
      return {};
  }
  return formula;
}

void refuse_deficient_design(const InformationFormula& formula, const Instance& instance,
                             const RunContext& context) {
  const auto is_vector = [](const InformationFormula::Block& block) { return block.rows > 1; };
  const auto first_vector = std::ranges::find_if(formula.blocks, is_vector);
  if (first_vector == formula.blocks.end() || !formula.is_linear()) return;
  InformationFormula design{.mask = formula.mask};
  for (const Array& predictor : formula.predictors) {
    InformationFormula::Block block{predictor.shape.rows, 1,
                                    gradient(predictor.element, formula.mask, column_index())};
    design.blocks.push_back(std::move(block));
  }
  const std::unique_ptr<StatedInformation> products = formula_information(std::move(design), instance);
  const Table anywhere = generic_parameters(instance);
  const Table root = InformationSum::root(
      instance.dimension, [&](InformationSum& sum) { products->add(anywhere[0], 1, sum); }, context);
  const std::optional<Index> column = first_dependent_column(root);
  if (!column) return;
  const std::vector<std::string> others = spanning_names(root, *column, instance);
  first_vector->source->fail(fmt::format(
      "the design is not of full rank: {} {}, so the Jeffreys prior is 0; drop a column",
      instance.parameters[*column].name,
      others.empty() ? "has no effect"
                     : fmt::format("has the effect of a combination of {}", fmt::join(others, ", "))));
}

std::map<Index, Expr> partial_derivatives(const Expr& formula, Mask mask) {
  const Expr k = spare_index();
  std::map<Index, Expr> found;
  for (const Slope& slope : gradient(formula, mask, k)) {
    for (Index j = 0; j < slope.source->rows; ++j) {
      const auto place = static_cast<double>(j);
      const Expr term = slope.component ? times(equal(*slope.component, place), slope.factor)
                                        : slope.factor * substitute(slope.across, {{k, place}});
      if (!term.is(0)) found[slope.source->offset + j] += term;
    }
  }
  return found;
}

}  // namespace pirp::asymptotics
