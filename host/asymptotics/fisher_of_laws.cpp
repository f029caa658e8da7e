// For large n, a law that uses n is a normal law around its centre, and the chain of them is linear. So with
// z_j the j-th such statistic, in standard errors from the centre that the earlier ones give it,
//
//     n J = sum_j grad z_j grad z_j',
//
// where the gradient is in the parameters and in the statistics themselves. Those gradients are the root of
// J. A statistic that is not seen is then an unknown like any other, and goes by a Schur complement.
//
// The limit is taken by putting in a huge n. A law that never becomes normal is integrated at a moderate one.
#include <algorithm>
#include <numbers>

#include "host/asymptotics/assumptions.hpp"
#include "host/asymptotics/fisher.hpp"
#include "host/asymptotics/law_rule.hpp"
#include "host/asymptotics/normal_limit.hpp"
#include "host/model/joint.hpp"
#include "host/model/quadrature/prior_quadrature.hpp"
#include "host/model/resolution/resolver.hpp"
#include "host/numerics/square_roots.hpp"
#include "host/numerics/vectors.hpp"

namespace pirp::asymptotics {
namespace {

using namespace model;

/// The binary exponents of the two sizes at level 0. The huge one gains the next figure at each level.
constexpr int kHugeExponent = 260, kHugeExponentStep = 8, kModerateExponent = 22;
/// A score grows with n if its spread rises by over the first factor while n does by the second.
constexpr double kGrowingSpread = 1.1, kSizeRatio = 16;
/// A parameter only shifts a statistic if its score has this correlation with the statistic's own.
constexpr double kShiftCorrelation = 0.999;
/// A law with less excess entropy than this is normal, but for the moderate n.
constexpr double kNormalExcess = 1e-3;
/// A statistic that stays random is typically at this quantile: off the median, where symmetry may hide it.
constexpr double kTypicalQuantile = 0.7;
/// A less likely value of such statistics is lost in rounding.
constexpr double kNegligibleCase = 1e-16;
/// A count with a spread of this many units sums to the same as its density integrates to, beyond rounding.
constexpr double kWideCount = 30;

/// A statistic whose law changes with n.
struct SettlingStatistic {
  Output output;
  bool conditions_t = false;  ///< It is a part of S that the law of T uses.
  Function centre;
  std::optional<NormalLimit> normal_limit;
  /// For any other shape: the scores in each column and in the statistic, its log density, and itself.
  std::optional<LawRule> scores;
  std::vector<bool> grows;  ///< Whether the information in each column does.
  bool normal = true;
};

class LawFisher : public Fisher {
 public:
  LawFisher(const Instance& instance, const Values& typical, int level, const RunContext& context)
      : dimension_(instance.dimension),
        level_(level),
        size_(std::ldexp(1, kHugeExponent + kHugeExponentStep * level)),
        moderate_size_(std::ldexp(1, kModerateExponent + level)),
        region_(instance.region),
        typical_(typical),
        columns_(unknowns(instance)) {
    Instance symbolic = instance;
    symbolic.scope.names["n"] = Expr::variable(kSize);
    const std::vector<Output> outputs = stated_law(symbolic).outputs;
    Mask changing = Mask{1} << kSize;
    for (const Output& output : outputs) {
      if (output.role == Role::kFixed) continue;
      refuse_moving_support(output.law, instance, typical, output.name);
      if ((output.law.parents() & changing) == 0) continue;
      if (output.is_function) {
        throw NotComputable(output.name +
                            " is a function of statistics that change with n, and a limit is known only for "
                            "a sum or difference of counts that nothing else uses");
      }
      changing |= output.law.variable.mask();
      settling_.push_back({output});
      columns_.push_back(index_of(output.law.variable));
    }
    trace_ancestry(outputs, instance, changing);
    add_unsettled(outputs, instance, changing, context);
    for (SettlingStatistic& statistic : settling_) linearize(statistic, changing);
  }

  [[nodiscard]] LocalInformation at(Values values) const override {
    LocalInformation local;
    add_cases(0, values, 1, local);
    return local;
  }

