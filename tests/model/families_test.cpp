// What must hold of every named law. Each is tried at the examples in its own record.
#include <fmt/format.h>
#include <gtest/gtest.h>

#include <algorithm>

#include "host/model/laws/restriction.hpp"
#include "host/model/quadrature/quadrature.hpp"

namespace pirp::model {
namespace {

using Integrand = std::function<double(const Values&)>;

/// The integral of f under laws that each use those before them, with their densities as they are written.
double integral(std::span<const Law> laws, const Integrand& f, Values at = {}) {
  if (laws.empty()) return f(at);
  const int own = index_of(laws[0].variable);
  const DiscreteMeasure rule = quadrature(laws[0].with(at_point(std::span(at).first(own))), 2 * kFine, 90);
  double total = 0;
  for (std::size_t i = 0; i < rule.points.values.size(); ++i) {
    at[own] = rule.points.values[i];
    total += rule.weights[i] * integral(laws.subspan(1), f, at);
  }
  return total * std::exp(rule.log_total);
}

double mean_of(const Law& law, const Expr& function) {
  Law cut = law;
  cut.add_breaks_of(function);
  return integral({&cut, 1}, [f = Function(function)](const Values& at) { return f(at); });
}

std::vector<double> sorted_draws(const std::function<double(Random&)>& draw, int count) {
  Random random(7);
  std::vector<double> draws(count);
  for (double& x : draws) x = draw(random);
  std::ranges::sort(draws);
  return draws;
}

/// At several quantiles of the draws, their share below is the law's mass below.
void expect_drawn_from(const Law& law, const std::vector<double>& draws) {
  const auto count = static_cast<double>(draws.size());
  for (const double level : {0.02, 0.25, 0.5, 0.75, 0.98}) {
    const double x = draws[static_cast<std::size_t>(level * count)];
    const double share = static_cast<double>(std::ranges::upper_bound(draws, x) - draws.begin()) / count;
    const double mass = mean_of(law, law.variable <= x);
    EXPECT_NEAR(share, mass, 4.5 * std::sqrt(std::abs(mass * (1 - mass)) / count) + 1e-9) << "at " << x;
  }
}

std::vector<std::string> example_calls() {
  std::vector<std::string> calls;
  for (const LawFamily* family : all_families()) {
    for (const std::string_view example : family->traits.examples) {
      calls.push_back(fmt::format("{}({})", family->traits.name, example));
    }
  }
  return calls;
}

class EveryLaw : public ::testing::TestWithParam<std::string> {
 protected:
  /// The example, with its arguments moved by `step` times a direction.
  [[nodiscard]] std::vector<Law> moved(const std::vector<double>& direction, double step) const {
    Law other{.family = law.family, .arguments = law.arguments, .components = law.components, .variable = y};
    for (std::size_t i = 0; i < direction.size(); ++i) other.arguments[i] += step * direction[i];
    return law.family->define_each(other);
  }

  /// Each argument alone, and each pair together and apart, in proportion to their sizes where that is valid.
  [[nodiscard]] std::vector<std::vector<double>> directions(const FisherMatrix& information) const {
    const std::size_t count = law.arguments.size();
    const auto unit = [&](std::size_t i) { return 1 / std::sqrt(information[i][i].value()); };
    std::vector<std::vector<double>> all;
    for (std::size_t i = 0; i < count; ++i) {
      for (std::size_t j = 0; j <= i; ++j) {
        if (std::isnan(unit(i) + unit(j))) continue;
        const double shared = std::min(unit(i), unit(j));
        for (const auto& [first, second] : {std::pair{unit(i), unit(j)}, std::pair{shared, -shared}}) {
          std::vector<double>& direction = all.emplace_back(count);
          direction[j] = second;
          direction[i] = first;
        }
      }
    }
    return all;
  }

