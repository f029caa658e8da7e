// Reads the laws with their vectors whole. Functions of statistics and of samples have laws only where the
// exact route finds them, so a model with those is taken from its Joint.
#include "host/sampled/chain.hpp"

#include <fmt/format.h>

#include <algorithm>

#include "host/model/joint.hpp"
#include "host/model/laws/family.hpp"
#include "host/model/laws/opened_law.hpp"
#include "host/numerics/matrices.hpp"

namespace pirp::sampled {
namespace {

using namespace model;

/// With more numbers in a data set than this, a sufficient statistic is worth looking for.
constexpr Index kFewNumbers = 256;

Expr draw_variable() { return Expr::variable(kDraw); }

/// A truncation that moves leaves the line to the law that it was cut from.
LineTransform line_for(const Law& law) {
  return {needs_opening(law) ? law.support : unrestricted(law).support};
}

/// Gives the parameters their sides.
Scope sided_scope(Chain& chain) {
  const Instance& instance = chain.instance;
  Scope scope = instance.vector_scope();
  if (!instance.cuts.empty()) scope.forgiving = kPointSide;
  for (const Parameter& parameter : instance.spec.parameters) {
    if (parameter.role != Role::kHidden && parameter.role != Role::kAveraged) continue;
    const Array whole = value_in(scope, parameter);
    const Index offset = whole.element.source()->offset;
    if (parameter.role == Role::kHidden) {
      scope.set(parameter.name, Array::of_input(offset, whole.shape, kPointSide, {}));
      continue;
    }
    const Array drawn{chain.vectors.add(RandomVector::kValue, {whole.shape.rows}), whole.shape};
    for (Index k = 0; k < whole.shape.size(); ++k)
      chain.averaged.push_back(
          {drawn.at(static_cast<double>(k)), PriorQuantiles(instance.parameters[offset + k])});
    scope.set(parameter.name, drawn);
  }
  chain.calls.serve(scope);
  return scope;
}

class ChainReader {
 public:
  explicit ChainReader(Chain& chain)
      : chain_(chain), instance_(chain.instance), spec_(instance_.spec), scope_(sided_scope(chain)) {}

  void read() {
    const std::vector<const Statistic*> named = spec_.needed(spec_.statistics);
    const auto is_seen_function = [](const Statistic* one) {
      return one->role != Role::kHidden && !states_law(one->definition);
    };
    if (std::ranges::any_of(named, is_seen_function)) {
      const Joint joint = joint_law(instance_);
      if (!can_be_drawn(joint)) {
        (*std::ranges::find_if(named, is_seen_function))
            ->definition.formula.fail(
                "this function of a sample has no density to simulate from, so it needs exact columns");
      }
      return add_joint(joint);
    }
    add_stated();
    if (const std::vector<const Parameter*> effects = random_effects(); !effects.empty()) {
      start_again();
      for (const Parameter* parameter : effects) add_as_latent(*parameter);
      add_stated();
    }
    if (chain_.vectors.size_of(RandomVector::kValue) > kFewNumbers) reduce_if_possible();
    if (chain_.vectors.size_of(RandomVector::kValue) > Chain::kMostNumbers) {
      throw InputError(
          fmt::format("{}: a data set has {} numbers and no small sufficient statistic, and one that is "
                      "simulated may have {}; `limit` gives the model's Jeffreys prior",
                      spec_.file, chain_.vectors.size_of(RandomVector::kValue), Chain::kMostNumbers));
    }
  }

 private:
  static bool can_be_drawn(const Joint& joint) {
    const auto is_table = [](const Expr& node) { return node.is(kElement) && node[0].uses(~kAnyIndex); };
    return !joint.sums && std::ranges::none_of(joint.outputs, [&](const Output& output) {
      return output.guide || std::ranges::any_of(all_nodes({&output.law.log_density, 1}), is_table);
    });
  }

  void reduce_if_possible() {
    if (!spec_.functions.empty()) return;
    std::optional<Joint> joint;
    try {
      joint = joint_law(instance_);
    } catch (const TooManyOutcomes&) {
      return;
    }
    if (!can_be_drawn(*joint)) return;
    start_again();
    add_joint(*joint);
  }

  void start_again() {
    chain_.vectors = {};
    chain_.averaged.clear();
    chain_.links.clear();
    chain_.conditions.clear();
    scope_ = sided_scope(chain_);
  }

