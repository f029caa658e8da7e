#include "solvers/discrete.hpp"
#include "tests/backends/fixture.hpp"

namespace pirp::testing {
namespace {

/// Two groups of columns, or none.
std::vector<std::int32_t> even_and_odd(const Dense& p, bool grouped) {
  std::vector<std::int32_t> groups(grouped ? p.columns : 0);
  for (std::size_t y = 1; y < groups.size(); y += 2) groups[y] = 1;
  return groups;
}

/// K[i][j], from the definition, for those groups.
Dense plain_hessian(const Dense& p, const Mixture& mixture, bool grouped) {
  Dense k{p.rows, p.rows}, sums{p.rows, 2};
  for (Index cell = 0; cell < p.rows * p.columns; ++cell)
    sums(cell / p.columns, cell % p.columns % 2) += p.values[cell];
  for (Index i = 0; i < p.rows; ++i) {
    for (Index j = 0; j <= i; ++j) {
      long double entry = 0;
      for (Index y = 0; y < p.columns; ++y) entry += p(i, y) * p(j, y) / mixture.mass[y];
      for (Index g = 0; grouped && g < 2; ++g) entry -= sums(i, g) * sums(j, g) / mixture.mass[p.columns + g];
      k(i, j) = k(j, i) = static_cast<double>(entry);
    }
  }
  return k;
}

TEST_P(EachBackend, TheHessianIsFormedFactoredAndSolved) {
  const std::pair<Dense, bool> channels[] = {{dirichlet(1, 3, 1, seed()), false},
                                             {dirichlet(13, 37, 1, seed()), true},
                                             {binomial(900, 31), false},
                                             {dirichlet(131, 261, 1, seed()), true}};
  for (const auto& [p, grouped] : channels) {
    SCOPED_TRACE(p.rows);
    const auto channel = backend_->upload(p.matrix(), even_and_odd(p, grouped), {});
    Mixture mixture;
    channel->mix(some_prior(p.rows), mixture);
    const Dense k = plain_hessian(p, mixture, grouped);
    const auto hessian = channel->hessian(mixture);

    const std::vector<double> shift = some_prior(p.rows);
    const Dense solutions = dirichlet(2, p.rows, 1, seed());
    Dense sides{2, p.rows}, entries{p.rows, p.rows};
    std::vector<double> diagonal(p.rows), true_diagonal(p.rows);
    EXPECT_FALSE(hessian->factor(std::vector<double>(p.rows, -1e9)));
    EXPECT_FALSE(hessian->factor(std::vector<double>(p.rows, NAN)));
    ASSERT_TRUE(hessian->factor(shift));
    const BandMatrix& band = hessian->entries();
    for (int i = 0; i < p.rows; ++i) {
      true_diagonal[i] = k(i, i);
      for (int j = 0; j < p.rows; ++j) {
        entries(i, j) = band.at(i, j);
        for (const int side : {0, 1})
          sides(side, i) += (k(i, j) + (i == j ? shift[i] : 0)) * solutions(side, j);
      }
    }
    hessian->diagonal(diagonal);
    hessian->solve(sides.values);
    EXPECT_TRUE(all_near(entries.values, k.values, 1e-12, 1e-12));
    EXPECT_TRUE(all_near(diagonal, true_diagonal, 1e-12, 1e-12));
    EXPECT_TRUE(all_near(sides.values, solutions.values, 1e-10));
  }
}

TEST_P(EachBackend, GiveARoughHessianWhoseSmallEigenvaluesAloneSuffer) {
  constexpr double kNegligible = 1e-10;
  const Dense p = binomial(2000, 201);
  for (const bool grouped : {false, true}) {
    const auto channel = backend_->upload(p.matrix(), even_and_odd(p, grouped), {});
    Mixture mixture;
    channel->mix(some_prior(p.rows), mixture);
    const Dense k = plain_hessian(p, mixture, grouped);
    const auto hessian = channel->rough_hessian(mixture, kNegligible);
    // Along the rows' differences of high order, K nearly vanishes.
    std::vector<double> direction(p.rows);
    direction[p.rows / 2] = 1;
    for (int order = 0; order < 24; ++order) {
      double truth = 0, rough = 0;
      for (int i = 0; i < p.rows; ++i) {
        for (int j = 0; j < p.rows; ++j) {
          truth += direction[i] * k(i, j) * direction[j];
          rough += direction[i] * hessian->entries().at(i, j) * direction[j];
        }
      }
      EXPECT_NEAR(rough, truth, 1e-3 * truth + 100 * kNegligible) << order;
      for (int i = 0; i + 1 < p.rows; ++i) direction[i] = (direction[i + 1] - direction[i]) / 2;
    }
  }
}

TEST_P(EachBackend, SmallChannelsOfMixedShapesAreSolvedWhole) {
  std::vector<Dense> channels{{2, 2, {0.9, 0.1, 0.1, 0.9}}, {2, 2, {1, -1, 0, 1}},       {2, 2, {2, 0, 0, 5}},
                              dirichlet(1, 5, 1, seed()),   dirichlet(17, 3, 1, seed()), binomial(10, 21)};
  if (seed() == 1) channels.push_back(dirichlet(37, 67, 0.3, seed()));
  if (seed() == 2) channels.push_back(dirichlet(kSmallRows, kSmallColumns, 0.3, seed()));
  std::vector<MatrixView> views;
  std::vector<double> weights;
  for (const Dense& p : channels) {
    views.push_back(p.matrix());
    weights.resize(weights.size() + p.rows);
  }
  std::vector<SmallSolution> found(channels.size());
  backend_->solve_small(views, 1e-9, found, weights, always);

  EXPECT_NEAR(found[0].lower, std::log(2) + 0.9 * std::log(0.9) + 0.1 * std::log(0.1), 1e-9);
  EXPECT_EQ(found[1].worst_sum, kInfinity);
  EXPECT_FALSE(found[1].converged);
  EXPECT_EQ(found[2].worst_sum, 4);
  for (Index k = 0, first = 0; k < std::ssize(channels); first += channels[k++].rows) {
    if (k == 1) continue;
    SCOPED_TRACE(k);
    const Bounds truth = bounds(channels[k].normalize(), std::span(weights).subspan(first, channels[k].rows));
    EXPECT_TRUE(found[k].converged);
    EXPECT_NEAR(found[k].lower, truth.lower, 1e-13);
    EXPECT_NEAR(found[k].upper, truth.upper, 1e-13);
    EXPECT_LE(truth.upper - truth.lower, 1.001e-9);
  }
}

TEST_P(EachBackend, WholeSolvesEndOnATrueCertificate) {
  const std::tuple<Dense, int, Goal> problems[] = {
      {binomial(20, 101), 1, {1e-9}},
      {dirichlet(25, 18, 0.3, seed()), 3, {1e-9}},
      {dirichlet(4, 9, 1, seed()), 1, {1e-2, Method::kBlahutArimoto}}};
  for (const auto& [p, group_count, goal] : problems) {
    std::vector<std::int32_t> groups(p.columns);
    for (int y = 0; y < p.columns; ++y) groups[y] = y % group_count;
    const Solution found = solve_rows(*backend_->upload(p.matrix(), groups, {}), {}, goal, {});
    const Bounds truth = bounds(p, spread(found.rows, found.weights, p.rows), groups);
    EXPECT_EQ(found.verdict.stop(), Stop::kConverged);
    EXPECT_NEAR(found.lower, truth.lower, 1e-13);
    EXPECT_NEAR(found.upper, truth.upper, 1e-12);
    EXPECT_LE(truth.upper - truth.lower, goal.tolerance);
  }
}

}  // namespace
}  // namespace pirp::testing
