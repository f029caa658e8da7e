// Linear algebra, geometry and searches, against closed forms.
#include <gmock/gmock.h>

#include <numbers>

#include "host/numerics/bisection.hpp"
#include "host/numerics/geometry.hpp"
#include "host/numerics/global_maximum.hpp"
#include "host/numerics/pattern_search.hpp"
#include "host/numerics/preimages.hpp"
#include "host/numerics/qr.hpp"
#include "host/numerics/sections.hpp"
#include "host/numerics/square_roots.hpp"
#include "host/numerics/vectors.hpp"

namespace pirp::numerics {
namespace {

using testing::ElementsAre;
using Place = std::span<const double>;

auto near(const Point& values, double tolerance) {
  return testing::Pointwise(testing::DoubleNear(tolerance), values);
}

Domain disc() {
  return {{{-2, 2}, {-2, 2}}, {[](Place x) { return dot(x, x) - 1; }}};
}
Domain triangle() {
  return {{{0, 1}, {0, 1}}, {[](Place x) { return x[0] + x[1] - 1; }}};
}

TEST(Qr, KeepsTheOrderAndPassesOverADependentVector) {
  Table vectors{3, {3, 4, 0, 6, 8, 0, 3, 4, 2, 4, -3, 7}};
  EXPECT_EQ(numerical_rank(vectors, norms(vectors, 1e-12)), 3);
  const Table r = orthogonalize(vectors, 3, norms(vectors, 1e-12));
  EXPECT_THAT(r.values, near({5, 10, 5, 0, 0, 0, 0, 0, 0, 0, 2, 7}, 1e-14));
  EXPECT_THAT(vectors.values, near({0.6, 0.8, 0, 0, 0, 0, 0, 0, 1, 4, -3, 0}, 1e-14));
}

TEST(Qr, SolvesOverdeterminedAndUnderdeterminedSystems) {
  // The straight line through (0, 1), (1, 2) and (2, 4), with its constant given twice.
  EXPECT_THAT(least_squares({3, {1, 1, 1, 2, 2, 2, 0, 1, 2}}, Point{1, 2, 4}, 1e-10),
              near({5.0 / 6, 0, 1.5}, 1e-14));
  EXPECT_THAT(least_norm_solution({3, {1, 1, 0, 2, 2, 0, 0, 1, 1}}, {3, 6, 0}, 1e-10),
              near({2, 1, -1}, 1e-14));
}

TEST(SquareRoots, KeepWhatTheProductsWouldLose) {
  // Lauchli's matrix: its inner products are 1 + e^2 and 1, with the determinant 2 e^2 + e^4.
  for (const Table& root : {Table{3, {1, 1e-30, 0, 1, 0, 1e-30}}, Table{3, {1e-30, 0, 1, 0, 1e-30, 1}}})
    EXPECT_NEAR(log_volume(root, 0b11), std::log(2e-60) / 2, 1e-13);
}

TEST(SquareRoots, AgreeWithTheMatricesThatTheyStandFor) {
  const Table root{3, {1, 2, 2, 0, 3, 4}};  // Of [[9, 14], [14, 25]].
  EXPECT_NEAR(std::pow(norm(schur_complement(root, 1)[0]), 2), 9 - 14.0 * 14 / 25, 1e-14);
  EXPECT_NEAR(pseudo_volume(root, 2), std::sqrt(29), 1e-14);
  EXPECT_NEAR(pseudo_volume({2, {3, 0, 4, 0}}, 1), 5, 1e-14);
  Table sum;
  for (int i = 0; i < 20; ++i) sum = weighted_sum(sum, root, 0.1);
  EXPECT_LT(sum.width, 20);
  EXPECT_NEAR(dot(sum[0], sum[1]), 28, 1e-12);
}

TEST(Bisection, FindsARootFromEitherSideAndTheChordsOfADisc) {
  const auto within = [](double x) { return x * x < 2; };
  EXPECT_DOUBLE_EQ(bisect({0, 2}, within).inside, std::numbers::sqrt2);
  EXPECT_DOUBLE_EQ(bisect({0, -2}, within).inside, -std::numbers::sqrt2);
  const std::vector<Section> chords = sections(disc(), {0.6, 0}, std::vector{1});
  ASSERT_EQ(chords.size(), 1);
  EXPECT_THAT((Point{chords[0].low, chords[0].high}), near({-0.8, 0.8}, 1e-15));
}

TEST(Geometry, ProjectsOntoACircleAndMovesAlongIt) {
  Point point = {0.9, 1.2};
  ASSERT_TRUE(project(disc(), point));
  EXPECT_THAT(point, near({0.6, 0.8}, 1e-9));
  const Face face = face_of(disc(), point);
  EXPECT_EQ(face, (Face{.cuts = {0}}));
  EXPECT_THAT(tangents(disc(), point, face), ElementsAre(near({4 * 0.8, -4 * 0.6}, 1e-8)));
}

TEST(Geometry, KeepsAMarginInASharpCornerUnlessThereIsNoRoom) {
  Point point = {1, 0};
  ASSERT_TRUE(project_inside(triangle(), point, 0.01));
  EXPECT_THAT(point, near({0.98, 0.01}, 1e-12));
  EXPECT_FALSE(project_inside(triangle(), point, 0.45));
}

TEST(PatternSearch, FollowsRosenbrocksValley) {
  const auto rosenbrock = [](const Point& x) {
    return PointValue{x, -std::pow(1 - x[0], 2) - 100 * std::pow(x[1] - x[0] * x[0], 2) + x[2]};
  };
  const PatternSearch search{rosenbrock, {1, 1, 0}};
  EXPECT_THAT(search.maximize(rosenbrock({-1.2, 1, 0}), 0.25).point, near({1, 1, 0}, 1e-4));
}

TEST(GlobalMaximum, TellsTiesRidgesPolesAndBordersApart) {
  const auto maximum = [](const Domain& domain, const ScalarField& function) {
    return global_maximum(domain, function, 100, {});
  };
  const GlobalMaximum tie =
      maximum({{{-2, 3}}}, [](const Point& x) { return -std::pow(x[0] * x[0] - 1, 2); });
  EXPECT_THAT(tie.points, ElementsAre(near({-1}, 1e-6), near({1}, 1e-6)));
  EXPECT_EQ(maximum(disc(), [](const Point& x) { return -std::pow(norm(x) - 0.5, 2); }).dimension, 1);
  EXPECT_EQ(maximum({{{0, 1}}}, [](const Point& x) { return -std::log(std::abs(x[0] - 0.3)); }).value,
            kInfinity);
  EXPECT_NEAR(maximum(disc(), [](const Point& x) { return 3 * x[0] + 4 * x[1]; }).value, 5, 1e-5);
  const GlobalMaximum end = maximum({{{0, 1}}}, [](const Point& x) { return std::sin(x[0]) / x[0] - x[0]; });
  EXPECT_THAT(end.points, ElementsAre(ElementsAre(0)));
  EXPECT_NEAR(end.value, 1, 1e-9);
}

TEST(PreimageSearch, FindsTheOtherSideOfAFoldAndNoneWithoutOne) {
  const RunContext context;
  const VectorField square = [](const Point& z) { return Point{z[0] * z[0] - z[1] * z[1], 2 * z[0] * z[1]}; };
  EXPECT_THAT(PreimageSearch(disc(), square, context).others_like({0.3, 0.5}),
              ElementsAre(near({-0.3, -0.5}, 1e-9)));
  EXPECT_FALSE(PreimageSearch(triangle(), square, context).find_collision(2));
}

}  // namespace
}  // namespace pirp::numerics