  [[nodiscard]] Law prior_of(const Parameter& parameter, Index component) const {
    const Index offset = value_in(instance_.vector_scope(), parameter).element.source()->offset;
    const Law law = instance_.parameters[offset + component].prior.value_or(Law{});
    return law.with({{law.variable, draw_variable()}});
  }

  /// The hidden vectors with one prior for all components, of which each row uses one. As latent values they
  /// are integrated one at a time, where nodes would have to cover them all at once.
  [[nodiscard]] std::vector<const Parameter*> random_effects() const {
    std::vector<const Parameter*> found;
    if (!spec_.observations.empty() || !spec_.functions.empty() || !chain_.conditions.empty()) return found;
    for (const Parameter& parameter : spec_.parameters) {
      const Array whole = value_in(scope_, parameter);
      if (parameter.role != Role::kHidden || whole.shape.rows < 2 || parameter.is_listed() ||
          parameter.points > 0)
        continue;
      const auto uses_one = [&](const Link& link) {
        std::vector<Expr> own = elements_in(all_of_law(link.law), kPointSide);
        std::erase_if(
            own, [&](const Expr& element) { return element.source()->hash != whole.element.source()->hash; });
        return own.empty() || (own.size() == 1 && (own[0].indices() & ~row_index().indices()) == 0);
      };
      const Law first = prior_of(parameter, 0);
      bool is_alike = first.variable.same(draw_variable()) && std::ranges::all_of(chain_.links, uses_one);
      for (Index k = 1; is_alike && k < whole.shape.rows; ++k)
        is_alike = first.log_density_anywhere().same(prior_of(parameter, k).log_density_anywhere());
      if (is_alike) found.push_back(&parameter);
    }
    return found;
  }

  void add_as_latent(const Parameter& parameter) {
    const ArrayShape shape = value_in(scope_, parameter).shape;
    Substitution none;
    scope_.set(
        parameter.name,
        {add(prior_of(parameter, 0), {shape.rows}, Role::kHidden, &parameter.prior->formula, none), shape});
  }

  /// Returns what later laws see of it. `known` gains the law's variable.
  Expr add(const Law& law, const Plate& plate, Role role, const Formula* source, Substitution& known) {
    if (role == Role::kFixed)
      return chain_.conditions.emplace_back(Condition{law.with(known), source}).law.value();
    Substitution own = known;
    own.emplace_back(law.variable, draw_variable());
    const Expr drawn = chain_.vectors.add(RandomVector::kValue, plate);
    const bool is_on_line = is_drawn_on_line(law);
    Law linked = is_on_line ? opened(law, line_for(law)) : law;
    // They still show where it jumps in its parents.
    linked.arguments = law.arguments;
    chain_.links.push_back({linked.with(own), drawn, plate, role, source});
    known.emplace_back(law.variable, is_on_line ? line_for(law).from_line(drawn) : drawn);
    return substitute(law.value(), known);
  }

  void add_joint(const Joint& joint) {
    Substitution known;
    for (const Parameter& parameter : spec_.parameters) {
      if (!parameter.size) {
        known.emplace_back(instance_.scope.names.at(parameter.name), scope_.names.at(parameter.name));
        continue;
      }
      const Array &variables = instance_.scope.arrays.at(parameter.name),
                  &sided = scope_.arrays.at(parameter.name);
      for (Index k = 0; k < sided.shape.rows; ++k)
        known.emplace_back(variables.at(static_cast<double>(k)), sided.at(static_cast<double>(k)));
    }
    std::erase_if(known, [](const auto& pair) { return pair.first.is_constant(); });
    for (const Output& output : joint.outputs) add(output.law, {}, output.role, output.source, known);
  }

  void add_stated() {
    const bool is_sample = !spec_.observations.empty();
    if (is_sample && !instance_.n)
      spec_.observations[0].definition.formula.fail(
          "there are n draws, but n has no value: list it, or pass `n`");
    const std::vector<const Statistic*> needed =
        spec_.needed(is_sample ? spec_.observations : spec_.statistics);
    for (const Statistic* statistic : needed) {
      const Formula& formula = statistic->definition.formula;
      if (!states_law(statistic->definition)) {
        if (statistic->role != Role::kHidden)
          formula.fail("a function of other observations has no density to simulate from");
        scope_.set(statistic->name, scope_.array(formula.tree, formula));
        continue;
      }
      const StatedLaw stated(statistic->definition, scope_, statistic->name);
      const Plate plate{stated.rows(), is_sample ? *instance_.n : 1};
      const std::optional<MultiNormal>& normal = stated.multi_normal();
      if (normal && !normal->covariance.element.uses(kAnyInput) && spec_.stands_alone(*statistic, needed) &&
          add_whitened(*normal, plate.copies, *statistic)) {
        continue;
      }
      scope_.set(statistic->name, add_rows(*statistic, stated, plate));
    }
  }

