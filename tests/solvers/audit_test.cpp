// The gate and the audit, against a channel that lies in chosen ways.
#include "solvers/audit.hpp"

#include <gmock/gmock.h>

#include "host/cpu/cpu_backend.hpp"
#include "pirp/error.hpp"
#include "solvers/discrete.hpp"
#include "solvers/offloaded.hpp"
#include "solvers/piecewise.hpp"
#include "tests/support/reference.hpp"

namespace pirp::testing {
namespace {

using ::testing::HasSubstr;
using ::testing::ThrowsMessage;

/// The CPU plays the card, and holds `believed` where the truth is another matrix.
class Audit : public ::testing::Test {
 protected:
  std::unique_ptr<Channel> channel_of(const Dense& believed, const Dense& truth) {
    const RowLoader on_host = [&](std::span<const Index> rows) {
      rows_made_ += std::ssize(rows);
      return backend_->upload(truth.matrix(), {}, rows);
    };
    return offloaded(backend_->upload(believed.matrix(), {}, {}), on_host,
                     [](const Shape&, Index) { return false; });
  }

  std::unique_ptr<Backend> backend_ = cpu::make_backend(1);
  Index rows_made_ = 0;
};

TEST_F(Audit, TheHostMakesFewRowsOfALargeChannelAndTheBoundsAreTrue) {
  const Dense p = dirichlet(200'000, 40, 1, 1);
  const Solution found = solve_rows(*channel_of(p, p), {}, {1e-9}, {});
  const Bounds truth = bounds(p, spread(found.rows, found.weights, p.rows));
  EXPECT_EQ(found.verdict.stop(), Stop::kConverged);
  EXPECT_NEAR(found.lower, truth.lower, 1e-14);
  EXPECT_NEAR(found.upper, truth.upper, 1e-14);
  EXPECT_LT(rows_made_, p.rows / 8);
}

TEST_F(Audit, AStretchOfRowsThatTheCardScoresTooLowIsFound) {
  const Dense truth = dirichlet(30'000, 40, 1, 2);
  for (const Index first : {0, 11'111, 29'980}) {
    Dense believed = truth;
    std::fill_n(&believed(first, 0), 20 * truth.columns, 1.0 / 40);
    EXPECT_THROW(solve_rows(*channel_of(believed, truth), {}, {}, {}), BackendError) << first;
  }
}

TEST_F(Audit, AStoppedSolveIsCheckedToo) {
  const Dense truth = binomial(20, 101), believed = binomial(20, 101 + 1);
  const Dense shifted{101, 21, {believed.values.begin(), believed.values.end() - 21}};
  const RunContext stopped{.time_limit_seconds = 0};
  EXPECT_THROW(solve_rows(*channel_of(shifted, truth), {}, {}, stopped), BackendError);
  const Solution found = solve_rows(*channel_of(truth, truth), {}, {}, stopped);
  EXPECT_EQ(found.verdict.stop(), Stop::kTimeLimit);
  EXPECT_NEAR(found.lower, bounds(truth, spread(found.rows, found.weights, truth.rows)).lower, 1e-14);
}

TEST(StratifiedSample, LeavesNoLongStretchOut) {
  for (const Index count : {0, 1, 7, 1000, 12'345}) {
    Index previous = -1;
    for (const Index k : stratified_sample(count, 50, count)) {
      EXPECT_GT(k, previous);
      EXPECT_LE(k - std::exchange(previous, k), 2 * (count / 50) + 1);
    }
    EXPECT_LT(previous, std::max<Index>(count, 1));
    EXPECT_LE(count - previous, count / 50 + 1);
  }
}

TEST(TheGate, BoundsThatCrossByMoreThanRoundingAreAFailure) {
  const RunContext context;
  CertificateGate gate(StopRule::of(1e-6, 1), context);
  const auto offer = [&](double lower, double upper) {
    return gate.offer("test", {.rows = {0}, .weights = {1}, .lower = lower, .upper = upper});
  };
  EXPECT_THAT([&] { offer(1, 1 - 1e-11); }, ThrowsMessage<BackendError>(HasSubstr("cross")));
  EXPECT_FALSE(gate.converged());
  EXPECT_TRUE(offer(1, 1 - 4 * kEpsilon));
  const Solution closed = gate.close();
  EXPECT_LE(closed.lower, closed.upper);
}

TEST(TheGate, AnUpperBoundThatALaterPriorRefutesIsDropped) {
  const RunContext context;
  CertificateGate gate(StopRule::of(1e-6, 1), context);
  gate.offer("test", {.rows = {0}, .weights = {1}, .lower = 0.5, .upper = 0.6});
  gate.offer("test", {.rows = {1}, .weights = {1}, .lower = 0.7, .upper = 0.9});
  EXPECT_NEAR(gate.close().upper, 0.9, 1e-15);
}

TEST(AJoinedChannel, IsItsRowsInAnyOrder) {
  const Dense p = dirichlet(9, 5, 1, 3);
  const auto backend = cpu::make_backend(1);
  const auto whole = backend->upload(p.matrix(), {}, {});
  const auto both = joined(whole->select(row_range(0, 4)), whole->select(row_range(4, 9)));
  const std::vector<Index> rows{8, 1, 2, 5, 0};
  std::vector<double> expected(25), found(25);
  whole->select(rows)->read(0, 5, expected);
  both->select(rows)->read(0, 5, found);
  EXPECT_EQ(found, expected);
  const std::pair<Index, Index> pair{1, 7};
  EXPECT_NEAR(both->affinities({&pair, 1})[0], whole->affinities({&pair, 1})[0], 1e-15);
  const Solution best = solve_rows(*both, {}, {1e-6, Method::kBlahutArimoto}, {});
  EXPECT_NEAR(best.upper, bounds(p, spread(best.rows, best.weights, p.rows)).upper, 1e-14);
}

}  // namespace
}  // namespace pirp::testing
