// What only a C++ caller can get wrong.
#include <gmock/gmock.h>

#include <cmath>

#include "pirp/pirp.hpp"

namespace pirp {
namespace {

auto refuses(const std::string& cause) {
  return testing::ThrowsMessage<InputError>(testing::HasSubstr(cause));
}

/// The Z channel, which each test spoils in one way.
struct SparseInput : testing::Test {
  std::vector<double> values{1, 0.5, 0.5};
  std::vector<Index> starts{0, 1, 3}, columns{0, 0, 1};
  Matrix matrix{{2, 2, values.data(), starts.data(), columns.data()}};
  CapacityOptions options;
  std::function<Report()> run = [this] { return capacity(matrix, options); };
};

TEST_F(SparseInput, IsSolvedAsItStands) { EXPECT_NEAR(run().results[0].lower, std::log(1.25), 1e-6); }

TEST_F(SparseInput, NeedsAscendingColumnsWithinTheMatrix) {
  columns[2] = 2;
  EXPECT_THAT(run, refuses("in row 2, column_of[2] is 2, outside 0 to 1"));
  columns[2] = -1;
  EXPECT_THAT(run, refuses("column_of[2] is -1, outside"));
  columns[2] = 0;
  EXPECT_THAT(run, refuses("Add up the entries"));
  columns[1] = 1;
  EXPECT_THAT(run, refuses("Sort each row"));
}

TEST_F(SparseInput, NeedsAscendingStartsFromZero) {
  starts[1] = 4;
  EXPECT_THAT(run, refuses("row_starts[2] is 3, which is less than the 4"));
  starts[0] = -1;
  EXPECT_THAT(run, refuses("row_starts[0] is -1"));
}

TEST_F(SparseInput, NeedsItsPointersAndAShape) {
  matrix.column_of = nullptr;
  EXPECT_THAT(run, refuses("both row_starts and column_of"));
  matrix = {{2, 2}};
  EXPECT_THAT(run, refuses("values is a null pointer"));
  matrix = {{-2, 2, values.data()}};
  EXPECT_THAT(run, refuses("-2 rows"));
  matrix.rows = Index{1} << 62;
  EXPECT_THAT(run, refuses("more than memory holds"));
  EXPECT_THAT([] { capacity(std::span<const Matrix>()); }, refuses("no matrix"));
}

TEST_F(SparseInput, NeedsListsOfTheRightLength) {
  options.groups = {0};
  EXPECT_THAT(run, refuses("`groups` has 1 labels"));
  options.costs = {{{1}, {1}}};
  EXPECT_THAT(run, refuses("`cost` has 1 costs"));
  matrix.rounding = {0};
  EXPECT_THAT(run, refuses("rounding has 1 entries"));
  matrix.labels = {"a"};
  EXPECT_THAT(run, refuses("labels has 1 entries"));
}

TEST_F(SparseInput, NeedsOptionsThatAreNumbers) {
  options = {{.tolerance = NAN}};
  EXPECT_THAT(run, refuses("`tol`"));
  options = {{.time_limit_seconds = NAN}};
  EXPECT_THAT(run, refuses("`time_limit`"));
  options = {{.memory_limit_bytes = -1}};
  EXPECT_THAT(run, refuses("`memory_limit`"));
  options = {.costs = {{{0, 1}, {NAN}}}};
  EXPECT_THAT(run, refuses("`budget`"));
}

TEST_F(SparseInput, GivesAReportThatIsCheckedAgainWhenItIsUsed) {
  Report report = run();
  EXPECT_THAT([&] { member(report, 1); }, refuses("index 1"));
  report.results[0].prior.rows[0] = 7;
  EXPECT_THAT([&] { set_parameters(report, {{"x", {0, 1}}}); }, refuses("a row outside its matrix"));
  report.results[0].prior.rows.pop_back();
  EXPECT_THAT([&] { to_text(report); }, refuses("one weight for each atom"));
  EXPECT_THAT([&] { to_json(report); }, refuses("one weight for each atom"));
  EXPECT_THAT([&] { render(report, ".stan"); }, refuses("one weight for each atom"));
}

TEST(BadModelInput, IsRefused) {
  EXPECT_THAT([] { solve(Model()); }, refuses("the model is empty"));
  const Model model = Model::from_file(PIRP_SOURCE_DIR "/examples/trinomial.toml").set("n", {2});
  const Coordinates atoms = solve(model).results[0].prior.atoms;
  Coordinates ragged = atoms, undefined = atoms;
  ragged[1].second.pop_back();
  undefined[0].second[0] = NAN;
  const std::vector<double> even(atoms[0].second.size(), 1), infinite(even.size(), INFINITY);
  for (const Prior& prior : std::vector<Prior>{{},
                                               {.atoms = ragged, .weights = even},
                                               {.atoms = undefined, .weights = even},
                                               {.atoms = atoms, .weights = {1}},
                                               {.atoms = atoms, .weights = infinite}}) {
    EXPECT_THROW(evaluate(model, {.which = EvaluateOptions::Which::kGiven, .prior = prior}), InputError);
  }
  EXPECT_THROW(limit(model, {.at = ragged}), InputError);
  EXPECT_THROW(limit(model, {.at = undefined}), InputError);
  EXPECT_THROW(benchmark({.scale = NAN}), InputError);
  EXPECT_THROW(benchmark({.scale = INFINITY}), InputError);
}

}  // namespace
}  // namespace pirp
