#include "host/model/sample/sample.hpp"

#include <fmt/format.h>

#include <algorithm>
#include <set>

#include "host/expr/breaks.hpp"
#include "host/model/quadrature/quadrature.hpp"

namespace pirp::model {
namespace {

using Draws = std::pair<Index, Index>;

class SampleReader {
 public:
  explicit SampleReader(const Instance& instance)
      : instance_(instance), name_(instance.spec.observations[0].name), scope_(instance.scope) {
    sample_.source = &instance.spec.observations[0].definition.formula;
    if (!instance.n) sample_.source->fail("there are n draws, but n has no value: list it, or pass `n`");
    borders_ = {0, *instance.n};
    simplify_draw(*instance.observation);
  }

  Sample run() {
    const Spec& spec = instance_.spec;
    const bool whole = spec.observations[0].role == Role::kTarget;
    const auto matters = [&](Role role) {
      return role != Role::kHidden && !(whole && role == Role::kTarget);
    };
    for (const Statistic& statistic : spec.statistics) {
      source_ = &statistic.definition.formula;
      if (states_law(statistic.definition)) {
        source_->fail(
            fmt::format("a model with [observations] has functions of them, such as mean({})", name_));
      }
      if (matters(statistic.role)) note_borders(source_->tree, &statistic);
    }
    scope_.extension = [this](const Syntax& tree) { return meaning(tree); };
    for (const Statistic& statistic : spec.statistics) {
      if (!matters(statistic.role)) continue;
      source_ = &statistic.definition.formula;
      reading_ = &statistic;
      const std::optional<double> fixed = instance_.fixed_value(statistic.name);
      const Expr value = scope_.expression(*source_);
      if (value.uses(first_variables(kFirstScratch))) source_->fail("a statistic cannot use a parameter");
      sample_.statistics.push_back(
          {statistic.name, fixed ? Role::kFixed : statistic.role, value, fixed.value_or(0), source_});
    }
    if (whole) add_sufficient();
    std::ranges::stable_sort(sample_.statistics, {}, [](const SampleStatistic& s) {
      return s.role == Role::kFixed ? 0 : s.role == Role::kAveraged ? 1 : 2;
    });
    return std::move(sample_);
  }

 private:
  void simplify_draw(const Law& law) {
    const auto simpler = law.family == nullptr ? std::nullopt : law.family->simplified(law);
    sample_.draw = simpler ? simpler->law : law;
    observed_ = simpler ? simpler->original : law.value();
    sample_.draw.checks = law.checks;
  }

  /// The statistic of this name, if it comes before `user` in the file.
  const Statistic* earlier(const Syntax& tree, const Statistic* user) const {
    const Statistic* first = instance_.spec.statistics.data();
    const Statistic* found = std::ranges::find(first, user, tree.name, &Statistic::name);
    return tree.kind == Syntax::kName && found != user ? found : nullptr;
  }

  [[nodiscard]] Draws slice(const Syntax& tree) const {
    if (tree.arguments[0].name != name_) source_->fail("only " + name_ + " can be sliced");
    const double first = instance_.scope.expression(tree.arguments[1], *source_).value();
    const double last = instance_.scope.expression(tree.arguments[2], *source_).value();
    const auto n = static_cast<double>(*instance_.n);
    if (!(0 <= first && first < last && last <= n) || first != std::floor(first) ||
        last != std::floor(last)) {
      source_->fail(fmt::format("a slice needs whole numbers with 0 <= start < end <= n, and n is {}", n));
    }
    return {static_cast<Index>(first), static_cast<Index>(last)};
  }

  void note_borders(const Syntax& tree, const Statistic* user) {
    if (tree.name == kSlice) borders_.insert({slice(tree).first, slice(tree).second});
    const Statistic* named = earlier(tree, user);
    if (named != nullptr && noted_.insert(&named->definition.formula).second)
      note_borders(named->definition.formula.tree, named);
    const auto defined = scope_.definitions.find(tree.name);
    if (defined != scope_.definitions.end() && noted_.insert(defined->second).second)
      note_borders(defined->second->tree, user);
    for (const Syntax& argument : tree.arguments) note_borders(argument, user);
  }

