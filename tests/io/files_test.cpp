#include <gmock/gmock.h>
#include <unistd.h>

#include <cmath>
#include <filesystem>
#include <fstream>
#include <numbers>

#include "host/io/atomic_file.hpp"
#include "host/numerics/spline_fit.hpp"
#include "pirp/pirp.hpp"

namespace pirp {
namespace {

namespace fs = std::filesystem;
using testing::ElementsAre;
using testing::HasSubstr;
using testing::ThrowsMessage;

class Files : public testing::Test {
 protected:
  Files() { fs::create_directory(folder); }
  ~Files() override { fs::remove_all(folder); }

  [[nodiscard]] std::string holding(std::string_view text) const {
    std::ofstream(path) << text;
    return path;
  }
  [[nodiscard]] std::string contents() const {
    std::ifstream file(path);
    return {std::istreambuf_iterator<char>(file), {}};
  }

  fs::path folder = fs::temp_directory_path() / ("pirp-io-" + std::to_string(getpid()));
  std::string path = folder / "file";
  Matrix channel{.labels = {"a", "b", "c"}, .column_labels = {"w", "x", "y", "z"}};

  void SetUp() override { channel.rows = 3, channel.columns = 4; }
};

TEST_F(Files, CostsReadAlikeHoweverTheyWereSaved) {
  for (const char* text :
       {"1\n1.5\n3\n", "1,1.5,3", "1 1.5 3\n", "1;1,5;3", "1\n1,5\n3\n", "1 1,5 3", "1,\n1.5,\n3,\n",
        "cost,input\n3,c\n1,a\n1.5,b\n", "Costs, in joules\n\ncost\n1\n3/2\n3\n", "0\n1.0\n1.5\n3.0\n",
        ",0\n0,1.0\n1,1.5\n2,3.0\n", "\"\",\"x\"\n\"1\",1\n\"2\",1.5\n\"3\",3\n",
        "\"x\"\n\"1\" 1\n\"2\" 1.5\n\"3\" 3\n", "input;cost\nc;3\na;1\nb;1,5\n", "c,b,a\n3,1.5,1\n",
        "cost,1,1.5,3\n"}) {
    SCOPED_TRACE(text);
    EXPECT_THAT(read_costs(holding(text), channel), ElementsAre(1, 1.5, 3));
  }
}

TEST_F(Files, FaultyCostsAreRefused) {
  for (const auto& [text, message] : std::initializer_list<std::pair<const char*, const char*>>{
           {"1\n2\n", "has 2 costs, but needs 3"},
           {"0\n1\n2\n3\n", "has 4 costs"},
           {"cost\n1\n2\n", "has 2 costs"},
           {"1\nNA\n3\n", "line 2: \"NA\""},
           {"a,1\nb,2\nd,3\n", "nothing for the row \"c\""},
           {"1,5\n2,5\n3,5\n", "could mark decimals"},
           {"1,2,4\n4,5,6\n", "several lines"},
           {"", "no costs"}}) {
    const auto file = holding(text);
    EXPECT_THAT([&] { read_costs(file, channel); }, ThrowsMessage<InputError>(HasSubstr(message))) << text;
  }
}

TEST_F(Files, GroupsReadAlikeHoweverTheyWereSaved) {
  for (const char* text :
       {"0\n0\n1\n1\n", "5,5.0,2,2", "s\n0\n0\n1\n1\n", "low 1\nlow 1\nhigh 1\nhigh 1\n", "u u v v\n",
        "group\nu\nu\nv\nv\n", ",0\n0,u\n1,u\n2,v\n3,v\n", "y,v\nw,u\nz,v\nx,u\n", "w;x;y;z\n0;0;1;1\n"}) {
    SCOPED_TRACE(text);
    EXPECT_THAT(read_groups(holding(text), channel), ElementsAre(0, 0, 1, 1));
  }
  for (const char* text : {"0\n0\n1\n", "group\n0\n0\n1\n", "u\nu\nv\nv\nv\n", "0,,1,1",
                           "w,u\nx,\ny,v\nz,v\n", "side\n0\n0\n1\n"}) {
    EXPECT_THROW(read_groups(holding(text), channel), InputError) << text;
  }
}

TEST_F(Files, AnAtomicFileChangesNothingUntilItIsCommitted) {
  AtomicFile(holding("old")).write("abandoned");
  EXPECT_EQ(contents(), "old");
  EXPECT_EQ(std::distance(fs::directory_iterator(folder), {}), 1);

  fs::permissions(path, fs::perms::owner_read | fs::perms::owner_write);
  fs::create_symlink(path, folder / "link");
  AtomicFile file(folder / "link");
  file.write("new");
  file.commit();
  EXPECT_EQ(contents(), "new");
  EXPECT_EQ(fs::status(path).permissions(), fs::perms::owner_read | fs::perms::owner_write);
  EXPECT_THROW(AtomicFile(folder / "absent" / "file"), InputError);
  EXPECT_THROW(AtomicFile{folder}, InputError);
}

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

TEST(DensityTables, FindTheEndsOfATriangleAndRefuseADisc) {
  const auto flat = [](const Coordinates& at) { return std::vector<double>(at[0].second.size(), 2); };
  Domain domain{{{0, 2}, {0, 2}}, {[](std::span<const double> x) { return x[0] + x[1] - 1; }}};
  const auto table = fit_spline({"a", "b"}, domain, flat);
  EXPECT_THAT(table.axes[0].upper, testing::Contains(ElementsAre(1)));
  EXPECT_THAT(table.axes[1].upper, testing::Contains(ElementsAre(1, -1)));
  EXPECT_THAT(table.log_density, testing::Each(testing::DoubleNear(std::numbers::ln2, 1e-12)));

  domain.cuts = {[](std::span<const double> x) { return std::hypot(x[0], x[1]) - 1; }};
  EXPECT_THAT([&] { fit_spline({"a", "b"}, domain, flat); }, ThrowsMessage<InputError>(HasSubstr("curved")));
}

}  // namespace
}  // namespace pirp
