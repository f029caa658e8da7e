#include "host/io/read/data_file.hpp"

#include <gmock/gmock.h>

namespace pirp::io {
namespace {

using testing::ElementsAre;
using testing::HasSubstr;
using Keys = std::vector<ColumnKey>;

std::vector<double> data_in(const std::string& text, const Keys& keys = {}, std::optional<bool> header = {}) {
  return select_data(ColumnTable(InputFile::holding(text, "d.csv"), header), keys).values;
}

std::string refusal_of(const std::string& text, const Keys& keys = {}) {
  try {
    return "read as " + testing::PrintToString(data_in(text, keys));
  } catch (const InputError& error) {
    return error.what();
  }
}

TEST(DataFiles, ReadAlikeHoweverTheyWereSaved) {
  for (const char* text : {
           "x,y\n-1.5,4\n2,0.25\n3,6",
           "\uFEFFX,Y\r\n-1.5,4\r\n2,0.25\r\n3,6\r\n\r\n",
           "x,y\r-1.5,4\r2,0.25\r3,6\r",
           "x,y\r\r\n-1.5,4\r\r\n2,0.25\r\r\n3,6\r\r\n",
           "x;y\n-1,5;4\n2;0,25\n3;6\n",
           "x\ty\n\u22121.5\t4\n2\t25%\n3\t6\n",
           "   x     y \n-1.5  4.00\n 2.0  0.25 \n 3.0  6e0\n",
           "x y\n-1,5 4\n2 0,25\n3 6\n",
           "\"x\",\"y\"\n\"-1,5\",\"4\"\n\"2\",\"0,25\"\n\"3\",\"6\"\n",
           "x, y,\n-1.5, 4,\n2, 0.25,\n3, 6,\n",
           "x,y\n-1.5,4,\n2,0.25,\n3,6,\n",
           "Trial 3\nx,y\n-1.5,4\n\n2,0.25\n3,6\n\nSource: the lab\n",
           "Doses, by day\nRun,3\n\nx,y\n-1.5,4\n2,0.25\n3,6\n",
           ";Doses;\n;;\n;x;y\n;-1,5;4\n;;\n;2;0,25\n;3;6\n;;\n",
           "# made today\nx,y\n-1.5,4 # first\n#7,8\n2,0.25\n3,6\n",
           "# x y\n-1.5 4\n2 0.25\n3 6\n",
           "# x,y\n-1.5,4\n2,0.25\n3,6\n",
           ",x,y\n0,-1.5,4\n1,2,0.25\n2,3,6\n",
           ",Unnamed: 0,x,y\n0,7,-1.5,4\n1,8,2,0.25\n2,9,3,6\n",
           "\"\",\"x\",\"y\"\n\"1\",-1.5,4\n\"5\",2,0.25\n\"9\",3,6\n",
           "\"x\" \"y\"\n\"1\" -1.5 4\n\"2\" 2 0.25\n\"3\" 3 6\n",
           "who,x,day,y,note\nS 100,-1.5,2024-01-31,4,\"a,\nb\"\nS 200,2,1.2.2024,0.25,\nNA,3,3/2/24,6,#2\n",
           "x,colour,y\n-1.5,#ff0000,4\n2,#000000,0.25\n3,#00ff00,6\n",
       }) {
    SCOPED_TRACE(text);
    EXPECT_EQ(refusal_of(text), "read as { -1.5, 2, 3, 4, 0.25, 6 }");
    EXPECT_EQ(refusal_of(text, {"y", "x"}), "read as { 4, 0.25, 6, -1.5, 2, 3 }");
  }
}

TEST(DataFiles, KeepWhatAChannelWouldDrop) {
  EXPECT_THAT(data_in("id,total\n1,5\n2,6\n3,11\n"), ElementsAre(1, 2, 3, 5, 6, 11));
  EXPECT_THAT(data_in("1,2,3\n4,5,6\n"), ElementsAre(1, 4, 2, 5, 3, 6));
  EXPECT_THAT(data_in("5.1,setosa\n4.9,setosa\n"), ElementsAre(5.1, 4.9));
  EXPECT_THAT(data_in("ok,until\nTRUE,Inf\nfalse,-inf\n"), ElementsAre(1, 0, HUGE_VAL, -HUGE_VAL));
}

TEST(DataFiles, OfOneColumnMayHaveDecimalCommas) {
  EXPECT_THAT(data_in("dose\n0,5\n1,25\n"), ElementsAre(0.5, 1.25));
  EXPECT_THAT(data_in("dose\n1\n2\n2,5\n"), ElementsAre(1, 2, 2.5));
  EXPECT_THAT(data_in("dose in mg\n0,5\n1,25\n", {}, true), ElementsAre(0.5, 1.25));
  EXPECT_THAT(data_in("dose in mg\n0,5\n1,25\n", {}, false), ElementsAre(0, 1, 5, 25));
}

TEST(DataFiles, TellDecimalsFromThousandsByTheirOtherColumns) {
  EXPECT_THAT(data_in("a;b\n0,5;1,250\n", {"b"}), ElementsAre(1.25));
  EXPECT_THAT(data_in("a;b\n-0,125;1\n", {"a"}), ElementsAre(-0.125));
  EXPECT_THAT(refusal_of("a\tb\n0,5\t1.250\n"), HasSubstr("decimals or thousands"));
  EXPECT_THAT(refusal_of("a,b\n0.5,\"-123,456\"\n"), HasSubstr("decimals or thousands"));
}

TEST(DataFiles, NeverDropAFaultyCellOrRow) {
  for (const auto& [text, cause] : std::vector<std::pair<const char*, const char*>>{
           {"x,y\n1,2\n3,four\n", "line 3, column 2 (\"y\"): \"four\" is not a number"},
           {"x,y\n1,low\n3,low\n5,6\n", "line 2, column 2"},
           {"x,y\n1,2\n3,\n", "line 3, column 2 (\"y\"): the value is missing"},
           {"x,y\n1,NA\n3,NA\n", "line 2, column 2"},
           {"x,y\n1,TRUE\n3,4\n", "\"TRUE\" is not a number"},
           {"x,y\n1,1e999\n", "too large"},
           {"x,y\n1,$5\n3,\"$1,200\"\n", "\"$5\" is not a number"},
           {"x,y\n1,5 mg\n3,6 mg\n", "\"5 mg\" is not a number"},
           {"x,y\n1,15D2\n", "is not a number"},
           {"x,y\n-,-\n1,2\n", "line 2, column 1"},
           {"who,y\nann,unknown\nbob,2\n", "line 2, column 2"},
           {"x\nlow\n1\n2\n", "line 2, column 1"},
           {"x\n1\n\n2\n3\n", "line 3 is empty"},
           {"x\n1\n2\n\"\"\n", "line 4, column 1 (\"x\"): the value is missing"},
           {"x,y\n1,2\n3\n4,5\n", "line 3 has 1 cell, but line 1 has 2"},
           {"x,y\n1,2\n3,4,5\n6,7\n", "line 3 has 3 cells, but line 1 has 2"},
           {"x,y,z\n1,2\n3,4\n", "line 2 has 2 cells, but line 1 has 3"},
           {"1\n2,3\n4,5\n", "line 1 has 1 cell"},
           {"who,y\n#1,2\nbob,3\n", "line 2 could be a comment"},
           {"who,y\nann,\nbob,2\n", "line 2, column 2"},
           {"x,y\nlow,\n1,2\n", "line 2, column 1"},
           {"who,y\n% fat,2\nbob,3\n", "line 2 could be a comment"},
           {"\"\"\n1\n2\n", "line 1, column 1"},
           {"<0.1\n1\n2\n", "line 1 could be a header"},
           {"M,unknown\nF,1\nM,2\n", "line 1 could be a header"},
           {"M 29,3\nF 57,1\n", "or mark decimals"},
           {"x,who\nNA,room 5 b\n", "line 2, column 1"},
           {"who,y\nann\nbob,2\n", "mend line 2"},
           {"x\nlow\n0,5\n", "mend line 2"},
           {"x,y\n1,$5\n2,-\n3,$6\n", "line 2, column 2"},
           {"who,a,b\nann,2,3\n\nx,y\n1,2\n3,4\n", "line 2 has numbers"},
           {"x\n1,000,000\n", "line 2 has 3 cells"},
           {"who,y\nann,2\n\nbob,\n", "line 4, column 2"},
           {"x,y\n", "no row below it"},
           {"who\nann\n", "no column holds numbers"},
           {"\n", "holds no numbers"},
       }) {
    EXPECT_THAT(refusal_of(text), HasSubstr(cause)) << text;
  }
  EXPECT_THAT(data_in("x,y\n1,NA\n3,four\n", {"x"}), ElementsAre(1, 3));
}

TEST(DataFiles, WithTwoReadingsNeedTheKeyHeader) {
  for (const char* text :
       {"0,1,2\n5,6,7\n", "0\n0.5\n1.0\n", "id,2019,2020\n1,6,7\n", "who,2019,2020\nann,6,7\n",
        ",5,6\n1,2,3\n", "x y\n1 5 6\n2 7 8\n", "dose in mg\n0,5\n1,5\n"}) {
    EXPECT_THAT(refusal_of(text), HasSubstr("header = true or header = false")) << text;
  }
  EXPECT_THAT(data_in("0,1\n5,6\n", {}, true), ElementsAre(5, 6));
  EXPECT_THAT(data_in("Title\n\n0,1\n5,6\n", {}, true), ElementsAre(5, 6));
  EXPECT_THAT(data_in("0,1\n5,6\n", {}, false), ElementsAre(0, 5, 1, 6));
  EXPECT_THAT(data_in(",0,1\n0,5,6\n"), ElementsAre(5, 6));
}

TEST(DataFiles, GiveColumnsByNameOrNumber) {
  const std::string text = ",a,A,b,b,who\n0,1,2,3,4,ann\n";
  EXPECT_THAT(data_in(text, {"A", "a", 5}), ElementsAre(2, 1, 4));
  EXPECT_THAT(refusal_of(text, {"b"}), HasSubstr("both column 4 and column 5"));
  EXPECT_THAT(refusal_of(text, {"c"}), HasSubstr("the choices are \"a\", \"A\", \"b\""));
  EXPECT_THAT(refusal_of(text, {"who"}), HasSubstr("holds text, such as \"ann\" on line 2"));
  EXPECT_THAT(refusal_of(text, {1}), HasSubstr("names of the rows"));
  EXPECT_THAT(refusal_of(text, {7}), HasSubstr("from 1 to 6"));
  EXPECT_THAT(refusal_of("5,6\n", {"a"}), HasSubstr("no header"));
}

TEST(ColumnTables, MarkMissingCellsInNumbersAndInText) {
  const ColumnTable table(InputFile::holding("x,who\n1,\"a \"\"b\"\"\"\nNA,c\n3,\n", "d.csv"));
  EXPECT_THAT(table.find("x").values, ElementsAre(1, testing::IsNan(), 3));
  EXPECT_EQ(table.find("who").kind, Column::Kind::kText);
  const auto [names, places] = table.categories(table.find("who"));
  EXPECT_THAT(names, ElementsAre("a \"b\"", "c"));
  EXPECT_THAT(places, ElementsAre(0, 1, testing::IsNan()));
}

}  // namespace
}  // namespace pirp::io