  std::optional<Expr> meaning(const Syntax& tree) {
    if (const Statistic* named = earlier(tree, reading_)) {
      if (!scope_.names.contains(named->name)) {
        const Statistic* user = std::exchange(reading_, named);
        auto* const within = std::exchange(within_, nullptr);
        scope_.names[named->name] = scope_.expression(named->definition.formula);
        reading_ = user;
        within_ = within;
      }
      return scope_.names[named->name];
    }
    if (tree.name == kIndexing && tree.arguments[0].name == name_)
      source_->fail(fmt::format("take some of the draws as a slice, such as mean({}[:1])", name_));
    if (tree.name == kSlice || (tree.kind == Syntax::kName && tree.name == name_)) {
      if (within_ == nullptr)
        source_->fail(fmt::format("{0} has n draws: summarise it, as in mean({0})", name_));
      const Draws draws = tree.name == kSlice ? slice(tree) : Draws{0, *instance_.n};
      if (within_->value_or(draws) != draws) source_->fail("one summary cannot mix different slices");
      *within_ = draws;
      return observed_;
    }
    static const std::set<std::string> kSummaries = {"mean", "sum", "var", "sd", "median", "min", "max"};
    if (tree.kind != Syntax::kCall || tree.arguments.size() != 1 || !kSummaries.contains(tree.name))
      return {};
    const auto is_data = [&](const auto& entry) { return instance_.spec.mentions(tree, entry.first); };
    if (!instance_.spec.mentions(tree, name_) && std::ranges::any_of(scope_.arrays, is_data)) return {};
    std::optional<Draws> draws;
    auto* const outer = std::exchange(within_, &draws);
    const Expr feature = scope_.expression(tree.arguments[0], *source_);
    within_ = outer;
    if (!draws)
      source_->fail(fmt::format("{} needs the observations, as in {}({})", tree.name, tree.name, name_));
    return summarize(tree.name, feature, *draws);
  }

  Expr summarize(const std::string& kind, const Expr& feature, Draws draws) {
    const Index size = draws.second - draws.first;
    const auto count = static_cast<double>(size);
    if (kind == "sum") return sum(feature, draws);
    if (kind == "var" || kind == "sd") {
      if (size < 2) source_->fail(kind + " needs at least 2 draws");
      const Expr variance = (sum(square(feature), draws) - square(sum(feature, draws)) / count) / (count - 1);
      return kind == "var" ? variance : sqrt(variance);
    }
    if (kind == "mean" || size == 1 || (kind == "median" && size == 2)) return sum(feature, draws) / count;
    if (kind != "median") return ordered(feature, draws, kind == "min" ? 1 : size);
    const Expr lower = ordered(feature, draws, (size + 1) / 2);
    return size % 2 == 1 ? lower : (lower + ordered(feature, draws, size / 2 + 1)) / 2;
  }

  Expr sum(Expr feature, Draws draws) {
    const Expr& x = sample_.draw.variable;
    // Every function of a draw that is 0 or 1 is linear.
    if (sample_.draw.discrete && sample_.draw.support.low.is(0) && sample_.draw.support.high.is(1)) {
      feature = substitute(feature, {{x, 0}}) * (1 - x) + substitute(feature, {{x, 1}}) * x;
    }
    const auto terms = separate(feature, x);
    if (!terms)
      source_->fail("inside a sum, a parameter or another summary may enter only as in a polynomial");
    Expr total = 0;
    for (const Term& term : *terms) {
      if (term.coefficient.is_constant() && !std::isfinite(term.coefficient.value())) {
        source_->fail("the statistic is not finite for every draw");
      }
      Expr blocks = 0;
      for (auto border = borders_.find(draws.first); *border != draws.second; ++border) {
        const Summary summary{*border, *std::next(border), term.feature};
        blocks += term.feature.is_constant() ? term.feature * summary.count() : sample_.variable_for(summary);
      }
      total += term.coefficient * blocks;
    }
    return total;
  }

