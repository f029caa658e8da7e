// The laws of functions of a sample, against simulation and against one another.
#include <gmock/gmock.h>

#include "host/cpu/cpu_backend.hpp"
#include "tests/support/models.hpp"

namespace pirp::testing {
namespace {

using Draws = std::vector<double>;
using Random = std::mt19937_64;

constexpr double kParameter = 1.3;

std::string sample_model(const std::string& maximize, const std::string& law, const std::string& statistics,
                         int n, const std::string& top = "") {
  return model_text(
      maximize, "a = { range = [1, 1.5] }\n[observations]\nx = '" + law + "'\n[statistics]\n" + statistics,
      top + "\nn = " + std::to_string(n));
}

template <auto kFeature>
double mean_of(const Draws& x) {
  double total = 0;
  for (const double value : x) total += kFeature(value);
  return total / static_cast<double>(x.size());
}

constexpr auto kMean = mean_of<[](double v) { return v; }>;
constexpr auto kMeanSquare = mean_of<[](double v) { return v * v; }>;
constexpr auto kMeanSize = mean_of<[](double v) { return std::abs(v); }>;
double least(const Draws& x) { return std::ranges::min(x); }
double greatest(const Draws& x) { return std::ranges::max(x); }
double none(const Draws&) { return 0; }

double median(const Draws& unsorted) {
  Draws x = unsorted;
  std::ranges::sort(x);
  return (x[(x.size() - 1) / 2] + x[x.size() / 2]) / 2;
}

double variance(const Draws& x) {
  return (kMeanSquare(x) - kMean(x) * kMean(x)) / (1 - 1 / static_cast<double>(x.size()));
}

double normal(Random& r) { return std::normal_distribution<>(kParameter, 1)(r); }
double gamma(Random& r) { return std::gamma_distribution<>(3, 1 / kParameter)(r); }
double poisson(Random& r) { return std::poisson_distribution<>(kParameter)(r); }
double uniform(Random& r) { return std::uniform_real_distribution<>(0, kParameter)(r); }

struct Simulated {
  const char* law;
  double (*draw)(Random&);
  int n;
  const char* first;
  double (*first_of)(const Draws&);
  const char* second = "0";
  double (*second_of)(const Draws&) = none;
  const char* top = "";
};

const Simulated kSimulated[] = {
    {"normal(a, 1)", normal, 5, "mean(x)", kMean, "var(x)", variance},
    {"normal(a, 1)", normal, 5, "mean(x)", kMean, "mean(x^2)", kMeanSquare},
    {"normal(a, 1)", normal, 3, "mean(x^2)", kMeanSquare},
    {"normal(a, 1)", normal, 4, "mean(abs(x))", kMeanSize},
    {"normal(a, 1)", normal, 6, "sum(x > 1)",
     [](const Draws& x) { return 1.0 * std::ranges::count_if(x, [](double v) { return v > 1; }); }},
    {"normal(a, 1)", normal, 5, "mean(x[:2])", [](const Draws& x) { return (x[0] + x[1]) / 2; }, "mean(x)",
     kMean},
    {"normal(a, 1)", normal, 5, "median(x)", median},
    {"normal(a, 1)", normal, 4, "median(x)", median},
    {"normal(a, 1)", normal, 6, "min(x)", least, "max(x)", greatest},
    {"normal(a, 1)", normal, 6, "max(x) - min(x)", [](const Draws& x) { return greatest(x) - least(x); }},
    {"gamma(3, a)", gamma, 4, "sqrt(mean(x))", [](const Draws& x) { return std::sqrt(kMean(x)); }},
    {"gamma(3, a)", gamma, 5, "median(x)", median},
    {"gamma(3, a)", gamma, 40, "mean(x)", kMean, "mean(log(x))",
     mean_of<[](double v) { return std::log(v); }>},
    {"uniform(0, a)", uniform, 4, "max(x)", greatest},
    {"uniform(0, a)", uniform, 4, "mean(x)", kMean},
    {"poisson(a)", poisson, 3, "mean(x)", kMean, "var(x)", variance},
    {"poisson(a)", poisson, 5, "max(x)", greatest},
    {"poisson(a)", poisson, 5, "median(x)", median},
    {"normal(a, 1)", normal, 100, "mean(abs(x))", kMeanSize, "mean(x^2)", kMeanSquare,
     "approximation = 'normal'"},
};

/// Conditioning on the statistics makes each of their values a group, whose mass is its chance.
TEST(Sample, StatisticsHaveTheLawThatSimulationGives) {
  constexpr int kSamples = 6000;
  const auto backend = cpu::make_backend(1);
  Random random(7);
  for (const Simulated& c : kSimulated) {
    SCOPED_TRACE(std::string(c.law) + ": " + c.first + ", " + c.second);
    const bool both = c.second_of != none, exact = *c.top == 0;
    const std::string statistics = std::string("u = '") + c.first + "'\nv = '" + c.second +
                                   (exact ? "'\nt = 'u'" : "'\nt = 'mean(x^3)'");
    const Built built(sample_model(both ? "I(a; t | u, v)" : "I(a; t | u)", c.law, statistics, c.n, c.top),
                      1e-3);
    const auto row = built.channel.rows(*backend, {1, {kParameter}});
    Mixture mixture;
    row->mix(std::array{1.0}, mixture);
    const std::span chances = std::span(mixture.mass).subspan(built.channel.columns);
    const Draws &u = built.channel.groups[0].second,
                v = both ? built.channel.groups[1].second : Draws(u.size());

    Draws x(c.n), us, vs;
    for (int i = 0; i < kSamples; ++i) {
      for (double& value : x) value = c.draw(random);
      us.push_back(c.first_of(x));
      vs.push_back(c.second_of(x));
    }
    // Bounded functions of the standardised statistics, which see their places, spreads, shapes and
    // dependence.
    const double u_mean = kMean(us), v_mean = kMean(vs), u_scale = std::sqrt(variance(us)),
                 v_scale = both ? std::sqrt(variance(vs)) : 1;
    for (const auto [f, g, phase] :
         {std::array<double, 3>{1, 0, 0}, {1, 0, 1.5}, {0, 1, 0}, {0, 1, 1.5}, {1, 1, 0.7}, {1, -1, 0}}) {
      const auto wave = [&, f = f, g = g, phase = phase](double a, double b) {
        return std::cos(f * (a - u_mean) / u_scale + g * (b - v_mean) / v_scale + phase);
      };
      double computed = 0, simulated = 0;
      for (std::size_t k = 0; k < u.size(); ++k)
        computed += chances[k] < 1e-15 ? 0 : chances[k] * wave(u[k], v[k]);
      for (int i = 0; i < kSamples; ++i) simulated += wave(us[i], vs[i]) / kSamples;
      EXPECT_NEAR(computed, simulated, 0.035) << f << " " << g << " " << phase;
    }
  }
}

TEST(Sample, EquivalentStatisticsGiveTheSameCapacity) {
  const auto of = [](const std::string& law, const std::string& statistic, int n) {
    return sample_model("I(a; t)", law, "t = '" + statistic + "'", n);
  };
  const auto whole = [](const std::string& law, int n) { return sample_model("I(a; x)", law, "", n); };
  const auto stated = [](const std::string& law) { return law_model(law, "[1, 1.5]"); };
  const std::pair<std::string, std::string> kPairs[] = {
      {of("normal(a, 1)", "mean(x)", 25), stated("normal(x, 0.2)")},
      {of("normal(3, a)", "sd(x)", 10), of("normal(3, a)", "sum((x - 3)^2)", 9)},
      {of("normal(a, a)", "mean((x - mean(x))^2)", 10), stated("gamma(4.5, 1 / x^2)")},
      {of("normal(a, 1)", "mean(x > 0)", 10), stated("binomial(10, Phi(x))")},
      {of("normal(a, 1)", "sum(log(x) < 0)", 10), stated("binomial(10, Phi(1 - x) - Phi(-x))")},
      {of("normal(0, a)", "max(x) - min(x)", 2), of("normal(0, a)", "var(x)", 2)},
      {of("student_t(1 + 1e-9, a, 1)", "median(x)", 3), of("cauchy(a, 1)", "median(x)", 3)},
      {of("exponential(a)", "min(x)", 5), stated("exponential(x)")},
      {whole("beta(a, 1)", 12), whole("exponential(a)", 12)},
      {whole("lognormal(a, 1)", 4), stated("normal(x, 0.5)")},
      {whole("categorical(a / 2, 0.5 - a / 4, 0.5 - a / 4)", 7), stated("binomial(7, x / 2)")},
      {sample_model("I(a; t, u)", "poisson(a)", "t = 'sum(x)'\nu = 'sum(x == 0)'", 3),
       stated("poisson(3 * x)")},
      {sample_model("I(a; t | s = 0.5)", "bernoulli(a / 2)", "t = 'sum(x)'\ns = 'mean(x[:2])'", 8),
       stated("binomial(6, x / 2)")}};
  for (const auto& [first, second] : kPairs) {
    const Result a = solved(first, 1e-5), b = solved(second, 1e-5);
    EXPECT_TRUE(a.converged() && b.converged()) << first;
    EXPECT_NEAR(a.lower, b.lower, 2e-5 * b.lower) << first;
  }
}

TEST(Sample, ASufficientConditionLeavesNothingToLearn) {
  EXPECT_NEAR(solved(sample_model("I(a; t | s)", "poisson(a)", "s = 'sum(x)'\nt = 'sum(x[:3])'", 8)).upper, 0,
              1e-12);
}

/// The figures are from SciPy's genpareto and genextreme.
TEST(Sample, LawsOfExtremesHaveOrderStatistics) {
  const std::pair<std::string, double> kCases[] = {{"generalized_pareto(0, a, -0.3)", 0.1776125},
                                                   {"generalized_pareto(0, 1, a)", 0.0318576},
                                                   {"gev(0, 1, a - 1.2)", 0.0712031}};
  for (const auto& [law, capacity] : kCases) {
    const std::string model = model_text(
        "I(a; t)",
        "a = { values = [0.7, 1.6] }\n[observations]\nx = '" + law + "'\n[statistics]\nt = 'median(x)'",
        "n = 3");
    EXPECT_NEAR(solved(model, 1e-6).lower, capacity, 1e-6) << law;
  }
}

TEST(Sample, ALogarithmOrARootIsOneToOneOnlyWhereItIsDefined) {
  const auto text = [](const std::string& law, const std::string& statistic) {
    return sample_model("I(a; t)", law, "t = '" + statistic + "'", 9);
  };
  for (const char* statistic : {"log(mean(x))", "sqrt(sum(x) - 1)", "mean(x)^0.3", "max(sqrt(x))",
                                "log(median(x))", "sqrt(var(x) - 1)", "log(max(x) + min(x))"}) {
    EXPECT_THAT([&] { solved(text("normal(a, 1)", statistic)); },
                ::testing::ThrowsMessage<InputError>(::testing::HasSubstr("of a negative number")))
        << statistic;
  }
  const std::array<std::string, 3> kDefined[] = {{"normal(a + 2, 1)", "log(mean(x))", "mean(x)"},
                                                 {"normal(a + 1, 1)", "log(max(x))", "max(x)"},
                                                 {"exponential(a)", "median(log(x))", "median(x)"},
                                                 {"normal(1e3, a)", "log(sd(x))", "var(x)"},
                                                 {"poisson(a / 9)", "sqrt(mean(x))", "mean(x)"}};
  for (const auto& [law, statistic, plain] : kDefined)
    EXPECT_NEAR(solved(text(law, statistic), 1e-4).lower, solved(text(law, plain), 1e-4).lower, 1e-9)
        << statistic;
}

TEST(Sample, AKnownFactorIsDividedOutOnlyIfItIsNeverZero) {
  const auto text = [](const std::string& condition, const std::string& s, const std::string& t) {
    return sample_model("I(a; t | " + condition + ")", "normal(a - 1.25, 1)",
                        "s = '" + s + "'\nt = '" + t + "'", 8);
  };
  for (const std::string& model :
       {text("s", "mean(x[:3])", "(s > 0) * mean(x[3:])"),
        text("s", "mean(x[:3])", "mean(x[3:]) / max(s, 0)"), text("s", "sum(x[:3] > 0)", "s * mean(x[3:])"),
        text("s = 0", "mean(x[:3])", "s * mean(x[3:])")}) {
    EXPECT_THAT([&] { solved(model); },
                ::testing::ThrowsMessage<InputError>(::testing::HasSubstr("no exact joint law")))
        << model;
  }
  const std::array<std::string, 3> kHarmless[] = {
      {"s", "mean(x[:3])", "s"}, {"s", "sum(x[:3] > 0)", "(s + 1)"}, {"s = 1", "mean(x[:3])", "(s > 0)"}};
  for (const auto& [condition, s, factor] : kHarmless) {
    EXPECT_NEAR(solved(text(condition, s, factor + " * mean(x[3:])"), 1e-4).lower,
                solved(text(condition, s, "mean(x[3:])"), 1e-4).lower, 1e-9)
        << factor;
  }
}

TEST(Sample, FixedValuesMustAgreeWithOneAnother) {
  const auto text = [](const std::string& total) {
    return sample_model("I(a; t | s = 1, u = " + total + ")", "poisson(a)",
                        "s = 'mean(x[:3])'\nu = 'sum(x[:3])'\nt = 'sum(x[3:])'", 8);
  };
  EXPECT_TRUE(solved(text("3")).converged());
  EXPECT_THAT([&] { solved(text("100")); },
              ::testing::ThrowsMessage<InputError>(::testing::HasSubstr("u cannot take the value")));
}

TEST(Sample, ASumWithTailsTooHeavyForALatticeIsRefused) {
  EXPECT_THAT([] { solved(sample_model("I(a; t)", "cauchy(a, 1)", "t = 'mean(abs(x))'", 5)); },
              ::testing::ThrowsMessage<InputError>(::testing::HasSubstr("out of reach")));
}

TEST(Sample, TheNormalApproximationIsOfferedAndNeverChosenSilently) {
  const auto text = [](const std::string& top) {
    return sample_model("I(a; t)", "normal(a, 1)", "t = 'mean(x) / sd(x)'", 50, top);
  };
  EXPECT_THAT([&] { solved(text("")); },
              ::testing::ThrowsMessage<InputError>(::testing::HasSubstr("approximation = \"normal\"")));
  const Report report = solve(Model::from_text(text("approximation = 'normal'")));
  EXPECT_EQ(report.approximation, "normal");
  // The delta method, at the means of the two sums.
  EXPECT_NEAR(report.results[0].lower,
              solved(law_model("normal(x, sqrt((1 + x^2 / 2) / 50))", "[1, 1.5]")).lower, 2e-6);
}

}  // namespace
}  // namespace pirp::testing