  [[nodiscard]] std::vector<double> centres(Values values, bool side_only) const override {
    for (const auto& [variable, rule] : unsettled_) values[variable] = typical_[variable];
    values[kSize] = size_;
    std::vector<double> found;
    for (const SettlingStatistic& statistic : settling_) {
      const bool by_nodes = statistic.scores && statistic.output.law.bumps.empty();
      const double centre = values[index_of(statistic.output.law.variable)] =
          by_nodes ? statistic.scores->at(values).mean(std::ssize(columns_) + 2) : statistic.centre(values);
      if (statistic.output.role == Role::kAveraged ||
          (statistic.output.role == Role::kTarget && !side_only)) {
        found.push_back(centre);
      }
    }
    return found;
  }

 private:
  /// Finds the variables that each group of statistics depends on, directly or through others.
  void trace_ancestry(const std::vector<Output>& outputs, const Instance& instance, Mask changing) {
    const auto behind = [&](const auto& chosen) {
      Mask all = 0;
      for (auto o = outputs.rbegin(); o != outputs.rend(); ++o) {
        if (chosen(*o) || (o->role != Role::kFixed && o->law.variable.uses(all))) all |= o->law.parents();
      }
      return all;
    };
    const auto is_side = [&](bool settles) {
      return [=](const Output& o) {
        return o.role == Role::kAveraged && o.law.variable.uses(changing) == settles;
      };
    };
    const Mask needed = behind([&](const Output& o) { return o.law.variable.uses(changing); });
    const Mask behind_t = behind([](const Output& o) { return o.role == Role::kTarget; });
    Mask direct = 0, random = ~first_variables(kFirstOutput) & first_variables(kFirstScratch);
    for (SettlingStatistic& statistic : settling_) {
      direct |= statistic.output.law.parents();
      statistic.conditions_t =
          statistic.output.role == Role::kAveraged && statistic.output.law.variable.uses(behind_t);
    }
    for (int i = 0; i < std::ssize(instance.parameters); ++i) {
      if (instance.parameters[i].role == Role::kHidden) random |= Mask{1} << i;
    }
    if ((behind([](const Output& o) { return o.role == Role::kFixed; }) & random & (needed | changing)) !=
        0) {
      throw NotComputable("a statistic is fixed at a value that tilts the law of T");
    }
    used = needed;
    parents_ = direct;
    settled_side = behind(is_side(true));
    unsettled_side = behind(is_side(false));
  }

  /// A rule for each statistic that stays random, and that the settling ones depend on.
  void add_unsettled(const std::vector<Output>& outputs, const Instance& instance, Mask changing,
                     const RunContext& context) {
    for (const Output& output : outputs) {
      const Expr& y = output.law.variable;
      if (!y.uses(used) || y.uses(changing)) continue;
      if (output.role == Role::kHidden && y.uses(parents_)) {
        throw NotComputable(output.name +
                            " is integrated out but stays random as n grows, so T has no normal limit");
      }
      const OutputGrid grid(output.law, region_);
      const Extent& extent = region_.extents[index_of(y)] = grid.extent();
      Edges edges;
      if (!output.law.discrete)
        edges = Resolver(instance, context).edges_of(index_of(y), {extent.low, extent.high}, false);
      context.throw_if_stopped();
      if (!edges.unresolved.empty()) throw NotComputable("the laws have too many steps in " + output.name);
      if (sees_cells(grid, edges.fixed)) edges.fixed.clear();
      const LawRule& rule =
          unsettled_.emplace_back(index_of(y), LawRule(output.law, {y}, region_, level_, edges.fixed)).second;
      typical_[index_of(y)] = rule.at(typical_).quantile(kTypicalQuantile);
    }
  }