  /// An increasing function of the draws keeps their order, and a decreasing one reverses it.
  Expr ordered(const Expr& feature, Draws draws, Index rank) {
    const Expr& x = sample_.draw.variable;
    if (sample_.draw.coding)
      source_->fail("censored draws have ties, so their median, min and max have no known law");
    Expr inner = feature;
    while (inner.is(Op::kExp) || inner.is(Op::kLog) || inner.is(Op::kSqrt)) inner = Expr(inner[0]);
    const double slope = derivative(inner, x).value();
    // The slope does not show a step, which may go the other way.
    if (!(std::abs(slope) > 0) || !find_breaks(inner, x).empty())
      source_->fail("median, min and max take the draws, or a monotone function of them that has no steps");
    sample_.ranked_features.push_back({feature, static_cast<double>(draws.second - draws.first), source_});
    if (slope < 0) rank = draws.second - draws.first + 1 - rank;
    return substitute(feature, {{x, sample_.variable_for({draws.first, draws.second, x, rank})}});
  }

  /// By the factorisation theorem: the features whose coefficients in the log density move with a parameter.
  void add_sufficient() {
    const Law& law = sample_.draw;
    const Draws all{0, *instance_.n};
    source_ = sample_.source;
    const auto add = [&](const Expr& value) {
      sample_.statistics.push_back({name_, Role::kTarget, value, 0, source_});
    };
    if (all.second == 1) return add(sum(law.variable, all));
    const std::optional<NaturalForm> form = natural_form(law);
    const bool fixed_support = law.support.low.is_constant() && law.support.high.is_constant();
    sample_.irreducible = !form || (!fixed_support && !form->terms.empty());
    if (!form || sample_.irreducible) return;
    if (!law.support.low.is_constant()) add(ordered(law.variable, all, 1));
    if (!law.support.high.is_constant()) add(ordered(law.variable, all, all.second));
    for (const Term& term : form->terms) add(sum(term.feature, all));
  }

  const Instance& instance_;
  std::string name_;
  Scope scope_;
  Sample sample_;
  Expr observed_;            ///< The user's draw, in terms of the simpler one.
  std::set<Index> borders_;  ///< Where slices begin and end.
  std::set<const Formula*> noted_;
  const Formula* source_ = nullptr;
  const Statistic* reading_ = nullptr;
  std::optional<Draws>* within_ = nullptr;  ///< The draws of the summary that is being read.
};

}  // namespace

Expr Sample::variable_for(const Summary& summary) {
  for (std::size_t i = 0; i < summaries.size(); ++i) {
    const Summary& s = summaries[i];
    if (s.first == summary.first && s.last == summary.last && s.rank == summary.rank &&
        s.feature.same(summary.feature)) {
      return summary_variable(i);
    }
  }
  if (std::ssize(summaries) == kMaxOutputs) {
    source->fail(
        fmt::format("the statistics need over {} different sums and ranks of the draws", kMaxOutputs));
  }
  summaries.push_back(summary);
  return summary_variable(summaries.size() - 1);
}

numerics::Interval range_over_samples(const Expr& function, const Sample& sample) {
  const Law& draw = sample.draw;
  std::vector<numerics::Interval> ranges(kVariables, numerics::Interval::whole_line());
  ranges[index_of(draw.variable)] = {enclosure(draw.support.low).low, enclosure(draw.support.high).high};
  for (std::size_t i = 0; i < sample.summaries.size(); ++i) {
    const Summary& summary = sample.summaries[i];
    const double terms = summary.rank > 0 ? 1 : summary.count();
    ranges[index_of(summary_variable(i))] = enclosure(terms * summary.feature, ranges);
  }
  return enclosure(function, ranges);
}

std::optional<int> countable_values(const Law& draw) {
  const double values = std::floor(draw.support.high.value()) - std::ceil(draw.support.low.value()) + 1;
  return draw.discrete && values >= 2 && values <= kMaxOutputs ? std::optional(static_cast<int>(values))
                                                               : std::nullopt;
}

Sample read_sample(const Instance& instance) { return SampleReader(instance).run(); }

}  // namespace pirp::model
