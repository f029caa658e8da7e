// The information in a chain of laws that are all seen: that of each given the values before it, averaged
// over those by quadrature.
#include <algorithm>

#include "host/asymptotics/assumptions.hpp"
#include "host/asymptotics/law_rule.hpp"
#include "host/asymptotics/stated/directions.hpp"
#include "host/asymptotics/stated/information.hpp"
#include "host/asymptotics/stated/rule_formula.hpp"
#include "host/model/joint.hpp"
#include "host/model/quadrature/prior_quadrature.hpp"
#include "host/model/resolution/resolver.hpp"

namespace pirp::asymptotics {
namespace {

using namespace model;
using numerics::NotComputable;

/// A less likely value of the earlier laws is passed over, unless it is where all the information lies. So
/// far out, its square root still is a double.
constexpr double kLeastCaseWeight = 1e-280;
/// In nanoseconds, of one law at one node.
constexpr double kNodeWork = 150;
/// Of one sum in a rule_matrix() at level 0.
constexpr int kRuleNodes = 24;
/// Each quantile is this much, modulo 1, past the one before.
constexpr double kQuantileStep = 0.381966;

struct Link {
  Output output;
  bool counts = false;
  std::optional<LawRule> values;  ///< If a later law uses it.
  Function directions;            ///< The vectors b_r, one after another, if they have a closed form.
  std::optional<LawRule> scores;  ///< Otherwise.
  Function signature;
};

bool is_random(const Output& output) { return output.role != Role::kFixed; }

/// Whether each is seen, and no fixed value tilts the others. To be told apart from T, S has to come before
/// it.
bool is_additive(const Joint& joint, bool tells_roles_apart) {
  Mask random = 0, targets = 0;
  for (const Output& output : joint.outputs) {
    const Mask parents = output.law.parents() | (is_random(output) ? 0 : output.law.variable.mask());
    const Mask barred = output.role == Role::kAveraged ? targets : is_random(output) ? 0 : random;
    if (output.role == Role::kHidden || output.guide || output.is_function || (parents & barred) != 0)
      return false;
    if (is_random(output)) random |= output.law.variable.mask();
    if (output.role == Role::kTarget && tells_roles_apart) targets |= output.law.variable.mask();
  }
  return !joint.sums;
}

/// For a value that is censored at an earlier one. A LawRule would place its nodes anew at each of those.
std::optional<std::vector<Direction>> randomly_censored_directions(const Law& law, int columns, int level) {
  if (!law.coding || law.origin.empty() || law.origin[0].coding) return {};
  const Law& whole = law.origin[0];
  const SymbolicInterval ends{law.arguments[0], law.arguments[1]};
  const Mask of_ends = ends.low.mask() | ends.high.mask(),
             of_support = whole.support.low.mask() | whole.support.high.mask();
  if (of_ends >> kFirstOutput == 0 || ((of_ends | of_support) & first_variables(columns)) != 0) return {};
  std::optional<RuleMatrix> rule = rule_matrix(whole, ends, columns, level);
  if (!rule) return {};
  std::vector<Composition> parameters;
  parameters.reserve(columns);
  for (int k = 0; k < columns; ++k) parameters.push_back({Expr::variable(k), 1});
  return directions_of(std::move(rule->information), parameters);
}

class ChainInformation final : public StatedInformation {
 public:
  ChainInformation(const Instance& instance, const Joint& joint, const InformationQuery& query,
                   const RunContext& context)
      : columns_(query.covers_nuisances ? static_cast<int>(instance.parameters.size()) : instance.dimension),
        copies_(query.copies(instance)),
        region_(instance.region),
        context_(context) {
    for (const Output& output : joint.outputs) {
      if (is_random(output)) links_.push_back({output, counts(output, instance.spec, query)});
    }
    Mask needed = 0;
    for (auto link = links_.rbegin(); link != links_.rend(); ++link) {
      if (link->counts || link->output.law.variable.uses(needed)) needed |= link->output.law.parents();
    }
    Values typical{};
    std::ranges::copy(generic_parameters(instance)[0], typical.begin());
    double cases = 1;
    for (Link& link : links_) {
      if (link.counts) work_ += cases * prepare_information(link, instance, typical, query.level);
      if (!link.output.law.variable.uses(needed)) continue;
      prepare_values(link, instance, query.level);
      const numerics::DiscreteMeasure nodes = link.values->at(typical);
      typical[index_of(link.output.law.variable)] = nodes.quantile(0.5);
      work_ += kNodeWork * (cases *= static_cast<double>(nodes.size()));
    }
    std::ranges::copy(generic_parameters(instance)[0], typical_.begin());
  }

  void add(std::span<const double> parameters, double weight, InformationSum& into) override {
    Values values{};
    std::ranges::copy(parameters, values.begin());
    add_from(0, values, weight * copies_, into);
  }

  /// What the laws depend on, along some typical paths through the chain.
  std::vector<double> signature(std::span<const double> parameters, int count) override {
    while (std::ssize(paths_) < count) add_path();
    std::vector<double> numbers;
    for (Values values : paths_) {
      std::ranges::copy(parameters, values.begin());
      for (const Link& link : links_) {
        if (!link.counts) continue;
        numbers.resize(numbers.size() + link.signature.outputs());
        link.signature(values, std::span(numbers).last(link.signature.outputs()));
      }
    }
    return projections(numbers, 2 * count);
  }

  [[nodiscard]] double work() const override { return work_; }

