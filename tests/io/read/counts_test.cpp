// Tables of counts, whose sums cannot show how to read them.
#include <gmock/gmock.h>

#include "pirp/error.hpp"
#include "pirp/io.hpp"

namespace pirp {
namespace {

using testing::ElementsAre;
using testing::HasSubstr;

Matrix read_counts(const std::string& text, ReadOptions options = {}) {
  options.normalize = true;
  return parse_matrices(text, "m.csv", options).at(0);
}

std::vector<double> counts_in(const std::string& text, const ReadOptions& options = {}) {
  const Matrix matrix = read_counts(text, options);
  return {matrix.values, matrix.values + matrix.rows * matrix.columns};
}

/// The options that the refusal names, each with its initial: header, labels, totals, input.
std::string options_asked_for(const std::string& text, const ReadOptions& options = {}) {
  std::string initials;
  try {
    read_counts(text, options);
  } catch (const InputError& error) {
    for (const std::string name : {"header", "labels", "totals", "input"}) {
      if (std::string_view(error.what()).find('`' + name) != std::string_view::npos) initials += name[0];
    }
    if (initials.empty()) return error.what();
  }
  return initials;
}

TEST(Counts, AreReadWhereTheFileLeavesOneReading) {
  for (const auto& [text, options] : std::initializer_list<std::pair<const char*, ReadOptions>>{
           {"45,5,1\n7,30,2\n", {}},
           {"Second run of the sensor\n\n45 5 1\n7 30 2\n", {}},
           {",100,200,300\n0,45,5,1\n10,7,30,2\n", {}},
           {",a,b,c\n0.5,45,5,1\n2,7,30,2\n", {}},
           {"secret,a,b,c\nx,45,5,1\ny,7,30,2\n", {}},
           {"\tbin 1\tbin 2\tbin 3\tTotal\nwell 12\t45\t5\t1\t51\nplate 20\t7\t30\t2\t39\n", {}},
           {"Run 3\n\t100\t200\t300\n0\t45\t5\t1\n10\t7\t30\t2\n", {}},
           {"| | a | b | c | Total |\n|---|--:|--:|--:|--:|\n| x | 45 | 5 | 1 | 51 |\n| y | 7 | 30 | 2 | 39 "
            "|\n",
            {}},
           {"got    a   b  c  All\nsent\nx     45   5  1   51\ny      7  30  2   39\n", {}},
           {"a,b,c,sent\n45,5,1,x\n7,30,2,y\n", {}},
           {"\"a\" \"b\" \"c\"\n\"1\" 45 5 1\n\"2\" 7 30 2\n", {}},
           {"7,8,9,\n45,5,1,x\n7,30,2,y\n", {.header = true}},
           {"[[45  5  1]\n [ 7 30  2]]", {}},
           {",a,b,c,Zusammen\nx,45,5,1,51\ny,7,30,2,39\nZusammen,52,35,3,90\n", {}},
           {",0,1,2,All\n0,45,5,1,51\n1,7,30,2,39\nAll,52,35,3,90\n", {}},
           {"secret,0,1,2,All\n0,45,5,1,51\n1,7,30,2,39\nAll,52,35,3,90\n", {.header = true, .labels = true}},
           {",a,b,c,SUM\nx,45,5,1,51\ny,7,30,2,39\n", {}},
           {",a,b,c\nx,45,5,1\ny,7,30,2\nAll,52,35,3\n", {}},
           {",a,b,c,n\nx,45,5,1,51\ny,7,30,2,39\n", {.totals = true}},
           {"45,5,1,51\n7,30,2,39\n", {.totals = true}},
           {"dose,a,b,c\n0,45,5,1\n10,7,30,2\n", {.labels = true}},
           {"0,45,5,1\n10,7,30,2\n", {.labels = true}},
           {"a,b,c\n45,5,1\n7,30,2\n", {.labels = false}},
           {"x,45,5,1\ny,7,30,2\n", {.header = false}},
           {"secret,100,200,300\nx,45,5,1\ny,7,30,2\n", {.header = true}},
           {"0,1,2\n45,5,1\n7,30,2\n", {.header = true}},
           {"secret,1,2,3\n0,45,5,1\n1,7,30,2\n", {.header = true, .labels = true}},
       }) {
    SCOPED_TRACE(text);
    ASSERT_EQ(options_asked_for(text, options), "");
    EXPECT_THAT(counts_in(text, options), ElementsAre(45, 5, 1, 7, 30, 2));
  }
}

TEST(Counts, ARefusalNamesEveryOptionThatApplies) {
  for (const auto& [text, initials] : std::initializer_list<std::pair<const char*, const char*>>{
           {"dose,a,b\n0,5,6\n10,7,8\n", "l"},
           {"# dose a b\n0 5 6\n10 7 8\n", "l"},
           {"dose (ng) a b\n0 5 6\n10 7 8\n", "l"},
           {"  100 200\nx 5 6\ny 7 8\n", "h"},
           {"got  10 20\nsent\n0  5  6\n5  7  8\n", "l"},
           {"low,mid,high\n9,5,6\n2,7,8\n", "l"},
           {"dose,a,b\n0,1,0\n1,0,1\n", "l"},
           {"dose,a,b\ncontrol,5,6\n10,7,8\n", "l"},
           {"dose,a,b\n0.1,2.5,6\n10,7,8\n", "l"},
           {"1,10,4\n2,3,20\n3,7,7\n", "l"},
           {"x,5,6\ny,7,8\n", "h"},
           {"x\\y,0,1\na,5,6\nb,7,8\n", "h"},
           {"0,1,2\n10,4,5\n3,20,1\n", "h"},
           {"secret,100,200\n0,5,6\n1,7,8\n", "hl"},
           {"secret,1,2,All\n0,5,6,11\n1,7,8,15\nAll,12,14,26\n", "hl"},
           {",Total,a,b\nx,50,45,5\ny,37,7,30\n", "t"},
           {",a,b,Sum,recall\nx,45,5,50,0.9\ny,10,30,40,0.75\n", "t"},
           {",a,b,n\nx,45,5,50\ny,7,30,37\n", "t"},
           {",n,a,b\nx,50,45,5\ny,37,7,30\n", "t"},
           {",a,b,Total\nx,45,5,50\ny,7,30,27\n", "t"},
           {",a,b,Total\nx,45,5,60\ny,7,30,47\n", "t"},
           {"00,01,10\n45,5,1\n7,30,2\n", "h"},
           {"00,45,5\n01,7,30\n10,3,3\n", "l"},
           {",a,b\nx,45,5\ny,7,30\nz,52,35\n", "t"},
           {"0 101\n0 103\n1 201\n", "li"},
           {"0,1\n1,0\n0,1\n", "hli"},
           {"x,y,count\n0,0,45\n0,1,5\n1,1,45\n", "li"},
           {"secret,cycles\nzero,1.01\nzero,0.99\none,1.02\n", "i"},
           {"a,b,c,species\n5,3,1,x\n4,3,1,x\n7,3,4,y\n", "li"},
           {"dose,a,b,c\n0,5,6,1\n0,7,8,2\n1,2,3,9\n", "li"},
           {"truth,guess\ncat,dog\ncat,cat\n", "i"},
           {"dose,response\n0,0.3\n1,-0.7\n", "i"},
       }) {
    EXPECT_EQ(options_asked_for(text), initials) << text;
  }
}

TEST(Counts, AListStaysAListBehindRowNumbersOrUnderLabels) {
  std::string text = ",secret,cycles\n";
  for (int i = 0; i < 20; ++i) text += std::to_string(i) + (i % 2 == 0 ? ",0,101\n" : ",1,203\n");
  EXPECT_EQ(options_asked_for(text), "li");
  EXPECT_EQ(options_asked_for("0,101\n0,103\n1,201\n", {.labels = true}), "li");
  EXPECT_THAT(counts_in("50,50\n50,40\n", {.labels = false}), ElementsAre(50, 50, 50, 40));
}

TEST(Counts, ALongNumberInATitleDoesNotMakeCommasDecimal) {
  EXPECT_THAT(counts_in("Run 20240131\n45,5\n7,30\n"), ElementsAre(45, 5, 7, 30));
}

TEST(Counts, SumsAreKeptWhereNothingMakesThemMargins) {
  EXPECT_EQ(counts_in("1,2,3\n4,5,9\n5,7,12\n").size(), 9);
  EXPECT_EQ(counts_in(",a,b,Total\nx,1,2,3\ny,4,5,9\n", {.totals = false}).size(), 6);
  EXPECT_EQ(counts_in(",a,b,erased\nx,4950,0,5050\ny,0,5030,4970\n").size(), 6);
  EXPECT_EQ(counts_in(",a,b,erased\nx,0.5,0,0.5\ny,0,0.5,0.5\n").size(), 6);
  EXPECT_EQ(counts_in(",a,b,c\nx,50,50,0\ny,50,50,0\n").size(), 6);
  EXPECT_EQ(counts_in(",a,b\nx,500,500\ny,500,500\nz,1,0\n").size(), 6);
  EXPECT_EQ(counts_in("x,50,0,50\ny,0,50,50\n", {.header = false}).size(), 6);
  EXPECT_EQ(counts_in(",erased,a,b\nx,0.5,0.5,0\ny,0.5,0,0.5\n").size(), 6);
  EXPECT_EQ(counts_in(",none,some,all\nx,80,15,5\ny,5,15,80\n").size(), 6);
  EXPECT_EQ(counts_in(",none,some,all\nx,0.1,0.2,0.7\ny,0.2,0.2,0.6\n").size(), 6);
  EXPECT_EQ(options_asked_for("x,45,5,50\ny,7,30,37\n", {.header = false}), "t");
  EXPECT_EQ(options_asked_for("5,2\n4,1\n", {.totals = true}), "t");
}

TEST(Counts, TheReadingSaysWhatWasLeftOut) {
  const Matrix matrix =
      read_counts("Run 7\n\n,a,b,All\nx,4,1,5\n# remark\ny,2,3,5\nAll,6,4,10\n\nSource: us\n");
  EXPECT_THAT(matrix.read,
              HasSubstr("2 inputs and 2 outputs, with a header on line 3 and labels in column 1"));
  EXPECT_THAT(matrix.read, HasSubstr("Left out: lines 1, 5 and 9; the totals in the last row and column."));
}

}  // namespace
}  // namespace pirp
