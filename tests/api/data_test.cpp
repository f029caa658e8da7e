#include <gmock/gmock.h>

#include <cmath>

#include "host/model/file/spec.hpp"
#include "pirp/pirp.hpp"
#include "tests/io/scratch_file.hpp"

namespace pirp {
namespace {

using testing::ElementsAre;
using testing::FieldsAre;
using testing::HasSubstr;
using testing::Pair;
using testing::Pointee;
using ModelData = ScratchFile;

/// The entries start on line 5.
std::string with_data(const std::string& entries) {
  return "maximize = 'I(p; t)'\nparameters.p.values = [0, 1]\nstatistics.t = 'bernoulli(p)'\n[data]\n" +
         entries;
}

Data one_array(const std::string& name, DataArray array) {
  return {{name, std::make_shared<const DataArray>(std::move(array))}};
}

auto is_array(const std::string& name, Index rows, Index columns, const std::vector<double>& values) {
  return Pair(name, Pointee(FieldsAre(rows, columns, values)));
}

std::string refusal_of(const std::string& entries, const Data& data = {}) {
  try {
    Model::from_text(with_data(entries), "m", data);
    return "";
  } catch (const InputError& error) {
    return error.what();
  }
}

TEST_F(ModelData, ListsAreVectorsAndRowsOfMatrices) {
  const Model model = Model::from_text(with_data("v = [1, -2.5, inf]\nM = [[1, 2, 3], [4, 5, 6]]"));
  EXPECT_THAT(model.spec().data,
              ElementsAre(is_array("v", 3, 0, {1, -2.5, HUGE_VAL}), is_array("M", 2, 3, {1, 4, 2, 5, 3, 6})));
  EXPECT_TRUE(solve(model).data.empty());
}

TEST_F(ModelData, FilesLieBesideTheModelAndAreReadOnce) {
  std::ofstream(folder / "d.csv") << "a,who,b\n1,ann,2\n3,bob,4\n";
  std::ofstream(folder / "one.csv") << "who,a\nann,7\n";
  const Model model = Model::from_file(holding(with_data(R"(X = { file = "d.csv" }
      b = { file = "./d.csv", column = "b" }
      A = { file = "d.csv", columns = [1] }
      v = { file = "one.csv" })")));
  EXPECT_THAT(model.spec().data, ElementsAre(is_array("X", 2, 2, {1, 3, 2, 4}), is_array("b", 2, 0, {2, 4}),
                                             is_array("A", 2, 1, {1, 3}), is_array("v", 1, 0, {7})));
  EXPECT_EQ(model.data_files().size(), 2);
}

TEST_F(ModelData, FaultsNameTheLineAndTheCause) {
  for (const auto& [entry, cause] :
       Named<std::string>{{"x = 3", "[constants]"},
                          {"x = 'd.csv'", "{ file = "},
                          {"x = []", "empty"},
                          {"x = [[]]", "empty"},
                          {"x = [1, nan]", "missing"},
                          {"x = ['1']", "without quotes"},
                          {"x = [[1, 2], [3]]", "row 2 has length 1"},
                          {"x = [[1], 2]", "row 2 is no list"},
                          {"x = [[[1]]]", "a matrix"},
                          {"x = { column = 1 }", "name the file"},
                          {"x = { file = 'd', colum = 1 }", "did you mean \"column\""},
                          {"x = { file = 'd', column = 1, columns = [1] }", "not both"},
                          {"x = { file = 'absent.csv' }", "absent.csv: No such file"}}) {
    EXPECT_THAT(refusal_of(entry), testing::AllOf(testing::StartsWith("m, line 5: x: "), HasSubstr(cause)));
  }
  EXPECT_THAT(refusal_of("p = [1]"), HasSubstr("used twice"));
}

TEST_F(ModelData, TheCallersArraysAreChecked) {
  EXPECT_THAT(refusal_of("", one_array("x", {2, 2, {1, 2, 3}})), HasSubstr("its shape needs 4"));
  EXPECT_THAT(refusal_of("", one_array("x", {2, 2, {1, 2, NAN, 4}})), HasSubstr("row 1, column 2"));
  EXPECT_THAT(refusal_of("", one_array("x", {})), HasSubstr("empty"));
  EXPECT_THAT(refusal_of("", one_array("x", {4, Index{1} << 62})), HasSubstr("data may have"));
  EXPECT_THAT(refusal_of("", one_array("a b", {1, 0, {1}})), HasSubstr("no name"));
  EXPECT_THAT(refusal_of("", {{"x", nullptr}}), HasSubstr("null"));
}

TEST_F(ModelData, AResultStandsAlone) {
  const Data given = one_array("X", {2, 2, {0.1, HUGE_VAL, -HUGE_VAL, 5e-324}});
  const Report solved =
      solve(Model::from_text(with_data("X = { file = 'absent.csv' }\nv = [1]"), "m", given));
  const auto is_given = is_array("X", 2, 2, given[0].second->values);
  const Report loaded = from_json(render(member(solved, 0), ".json", {.prior = Exported::kOptimal}));
  EXPECT_THAT(loaded.data, ElementsAre(is_given));
  EXPECT_THAT(recorded_model(loaded).spec().data, ElementsAre(is_given, is_array("v", 1, 0, {1})));
}

TEST_F(ModelData, ARecordedModelOpensNoFile) {
  const Report report{.model = with_data("x = { file = '" + holding("1\n2\n") + "' }")};
  EXPECT_THAT([&] { recorded_model(report); },
              testing::ThrowsMessage<InputError>(HasSubstr("lacks the numbers")));
}

TEST_F(ModelData, AStatisticMayBeNamedData) {
  EXPECT_NO_THROW(Model::from_text(
      "maximize = 'I(p; data)'\nparameters.p.values = [0, 1]\nstatistics.data = 'bernoulli(p)'"));
}

TEST_F(ModelData, ComponentsKeepTheirNamesInExports) {
  const Report report{
      .results = {{.covers = Covers::kGrid, .prior = {.atoms = {{"beta[1]", {0}}}, .weights = {1}}}}};
  EXPECT_EQ(from_json(to_json(report)).results[0].prior.atoms[0].first, "beta[1]");
  EXPECT_THAT(render(report, ".csv"), testing::StartsWith("beta[1],"));
}

}  // namespace
}  // namespace pirp