 private:
  static bool counts(const Output& output, const Spec& spec, const InformationQuery& query) {
    // The outputs that stand for functions of a sample belong to no one statistic.
    if (sees_only_summaries(spec)) return true;
    return std::ranges::any_of(laws_of(spec), [&](const Statistic& statistic) {
      return output.source == &statistic.definition.formula && query.counts(statistic, spec);
    });
  }

  /// Returns the work at one value of the laws before it.
  double prepare_information(Link& link, const Instance& instance, const Values& typical, int level) {
    const Law& law = link.output.law;
    const Mask mask = first_variables(columns_);
    refuse_moving_support(law, instance, typical, link.output.name);
    auto directions = law.is_part_of_vector() ? std::nullopt : information_directions(law, mask);
    const bool is_closed_form = directions.has_value();
    if (!is_closed_form) directions = randomly_censored_directions(law, columns_, level);
    std::vector<Expr> entries;
    for (const Direction& direction :
         directions.value_or(std::vector<Direction>{{1, {{1, law.log_density}}}})) {
      for (int k = 0; k < columns_; ++k) {
        Expr slope = 0;
        for (const auto& term : direction.terms)
          slope += term.coefficient * derivative(term.predictor, Expr::variable(k));
        entries.push_back(times(slope, direction.weight));
      }
    }
    if (!directions) {
      link.signature = Function(max(law.log_density_anywhere(), -kNegligibleTail));
      return kNodeWork *
             static_cast<double>(link.scores.emplace(law, entries, region_, level).at(typical).size());
    }
    std::vector<Expr> predictors;
    for (const Expr& argument : law.arguments) predictors.push_back(within_monotone_link(argument, mask));
    link.signature = Function(predictors);
    link.directions = Function(entries);
    return kNodeWork * (is_closed_form ? 1 : (kRuleNodes << level) * columns_ * (columns_ + 1));
  }

  void prepare_values(Link& link, const Instance& instance, int level) {
    const Law& law = link.output.law;
    const OutputGrid grid(law, region_);
    const Extent& extent = region_.extents[index_of(law.variable)] = grid.extent();
    Edges edges;
    if (!law.discrete && !instance.observation)
      edges = Resolver(instance, context_).edges_of(index_of(law.variable), {extent.low, extent.high}, false);
    context_.throw_if_stopped();
    if (!edges.unresolved.empty()) throw NotComputable("the laws have too many steps in " + link.output.name);
    if (sees_cells(grid, edges.fixed)) edges.fixed.clear();
    link.values.emplace(law, std::vector{law.variable}, region_, level, edges.fixed);
  }

  void add_path() {
    Values values = typical_;
    for (const Link& link : links_) {
      quantile_ = std::fmod(quantile_ + kQuantileStep, 1);
      values[index_of(link.output.law.variable)] =
          quadrature(link.output.law.at_parents(values), 1).quantile(quantile_);
    }
    paths_.push_back(values);
  }

  void add_own(const Link& link, const Values& values, double weight, InformationSum& into) {
    if (!link.scores) {
      entries_.resize(link.directions.outputs());
      link.directions(values, entries_);
      for (std::size_t first = 0; first < entries_.size(); first += columns_)
        into.add(std::span(entries_).subspan(first, columns_), std::sqrt(weight));
      return;
    }
    // Centring the scores makes up for a density that is not normalised.
    numerics::DiscreteMeasure nodes = link.scores->at(values);
    if (nodes.size() == 0) return into.add(Point(columns_, NAN), 1);
    entries_.resize(columns_);
    for (int k = 0; k < columns_; ++k) entries_[k] = nodes.mean(k);
    for (Index i = 0; i < nodes.size(); ++i) {
      std::ranges::transform(nodes.points[i], entries_, nodes.points[i].begin(), std::minus());
      into.add(nodes.points[i], std::sqrt(weight * nodes.weights[i]));
    }
  }

  void add_from(std::size_t depth, Values& values, double weight, InformationSum& into) {
    if (depth == links_.size()) return;
    const Link& link = links_[depth];
    if (link.counts) add_own(link, values, weight, into);
    if (!link.values) return add_from(depth + 1, values, weight, into);
    context_.throw_if_stopped();
    const numerics::DiscreteMeasure nodes = link.values->at(values);
    for (Index i = 0; i < nodes.size(); ++i) {
      values[index_of(link.output.law.variable)] = nodes.points[i][0];
      if (weight * nodes.weights[i] > kLeastCaseWeight)
        add_from(depth + 1, values, weight * nodes.weights[i], into);
    }
  }

  int columns_;
  double copies_, work_ = kNodeWork, quantile_ = 0;
  Region region_;
  const RunContext& context_;
  std::vector<Link> links_;
  Values typical_{};
  std::vector<Values> paths_;
  std::vector<double> entries_;
};

}  // namespace

std::unique_ptr<StatedInformation> chain_information(const Instance& instance, const InformationQuery& query,
                                                     const RunContext& context) {
  const Spec& spec = instance.spec;
  if (!can_write_out(instance)) return nullptr;
  const Joint joint = sees_only_summaries(spec) ? joint_law(instance) : stated_law(instance);
  if (!is_additive(joint, query.role.has_value())) return nullptr;
  try {
    return std::make_unique<ChainInformation>(instance, joint, query, context);
  } catch (const CannotDiscretize& error) {
    throw NotComputable(error.what());
  }
}

}  // namespace pirp::asymptotics
