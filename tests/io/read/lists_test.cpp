#include <gmock/gmock.h>

#include "pirp/error.hpp"
#include "pirp/io.hpp"
#include "tests/io/scratch_file.hpp"

namespace pirp {
namespace {

using testing::ElementsAre;
using testing::HasSubstr;
using testing::ThrowsMessage;

class Lists : public ScratchFile {
 protected:
  Lists() {
    channel.rows = 3;
    channel.columns = 4;
  }

  Matrix channel{.labels = {"a", "b", "c"}, .column_labels = {"w", "x", "y", "z"}};
};

TEST_F(Lists, CostsReadAlikeHoweverTheyWereSaved) {
  for (const char* text : {"1\n1.5\n3\n",
                           "1,1.5,3",
                           "1 1.5 3\n",
                           "1;1,5;3",
                           "1\n1,5\n3\n",
                           "1 1,5 3",
                           "1,\n1.5,\n3,\n",
                           "cost,input\n3,c\n1,a\n1.5,b\n",
                           "Costs, in joules\n\ncost\n1\n3/2\n3\n",
                           "0\n1.0\n1.5\n3.0\n",
                           ",0\n0,1.0\n1,1.5\n2,3.0\n",
                           "\"\",\"x\"\n\"1\",1\n\"2\",1.5\n\"3\",3\n",
                           "\"x\"\n\"1\" 1\n\"2\" 1.5\n\"3\" 3\n",
                           "input;cost\nc;3\na;1\nb;1,5\n",
                           "c,b,a\n3,1.5,1\n",
                           "cost,1,1.5,3\n",
                           "cost,joules\nc,3\na,1\nb,1.5\n",
                           "c|3\na|1\nb|1.5\n",
                           "Cost,row\n3,3\n1,1\n1.5,2\n",
                           "2.0e+00 3\n0.0e+00 1\n1.0e+00 1.5\n"}) {
    SCOPED_TRACE(text);
    EXPECT_THAT(read_costs(holding(text), channel), ElementsAre(1, 1.5, 3));
  }
}

TEST_F(Lists, FaultyCostsAreRefused) {
  for (const auto& [text, message] : std::initializer_list<std::pair<const char*, const char*>>{
           {"1\n2\n", "has 2 costs, but needs 3"},
           {"0\n1\n2\n3\n", "has 4 costs"},
           {"cost\n1\n2\n", "has 2 costs"},
           {"1\nNA\n3\n", "line 2: \"NA\""},
           {"a,1\nb,2\nd,3\n", "nothing for the row \"c\""},
           {"c,3\na,1\na,2\n", "line 3: the key \"a\" comes twice"},
           {"1,5\n2,5\n3,5\n", "could mark decimals"},
           {"1,2,4\n4,5,6\n", "several lines"},
           {"", "no costs"}}) {
    const auto file = holding(text);
    EXPECT_THAT([&] { read_costs(file, channel); }, ThrowsMessage<InputError>(HasSubstr(message))) << text;
  }
}

TEST_F(Lists, GroupsReadAlikeHoweverTheyWereSaved) {
  for (const char* text :
       {"0\n0\n1\n1\n", "5,5.0,2,2", "s\n0\n0\n1\n1\n", "low 1\nlow 1\nhigh 1\nhigh 1\n", "u u v v\n",
        "group\nu\nu\nv\nv\n", ",0\n0,u\n1,u\n2,v\n3,v\n", "y,v\nw,u\nz,v\nx,u\n", "w;x;y;z\n0;0;1;1\n",
        "y v\nw u\nz v\nx u\n", "0 5\n1 5\n2 7\n3 7\n", "w|u\nx|u\ny|v\nz|v\n", "a|b\na|b\na|c\na|c\n",
        "01\n01\n1\n1\n", "output,side\ny,v\nw,u\nz,v\nx,u\n"}) {
    SCOPED_TRACE(text);
    EXPECT_THAT(read_groups(holding(text), channel), ElementsAre(0, 0, 1, 1));
  }
  for (const char* text : {"0\n0\n1\n", "group\n0\n0\n1\n", "u\nu\nv\nv\nv\n", "0,,1,1",
                           "w,u\nx,\ny,v\nz,v\n", "side\n0\n0\n1\n"}) {
    EXPECT_THROW(read_groups(holding(text), channel), InputError) << text;
  }
}

TEST_F(Lists, KeysMatchLabelsByTheirValue) {
  channel.labels = {"2.0", "1.0", "3.0"};
  EXPECT_THAT(read_costs(holding("1,0.5\n2,1.5\n3,2.5\n"), channel), ElementsAre(1.5, 0.5, 2.5));
  channel.labels = {"1.1", "1.10", "1.2"};
  EXPECT_THAT(read_costs(holding("1.10,7\n1.1,8\n1.2,9\n"), channel), ElementsAre(8, 7, 9));
  channel.labels = {"|0>", "|1>", "|+>"};
  EXPECT_THAT(read_costs(holding("|1> 7\n|0> 8\n|+> 9\n"), channel), ElementsAre(8, 7, 9));
  channel.labels = {"a", "a", "b"};
  EXPECT_THAT(read_costs(holding("a,7\na,8\nb,9\n"), channel), ElementsAre(7, 8, 9));
}

TEST_F(Lists, WithoutLabelsTheWrongCellsAreNeverTakenForGroups) {
  channel.column_labels.clear();
  channel.columns = 3;
  EXPECT_THAT(read_groups(holding("group,output\nu,x\nu,y\nv,z\n"), channel), ElementsAre(0, 0, 1));
  for (const char* text : {"u,x\nu,y\nv,z\n", ",output,group\n0,x,u\n1,y,u\n2,z,v\n"})
    EXPECT_THROW(read_groups(holding(text), channel), InputError) << text;
}

}  // namespace
}  // namespace pirp
