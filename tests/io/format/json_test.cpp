#include <gmock/gmock.h>

#include <cmath>
#include <numbers>

#include "pirp/error.hpp"
#include "pirp/io.hpp"

namespace pirp {
namespace {

using testing::ElementsAre;

TEST(Json, KeepsEveryBitOfEveryField) {
  Report report{"cpu", "maximize = \"I(θ; t)\"\n\x01", "normal"};
  const std::vector<double> awkward = {4.9e-324, 0.1 + 0.2, 1e22};
  report.results.push_back({.n = 10,
                            .given = {{"A", -0.0}},
                            .lower = std::numbers::ln2,
                            .upper = 1,
                            .covers = Covers::kContinuum,
                            .stop = Stop::kTimeLimit,
                            .prior = {.atoms = {{"row", awkward}, {"a", awkward}}, .weights = awkward},
                            .constraints = {{1, 0.5, {}}},
                            .to_limit = Distance{.w1 = {{"a", 0.25}}, .regret = 0},
                            .notes = {"\"\\"}});
  report.limits.assign(2, {.regime = Regime::kIdentified,
                           .at = {{"a", {0, 1}}},
                           .pirp = ContinuousPrior{.density = {HUGE_VAL, 2}}});
  const Report loaded = from_json(to_json(report));
  EXPECT_EQ(to_json(loaded), to_json(report));
  EXPECT_EQ(loaded.model, report.model);
  EXPECT_EQ(loaded.results[0].prior.atoms, report.results[0].prior.atoms);
  EXPECT_EQ(loaded.results[0].lower, std::numbers::ln2);
  EXPECT_EQ(loaded.results[0].stop, Stop::kTimeLimit);
  EXPECT_THAT(loaded.limits[1].pirp->density, ElementsAre(HUGE_VAL, 2));
}

TEST(Json, ThatIsNoResultIsRefused) {
  for (const std::string& text :
       {std::string("{"), std::string("[1]"), std::string(100'000, '['), std::string(R"({"format": 2})"),
        std::string(R"({"format": 1, "results": [{"given": {}, "lower": 0, "upper": 0, "covers": "grid",
                       "prior": {"atoms": {"p": [0, 1]}, "weights": [1]}}]})")}) {
    EXPECT_THROW(from_json(text), InputError) << text.substr(0, 50);
  }
}

}  // namespace
}  // namespace pirp
