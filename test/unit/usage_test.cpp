#include <gmock/gmock.h>

#include <random>

#include "libcc/usage/csv.h"
#include "libcc/usage/header.h"
#include "libcc/usage/usage_file.h"

// The markers as a trimmed build sees them, with these macros in place of a generated header.
#define OVTRIM_SELECTIVE_BUILD_HEADER <cstddef>
#define demo_kept 1
#define demo_width_cases one, four
#define demo_low 1
#include "libcc/markers.h"

namespace ovtrim::cc {
namespace {

using testing::AllOf;
using testing::HasSubstr;
using testing::Not;
using testing::ThrowsMessage;

OVTRIM_CC_DOMAIN(demo);

Usage usage_of(const std::vector<std::pair<std::string, std::string>>& files) {
  Usage usage;
  for (const auto& [name, text] : files) parse_usage(text, name, Numbers::kRead, usage);
  return usage;
}

std::string header_for(const std::string& text) { return header_of(usage_of({{"u.csv", text}})); }

const std::string kOpenVino =
    "domain,name,min,max,avg,total,count\n"
    "FACTORY_cpu,REG$Nodes$1$Gemm,5,5,5.0,5,1\n"
    "FACTORY_cpu,REG$Nodes$2$Idle,5,5,5.0,5,1\n"
    "FACTORY_cpu,CREATE$Nodes$1,10,21,15.5,31,2\n"
    "FACTORY_cpu,CREATE$Nodes$6,1,1,1.0,1,1\n"
    "SWITCH_cpu,\"Copy$OV_CASE ( 2, short )\",7,7,7.0,7,1\n"
    "SWITCH_cpu,\"Copy$OV_CASE ( sizeof ( int ), int )\",7,7,7.0,7,1\n"
    "TYPE_LIST_eval,Abs$i8,3,3,3.0,3,1\n"
    "TYPE_LIST_eval,Abs$f16,3,3,3.0,3,1\n"
    "frames,decode,9,9,9.0,9,1\n"
    "SIMPLE_pass,Fuse,0,0,0.0,0,0\n";

TEST(Markers, TrimmedCodeThrowsAndIsNeverSkipped) {
  EXPECT_NO_THROW({ OVTRIM_SCOPE(demo, kept); });
  EXPECT_THAT([] { OVTRIM_SCOPE(demo, gone); }, ThrowsMessage<std::runtime_error>(HasSubstr("'gone' was trimmed")));
  EXPECT_NO_THROW({ OVTRIM_SWITCH_CASE(demo, width, one); });
  EXPECT_NO_THROW({ OVTRIM_SWITCH_CASE(demo, width, four); });
  EXPECT_THROW({ OVTRIM_SWITCH_CASE(demo, width, fou); }, std::runtime_error);
  EXPECT_THROW({ OVTRIM_SWITCH_CASE(demo, height, one); }, std::runtime_error);

  static constexpr int kValue = 3;
  static constexpr Entry<int> kEntries[] = {OVTRIM_FACTORY_ENTRY(demo, low, kValue)
                                                OVTRIM_FACTORY_ENTRY(demo, high, kValue){}};
  EXPECT_EQ(OVTRIM_FACTORY_CREATE(demo, kEntries, "low"), &kValue);
  EXPECT_EQ(OVTRIM_FACTORY_CREATE(demo, kEntries, "high"), nullptr);
}

TEST(Header, HasTheMacrosOfCcheader) {
  EXPECT_EQ(header_for(kOpenVino),
            "#pragma once\n\n"
            "#define TYPE_LIST_eval_Abs ::ov::element::f16, ::ov::element::i8\n"
            "#define TYPE_LIST_eval_enabled_Abs 1\n\n"
            "#define cpu_Copy 1\n"
            "#define cpu_Copy_cases OV_CASE ( 2, short ), OV_CASE ( sizeof ( int ), int )\n"
            "#define cpu_Gemm 1\n\n"
            "#define pass_Fuse 1\n");
}

TEST(Header, IsTheSameAfterASpreadsheet) {
  for (const char* text : {
           "SIMPLE_m,a",
           "\xEF\xBB\xBFSIMPLE_m,a\r\r\n",
           "Usage, of May\n\ndomain;name;min;max;avg;total;count\r\n;;;\r\nSIMPLE_m;a;1;2;1,5;3;2\r\n",
           "sep=;\n\"Domain\";\"Name\"\n\"SIMPLE_m\"; \"a\"\n",
           "domain\tname\rSIMPLE_m\ta\r",
           ",count,name,domain\n,1,a,SIMPLE_m\n",
       }) {
    EXPECT_EQ(header_for(text), "#pragma once\n\n#define m_a 1\n") << text;
  }
}

TEST(Header, FaultsNameFileAndLine) {
  for (const char* row : {
           "SIMPLE_m,a.b",
           "SIMPLE_m",
           "SIMPLE_,a",
           "SIMPLE_m,\"a 1\n#include <x>\"",
           "SIMPLE_m,\"a",
           "SIMPLE_m,a,1,1,1.0,1.000,1",
           "SWITCH_m,f",
           "SWITCH_m,\"f$OV_CASE ( exit ( 1 ), int )\"",
           "SWITCH_m,\"f$OV_CASE ( 1, int ) ; int x = ( 1 )\"",
           "SWITCH_m,\"f$OV_CASE ( 1, int /* )\"",
           "FACTORY_m,REG$f$1",
           "FACTORY_m,REG$f$1$a-b",
           "FACTORY_m,REG$f$0$Other",
           "TYPE_LIST_m,r$f32$i8",
           "OVTRIM_FORMAT,2",
       }) {
    EXPECT_THAT(
        [&] { header_for("domain,name,min,max,avg,total,count\r\r\nFACTORY_m,REG$f$0$One\r\r\n" + std::string(row)); },
        ThrowsMessage<std::runtime_error>(HasSubstr("u.csv:3: ")))
        << row;
  }
  for (const char* text : {"", "domain,name\nframes,decode\n", "FACTORY_m,REG$f$0$One\n"}) {
    EXPECT_THAT([&] { header_for(text); }, ThrowsMessage<std::runtime_error>(HasSubstr("u.csv:1: no usable row")));
  }
}

TEST(UsageFile, ReadsNumbersAsSpreadsheetsSaveThem) {
  for (const char* cell :
       {"1234000", "1234000.0", "1234000,00", "1,234,000", "1.234.000,00", "1 234 000", "1,234E+06"}) {
    EXPECT_EQ(whole_number(cell), 1234000) << cell;
  }
  for (const char* cell : {"1.000", "1,5", "-1", "12,34", "1e99", "x", "1x234", "99999999999999999999"}) {
    EXPECT_EQ(whole_number(cell), std::nullopt) << cell;
  }
}

TEST(Merge, SumsEachRunOnceInAnyOrder) {
  const std::pair<std::string, std::string> a = {"a.csv", "SIMPLE_m,x,2,8,5.0,10,2\nSIMPLE_m,y,1,1,1.0,1,1\n"};
  const std::pair<std::string, std::string> b = {"b.csv", "SIMPLE_m,x,1,4,2.5,5,2\n"};
  const std::pair<std::string, std::string> c = {"c.csv", "SIMPLE_m,x,0,0,0.0,0,0\n"};
  const std::string all = csv_of(usage_of({a, b, c}));
  EXPECT_THAT(all, HasSubstr("\nSIMPLE_m,x,1,8,3.75,15,4\nSIMPLE_m,y,1,1,1.0,1,1\n"));
  EXPECT_EQ(csv_of(usage_of({c, b, a})), all);
  EXPECT_EQ(csv_of(usage_of({b, {"merged.csv", all}, a})), all);
  EXPECT_EQ(csv_of(usage_of({{"ab.csv", csv_of(usage_of({a, b}))}, {"bc.csv", csv_of(usage_of({b, c}))}})), all);
  EXPECT_EQ(csv_of(usage_of({{"one.csv", csv_of(usage_of({a}))}, a, b, c})), all);
}

TEST(Merge, FollowsRowsEditedByHand) {
  std::string merged = csv_of(usage_of({{"a.csv", "SIMPLE_m,x\nSIMPLE_m,y\n"}, {"b.csv", "SIMPLE_m,y\n"}}));
  merged.replace(merged.find("SIMPLE_m,y"), 10, "SIMPLE_m,z");
  EXPECT_THAT(header_for(merged), AllOf(HasSubstr("m_x"), HasSubstr("m_z"), Not(HasSubstr("m_y"))));
}

TEST(Merge, WritesNoFormula) {
  const std::string merged = csv_of(usage_of({{"=a.csv", "SIMPLE_m,x\nframes,=1+1,1,1,1.0,1,1\n"}}));
  EXPECT_THAT(merged, AllOf(HasSubstr("frames,'=1+1,"), Not(HasSubstr(",="))));
  EXPECT_EQ(csv_of(usage_of({{"merged.csv", merged}})), merged);
}

TEST(UsageFile, DamagedFilesAreRefusedOrGiveAPlainHeader) {
  std::mt19937 random(1);
  const std::string original = csv_of(usage_of({{"a.csv", kOpenVino}, {"b.csv", "SIMPLE_m,x\n"}}));
  const std::string_view noise = ",;\"$\n\r()#/\\ 0a_";
  int accepted = 0;
  for (int round = 0; round < 2000; ++round) {
    std::string text = round % 2 ? original : kOpenVino;
    for (int edit = 0; edit < 3; ++edit)
      text.replace(random() % text.size(), random() % 3, 1, noise[random() % noise.size()]);
    std::string header;
    try {
      header = header_for(text);
    } catch (const std::runtime_error& error) {
      ASSERT_THAT(error.what(), testing::StartsWith("u.csv:")) << text;
      continue;
    }
    ++accepted;
    ASSERT_THAT(header, testing::MatchesRegex("#pragma once\n(\n|#define [A-Za-z0-9_]+ [^#/;\"\\\n]+\n)+")) << text;
    ASSERT_EQ(header_for(csv_of(usage_of({{"u.csv", text}}))), header) << text;
  }
  EXPECT_GT(accepted, 100);
}

}  // namespace
}  // namespace ovtrim::cc
