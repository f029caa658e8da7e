// What a model file may and may not say.
#include <gmock/gmock.h>

#include <filesystem>

#include "tests/support/models.hpp"

namespace pirp::testing {
namespace {

using ::testing::AllOf;
using ::testing::HasSubstr;

std::string refusal(const std::string& text) {
  try {
    solved(text);
  } catch (const InputError& error) {
    return error.what();
  }
  return "nothing was refused";
}

TEST(ModelFile, NamesTheLineAndTheNearestSpelling) {
  EXPECT_THAT(refusal(law_model("binomal(3, x)", "[0, 1]")),
              AllOf(HasSubstr("model, line 6"), HasSubstr("mean \"binomial\"")));
  EXPECT_THAT(refusal(law_model("bernoulli(x)", "[0, 1], pionts = 3")),
              AllOf(HasSubstr("line 4"), HasSubstr("mean \"points\"")));
}

TEST(ModelFile, RefusesABadLawWithItsCause) {
  const std::string deep = std::string(200, '(') + "x" + std::string(200, ')');
  const std::array<std::string, 3> kCases[] = {
      {"binomial(3, x)", "[0, 1.5]", "probability of binomial must lie in [0, 1], but it is 1.0"},
      {"binomial(2.5, x)", "[0, 1]", "whole number"},
      {"binomial(n, x)", "[0, 1]", "n has no value"},
      {"binomial(x)", "[0, 1]", "binomial(n, p)"},
      {"normal(0, x)", "[0, 1]", "scale of normal must be positive"},
      {"normal(log(x), 1)", "[-1, 1]", "undefined at x = -1"},
      {"normal(x, 1)", "[0, inf]", "capacity may be infinite"},
      {"normal(x, 1)", "[2, 1]", "ends before it starts"},
      {"normal(x, 1)", "[0, 1], points = 1e15", "points must be"},
      {"normal(x, 1e-12)", "[0, 1]", "nodes"},
      {"normal(x, 1", "[0, 1]", "expected \")\""},
      {"normal(y, 1)", "[0, 1]", "\"y\" is unknown"},
      {"normal(" + deep + ", 1)", "[0, 1]", "nested"},
      {"categorical(x, x)", "[0, 1]", "sum to 1"},
      {"mixture(x, poisson(1), 1 - x, normal(0, 1))", "[0, 1]", "all discrete or all continuous"},
      {"mean(x)", "[0, 1]", "cannot use a parameter"},
      {"median(x)", "[0, 1]", "[observations]"},
      {"poisson(x)", "[0, 1e13]", "nodes"},
      {"uniform(x, x + 1e308)", "[0, 1]", "range of a double"},
      {"{ log_density = 'x', support = [0, inf] }", "[0, 1]", "cannot be normalised"},
      {"{ log_density = 'x * log(t)', support = [-1, 1] }", "[1, 2]", "undefined"}};
  for (const auto& [law, range, cause] : kCases)
    EXPECT_THAT(refusal(law_model(law, range)), HasSubstr(cause));
}

TEST(ModelFile, RefusesABadQuestionWithItsCause) {
  const std::string body =
      "p = { range = [0, 1] }\nq = { values = [1] }\n[statistics]\nt = 'bernoulli(p * q)'\ns = 'binomial(2, "
      "p)'";
  const std::array<std::string, 3> kCases[] = {
      {"I(p, t)", "", "expected I("},
      {"I(q; t)", "", "p is not named in maximize, so it needs a prior"},
      {"I(p; t | t)", "", "named twice"},
      {"I(p; t | s = 3)", "", "cannot take the value"},
      {"I(p; t | s = 0.5)", "", "cannot take the value"},
      {"I(p; t | q = 2)", "", "not in its values"},
      {"I(p; t)", "n = 0", "whole number"},
      {"I(p; t)", "where = 'p > 2'", "no value of the parameters"},
      {"I(p; t)", "where = 'p < q'", "only parameters of interest"},
      {"I(p; t)", "subject_to = 'p <= 1'", "bound on a mean"},
      {"I(p; t)", "subject_to = 'E(log(p)) <= 1'", "not finite at p = 0"},
      {"I(p; t)", "approximation = 'normal'", "needs [observations]"},
      {"I(p; t)", "n = [", "not TOML"}};
  for (const auto& [maximize, top, cause] : kCases)
    EXPECT_THAT(refusal(model_text(maximize, body, top)), HasSubstr(cause));
  EXPECT_THAT(refusal(model_text("I(p; t)", body + "\ntol = 0.1")), HasSubstr("top of the file"));
  std::string key(200'001, 'a');
  for (std::size_t i = 1; i < key.size(); i += 2) key[i] = '.';
  EXPECT_THAT(refusal(key + " = 1"), HasSubstr("nested too deeply"));
}

TEST(ModelFile, FindsALawThatIsInvalidOnlyBetweenTheProbes) {
  EXPECT_THAT(refusal(law_model("poisson(abs(x - 0.3001) - 1e-5)", "[0, 1], points = 10001")),
              HasSubstr("at x = 0.3001"));
}

TEST(ModelFile, NeverCutsOffALawThatMakesANarrowExcursion) {
  const Result result =
      solved(law_model("normal(if_else(abs(x - 0.3001) < 1e-5, 50, x), 1)", "[0, 1], points = 10001"));
  // The far input is never confused with the rest, and the capacities of such parts add as exponentials.
  EXPECT_NEAR(result.lower, std::log1p(std::exp(solved(law_model("normal(x, 1)", "[0, 1]")).lower)), 2e-6);
}

TEST(ModelFile, ListsMultiplyIntoABatchWithNFastest) {
  Model model = Model::from_text(model_text("I(p; t | s = *)",
                                            "p = { range = [0, 'A'] }\n[constants]\nA = 1\n[statistics]\n"
                                            "t = 'binomial(n, p)'\ns = 'bernoulli(p)'"));
  std::vector<std::array<double, 3>> members;
  for (const Result& r : solve(model.set("A", {1, 0.5}).set("n", {2, 1})).results) {
    members.push_back({r.given[0].second, r.given[1].second, static_cast<double>(r.n.value_or(0))});
  }
  EXPECT_EQ(
      members,
      (decltype(members){
          {1, 0, 2}, {1, 0, 1}, {1, 1, 2}, {1, 1, 1}, {0.5, 0, 2}, {0.5, 0, 1}, {0.5, 1, 2}, {0.5, 1, 1}}));
  EXPECT_THROW(model.set("B", {1}), InputError);
  EXPECT_THROW(solve(model.set("A", std::vector(400, 1.0)).set("n", std::vector(400, 1.0))), InputError);
}

TEST(ModelFile, RoundingOnACutsEdgeDropsNoPointAndSpoilsNoLaw) {
  const auto points = [](const std::string& where) {
    const std::string grid = " = { range = [0, 1], points = 11 }\n";
    const std::string text = model_text(
        "I(a, b; t)", "a" + grid + "b" + grid + "[statistics]\nt = 'multinomial(1, a, b, sqrt(1 - a - b)^2)'",
        where);
    EXPECT_GT(solved(text).lower, 0.8);
    return Built(text, 1e-6).experiment.instance().domain.grid_points().size();
  };
  EXPECT_EQ(points("where = 'a + b <= 1'"), 66);
  EXPECT_EQ(points("where = 'a + b < 1'"), 55);
}

TEST(ModelFile, EveryExampleIsAModel) {
  int count = 0;
  for (const auto& file : std::filesystem::directory_iterator(PIRP_SOURCE_DIR "/examples")) {
    if (file.path().extension() != ".toml") continue;
    const Model example = Model::from_file(file.path());
    EXPECT_GT(model::Instance(example.spec(), model::batch(example.spec())[0]).dimension, 0) << file.path();
    ++count;
  }
  EXPECT_GE(count, 7);
}

}  // namespace
}  // namespace pirp::testing