  void linearize(SettlingStatistic& statistic, Mask changing) {
    const Law& law = statistic.output.law;
    const Mask counts = changing & ~(Mask{1} << kSize);
    const LawFamily::Limit limit =
        law.family == nullptr ? LawFamily::Limit::kUnknown : law.family->traits.limit;
    if (limit == LawFamily::Limit::kNormal) {
      statistic.centre = Function(statistic.normal_limit.emplace(law, columns_, counts).centre());
      return;
    }
    const auto is_elsewhere = [&](const Bump& bump) { return !bump.centre.same(law.bumps[0].centre); };
    if (limit == LawFamily::Limit::kNotNormal || (law.parents() & counts) != 0 ||
        law.variable.uses(parents_) ||
        (!law.components.empty() && (law.discrete || std::ranges::any_of(law.bumps, is_elsewhere)))) {
      throw NotComputable(statistic.output.name + " is not asymptotically normal");
    }
    if (!law.bumps.empty()) statistic.centre = Function(law.bumps[0].centre);
    statistic.scores = score_rule(law, moderate_size_);
    examine_shape(statistic);
  }

  /// A widely spread count as a density, whose nodes are far fewer than its values.
  [[nodiscard]] Law smoothed(const Law& law) const {
    if (!law.discrete || !find_breaks(law.log_density, law.variable).empty()) return law;
    Law density = make_density(law.log_density, law.support, false, law.variable);
    const DiscreteMeasure rule = quadrature(density.at_parents(typical_), 1);
    return rule.standard_deviation(0) > kWideCount ? density : law;
  }

  [[nodiscard]] LawRule score_rule(const Law& stated, double size) const {
    const Law law = smoothed(stated.with({{Expr::variable(kSize), size}}));
    std::vector<Expr> integrands;
    for (const int variable : columns_)
      integrands.push_back(derivative(law.log_density, Expr::variable(variable)));
    integrands.insert(integrands.end(),
                      {derivative(law.log_density, law.variable), law.log_density, law.variable});
    return {law, integrands, region_, level_};
  }

  /// The spread of one score, and its correlation with the score in the statistic itself.
  [[nodiscard]] std::pair<double, double> score_moments(const DiscreteMeasure& nodes, int column) const {
    const int own = static_cast<int>(columns_.size());
    const double mean = nodes.mean(column), own_mean = nodes.mean(own);
    double variance = 0, own_variance = 0, covariance = 0;
    for (Index i = 0; i < nodes.points.size(); ++i) {
      const double a = nodes.points[i][column] - mean, b = nodes.points[i][own] - own_mean;
      variance += nodes.weights[i] * a * a;
      own_variance += nodes.weights[i] * b * b;
      covariance += nodes.weights[i] * a * b;
    }
    return {std::sqrt(variance), covariance / std::sqrt(variance * own_variance)};
  }

  /// H + log(J / 2 pi e) / 2, which is positive for every law but the normal (Stam, 1959).
  [[nodiscard]] double excess_entropy(const DiscreteMeasure& nodes) const {
    const int own = static_cast<int>(columns_.size());
    return nodes.log_total - nodes.mean(own + 1) + std::log(score_moments(nodes, own).first) -
           std::log(2 * std::numbers::pi * std::numbers::e) / 2;
  }

  void examine_shape(SettlingStatistic& statistic) const {
    const DiscreteMeasure nodes = statistic.scores->at(typical_);
    const DiscreteMeasure fewer = score_rule(statistic.output.law, moderate_size_ / kSizeRatio).at(typical_);
    bool shifts = true;
    for (int column = 0; column < std::ssize(columns_); ++column) {
      const auto [spread, correlation] = score_moments(nodes, column);
      statistic.grows.push_back(spread > kGrowingSpread * score_moments(fewer, column).first);
      shifts &= !statistic.grows.back() || std::abs(correlation) > kShiftCorrelation;
    }
    statistic.normal =
        std::ranges::count(statistic.grows, true) == 0 || excess_entropy(nodes) < kNormalExcess;
    // A lone statistic that the parameter only shifts has a limit whatever its shape.
    if (!shifts || (!statistic.normal && (settling_.size() > 1 || statistic.output.role != Role::kTarget))) {
      throw NotComputable(statistic.output.name + " is not asymptotically normal");
    }
  }

  void add_cases(std::size_t depth, Values& values, double weight, LocalInformation& into) const {
    if (depth == unsettled_.size()) return add_case(values, weight, into);
    const auto& [variable, rule] = unsettled_[depth];
    const DiscreteMeasure nodes = rule.at(values);
    for (Index i = 0; i < nodes.points.size(); ++i) {
      values[variable] = nodes.points[i][0];
      if (weight * nodes.weights[i] > kNegligibleCase)
        add_cases(depth + 1, values, weight * nodes.weights[i], into);
    }
  }