  Array add_rows(const Statistic& statistic, const StatedLaw& stated, const Plate& plate) {
    const std::optional<double> fixed = instance_.fixed_value(statistic.name);
    if (fixed && stated.shape().rank() > 0)
      stated.source().fail(
          fmt::format("{} has several numbers, so it cannot be fixed at one value", statistic.name));
    if (stated.laws_per_row() > kMaxOutputs)
      stated.source().fail(fmt::format("to be simulated, such a law may have {} components", kMaxOutputs));
    Substitution known;
    std::vector<Expr> values;
    for (const Law& law : stated.laws(row_index(), kFirstOutput)) {
      Joint one;
      one.add({statistic.name, law, statistic.role, &stated.source()}, fixed.value_or(0));
      values.push_back(add(one.outputs[0].law, plate, one.outputs[0].role, &stated.source(), known));
    }
    return {look_up(stated.numbers(row_index(), values), stated.rows() > 0 ? column_index() : row_index()),
            stated.shape()};
  }

  /// With Sigma = L L', the numbers of y under the inverse of L are independent. False if there is no such L.
  bool add_whitened(const MultiNormal& law, Index copies, const Statistic& statistic) {
    const Index count = law.mean.shape.rows;
    const std::optional<Table> lower = law.constant_factor();
    if (!lower) return false;
    std::vector<double> entries(count * count);
    for (Index k = 0; k < count; ++k) entries[k * count + k] = 1;
    numerics::solve_lower(*lower, entries);
    const Array inverse =
        Array::of_data(std::make_shared<DataArray>(DataArray{count, count, std::move(entries)}), {});
    const Expr mean =
        Expr::sum(spare_index(), count, inverse.at(row_index(), spare_index()) * law.mean.at(spare_index()));
    Substitution none;
    add(make_law(families::normal(), {mean, 1}, draw_variable()), {count, copies}, statistic.role,
        &statistic.definition.formula, none);
    return true;
  }

  Chain& chain_;
  const Instance& instance_;
  const Spec& spec_;
  Scope scope_;
};

}  // namespace

const Law& unrestricted(const Law& law) {
  return law.origin.empty() || law.coding ? law : unrestricted(law.origin[0]);
}

bool is_drawn_on_line(const Law& law) {
  return law.family != nullptr && law.family != &families::lognormal() && law.components.empty() &&
         !law.coding && !law.discrete &&
         (needs_opening(law) || (needs_opening(unrestricted(law)) && !unrestricted(law).coding)) &&
         !law.family->quantile(law.arguments, 0.5);
}

Expr all_of_law(const Law& law) {
  return reduce(Op::kAdd, std::array{law.log_density, law.support.low, law.support.high, law.valid()});
}

std::vector<Expr> elements_in(const Expr& formula, Mask side) {
  std::vector<Expr> nodes = in_order({&formula, 1}, [&](const Expr& node) { return !node.uses(side); });
  std::erase_if(nodes, [&](const Expr& node) { return !node.is(kElement) || node.source()->mask != side; });
  return nodes;
}

Chain::Chain(const Instance& instance) : instance(instance), calls(instance) { ChainReader(*this).read(); }

std::vector<int> Chain::hidden_parameters() const {
  const InputLayout& layout = calls.layout();
  std::vector<bool> is_used(layout.size(), layout.results > 0);
  const auto note = [&](const Law& law) {
    for (const Expr& element : elements_in(all_of_law(law), kPointSide))
      std::fill_n(is_used.begin() + element.source()->offset, element.source()->rows, true);
  };
  for (const Link& link : links) note(link.law);
  for (const Condition& condition : conditions) note(condition.law);
  std::vector<int> hidden;
  for (int i = layout.dimension; i < layout.parameters; ++i) {
    if (is_used[i] && instance.parameters[i].role == Role::kHidden) hidden.push_back(i);
  }
  return hidden;
}

bool Chain::uses_interest(const Expr& formula) const {
  return std::ranges::any_of(elements_in(formula, kPointSide), [&](const Expr& element) {
    const Index offset = element.source()->offset;
    return offset < calls.layout().dimension || offset >= calls.layout().parameters;
  });
}

}  // namespace pirp::sampled
