#include <gmock/gmock.h>

#include <cmath>
#include <numbers>
#include <random>

#include "host/estimate/shuffle_test.hpp"
#include "pirp/pirp.hpp"

namespace pirp {
namespace {

using std::numbers::ln2;
using testing::HasSubstr;

/// Of the inputs -1 and 1 under standard normal noise, by quadrature.
constexpr double kTwoNormals = 0.33683;

double entropy(double p) { return -p * std::log(p) - (1 - p) * std::log(1 - p); }

Result of_counts(Index rows, const std::vector<double>& cells, CapacityOptions options = {}) {
  options.normalize = true;
  return capacity(Matrix{{rows, std::ssize(cells) / rows, cells.data()}}, options).results.at(0);
}

/// The inputs take turns. output(input, k, noise) gives the k-th output.
Observations simulate(Index rows, int inputs, int outputs, const auto& output) {
  std::mt19937_64 random(rows);
  std::normal_distribution<double> normal;
  Observations list{{{"x"}}, std::vector<ObservedColumn>(outputs)};
  for (Index i = 0; i < rows; ++i) {
    const int x = static_cast<int>(i % inputs);
    list.input[0].values.push_back(x);
    for (int k = 0; k < outputs; ++k) list.output[k].values.push_back(output(x, k, normal(random)));
  }
  return list;
}

Estimate estimate_of(const Result& result) { return result.estimate.value_or(Estimate{.capacity = NAN}); }
Estimate estimate_of(const Observations& list, const CapacityOptions& options = {}) {
  return estimate_of(capacity(list, options).results.at(0));
}

void expect_covers(const Estimate& estimate, double truth, double width) {
  EXPECT_LE(estimate.interval[0], truth);
  EXPECT_GE(estimate.interval[1], truth);
  EXPECT_LT(estimate.interval[1] - estimate.interval[0], width);
  EXPECT_NEAR(estimate.capacity, truth, width / 2);
}

TEST(Estimates, OfAmpleCountsAreCloseToTheClosedForm) {
  expect_covers(estimate_of(of_counts(2, {9e11, 1e11, 1e11, 9e11})), ln2 - entropy(0.1), 1e-4);
  CapacityOptions priced{.costs = {{{0, 1}, {0.1}}}};
  expect_covers(estimate_of(of_counts(2, {9000, 1000, 1000, 9000}, priced)), entropy(0.18) - entropy(0.1),
                0.03);
}

TEST(Estimates, TakeTheBiasOutOfNoise) {
  std::mt19937_64 random(1);
  std::vector<double> cells(160);
  for (int i = 0; i < 320; ++i) ++cells[static_cast<size_t>(i / 40) * 20 + random() % 20];
  const Result result = of_counts(8, cells);
  EXPECT_GT(result.lower, 0.2);
  EXPECT_LT(estimate_of(result).capacity, 0.05);
  EXPECT_EQ(estimate_of(result).interval[0], 0);
}

TEST(Estimates, OfATableThatShowsNothingSpanAllThatIsPossible) {
  const Estimate estimate = estimate_of(of_counts(2, {1, 1, 0, 0, 0, 0, 1, 1}));
  EXPECT_THAT(estimate.interval, testing::ElementsAre(0, ln2));
  EXPECT_EQ(estimate.p_value, 1);
}

TEST(Estimates, AreOnlyForWholeNumbers) {
  EXPECT_FALSE(of_counts(2, {4.5, 1, 1, 4}).estimate);
  EXPECT_FALSE(of_counts(2, {4, 1, 1, 4}, {.estimate = false}).estimate);
}

TEST(Estimates, LeaveOutAnInputWithoutObservationsAndKeepTheRowNumbers) {
  const Result result = of_counts(3, {90, 0, 0, 0, 0, 90}, {.costs = {{{1, -5, 0}, {0.25}}}});
  EXPECT_THAT(result.prior.rows, testing::ElementsAre(0, 2));
  EXPECT_NEAR(result.lower, entropy(0.25), 1e-6);
  EXPECT_THAT(result.notes, testing::ElementsAre(HasSubstr("row 2")));
  expect_covers(estimate_of(result), entropy(0.25), 0.25);
}

TEST(Estimates, OfOneNumberDoNotDependOnItsScale) {
  const auto shifted = [](int x, int, double noise) { return 2 * x + noise; };
  const Estimate plain = estimate_of(simulate(4000, 2, 1, shifted));
  expect_covers(plain, kTwoNormals, 0.08);
  const auto warped = [&](int x, int k, double noise) { return std::exp(9 * shifted(x, k, noise)); };
  EXPECT_EQ(estimate_of(simulate(4000, 2, 1, warped)).interval, plain.interval);
}

TEST(Estimates, FindALeakInTheLastBit) {
  const auto parity = [](int x, int, double noise) { return 2 * std::round(150 * noise) + x; };
  expect_covers(estimate_of(simulate(4000, 2, 1, parity)), ln2, 0.2);
}

TEST(Estimates, CoverManyInputsThatAreSeldomSeenAndFarApart) {
  const auto apart = [](int x, int, double noise) { return 20 * x + noise; };
  expect_covers(estimate_of(simulate(400, 40, 1, apart)), std::log(40), 0.5);
}

TEST(Estimates, UseWhatOnlySeveralOutputsTogetherShow) {
  double common = 0;
  const auto masked = [&](int x, int k, double noise) {
    return k == 0 ? common = 30 * noise : common + 2 * x + noise;
  };
  const Observations list = simulate(600, 2, 2, masked);
  CapacityOptions options;
  options.threads = 1;
  const Estimate alone = estimate_of(list, options);
  expect_covers(alone, kTwoNormals, 0.25);
  options.threads = 3;
  EXPECT_EQ(estimate_of(list, options).interval, alone.interval);
  options.seed = 1;
  EXPECT_NE(estimate_of(list, options).interval, alone.interval);
}

TEST(Estimates, ConditionOnWhatIsGiven) {
  // The output follows the day. The input mostly does too, but has no effect of its own.
  std::vector<double> days;
  Observations list = simulate(2000, 2, 1, [&](int x, int, double noise) {
    days.push_back(days.size() % 10 < 2 ? 1 - x : x);
    return 20 * days.back() + noise;
  });
  expect_covers(estimate_of(list), ln2 - entropy(0.2), 0.15);
  list.given = {{"day", days}};
  expect_covers(estimate_of(list), 0, 0.1);
}

TEST(Estimates, AreNotGivenByARunThatWasStopped) {
  CapacityOptions options;
  options.time_limit_seconds = 0;
  const Observations list = simulate(200, 2, 2, [](int x, int, double noise) { return x + noise; });
  for (const Result& result : {of_counts(2, {9, 1, 1, 9}, options), capacity(list, options).results.at(0)}) {
    EXPECT_EQ(result.stop, Stop::kTimeLimit);
    EXPECT_FALSE(result.estimate);
  }
}

TEST(Observations, ThatAreMalformedOrPastALimitAreRefused) {
  const ObservedColumn x{"x", {0, 1, 1}};
  CapacityOptions cramped;
  cramped.memory_limit_bytes = 1 << 20;
  for (const auto& [list, cause] : std::initializer_list<std::pair<Observations, const char*>>{
           {{{x}}, "`output`"},
           {{{x}, {{"y", {1, 2}}}}, "has 2 values"},
           {{{x}, {{"y", {0, 1, 2}, {"a", "b"}}}}, "row 3"},
           {{{x}, {x}, {}, {1, 0.5, 1}}, "whole number"},
           {{{x}, {{"y", {NAN, NAN, NAN}}}}, "missing value"},
           {{{x}, {x}, {{"s", {0.1, 0.2, 0.3}}}}, "`given`"},
           {simulate(20'000, 2, 1, [](int, int, double noise) { return noise; }), "memory"},
       }) {
    const auto estimate = [&cramped, &bad = list] { capacity(bad, cramped); };
    EXPECT_THAT(estimate, testing::ThrowsMessage<InputError>(HasSubstr(cause)));
  }
}

/// Fisher's exact test of a table whose rows have equal totals.
double exact_p_value(double total, double first, double second) {
  const auto log_choose = [](double n, double k) {
    return std::lgamma(n + 1) - std::lgamma(k + 1) - std::lgamma(n - k + 1);
  };
  double tail = 0;
  for (int k = 0; k <= second; ++k)
    tail += std::exp(log_choose(total, k) + log_choose(total, first + second - k) -
                     log_choose(2 * total, first + second));
  return 2 * tail;
}

TEST(ShuffleTest, AgreesWithFishersExactTestAtEverySize) {
  const RunContext context;
  for (const auto [total, first, second] :
       {std::array{12.0, 9.0, 4.0}, {900, 60, 41}, {1e5, 50'200, 49'800}}) {
    const std::vector<double> cells = {first, total - first, second, total - second};
    const estimate::CountTable table = estimate::tabulate({2, 2, cells.data()}, {});
    constexpr int kSeeds = 10;
    double mean = 0;
    for (std::uint64_t seed = 0; seed < kSeeds; ++seed)
      mean += p_value(table, {.context = context, .seed = seed}) / kSeeds;
    EXPECT_NEAR(mean / exact_p_value(total, first, second), 1, 0.15) << total;
  }
}

TEST(ShuffleTest, HasABoundThatIsNeverBelowTheExactValue) {
  const std::vector<double> cells = {45, 5, 5, 45};
  const double bound = p_value_bound(estimate::tabulate({2, 2, cells.data()}, {}));
  EXPECT_GE(bound, exact_p_value(50, 45, 5));
  EXPECT_LT(bound, 1e-10);
}

}  // namespace
}  // namespace pirp