  /// Entry (i, j) is how many standard errors statistic j moves per unit of column i, over the root of n.
  /// Where some are out of range, each is to be multiplied by the exponential of its entry in `exponents`.
  /// Sets the statistics' own values on the way, and the excess entropy of one that is not normal.
  Table standardized_slopes(Values& values, Table& exponents, double& excess) const {
    const Index count = std::ssize(columns_), settling = std::ssize(settling_);
    Table slopes = zeros(count, settling + 1);
    values[kSize] = size_;
    for (Index j = 0; j < settling; ++j) {
      const SettlingStatistic& statistic = settling_[j];
      if (statistic.scores) {
        const DiscreteMeasure nodes = statistic.scores->at(values);
        for (int i = 0; i < count; ++i) {
          const auto [spread, correlation] = score_moments(nodes, i);
          // A count's own score shrinks as n grows, but it still is what the parameters are seen through.
          if (statistic.grows[i] || (i == count - settling + j && statistic.output.law.discrete))
            slopes[i][j] = std::copysign(spread, correlation) / std::sqrt(moderate_size_);
        }
        if (!statistic.normal) excess = excess_entropy(nodes);
        continue;
      }
      const NormalLimit::Slopes row = statistic.normal_limit->slopes(values, count - settling);
      for (Index i = 0; i < count; ++i) {
        slopes[i][j] = row.factors[i];
        if (row.exponents[i] == 0) continue;
        if (exponents.values.empty()) exponents = zeros(count, settling + 1);
        exponents[i][j] = row.exponents[i];
      }
      // Odd levels step aside by a standard error, which changes nothing if the statistic really settles.
      const double aside = level_ % 2 == 1 ? row.standard_error : 0;
      values[index_of(statistic.output.law.variable)] = statistic.centre(values) + aside;
    }
    return slopes;
  }

  void add_case(Values& values, double weight, LocalInformation& into) const {
    const Index count = std::ssize(columns_), settling = std::ssize(settling_);
    double excess = 0;
    Table exponents;
    Table slopes = standardized_slopes(values, exponents, excess);
    const auto information_in = [&](const auto& is_seen) {
      Table vectors = slopes;
      for (Index j = 0; j < settling; ++j) {
        if (is_seen(settling_[j])) {
          std::ranges::fill(vectors[count - settling + j], 0);
        } else if (!settling_[j].output.law.variable.uses(parents_)) {
          // Nothing depends on it, so it is dropped exactly. A complement would lose what is far smaller
          // beside it.
          for (Index i = 0; i < count; ++i) vectors[i][j] = 0;
        }
      }
      return schur_complement(scaled_root(std::move(vectors), exponents), dimension_);
    };
    into.cases.push_back({weight, information_in([](auto& s) { return s.output.role != Role::kHidden; }),
                          information_in([](auto& s) { return s.output.role == Role::kAveraged; }), excess});
    // T's own law takes the parts of S that it uses as given, and ignores the rest.
    for (Index j = 0; j < settling; ++j) {
      for (Index i = 0; settling_[j].conditions_t && i < count; ++i) slopes[i][j] = 0;
    }
    const auto is_own = [](const SettlingStatistic& s) {
      return s.output.role == Role::kTarget || s.conditions_t;
    };
    into.pirp = weighted_sum(into.pirp, information_in(is_own).unscaled(), weight);
  }

  int dimension_, level_;
  double size_, moderate_size_;
  Region region_;
  Values typical_;
  std::vector<int> columns_;  ///< The unknown parameters, and then the settling statistics.
  Mask parents_ = 0;          ///< Of the settling statistics.
  std::vector<SettlingStatistic> settling_;
  std::vector<std::pair<int, LawRule>> unsettled_;
};

}  // namespace

std::unique_ptr<Fisher> fisher_of_laws(const Instance& instance, const Values& typical, int level,
                                       const RunContext& context) {
  return std::make_unique<LawFisher>(instance, typical, level, context);
}

}  // namespace pirp::asymptotics
