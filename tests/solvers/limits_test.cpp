// Solves that are short of memory or of time.
#include <gtest/gtest.h>

#include "host/cpu/cpu_backend.hpp"
#include "pirp/pirp.hpp"
#include "solvers/discrete.hpp"
#include "solvers/tiled.hpp"
#include "tests/support/reference.hpp"

namespace pirp::testing {
namespace {

/// K[i][j] from its definition.
double curvature(const Dense& p, const std::vector<std::int32_t>& groups, const Mixture& mixture, Index i,
                 Index j) {
  double sum = 0;
  std::vector<double> first(2), second(2);
  for (Index y = 0; y < p.columns; ++y) {
    const double a = p.values[i * p.columns + y], b = p.values[j * p.columns + y];
    sum += a * b / mixture.mass[y];
    if (groups.empty()) continue;
    first[groups[y]] += a;
    second[groups[y]] += b;
  }
  for (int g = 0; g < 2 && !groups.empty(); ++g) sum -= first[g] * second[g] / mixture.mass[p.columns + g];
  return sum;
}

TEST(TiledChannel, FormsAndSolvesWithK) {
  const auto backend = cpu::make_backend(1);
  const Dense p = binomial(2000, 41);
  std::vector<std::int32_t> halves(p.columns);
  std::fill(halves.begin() + p.columns / 2, halves.end(), 1);
  for (const std::vector<std::int32_t>& groups : {std::vector<std::int32_t>(), halves}) {
    const RowLoader load = [&](std::span<const Index> rows) {
      return backend->upload(p.matrix(), groups, rows);
    };
    const auto channel = tiled(load, load(row_range(0, p.rows))->shape(), 6, 0);
    Mixture mixture;
    channel->mix(std::vector<double>(p.rows, 1.0 / 41), mixture);
    const auto hessian = channel->hessian(mixture);
    const std::vector<double> ones(p.rows, 1);
    std::vector<double> solved = ones;
    ASSERT_TRUE(hessian->factor(ones));
    hessian->solve(solved);
    for (int i = 0; i < p.rows; ++i) {
      double product = solved[i];
      for (int j = 0; j < p.rows; ++j) {
        const double truth = curvature(p, groups, mixture, i, j);
        EXPECT_NEAR(hessian->entries().at(i, j), truth, 1e-10);
        product += truth * solved[j];
      }
      EXPECT_NEAR(product, 1, 1e-10);
    }
  }
}

TEST(SmallMemoryLimit, TilesAContinuum) {
  const Model model = Model::from_file(PIRP_SOURCE_DIR "/examples/binomial.toml").set("n", {1000});
  const Result stored = solve(model).results.at(0);
  const Result in_tiles = solve(model, {.memory_limit_bytes = 1 << 20}).results.at(0);
  EXPECT_TRUE(in_tiles.converged());
  EXPECT_NEAR(in_tiles.lower, stored.lower, 1e-6);
}

TEST(GracePeriod, EndsTheMakingOfRows) {
  const RunContext long_overdue{.time_limit_seconds = -10};
  const GracePeriod grace(long_overdue);
  EXPECT_THROW(cpu::make_backend(1, grace)->upload(binomial(10, 5).matrix(), {}, {}), Stopped);
}

/// Wherever the rows stop coming, the solve gives true bounds or none.
TEST(GracePeriod, LeavesTrueBoundsWhereverItEnds) {
  const auto backend = cpu::make_backend(1);
  const Dense p = binomial(30, 120);
  const Shape shape = backend->upload(p.matrix(), {}, {})->shape();
  for (const Method method : {Method::kAuto, Method::kBlahutArimoto}) {
    int answers = 0;
    for (int allowed = 0; allowed < 40; ++allowed) {
      std::atomic<bool> interrupt = false;
      int loads = 0;
      const RowLoader load = [&](std::span<const Index> rows) {
        interrupt = loads++ >= allowed;
        if (interrupt) throw Stopped{Shortfall::kInterrupted};
        return backend->upload(p.matrix(), {}, rows);
      };
      try {
        const Solution found =
            solve_rows(*tiled(load, shape, 40, 1 << 20), {}, {1e-9, method}, {.interrupt = &interrupt});
        const Bounds truth = bounds(p, spread(found.rows, found.weights, p.rows));
        EXPECT_NEAR(found.lower, truth.lower, 1e-12);
        EXPECT_GE(found.upper, capacity(p.matrix()).results[0].lower);
        ++answers;
      } catch (const Stopped&) {
        EXPECT_EQ(answers, 0) << "bounds that it had were lost";
      }
    }
    EXPECT_GT(answers, 0);
  }
}

}  // namespace
}  // namespace pirp::testing