  std::vector<Law> laws = StatedLaw({{GetParam(), "here"}}, {}, "").laws(0, kFirstOutput);
  Law law = laws[0];
  Expr y = law.variable;
};

TEST(Families, EachHaveAnExample) {
  for (const LawFamily* family : all_families())
    EXPECT_FALSE(family->traits.examples.empty()) << family->traits.name;
}

TEST_P(EveryLaw, HasMassOne) {
  EXPECT_TRUE(law.valid().is(1));
  EXPECT_NEAR(integral(laws, [](const Values&) { return 1; }), 1, 1e-8);
}

TEST_P(EveryLaw, LeavesLittleBeyondItsReach) {
  for (const double depth : {1.0, 6.0}) {
    const SymbolicInterval reach = law.with({{Expr::variable(kTail), depth}}).reach;
    EXPECT_LE(mean_of(law, y < reach.low), std::exp(-depth) * (1 + 1e-6));
    EXPECT_LE(mean_of(law, reach.high < y), std::exp(-depth) * (1 + 1e-6));
  }
}

TEST_P(EveryLaw, HasDrawsThatMatchItsDensity) { expect_drawn_from(law, sorted_draws(Sampler(law), 10'000)); }

TEST_P(EveryLaw, HasTailsThatMatchItsDensity) {
  const Tails tails = tails_of(law).value_or(Tails{NAN, NAN});
  std::vector<double> places = sorted_draws(Sampler(law), 4);
  places.insert(places.end(), {-1e9, 1e200});
  for (const double x : places) {
    EXPECT_NEAR(tails.at(y, x).below.value(), mean_of(law, y <= x), 1e-7) << x;
    EXPECT_NEAR(tails.at(y, x).above.value(), mean_of(law, x < y), 1e-7) << x;
  }
}

/// Ends that are variables, and turn out to be a quartile and infinite.
TEST_P(EveryLaw, CanBeRestrictedToSymbolicEnds) {
  const SymbolicInterval ends{Expr::variable(0), Expr::variable(1)};
  const double low = sorted_draws(Sampler(law), 8)[2], kept = mean_of(law, low <= y);
  const Substitution values = {{ends.low, low}, {ends.high, kInfinity}};
  const Expr feature = atan((y - low) / (law.bumps.empty() ? 1 : law.bumps[0].scale) + 1);
  const double inside = mean_of(law, times(low <= y, feature));
  const Law cut = truncated(law, ends).with(values), clamped = censored(law, ends).value_or(law).with(values);
  for (const Law& restricted : {cut, clamped}) {
    EXPECT_TRUE(restricted.valid().is(1));
    EXPECT_NEAR(integral({&restricted, 1}, [](const Values&) { return 1; }), 1, 1e-6);
  }
  EXPECT_NEAR(mean_of(cut, feature), inside / kept, 1e-6);
  EXPECT_NEAR(mean_of(clamped, substitute(feature, {{y, clamped.value()}})),
              inside + (1 - kept) * std::atan(1), 1e-6);
}

TEST_P(EveryLaw, HasMomentsThatMatchItsDensity) {
  for (const int power : {1, 2, 3}) {
    const double closed = law.moment(power).value_or(NAN).value();
    if (std::isnan(closed)) continue;
    EXPECT_NEAR(closed, mean_of(law, pow(y, power)), 1e-6 * mean_of(law, pow(abs(y), power))) << power;
  }
  if (const std::optional<Expr> variance = law.family->variance(law.arguments)) {
    EXPECT_NEAR(variance->value(), mean_of(law, square(y - mean_of(law, y))), 1e-6 * variance->value());
  }
}

/// Along a direction v, the squared Hellinger distance over a step h is (v' I v) h^2 / 4.
TEST_P(EveryLaw, HasTheFisherInformationThatDifferencesGive) {
  constexpr double kStep = 1e-4;
  const std::optional<FisherMatrix> information = law.family->fisher_information(law.arguments);
  if (!information) return;
  int tried = 0;
  for (const std::vector<double>& direction : directions(*information)) {
    const std::vector<Law> before = moved(direction, -kStep / 2), after = moved(direction, kStep / 2);
    if (!after[0].valid().is(1)) continue;
    Expr log_ratio = 0;
    for (std::size_t k = 0; k < laws.size(); ++k) log_ratio += after[k].log_density - before[k].log_density;
    const double distance =
        integral(before, [f = Function(square(expm1(log_ratio / 2)))](const Values& at) { return f(at); });
    double closed = 0;
    for (std::size_t i = 0; i < direction.size(); ++i) {
      for (std::size_t j = 0; j < direction.size(); ++j) {
        if (direction[i] * direction[j] != 0)
          closed += direction[i] * direction[j] * (*information)[i][j].value();
      }
    }
    EXPECT_NEAR(4 * distance / (kStep * kStep), closed, 1e-3) << ::testing::PrintToString(direction);
    ++tried;
  }
  EXPECT_GT(tried, 0);
}

TEST_P(EveryLaw, HasTheSumsThatItsDrawsGive) {
  constexpr int kCount = 3;
  std::vector<Expr> features = {y, square(y)};
  for (const Term& term : separate(law.log_density, y).value_or(std::vector<Term>()))
    features.push_back(term.feature);
  for (const Expr& feature : features) {
    const std::optional<Law> total = law_of_sum(law, feature, kCount, y);
    if (!total) continue;
    const auto draw_sum = [draw = Sampler(law), of = Function(feature)](Random& random) {
      double sum = 0;
      Values at{};
      for (int i = 0; i < kCount; ++i) {
        at[kFirstOutput] = draw(random);
        sum += of(at);
      }
      return sum;
    };
    expect_drawn_from(*total, sorted_draws(draw_sum, 5000));
  }
}

TEST_P(EveryLaw, IsTheSameInItsOtherForms) {
  const auto expect_same_law = [&](const Law& other, const Expr& original) {
    const auto draw_original = [draw = Sampler(other), of = Function(original)](Random& random) {
      Values at{};
      at[kFirstOutput] = draw(random);
      return of(at);
    };
    expect_drawn_from(law, sorted_draws(draw_original, 5000));
  };
  if (const auto simpler = law.family->simplified(law)) expect_same_law(simpler->law, simpler->original);
  if (const auto form = symmetric_location_scale(law))
    expect_same_law(form->standard, form->location - form->scale * y);
}

INSTANTIATE_TEST_SUITE_P(Examples, EveryLaw, ::testing::ValuesIn(example_calls()));

TEST(NaturalForm, HoldsTheSufficientStatisticsAndAddsUpToTheDensity) {
  const Expr a = Expr::variable(0), b = Expr::variable(1), y = Expr::variable(kDraw);
  const std::pair<Law, std::size_t> kCases[] = {{make_law(families::gamma(), {a, b}, y), 2},
                                                {make_law(families::normal(), {a, 2}, y), 1},
                                                {make_law(families::poisson(), {a}, y), 1}};
  for (const auto& [law, statistics] : kCases) {
    const NaturalForm form = natural_form(law).value_or(NaturalForm{});
    EXPECT_EQ(form.terms.size(), statistics);
    Expr excess = form.log_scale + form.log_base - law.log_density;
    for (const Term& term : form.terms) excess += term.coefficient * term.feature;
    EXPECT_NEAR(substitute(excess, {{a, 1.7}, {b, 0.4}, {y, 3}}).value(), 0, 1e-13);
  }
  EXPECT_FALSE(natural_form(make_law(families::cauchy(), {a, b}, y)));
}

}  // namespace
}  // namespace pirp::model
