#include "host/cpu/even_selection.hpp"

#include <gtest/gtest.h>

#include <random>

#include "host/numerics/sobol.hpp"

namespace pirp::cpu {
namespace {

std::vector<Candidate> cloud(int count) {
  std::mt19937 random(1);
  std::vector<Candidate> points(count);
  for (int i = 0; i < count; ++i)
    points[i] = {{std::normal_distribution<float>()(random), std::normal_distribution<float>()(random)}, i};
  return points;
}

TEST(EvenSelection, GivesEachPointTheSameChance) {
  constexpr int kTrials = 2000;
  std::vector<int> hits(64);
  for (int seed = 0; seed < kTrials; ++seed) {
    std::vector<Candidate> points = cloud(64);
    select_evenly(points, 16, seed);
    for (const Candidate& point : points) ++hits[point.number];
  }
  for (const int count : hits) EXPECT_NEAR(count, kTrials / 4.0, 80);
}

TEST(EvenSelection, KeepsTheMeanOfASmoothFunctionFarBetterThanChanceWould) {
  const auto mean = [](const std::vector<Candidate>& points) {
    double sum = 0;
    for (const Candidate& point : points) sum += std::sin(point.place[0] + point.place[1]);
    return sum / static_cast<double>(points.size());
  };
  std::vector<Candidate> points = cloud(2048);
  const double whole = mean(points);
  select_evenly(points, 256, 3);
  EXPECT_NEAR(mean(points), whole, 0.01);  // A random selection has a standard error of 0.04.
}

TEST(SobolPoints, PutOnePointIntoEachBoxOfTheFirstTwoCoordinates) {
  for (int across = 1; across <= 64; across *= 2) {
    std::vector<int> hits(64);
    for (int point = 0; point < 64; ++point) {
      const auto column = static_cast<int>(across * numerics::sobol_uniform(5, point, 0));
      ++hits[column + across * static_cast<int>(64.0 / across * numerics::sobol_uniform(5, point, 1))];
    }
    EXPECT_EQ(hits, std::vector<int>(64, 1));
  }
}

}  // namespace
}  // namespace pirp::cpu
