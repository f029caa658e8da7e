// Laws of information theory, on seeded random channels.
#include <gtest/gtest.h>
#include <rapidcheck.h>

#include "pirp/pirp.hpp"
#include "tests/support/reference.hpp"

namespace pirp::testing {
namespace {

constexpr double kTolerance = 1e-10;

Index between(Index low, Index high) {
  return *rc::gen::resize(rc::kNominalSize, rc::gen::inRange(low, high + 1));
}

Dense any_channel(Index rows, Index columns) {
  return dirichlet(rows, columns, *rc::gen::element(0.02, 0.3, 1.0, 50.0), between(0, 1 << 30));
}
Dense any_channel(Index most = 130) { return any_channel(between(1, most), between(1, most / 3)); }

Result solved(const Dense& p, const CapacityOptions& options = {{.tolerance = kTolerance}}) {
  Result result = capacity(p.matrix(), options).results[0];
  RC_ASSERT(result.converged());
  return result;
}

void same_capacity(const Dense& a, const Dense& b) {
  RC_ASSERT(std::abs(solved(a).lower - solved(b).lower) <= 2 * kTolerance);
}

Dense product(const Dense& a, const Dense& b) {
  Dense p{a.rows, b.columns};
  for (Index i = 0; i < p.rows; ++i) {
    for (Index y = 0; y < a.columns; ++y) {
      for (Index z = 0; z < p.columns; ++z) p(i, z) += a(i, y) * b(y, z);
    }
  }
  return p;
}

void holds(void (*property)()) {
  const rc::detail::TestResult result =
      rc::detail::checkTestable(property, rc::detail::TestMetadata{}, rc::detail::TestParams{20270101, 40});
  std::ostringstream message;
  rc::detail::printResultMessage(result, message);
  EXPECT_TRUE(result.is<rc::detail::SuccessResult>()) << message.str();
}

TEST(Property, TheBoundsAreThoseOfALongDoubleReference) {
  holds([] {
    const Dense p = any_channel();
    CapacityOptions options{{.tolerance = kTolerance}};
    const Index groups = between(1, 4);
    for (Index y = 0; y < p.columns && groups > 1; ++y) options.groups.push_back(between(0, groups - 1));
    const Result result = solved(p, options);
    const Bounds truth = bounds(p, spread(result.prior.rows, result.prior.weights, p.rows), options.groups);
    RC_ASSERT(std::abs(result.lower - truth.lower) < 1e-13);
    RC_ASSERT(std::abs(result.upper - truth.upper) < 1e-12);
  });
}

TEST(Property, BudgetsAreKeptAndTheirMultipliersProveTheBound) {
  holds([] {
    const Dense p = any_channel();
    CapacityOptions options{{.tolerance = kTolerance}};
    for (Index c = between(1, 3); c > 0; --c) {
      const Dense costs = any_channel(1, p.rows);
      options.costs.push_back({costs.values, {costs.values[0] + 1e-3 * static_cast<double>(between(0, 5))}});
    }
    const Result result = solved(p, options);
    const std::vector<double> weights = spread(result.prior.rows, result.prior.weights, p.rows);
    std::vector<long double> priced = scores(p, weights);
    for (std::size_t c = 0; c < options.costs.size(); ++c) {
      const Cost& cost = options.costs[c];
      RC_ASSERT(std::inner_product(weights.begin(), weights.end(), cost.per_row.begin(), 0.0) <=
                cost.budgets[0] + 1e-14);
      for (Index i = 0; i < p.rows; ++i)
        priced[i] -= result.constraints[c].multiplier.value_or(1e300) * (cost.per_row[i] - cost.budgets[0]);
    }
    RC_ASSERT(*std::max_element(priced.begin(), priced.end()) <= result.lower + 2 * kTolerance);
  });
}

TEST(Property, PermutingDuplicatingAndMixingRowsChangesNothing) {
  holds([] {
    const Dense p = any_channel();
    Dense recipe = any_channel(between(1, 20), p.rows);
    std::vector<Index> order(2 * p.rows);
    std::iota(order.begin(), order.end(), 0);
    std::shuffle(order.begin(), order.end(), std::mt19937(between(0, 1000)));
    for (Index source : order) {
      recipe.values.resize(++recipe.rows * p.rows);
      recipe(recipe.rows - 1, source / 2) = 1;
    }
    same_capacity(p, product(recipe, p));
  });
}

TEST(Property, SplittingColumnsChangesNothing) {
  holds([] {
    const Dense p = any_channel(), shares = any_channel(p.columns, 2);
    Dense split{p.columns, 2 * p.columns};
    for (Index y = 0; y < 2 * p.columns; ++y) split(y / 2, y) = shares.values[y];
    same_capacity(p, product(p, split));
  });
}

TEST(Property, ProcessingTheOutputNeverRaisesCapacity) {
  holds([] {
    const Dense p = any_channel();
    RC_ASSERT(solved(product(p, any_channel(p.columns, between(1, 30)))).lower <= solved(p).upper + 1e-13);
  });
}

TEST(Property, ChannelsInParallelAdd) {
  holds([] {
    const Dense a = any_channel(15), b = any_channel(15);
    Dense both{a.rows * b.rows, a.columns * b.columns};
    for (Index i = 0; i < both.rows; ++i) {
      for (Index y = 0; y < both.columns; ++y)
        both(i, y) = a(i / b.rows, y / b.columns) * b(i % b.rows, y % b.columns);
    }
    RC_ASSERT(std::abs(solved(both).lower - solved(a).lower - solved(b).lower) <= 3 * kTolerance);
  });
}

}  // namespace
}  // namespace pirp::testing
