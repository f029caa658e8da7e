#include "host/io/write/tables.hpp"

#include <gtest/gtest.h>

namespace pirp::io {
namespace {

TEST(Csv, HasARowForEachAtom) {
  Report report;
  report.results.push_back({.n = 3,
                            .given = {{"lower", 2}},
                            .name = "=x",
                            .lower = 0.5,
                            .upper = 1,
                            .covers = Covers::kGrid,
                            .prior = {.atoms = {{"p", {0, 1}}}, .weights = {0.25, 0.75}},
                            .constraints = {{4, 3, {}}, {6, 5, 7}},
                            .to_limit = Distance{.w1 = {{"p", 8}}, .regret = 9}});
  EXPECT_EQ(to_csv(report),
            "channel,n,lower_,p,weight,prior,lower,upper,converged,budget_1,mean_cost_1,budget_2,mean_cost_2,"
            "multiplier_2,limit_w1_p,limit_regret\n"
            "\"'=x\",3,2,0,0.25,optimal,0.5,1,true,4,3,6,5,7,8,9\n"
            "\"'=x\",3,2,1,0.75,optimal,0.5,1,true,4,3,6,5,7,8,9\n");
}

TEST(Csv, EndsWithTheDiscretizationError) {
  Report report;
  const Result first{.upper = 1, .discretization_error = 0.25, .prior = {.rows = {0}, .weights = {1}}};
  report.results = {first, first};
  report.results[1].to_limit = Distance{.regret = 9};
  EXPECT_EQ(to_csv(report),
            "row,weight,prior,lower,upper,converged,limit_regret,discretization_error\n"
            "0,1,optimal,0,1,true,,0.25\n"
            "0,1,optimal,0,1,true,9,0.25\n");
  EXPECT_EQ(to_csv({.evaluations = {{.information = 1, .discretization_error = 0.5}}}),
            "quantity,value,discretization_error\ninformation,1,0.5\n");
}

TEST(Csv, HasARowForEachEvaluatedQuantity) {
  Report report;
  report.evaluations.push_back({.n = 3,
                                .information = 1,
                                .by_value = Evaluation::ByValue{{{"s", {0}}}, {2}, {3}, 4},
                                .sufficiency_index = 5,
                                .at = {{"p", {0.5}}},
                                .gradient = {6}});
  EXPECT_EQ(to_csv(report),
            "quantity,value,s,p,n\n"
            "information,1,,,3\n"
            "sufficiency_index,5,,,3\n"
            "probability_above_mean,4,,,3\n"
            "probability,2,0,,3\n"
            "information_by_value,3,0,,3\n"
            "gradient,6,,0.5,3\n");
}

TEST(Csv, HasARowForEachPointOfAContinuousPrior) {
  Report report;
  report.limits.push_back({.at = {{"p", {0.5}}},
                           .pirp = ContinuousPrior{.density = {2}},
                           .limit = ContinuousPrior{.atoms = {{"p", {1}}}, .weights = {1}}});
  EXPECT_EQ(to_csv(report), "p,density,prior,weight\n0.5,2,pirp,\n1,,limit,1\n");
}

}  // namespace
}  // namespace pirp::io
