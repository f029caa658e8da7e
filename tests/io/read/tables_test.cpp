#include <gmock/gmock.h>

#include "host/io/read/row_sums.hpp"
#include "pirp/error.hpp"
#include "pirp/io.hpp"

namespace pirp {
namespace {

using testing::ElementsAre;
using testing::ElementsAreArray;
using testing::HasSubstr;

Matrix read(const std::string& text, const ReadOptions& options = {}) {
  return parse_matrices(text, "m.csv", options).at(0);
}

std::vector<double> cells(const Matrix& matrix) {
  if (!matrix.sparse()) return {matrix.values, matrix.values + matrix.rows * matrix.columns};
  std::vector<double> dense(matrix.rows * matrix.columns);
  for (Index i = 0; i < matrix.rows; ++i) {
    for (Index k = matrix.row_starts[i]; k < matrix.row_starts[i + 1]; ++k)
      dense[i * matrix.columns + matrix.column_of[k]] = matrix.values[k];
  }
  return dense;
}

/// The refusal, or the note, or "" for a channel that needs neither.
std::string verdict(const std::string& text, bool normalize = false, const ReadOptions& options = {}) {
  try {
    return check_rows(read(text, options), normalize).value_or("");
  } catch (const InputError& error) {
    return error.what();
  }
}

TEST(Tables, ReadAlikeHoweverTheyWereSaved) {
  for (const char* text : {
           "1,0,0\n0.3,0.7,0\n0,0.25,0.75",
           "\uFEFF1,0,0\r\n0.3,0.7,0\r\n0,0.25,0.75\r\n\r\n",
           "1,0,0\r.3,.7,0\r0,+.25,7.5E-1\r",
           "1;0;0\n0,3;0,7;0\n;;\n0;0,25;0,75\n",
           "1\t0\t0\t\n0,3\t0,7\t0\t\n0\t0,25\t0,75\t\n",
           "  1.0e+00  0.0e+00   0\n  3.0e-01 \t7.0e-01 0\n 0 2.5e-01 7.5e-01\n",
           "1 0 0\n0,3 0,7 0\n0 0,25 0,75\n",
           "1, 0, 0\n3/10, 7 / 10, 0\n0, 1/4, 3/4\n",
           "100%,0%,0%\n30%,70 %,0%\n0%,25.0%,75\u00A0%\n",
           "\"1\",\"0\",\"0\"\n\"0,3\",\"0,7\",\"0\"\n\"0\",\"0,25\",\"0,75\"\n",
           "# a, b, c\n1,0,0 # first\n% 0.5,0.5,0\n0.3,0.7,0\n// remark\n0,0.25,0.75\n",
           "Sensor 2, second run\nDate,2024\n\nlow,mid,high\n1,0,0\n0.3,0.7,0\n0,0.25,0.75\n\nSource: us\n",
           "Run 3 of 4 in 2024\n1 0 0\n0.3 0.7 0\n0 0.25 0.75\n",
           "sep=;\n;;;\n;x;y;z\n;1;0;0\n;0.3;0.7;0\n;0;0.25;0.75\n",
           "\"a\nb\",\"c,\"\"d\"\"\",e\n1,0,0\n0.3,0.7,0\n0,0.25,0.75\n",
           "0,1,2\n1.0,0.0,0.0\n0.3,0.7,0.0\n0.0,0.25,0.75\n",
           ",0,1,2\n0,1.0,0.0,0.0\n1,0.3,0.7,0.0\n2,0.0,0.25,0.75\n",
           "     0     1     2\n0  1.0  0.00  0.00\n1  0.3  0.70  0.00\n2  0.0  0.25  0.75\n",
           "0,1.0,0.0,0.0\n1,0.3,0.7,0.0\n2,0.0,0.25,0.75\n",
           "\"\",\"V1\",\"V2\",\"V3\"\n\"1\",1,0,0\n\"2\",0.3,0.7,0\n\"3\",0,0.25,0.75\n",
           "\"V1\" \"V2\" \"V3\"\n\"1\" 1 0 0\n\"2\" 0.3 0.7 0\n\"3\" 0 0.25 0.75\n",
           "     [,1] [,2] [,3]\n[1,]  1.0 0.00 0.00\n[2,]  0.3 0.70 0.00\n[3,]  0.0 0.25 0.75\n",
           "p,a,b,c\n0.1,1,0,0\n0.5,0.3,0.7,0\n0.9,0,0.25,0.75\n",
           "x\\y,0,1,2\n5,1,0,0\n10,0.3,0.7,0\n20,0,0.25,0.75\n",
           "input,5,10,20\na,1,0,0\nb,0.3,0.7,0\nc,0,0.25,0.75\n",
           "dose,a,b,c\n5,1,0,0\n5,0.3,0.7,0\n9,0,0.25,0.75\n",
           "a,b,c,sent\n1,0,0,x\n0.3,0.7,0,y\n0,0.25,0.75,z\n",
           "a,b,c,\n1,0,0,x\n0.3,0.7,0,y\n0,0.25,0.75,z\n",
           "a,b,c,sent\n1,0,0,1\n0.3,0.7,0,2\n0,0.25,0.75,3\n",
           "\tout 1\tout 2\tout 3\n0 nM\t1\t0\t0\n10 nM\t0.3\t0.7\t0\n100 nM\t0\t0.25\t0.75\n",
           "Run 3\nin | a | b | c\nclass 1 | 1 | 0 | 0\nclass 2 | 0.3 | 0.7 | 0\nclass 3 | 0 | 0.25 | 0.75\n",
           "Run,3,2024-05-12\n\n,0,1,2\nx,1,0,0\ny,0.3,0.7,0\nz,0,0.25,0.75\n",
           "1 0 0 x\n0.3 0.7 0 y\n0 0.25 0.75 z\n",
           ",0,#,*\n#,1,0,0\n%,0.3,0.7,0\n# remark\n*,0,0.25,0.75\n",
           "%,1,0,0\n#,0.3,0.7,0\na,0,0.25,0.75\n",
           "[[1.   0.   0.  ]\n [0.3  0.7\n  0.  ]\n [0.   0.25 0.75]]\n",
           "P = array([[1, 0, 0], [0.3, 0.7, 0],\n\n [0, 0.25, 0.75]], dtype=float32)",
           "[\n [\n  1,\n  0,\n  0\n ],\n [0.3, 0.7, 0],\n [0, 0.25, 0.75]\n]\n",
           "%%MatrixMarket matrix array real general\n3 3\n1.0D+00\n3.0D-01\n0\n0\n.7d0\n.25\n0\n0\n.75\n",
           "control,1,0,0\n1,0.3,0.7,0\n10,0,0.25,0.75\n",
           ",a,b,c,Total\nx,1,0,0,1\ny,0.3,0.7,0,1\nz,0,0.25,0.75,1\nTotal,1.3,0.95,0.75,3\n",
           ("%%MatrixMarket matrix coordinate real general\n% c\n3 3 6\n3 3 .5\n1 1 1\n2 2 .7\n2 1 .3\n3 2 "
            ".25\n3 3 .25\n"),
           "%%MatrixMarket matrix array real general\n3 3\n1\n.3\n0\n0\n.7\n.25\n0\n0\n.75\n",
       }) {
    SCOPED_TRACE(text);
    ASSERT_EQ(verdict(text), "");
    EXPECT_THAT(cells(read(text)), ElementsAreArray({1.0, 0.0, 0.0, 0.3, 0.7, 0.0, 0.0, 0.25, 0.75}));
  }
}

TEST(Tables, FaultsAreNamedWithTheirPlaceOrTheirRemedy) {
  for (const auto& [text, message] : std::initializer_list<std::pair<const char*, const char*>>{
           {" \n\n", "m.csv: the file holds no numbers"},
           {"a,b\n", "\"b\" is not a number"},
           {"0.5,0.5\nNA,0.4\n", "line 2, column 1: \"NA\""},
           {"NA,NA\n0.5,0.5\n", "line 1, column 1: \"NA\""},
           {"0.5,0.5\n#N/A,0.4\n", "line 2, column 1"},
           {"0.5,O.5\n0.1,0.9\n", "line 1, column 2: \"O.5\""},
           {",0.3,0.7\n0.2,0.3,0.5\n0.1,0.1,0.8\n", "line 1, column 1: the value is missing"},
           {"0.5\t0.5\t0\n0.5\t\t0.5\n", "line 2, column 2: the value is missing"},
           {"0.5,0.5\n0.2,0.3,0.5\n", "line 2 has 3 cells, but line 1 has 2"},
           {"a,1\nb,0.2,0.8\nc,0.5,0.5\n", "line 2 has 3 cells, but line 1 has 2"},
           {"a,0.5,0.5,checked\nb,0.1,0.9\nc,1,0\n", "line 2 has 3 cells, but line 1 has 4"},
           {"a,0.5,O.5\n\nb,0.1,0.9\n\nc,1,0\n", "line 1, column 3"},
           {"x,y,name\n0.5,0.5,a\n-1,0.9,b\n", "line 3, column 1: \"-1\" is negative"},
           {"x,y,name\n0.5,0.5,a\n,0.9,b\n1,0,c\n", "line 3, column 1: the value is missing"},
           {"low .9 .1\nmid .5 .5\n\nvery high .1 .9\n", "line 4 has 4 cells"},
           {",a,b\r\r\nx,.9,.1\r\r\ny,.1,.9,checked\r\r\n", "has 4 cells"},
           {",a,b\nx,.9,.1\ny,.1,.9\n\n,a,b,c\nx,.5,.5,0\n", "a table on line 2, and another on line 6"},
           {"x,.9,.1\ny,.1,.9\n\nSummary\naccuracy,0.9\n", "a table on line 1, and another on line 5"},
           {"0.9,0.1x\n0.1,0.9x\n", "is not a number"},
           {"dose,a,b\n0.001,0.5,0.5\n0.002,0.4,0.6\n", "`labels` or `labels=false`"},
           {"a,50,30,20\nb,0.1,0.2,0.7\nc,0.1,0.2,0.7\n", "`header` or `header=false`"},
           {"a 0.5 0.5\n# 0.1 0.9\nb 1 0\n", "line 2 could be a comment"},
           {"[[0.5 0.5]\n ...\n [0.1 0.9]]", "abridged"},
           {"[[0.5 0.5]\n [0.1 0.9]", "truncated"},
           {"[[[0.5 0.5]]]", "more than two axes"},
           {"[[0.5 0.5]]\n[[0.1 0.9]]", "more than one array"},
           {"[[0.5 0.5]\n [0.1 0.4 0.5]]", "line 2 has 3 cells"},
           {"RDX3\nX\n", "R workspace"},
           {"\xD0\xCF\x11\xE0", "Excel workbook"},
           {"\x1F\x8B\x08", "damaged"},
           {"1.1,-0.1\n0.5,0.5\n", "\"-0.1\" is negative"},
           {"1,0\n1e999,0\n", "too large"},
           {"1,0\n1/0,0\n", "\"1/0\" is not a number"},
           {"1,0\n0,0\n", "row 2 sums to 0"},
           {"0.8,0.3,0.1\n0.1,0.2,0.5\n", "row 1 sums to 1.2"},
           {"0.2,0.5,0.5\n0.3,0.4,0.6\n", "row 1 sums to 1.2"},
           {",u,v\na,412,80\nb,90,170\n",
            "(\"a\") sums to 492, not 1. If the rows are counts, pass `normalize`"},
           {"0.9,0.2\n0.1,0.8\n", "`transpose`"},
           {"0.50,0.51\n0.50,0.49\n", "`transpose`"},
           {"0,1\n0.85,0.15\n0.15,0.85\n", "`header` or `header=false`"},
           {"0,1\n85%,15%\n15%,85%\n", "`header` or `header=false`"},
           {"sent,0,1\noff,1,0\non,0.5,0.5\n", "`header` or `header=false`"},
           {"0,1,2\n10,4,5\n3,20,1\n", "`header` or `header=false`"},
           {"1,10,4\n2,3,20\n3,7,7\n", "`labels` or `labels=false`"},
           {"a,0.5,0.5\n#2,0.1,0.9\n", "line 2 could be a comment"},
           {"1,234\t80\n90\t2,170\n", "decimals or thousands"},
           {"1.234;80\n90;170\n", "decimals or thousands"},
           {"\xE4,0.5,0.5\nb,0.1,0.9\n", "not UTF-8"},
           {"%%MatrixMarket matrix coordinate real general\n2 2 2\n1 1 1\n3 1 1\n", "line 4: row 3"},
           {"%%MatrixMarket matrix coordinate real general\n2 2 3\n1 1 1\n2 1 1\n", "truncated"},
           {"%%MatrixMarket matrix coordinate real general\n90000000 2 1\n1 1 1\n", "some row sums to 0"},
           {"%%MatrixMarket matrix coordinate real general\n1 2000000000 1\n1 1 1\n", "limit"},
       }) {
    EXPECT_THAT(verdict(text), HasSubstr(message)) << text;
  }
}

TEST(Tables, RowsAreRescaledOnlyWithinTheirPrintedRounding) {
  for (const char* text : {"0.333,0.333,0.333\n0,0.5,0.5", "33%,33%,33%", "0.13,0.88",
                           "3.33e-1,6.66e-1,1.23e-4", "0.33333334,0.33333334,0.33333334"}) {
    EXPECT_THAT(verdict(text), HasSubstr("rescaled")) << text;
  }
  for (const char* text :
       {"0.500,0.497", "0.5,0.485", "0.3,0.3,0.3", "1/3,1/3,33/100", "0.49,0.49,0,0,0,0"}) {
    EXPECT_THAT(verdict(text), HasSubstr("`normalize`")) << text;
  }
}

TEST(Tables, AFirstLineOfZeroAndOneIsARowAmongWholeNumbers) {
  EXPECT_EQ(read("0,1\n1,0\n").rows, 2);
  EXPECT_EQ(read("0,1\n0.5,0.5\n1,0\n").rows, 3);
  EXPECT_EQ(read("0,1\n0.8,0.2\n", {.header = false}).rows, 2);
  EXPECT_EQ(read("0,1\n0.8,0.2\n", {.header = true}).rows, 1);
}

TEST(Tables, TransposingTurnsLabelsAndRoundingToo) {
  const Matrix matrix = read("y,\"a \"\"1\"\"\",b\nu,0.333,1\nv,0.333,0\nw,0.333,0\n", {.transpose = true});
  EXPECT_THAT(cells(matrix), ElementsAre(0.333, 0.333, 0.333, 1, 0, 0));
  EXPECT_THAT(matrix.labels, ElementsAre("a \"1\"", "b"));
  EXPECT_THAT(matrix.column_labels, ElementsAre("u", "v", "w"));
  EXPECT_THAT(check_rows(matrix, false).value_or(""), HasSubstr("rescaled"));
}

TEST(Tables, ALargeFileReadsAlikeWhereverAnOddLineFalls) {
  constexpr Index kRows = 16'000;
  for (const char* odd : {"", "\n", "# remark\n", "\"two\nlines\",1/4,3/4\n", "x,0.5,oops\n"}) {
    std::string text;
    for (Index i = 0; i < kRows; ++i) {
      text.append(i == 9000 ? odd : "")
          .append(100, 'r')
          .append(std::to_string(i))
          .append(i % 2 == 0 ? ",0.25,0.75\n" : ",1,0\n");
    }
    if (odd[0] == 'x') {
      EXPECT_THAT(verdict(text), HasSubstr("line 9001, column 3"));
      continue;
    }
    const Matrix matrix = read(text);
    const Index extra = odd[0] == '"' ? 1 : 0;
    ASSERT_EQ(matrix.rows, kRows + extra) << odd;
    for (Index i = 0; i < kRows; i += 37) {
      const Index row = i < 9000 ? i : i + extra;
      ASSERT_EQ(matrix.labels[row].substr(100), std::to_string(i));
      ASSERT_EQ(matrix.values[2 * row + 1], i % 2 == 0 ? 0.75 : 0);
    }
  }
}

TEST(Tables, UnderflowReadsAsZeroAndDenormalsSurvive) {
  EXPECT_THAT(cells(read("1,1e-400,4.9e-324\n")), ElementsAre(1, 0, 4.9e-324));
}

TEST(Tables, ASymmetricMarketFileIsMirrored) {
  EXPECT_THAT(cells(read("%%MatrixMarket matrix coordinate pattern symmetric\n2 2 2\n2 1\n2 2\n")),
              ElementsAre(0, 1, 1, 1));
  EXPECT_THAT(cells(read("%%MatrixMarket matrix array integer symmetric\n2 2\n1\n2\n3\n")),
              ElementsAre(1, 2, 2, 3));
}

TEST(Reading, EndsAtAnInterrupt) {
  std::atomic<bool> interrupt;
  for (const char* text :
       {"0.5,0.5\n0.25,0.75\n", "%%MatrixMarket matrix array real general\n1 2\n0.5\n0.5\n"}) {
    interrupt = false;
    EXPECT_EQ(parse_matrices(text, "file", {.interrupt = &interrupt}).size(), 1);
    interrupt = true;
    EXPECT_THROW(parse_matrices(text, "file", {.interrupt = &interrupt}), ReadInterrupted);
  }
}

}  // namespace
}  // namespace pirp
