#include <cstring>

#include "solvers/discrete.hpp"
#include "tests/backends/fixture.hpp"

namespace pirp::testing {
namespace {

struct Sparse {
  std::vector<double> values;
  std::vector<Index> row_starts{0}, column_of;
  Index columns;

  explicit Sparse(const Dense& dense) : columns(dense.columns) {
    for (Index i = 0; i < dense.rows; ++i) {
      for (Index y = 0; y < columns; ++y) {
        if (dense(i, y) == 0) continue;
        values.push_back(dense(i, y));
        column_of.push_back(y);
      }
      row_starts.push_back(std::ssize(values));
    }
  }
  [[nodiscard]] MatrixView view() const {
    return {std::ssize(row_starts) - 1, columns, values.data(), row_starts.data(), column_of.data()};
  }
};

/// Keeps about `share` of the cells, and at least one in each row.
Dense thinned(Dense p, double share, unsigned seed) {
  std::mt19937 random(seed);
  for (Index i = 0; i < p.rows; ++i) {
    const Index kept = static_cast<Index>(random()) % p.columns;
    for (Index y = 0; y < p.columns; ++y) {
      if (y != kept && !std::bernoulli_distribution(share)(random)) p(i, y) = 0;
    }
  }
  return p.normalize();
}

Dense some_rows(const Dense& p, const std::vector<Index>& rows) {
  Dense some{std::ssize(rows), p.columns};
  for (Index k = 0; k < some.rows; ++k) std::copy_n(&p.values[rows[k] * p.columns], p.columns, &some(k, 0));
  return some;
}

std::vector<std::int32_t> scattered_groups(Index columns, int count) {
  std::vector<std::int32_t> groups(columns);
  for (Index y = 0; y < columns; ++y)
    groups[y] = static_cast<std::int32_t>(y < count ? y : y * y / 3 % count);
  return groups;
}

TEST_P(EachBackend, DenseRowsOfEveryWidthMatchTheDefinitions) {
  const std::pair<Index, Index> sizes[] = {{1, 1},   {1, 7},    {301, 2},   {67, 3},   {197, 43},
                                           {33, 64}, {19, 257}, {13, 1025}, {7, 4099}, {2, 26'001}};
  for (const auto& [rows, columns] : sizes) {
    const Dense p = dirichlet(rows, columns, 1, seed());
    expect_channel(*backend_->upload(p.matrix(), {}, {}), p);
  }
}

TEST_P(EachBackend, BandedRowsSkipTheirZerosInAnyOrder) {
  const Dense p = binomial(700, 41);
  const auto channel = backend_->upload(p.matrix(), {}, {});
  expect_channel(*channel, p);
  EXPECT_LT(channel->shape().cells, p.rows * p.columns / 2);
  const std::vector<Index> shuffled{40, 0, 17, 39, 1, 17, 20, 3, 33};
  expect_channel(*backend_->upload(p.matrix(), {}, shuffled), some_rows(p, shuffled));
}

TEST_P(EachBackend, NarrowBandsFarApartAreSwept) {
  Dense p{75, 1501};
  for (Index i = 0; i < p.rows; ++i) std::fill_n(&p(i, i * 619 % 1499), 3, 1.0 / 3);
  expect_channel(*backend_->upload(p.matrix(), {}, {}), p);
}

TEST_P(EachBackend, SparseRowsMatchTheDefinitions) {
  for (const double share : {0.01, 0.3, 1.0}) {
    const Dense p = thinned(dirichlet(139, 101, 1, seed()), share, seed());
    const Sparse sparse(p);
    expect_channel(*backend_->upload(sparse.view(), {}, {}), p);
  }
}

TEST_P(EachBackend, ManyRowsOfLoneCellsMatchTheDefinitions) {
  Dense p = thinned(dirichlet(2100, 150, 1, seed()), 0.02, seed());
  for (Index i = 0; i < p.rows; i += 3) p(i, 77) = 0.3;  // One long column.
  for (Index y = 0; y < p.columns; ++y) p(9, y) = 0.01;  // And one long row.
  const Sparse sparse(p.normalize());
  const std::unique_ptr<Channel> channel = backend_->upload(sparse.view(), {}, {});
  EXPECT_TRUE(channel->shape().scattered);
  expect_channel(*channel, p);
  std::vector<Index> odd;
  for (Index row = p.rows - 1; row > 0; row -= 2) odd.push_back(row);
  expect_channel(*channel->select(odd), some_rows(p, odd));
  expect_channel(*channel->select_for_newton(std::vector<Index>{9, 3}), some_rows(p, {9, 3}));
  const std::vector<std::int32_t> groups = scattered_groups(p.columns, 3);
  expect_channel(*backend_->upload(sparse.view(), groups, odd), some_rows(p, odd), groups);
  expect_channel(*backend_->upload(p.matrix(), {}, odd), some_rows(p, odd));
}

TEST_P(EachBackend, AHugeSupportIsFoundFromProductsAlone) {
  const Dense p = thinned(dirichlet(1100, 900, 1, seed()), 0.006, seed());
  const Sparse sparse(p);
  std::string last_step;
  const RunContext context{.on_iteration = [&](const Iteration& step) { last_step = step.kind; }};
  const Solution found = solve_rows(*backend_->upload(sparse.view(), {}, {}), {}, {1e-4}, context);
  EXPECT_EQ(last_step, "products");
  const Bounds truth = bounds(p, spread(found.rows, found.weights, p.rows));
  EXPECT_NEAR(found.lower, truth.lower, 1e-11);
  EXPECT_LT(truth.upper - truth.lower, 1e-4);
}

TEST_P(EachBackend, GroupsMayBeScatteredOverTheColumns) {
  for (const int count : {1, 3, 70}) {
    const Dense p = thinned(dirichlet(23, 131, 1, seed()), 0.2, seed());
    const std::vector<std::int32_t> groups = scattered_groups(p.columns, count);
    const Sparse sparse(p);
    expect_channel(*backend_->upload(p.matrix(), groups, {}), p, groups);
    expect_channel(*backend_->upload(sparse.view(), groups, {}), p, groups);
  }
}

TEST_P(EachBackend, ASelectionOutlivesItsChannel) {
  const Dense p = thinned(dirichlet(31, 77, 1, seed()), 0.4, seed());
  const Sparse sparse(p);
  for (const MatrixView& matrix : {MatrixView(p.matrix()), sparse.view()}) {
    const auto some = backend_->upload(matrix, {}, {})
                          ->select(std::vector<Index>{30, 4, 4, 11, 0})
                          ->select(std::vector<Index>{4, 0, 1, 2});
    expect_channel(*some, some_rows(p, {0, 30, 4, 4}));
  }
}

TEST_P(EachBackend, RowsAreRescaledAndTheWorstSumIsReported) {
  const Dense p = dirichlet(9, 5, 1, seed());
  Dense counts = p;
  for (Index y = 0; y < p.columns; ++y) counts(7, y) *= 3.5;
  const Sparse sparse(counts);
  for (const MatrixView& matrix : {MatrixView(counts.matrix()), sparse.view()}) {
    const auto channel = backend_->upload(matrix, {}, {});
    EXPECT_NEAR(channel->shape().worst_sum, 2.5, 1e-14);
    expect_channel(*channel, p);
  }
}

TEST_P(EachBackend, TheFirstInvalidRowIsNamed) {
  for (const double fault : {-1e-9, kInfinity, std::nan(""), 0.0}) {
    Dense p = dirichlet(29, 6, 1, seed());
    for (const Index row : {17, 18, 28}) std::fill_n(&p(row, 0), fault == 0 ? 6 : 1, fault);
    const Sparse sparse(p);
    for (const MatrixView& matrix : {MatrixView(p.matrix()), sparse.view()}) {
      try {
        backend_->upload(matrix, {}, {});
        ADD_FAILURE() << fault << " was accepted";
      } catch (const InvalidRow& invalid) {
        EXPECT_EQ(invalid.row, 17) << fault;
      }
    }
  }
}

TEST_P(EachBackend, AScanFindsThePeaksOfThePricedScores) {
  const Dense p = dirichlet(157, 9, 1, seed());
  const std::vector<double> weights = some_prior(p.rows), prices = dirichlet(1, p.rows, 0.1, seed()).values;
  std::vector<long double> priced = scores(p, weights);
  for (Index i = 0; i < p.rows; ++i) priced[i] -= prices[i];
  const double level = 0.35;
  std::vector<Index> expected, found;
  for (Index i = 0; i < p.rows; ++i) {
    const auto above = [&](Index j) { return j < 0 || j == p.rows || priced[i] > priced[j]; };
    if (priced[i] > level && above(i - 1) && above(i + 1)) expected.push_back(i);
  }
  const auto channel = backend_->upload(p.matrix(), {}, {});
  Mixture mixture;
  channel->mix(weights, mixture);
  const Scan scan = channel->scan(mixture, prices, level);
  for (const Peak& peak : scan.peaks) {
    found.push_back(peak.row);
    EXPECT_NEAR(peak.score, priced[peak.row], 1e-13);
  }
  EXPECT_EQ(found, expected);
  EXPECT_GT(found.size(), 10U);
  EXPECT_NEAR(scan.upper, *std::max_element(priced.begin(), priced.end()), 1e-13);
  EXPECT_TRUE(channel->scan(mixture, {}, 100).peaks.empty());
}

TEST_P(EachBackend, AnOutputThatNoWeightReachesIsFloored) {
  const Dense p{2, 2, {1, 0, 0, 1}};
  const auto channel = backend_->upload(p.matrix(), {}, {});
  Mixture mixture;
  std::vector<double> found(2);
  channel->mix(std::vector<double>{1, 0}, mixture);
  channel->score(mixture, found);
  EXPECT_TRUE(all_near(found, std::vector{0.0, -std::log(kNegligibleMass / 2)}, 1e-13));
}

TEST_P(EachBackend, SweepsStopOnTheFirstCertificateAndRepeatBitForBit) {
  const Dense p = dirichlet(11, 150, 0.2, seed());
  const Sparse sparse(p);
  for (const MatrixView& matrix : {MatrixView(p.matrix()), sparse.view()}) {
    const auto channel = backend_->upload(matrix, {}, {});
    const auto climb = [&](Index sweep_limit) {
      std::pair found{some_prior(p.rows), Ascent{StopRule::of(1e-6, 5), true, sweep_limit}};
      channel->ascend(found.first, found.second, always);
      return found;
    };
    const auto [weights, ascent] = climb(1000);
    ASSERT_TRUE(ascent.converged());
    EXPECT_NEAR(ascent.lower, bounds(p, weights).lower, 1e-13);
    EXPECT_NEAR(ascent.upper, bounds(p, weights).upper, 1e-13);
    EXPECT_FALSE(climb(ascent.sweeps - 1).second.converged());
    EXPECT_EQ(climb(1000).first, weights);
  }
}

TEST_P(EachBackend, SweepsThatAreCalledOffKeepValidBounds) {
  const Dense p = binomial(30, 50);
  std::vector<double> weights = some_prior(p.rows);
  Ascent ascent{StopRule::of(1e-12, 5)};
  backend_->upload(p.matrix(), {}, {})->ascend(weights, ascent, [] { return false; });
  EXPECT_EQ(ascent.sweeps, 1);
  EXPECT_NEAR(ascent.lower, bounds(p, weights).lower, 1e-13);
}

TEST_P(EachBackend, AffinitiesAreBhattacharyyasSumsOverOutputs) {
  const Dense p = thinned(dirichlet(9, 203, 1, seed()), 0.7, seed());
  const std::vector<std::pair<Index, Index>> pairs{{0, 8}, {3, 3}, {5, 2}};
  std::vector<long double> expected(pairs.size());
  for (std::size_t k = 0; k < pairs.size(); ++k) {
    for (Index y = 0; y < p.columns; ++y)
      expected[k] += std::sqrt(p(pairs[k].first, y) * p(pairs[k].second, y));
  }
  const Sparse sparse(p);
  for (const MatrixView& matrix : {MatrixView(p.matrix()), sparse.view()}) {
    EXPECT_TRUE(all_near(backend_->upload(matrix, scattered_groups(p.columns, 4), {})->affinities(pairs),
                         expected, 1e-14));
  }
}

/// Large enough to keep every block busy, and for mixing to select the rows that have weight.
TEST_P(EachBackend, ALargeChannelMatchesTheDefinitions) {
  using Sizes = std::vector<std::pair<Index, Index>>;
  const Sizes large{{100'003, 5}, {18'001, 1001}, {47, 70'001}}, modest{{101, 4001}};
  for (const auto& [rows, columns] : GetParam().name == "gpu1" ? large : modest) {
    const Dense p = dirichlet(rows, columns, 1, seed());
    const auto channel = backend_->upload(p.matrix(), {}, {});
    expect_channel(*channel, p);
    Mixture mixture;
    channel->mix(spread(std::vector<Index>{p.rows - 1}, std::vector{1.0}, p.rows), mixture);
    EXPECT_TRUE(all_near(mixture.mass, some_rows(p, {p.rows - 1}).values, 1e-17, 1e-13));
  }
}

TEST_P(EachBackend, ALargeChannelPastTwoToTheThirtyOneCellsIsIndexedRightly) {
  const Dense p = dirichlet(7, 4097, 1, seed());
  std::vector<Index> listed(p.rows * 75'000);
  if (GetParam().name != "gpu1" || backend_->free_bytes() < Index{20} << 30)
    GTEST_SKIP() << "it needs 20 GB on a GPU";
  for (std::size_t i = 0; i < listed.size(); ++i) listed[i] = static_cast<Index>(i) / 75'000;
  const auto channel = backend_->upload(p.matrix(), {}, listed);
  std::vector<double> weights(listed.size(), 1 / static_cast<double>(listed.size()));
  Ascent ascent{.sweep_limit = 1};
  channel->ascend(weights, ascent, always);
  const Bounds truth = bounds(p, std::vector(7, 1.0 / 7));
  EXPECT_GT(channel->shape().cells, INT32_MAX);
  EXPECT_NEAR(ascent.lower, truth.lower, 1e-11);
  EXPECT_NEAR(ascent.upper, truth.upper, 1e-11);
}

}  // namespace
}  // namespace pirp::testing
