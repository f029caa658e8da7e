#include "pirp/observations.hpp"

#include <gmock/gmock.h>

#include "pirp/error.hpp"
#include "tests/io/scratch_file.hpp"

namespace pirp {
namespace {

using testing::ElementsAre;
using testing::HasSubstr;
using testing::IsEmpty;
using testing::IsNan;

std::string repeated(std::string_view lines, int times) {
  std::string text;
  while (times-- > 0) text += lines;
  return text;
}

class ObservationFiles : public ScratchFile {
 protected:
  /// Or the file's path, if it is read.
  [[nodiscard]] std::string refusal(std::string_view text, const ObservationOptions& options) const {
    try {
      return read(text, options).name;
    } catch (const InputError& error) {
      return error.what();
    }
  }
  [[nodiscard]] Observations read(std::string_view text,
                                  const ObservationOptions& options = {{"1"}, {"2"}}) const {
    return read_observations(holding(text), options);
  }
};

TEST_F(ObservationFiles, ReadAlikeHoweverTheyWereSaved) {
  for (const char* text : {
           "dose,time\n10,1.5\n2,-3\n10.0,NA\n",
           "Run 7\n\nDOSE;well;Time\r\n10;a;1,5\r\n\r\n2;b;-3\r\n# remark\r\n10;c;\r\n\r\nSource: us\r\n",
           "\"\",\"time\",\"dose\"\n\"1\",1.5,10\n\"2\",-3,2\n\"3\",NA,1e1\n",
           "| dose | time |\n|---|---|\n| 10 | 1.5 |\n| 2 | -3 |\n| 10 | |\n",
           "# dose time\n10 1.5\n2 -3\n10 nan\n",
       }) {
    SCOPED_TRACE(text);
    const Observations list = read(text, {{"dose"}, {"time"}});
    EXPECT_THAT(list.input.at(0).categories, ElementsAre("2", "10"));
    EXPECT_THAT(list.input.at(0).values, ElementsAre(1, 0, 1));
    EXPECT_THAT(list.output.at(0).values, ElementsAre(1.5, -3, IsNan()));
    EXPECT_THAT(list.output.at(0).categories, IsEmpty());
  }
}

TEST_F(ObservationFiles, KeysThatLookLikeNumbersStayApart) {
  EXPECT_THAT(read("01,1\n1,2\n001,3\n").input[0].categories, ElementsAre("01", "1", "001"));
  EXPECT_EQ(read("18446744073709551614,1\n18446744073709551615,2\n").input[0].categories.size(), 2);
  EXPECT_EQ(read("-9223372036854775801,1\n-9223372036854775802,2\n").input[0].categories.size(), 2);
  EXPECT_THAT(read("x,y\n2,1\n1.10,2\n1.1,3\n", {.input = {"x"}, .categories = {"x"}}).input[0].categories,
              ElementsAre("1.10", "1.1", "2"));
  EXPECT_THAT(refusal("x,y\na,01\nb,1\n", {{"x"}}), HasSubstr("both \"01\" and \"1\""));
  EXPECT_THAT(read("x,y\na,01\nb,10\n").output[0].values, ElementsAre(1, 10));
  EXPECT_THAT(read("key,time\n5,1\n#,2\n").input[0].categories, ElementsAre("5", "#"));
}

TEST_F(ObservationFiles, TextIsCategoriesAndItsFirstLineMayBeARow) {
  EXPECT_THAT(read("cat,dog\ncat,cat\ndog,dog\n").output[0].values, ElementsAre(0, 1, 0));
  EXPECT_THAT(read("truth,guess\ncat,cat\ndog,dog\n").output[0].values, ElementsAre(0, 1));
  EXPECT_THAT(read("x,y\na,7\nb,3\n", {.input = {"x"}, .categories = {"y"}}).output[0].categories,
              ElementsAre("3", "7"));
}

TEST_F(ObservationFiles, CommasAndDigitsWithinTextDoNotChooseTheSeparator) {
  for (const char* text : {
           "x;y\nDoe, J;class 1\nRoe, K;class 2\n",
           "x, given\ty\nDoe, J\tclass 1\nRoe, K\tclass 2\n",
           "x y\n\"Doe, J\" \"class 1\"\n\"Roe, K\" \"class 2\"\n",
           "first name\tits class\nDoe, J\tclass 1\nRoe, K\tclass 2\n",
           "Results, by day\n\nx,y\n\"Doe, J\",class 1\n\"Roe, K\",class 2\n",
           "Doe, J|class 1\nRoe, K|class 2\nDoe, J|class 2\n",
       }) {
    SCOPED_TRACE(text);
    const Observations list = read(text);
    EXPECT_THAT(list.input[0].categories, ElementsAre("Doe, J", "Roe, K"));
    EXPECT_THAT(list.output[0].categories, ElementsAre("class 1", "class 2"));
  }
  EXPECT_THAT(read("x\ty\tnote\n1\t5\t\n2\t6\tcheck this\n1\t7\t\n").output[0].values, ElementsAre(5, 6, 7));
  EXPECT_THAT(read("x;y\n0;u\na;v\nb;u\na;u\n").output[0].values, ElementsAre(0, 1, 0, 0));
  EXPECT_THAT(read("truth guess\ncat dog\ndog dog\n").input[0].categories, ElementsAre("cat", "dog"));
}

TEST_F(ObservationFiles, RowsOfTextAreNotTakenForTitlesNotesOrMissingValues) {
  EXPECT_EQ(read("x,y,remark\na,big cat,\n\nb,big dog,\n").input[0].values.size(), 2);
  EXPECT_EQ(read("x,y\na,a\na,c\n\nb,b\nb,a\n\n5,5\n", {{"x"}, {"y"}, {}, {"x", "y"}}).input[0].values.size(),
            5);
  EXPECT_THAT(read("ion,y\nNa,1\nK,2\nNA,3\n").input[0].values, ElementsAre(0, 1, IsNan()));
}

TEST_F(ObservationFiles, LinesThatAreNoObservationsAreRefused) {
  const std::string part = "x,y\n" + repeated("a,u\nb,v\n", 150);
  EXPECT_THAT(refusal(part + "\uFEFF" + part, {{"x"}}), HasSubstr("line 302 repeats the header"));
  EXPECT_THAT(refusal("x,y\n" + repeated("1,5\n2,6\n", 9) + "\nM,5.5\nSD,0.5\n", {{"x"}}),
              HasSubstr("line 21"));
  EXPECT_THAT(refusal("x,y\n" + repeated("a,5\nb,6\n", 9) + "Mean,5.5\n", {{"x"}}), HasSubstr("\"Mean\""));
}

TEST_F(ObservationFiles, AHeadingMayHoldACommaAndOthersAreReported) {
  const Observations list = read("Title\n\nx,\"a, b\",a,b,c\n1,2,3,4,5\n", {{"x"}, {"a, b", "b,3"}});
  ASSERT_EQ(list.output.size(), 3);
  EXPECT_EQ(list.output[0].values[0] * 100 + list.output[1].values[0] * 10 + list.output[2].values[0], 243);
  EXPECT_EQ(list.read, "Left out: line 1; column 5 (\"c\").");
}

TEST_F(ObservationFiles, FaultsAreNamedWithTheirPlaceOrTheirRemedy) {
  EXPECT_THAT(refusal("x,y\na,1\nb,timeout\nb,2\n", {{"x"}}),
              testing::AllOf(HasSubstr("line 3, column 2"), HasSubstr("`categories`")));
  EXPECT_THAT(refusal("x,y\na,5 ms\nb,7 ms\n", {{"x"}}), HasSubstr("`categories`"));
  EXPECT_THAT(refusal("x,y\non,1\nOn,2\n", {{"x"}}), HasSubstr("both \"on\" and \"On\""));
  EXPECT_THAT(refusal("x,y\noff,1\n1,2\n1.0,3\n", {{"x"}}), HasSubstr("both \"1\" and \"1.0\""));
  EXPECT_EQ(refusal("x,y\non,1\nOn,2\n", {.input = {"x"}, .categories = {"x"}}), path);
  EXPECT_THAT(refusal("x,y\n1,1\n1,1\n1,1\nl,1\n1,2\n1,2\n1,2\n1,2\n", {{"x"}}), HasSubstr("line 5"));
  EXPECT_THAT(refusal("x,y\na,1\n", {{"dose"}}), HasSubstr("the choices are \"x\", \"y\""));
  EXPECT_THAT(refusal("x,y\na,1\n", {{"x"}, {"1"}}), HasSubstr("twice"));
  EXPECT_THAT(refusal("x,y,z\na,1,2\n", {{"x"}}), HasSubstr("`output`"));
  EXPECT_THAT(refusal("x,y\na,1\n", {.output = {"y"}}), HasSubstr("`input`"));
  EXPECT_THAT(refusal("0,1\n0,0\n1,1\n", {{"1"}}), HasSubstr("`header` or `header=false`"));
}

}  // namespace
}  // namespace pirp
