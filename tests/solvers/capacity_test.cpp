#include <gmock/gmock.h>

#include <filesystem>
#include <fstream>
#include <numbers>

#include "pirp/pirp.hpp"
#include "tests/support/reference.hpp"

namespace pirp::testing {
namespace {

using ::testing::DoubleNear;
using ::testing::ElementsAre;
using ::testing::HasSubstr;
using ::testing::ThrowsMessage;

double binary_entropy(double p) { return -p * std::log(p) - (1 - p) * std::log1p(-p); }

CapacityOptions to(double tolerance) { return {{.tolerance = tolerance}}; }

Result solved(const Dense& p, const CapacityOptions& options = to(1e-10)) {
  return capacity(p.matrix(), options).results.at(0);
}

Bounds recomputed(const Dense& p, const Result& result, const std::vector<Index>& groups = {}) {
  return bounds(p, spread(result.prior.rows, result.prior.weights, p.rows), groups);
}

void expect_certified(const Dense& p, const CapacityOptions& options) {
  const Result result = solved(p, options);
  const Bounds truth = recomputed(p, result, options.groups);
  EXPECT_TRUE(result.converged());
  EXPECT_NEAR(result.lower, truth.lower, 1e-13);
  EXPECT_LE(truth.upper, result.upper + 1e-13);
  EXPECT_LE(truth.upper - truth.lower, *options.tolerance + 1e-13);
}

Dense identity(Index size) {
  Dense p{size, size};
  for (Index i = 0; i < size; ++i) p(i, i) = 1;
  return p;
}

TEST(Capacity, MatchesClosedFormsByBothMethods) {
  for (Method method : {Method::kAuto, Method::kBlahutArimoto}) {
    const CapacityOptions options{{.tolerance = 1e-10, .method = method}};
    EXPECT_NEAR(solved({2, 2, {0.9, 0.1, 0.1, 0.9}}, options).lower, std::numbers::ln2 - binary_entropy(0.1),
                1e-10);
    EXPECT_NEAR(solved({2, 3, {0.7, 0.3, 0, 0, 0.3, 0.7}}, options).lower, 0.7 * std::numbers::ln2, 1e-10);
    EXPECT_NEAR(solved({2, 2, {1, 0, 0.5, 0.5}}, options).lower, std::log(1.25), 1e-10);
    EXPECT_NEAR(solved(identity(300), options).lower, std::log(300), 1e-10);
  }
  EXPECT_NEAR(solved(binomial(2, 1001)).lower, std::log(17.0 / 8), 1e-10);
}

TEST(Capacity, IsCertifiedOnEveryPathThroughTheSolver) {
  expect_certified(dirichlet(40, 23, 0.3, 1), to(1e-11));    // Whole.
  expect_certified(dirichlet(211, 197, 0.1, 2), to(1e-11));  // Spectral steps.
  expect_certified(binomial(300, 597), to(1e-10));           // A working set on a band.
  expect_certified(binomial(6, 20'001), to(1e-10));          // A sample of the rows first.
  expect_certified(dirichlet(3, 9001, 1, 3), to(1e-11));
}

TEST(Capacity, ConditionsOnGroupsInAnyOrder) {
  CapacityOptions options = to(1e-10);
  for (Index y = 0; y < 43; ++y) options.groups.push_back(y * 7 % 5);
  expect_certified(dirichlet(597, 43, 0.5, 4), options);
}

TEST(Capacity, GivesAnUnusedInputNoWeight) {
  EXPECT_THAT(solved({3, 2, {1, 0, 0.4, 0.6, 0, 1}}).prior.rows, ElementsAre(0, 2));
  EXPECT_THAT(solved(binomial(2, 1001), to(1e-6)).prior.rows, ElementsAre(0, 500, 1000));
}

TEST(Capacity, NeedsFewSweepsForATightGap) { EXPECT_LT(solved(binomial(100, 1001)).sweeps, 40); }

TEST(Capacity, ReadsSparseRowsAsDenseOnes) {
  Dense p = dirichlet(150, 170, 0.05, 5);
  for (double& value : p.values) value = value < 0.01 ? 0 : value;
  p.normalize();
  std::vector<double> values;
  std::vector<Index> starts{0}, columns;
  for (Index cell = 0; cell < p.rows * p.columns; ++cell) {
    if (p.values[cell] > 0) {
      values.push_back(p.values[cell]);
      columns.push_back(cell % p.columns);
    }
    if ((cell + 1) % p.columns == 0) starts.push_back(std::ssize(values));
  }
  const Matrix sparse{{p.rows, p.columns, values.data(), starts.data(), columns.data()}};
  EXPECT_NEAR(capacity(sparse, to(1e-10)).results[0].lower, solved(p).lower, 1e-10);
}

TEST(Capacity, SolvesEachMemberOfAMixedBatchAsItWouldAlone) {
  const std::vector<Dense> channels{dirichlet(5, 9, 1, 6), binomial(20, 301), dirichlet(1, 4, 1, 7),
                                    dirichlet(64, 64, 0.1, 8)};
  std::vector<Matrix> batch;
  batch.reserve(channels.size());
  for (const Dense& p : channels) batch.push_back(p.matrix());
  const Report report = capacity(batch, to(1e-10));
  for (std::size_t k = 0; k < channels.size(); ++k)
    EXPECT_EQ(report.results[k].lower, solved(channels[k]).lower);
}

TEST(Capacity, IsCertifiedOnThreadsAndInTiles) {
  const Dense p = binomial(150, 2501);
  CapacityOptions options = to(1e-9);
  options.threads = 3;
  expect_certified(p, options);
  Dense tall = binomial(3, 40'001);
  options.memory_limit_bytes = 1 << 20;
  expect_certified(tall, options);
  options.tolerance = 2e-2;
  options.method = Method::kBlahutArimoto;
  expect_certified(tall, options);
}

TEST(Stopping, LeavesValidBoundsWhenOutOfTimeOrInterrupted) {
  const Dense p = binomial(100, 301);
  const std::atomic<bool> interrupt = true;
  for (Method method : {Method::kAuto, Method::kBlahutArimoto}) {
    const Result late = solved(p, {{.method = method, .time_limit_seconds = 0}});
    EXPECT_EQ(late.stop, Stop::kTimeLimit);
    EXPECT_NEAR(late.lower, recomputed(p, late).lower, 1e-13);
    EXPECT_GE(late.upper, solved(p).lower);
    EXPECT_EQ(solved(p, {{.method = method, .interrupt = &interrupt}}).stop, Stop::kInterrupted);
  }
}

TEST(Stopping, SettlesForRoundingWhenTheToleranceIsBelowIt) {
  const Result result = solved(binomial(30, 201), to(1e-300));
  EXPECT_TRUE(result.converged());
  EXPECT_LT(result.upper - result.lower, 1e-13);
}

TEST(Checkpoint, ResumesItsOwnProblemAndRefusesOthers) {
  const std::filesystem::path file =
      std::filesystem::path(::testing::TempDir()) / ("pirp-checkpoint-" + std::to_string(getpid()));
  const Dense p = binomial(50, 301);
  const CapacityOptions options{{.tolerance = 1e-4, .method = Method::kBlahutArimoto, .checkpoint = file}};
  const Result first = solved(p, options), second = solved(p, options);
  EXPECT_GT(first.sweeps, 1000);
  EXPECT_LT(second.sweeps, first.sweeps / 10);
  EXPECT_NEAR(first.lower, second.lower, 1e-4);
  EXPECT_THAT([&] { solved(binomial(51, 301), options); },
              ThrowsMessage<InputError>(HasSubstr("another problem")));
  std::filesystem::resize_file(file, 200);
  EXPECT_THAT([&] { solved(p, options); }, ThrowsMessage<InputError>(HasSubstr("damaged")));
  std::ofstream(file) << "my notes\n";
  EXPECT_THAT([&] { solved(p, options); }, ThrowsMessage<InputError>(HasSubstr("not a checkpoint")));
  EXPECT_EQ(std::filesystem::file_size(file), 9);
  std::filesystem::remove(file);
}

// On a noiseless channel the answer is the prior of greatest entropy, and the multiplier is its slope.
TEST(Budgets, TraceTheCapacityCostCurve) {
  for (Method method : {Method::kAuto, Method::kBlahutArimoto}) {
    const CapacityOptions options{
        {.tolerance = 1e-11, .method = method}, {}, {{{0, 1}, {0, 1e-4, 0.2, 0.7}}}};
    const std::vector<Result> curve = capacity(identity(2).matrix(), options).results;
    EXPECT_EQ(curve[0].lower, 0);
    EXPECT_FALSE(curve[0].constraints[0].multiplier.has_value());
    EXPECT_NEAR(curve[1].lower, binary_entropy(1e-4), 1e-11);
    EXPECT_NEAR(curve[2].lower, binary_entropy(0.2), 1e-11);
    EXPECT_NEAR(*curve[2].constraints[0].multiplier, std::log(4), 1e-6);
    EXPECT_LE(curve[2].constraints[0].mean, 0.2 + 1e-15);
    EXPECT_NEAR(curve[3].lower, std::numbers::ln2, 1e-11);
    EXPECT_NEAR(*curve[3].constraints[0].multiplier, 0, 1e-9);
  }
}

TEST(Budgets, ThatShareTheirSweepsGetWhatEachWouldAlone) {
  Dense p{60'000, 20};
  const Dense pattern = dirichlet(601, 20, 1, 9), costs = dirichlet(1, p.rows, 1, 10);
  for (std::size_t k = 0; k < p.values.size(); ++k) p.values[k] = pattern.values[k % pattern.values.size()];
  CapacityOptions options{to(1e-9), {}, {{costs.values, {1e-7, 2e-8, 1e-6, 1}}}};
  const std::vector<Result> curve = capacity(p.matrix(), options).results;
  for (const Result& point : {curve[1], curve[3]}) {
    options.costs[0].budgets = {point.constraints[0].budget};
    EXPECT_TRUE(point.converged());
    EXPECT_NEAR(point.lower, solved(p, options).lower, 1e-9);
  }
}

TEST(Budgets, AtTheLowestCostHaveTheCurvesSlope) {
  const CapacityOptions options{to(1e-11), {}, {{{0, 2}, {0}}}};
  const Result result = solved({2, 2, {0.9, 0.1, 0.1, 0.9}}, options);
  EXPECT_THAT(result.prior.rows, ElementsAre(0));
  EXPECT_NEAR(*result.constraints[0].multiplier, 0.8 * std::log(9) / 2, 1e-9);
}

TEST(Budgets, HoldSeveralAtOnceAndPinAMeanFromBothSides) {
  const Result two = solved(identity(4), {to(1e-11), {}, {{{1, 0, 0, 0}, {0.1}}, {{0, 1, 0, 0}, {0.2}}}});
  EXPECT_THAT(two.prior.weights, ElementsAre(DoubleNear(0.1, 1e-8), DoubleNear(0.2, 1e-8),
                                             DoubleNear(0.35, 1e-8), DoubleNear(0.35, 1e-8)));
  const Result pinned = solved(identity(2), {to(1e-9), {}, {{{0, 1}, {0.75}}, {{0, -1}, {-0.75}}}});
  EXPECT_TRUE(pinned.converged());
  EXPECT_NEAR(pinned.lower, binary_entropy(0.75), 1e-9);
}

TEST(Budgets, ThatCannotBeMetAreRefused) {
  EXPECT_THAT(
      [] {
        solved(identity(2), {{}, {}, {{{1, 2}, {0.5}}}});
      },
      ThrowsMessage<InputError>(HasSubstr("lowest cost is 1")));
  EXPECT_THAT(
      [] {
        solved(identity(2), {{}, {}, {{{1, 0}, {0.4}}, {{0, 1}, {0.4}}}});
      },
      ThrowsMessage<InputError>(HasSubstr("together")));
}

}  // namespace
}  // namespace pirp::testing
