#include "io/tables/csv_reader.h"

#include "io/common/input_file.h"
#include "support/scratch.h"
#include "support/tensors.h"

namespace netlift::io {
namespace {

using ::testing::ElementsAre;
using Numbers = std::vector<double>;

CsvReader table_of(std::string_view content, const TableOptions& options = {}) {
  auto file = std::make_unique<InputFile>(test::Scratch().write("t.csv", content));
  file->decode_from(options.encoding);
  return {std::move(file), options};
}

Numbers numbers_in(std::string_view content, const std::vector<std::string>& columns,
                   const TableOptions& options = {}) {
  CsvReader table = table_of(content, options);
  Numbers numbers;
  while (table.next()) {
    for (const std::string& name : columns) numbers.push_back(table.number(table.column(name)));
  }
  return numbers;
}

TEST(Table, ReadsTheSameNumbersHoweverItWasSaved) {
  for (const std::string_view content : {
           "id,x,y\na,1.5,-2\nb,0.25,1200.5\n",
           "\xEF\xBB\xBFx,y\r\n1.5,-2\r\n0.25,1200.5",
           "x,y\r1.5,-2\r0.25,1200.5\r\r\r",
           "id\tx\ty\na, b\t1.5\t-2\nc, d\t0.25\t1200.5\n",
           "id;x;y\na;1,5;-2\nb;0,25;1.200,5\n",
           "id;x;y\na;1,5;\u22122\nb;0,25;1\u00A0200,5\n",
           "x,y\n\"1,5\",-2\n\"0,25\",\"1200,5\"\n",
           "x,y\n+1.5,-2\n.25,\"1,200.5\"\n",
           "x|y\n15e-1|-2.0\n2.500E-01|1200.5\n",
           "x y\n1.5   -2\n0.25  1200.5\n",
           "# x,y\n1.5,-2\n0.25,1200.5\n",
           "# x y\n1.5 -2\n0.25 1200.5\n",
           "\"x\" \"y\"\n\"1\" 1.5 -2\n\"2\" 0.25 1200.5\n",
           "Probe A, Labor B, Mai\nx;y\n1,5;-2,0\n0,25;1200,5\n",
           "x,y\n1.5,-2\n\"\"\n0.25,1200.5\n",
           "\"Y \", \"X\"\n \"-2\" , 1.5\n1200.5 , 0.25\n",
           "x,y,\n1.5,-2,\n,,\n   \n0.25,1200.5,\n,,\n",
           "sep=;\nx;y\n1.5;-2\n0.25;1200.5\n",
           "Sales; by day\n\nid,x,y\na,1.5,-2\nb,0.25,1200.5\n",
           "Sales,,\nRows,2,\n,,\nid,x,y\na,1.5,-2\nb,0.25,1200.5\n",
           ",x,y\n0,1.5,-2\n1,0.25,1200.5\n",
           "note,x,y\n\"two\nlines, \"\"quoted\"\"\",1.5,-2\n,0.25,1200.5\n",
       }) {
    EXPECT_THAT(numbers_in(content, {"x", "y"}), ElementsAre(1.5, -2, 0.25, 1200.5)) << content;
  }
}

TEST(Table, NumbersTheColumnsOfATableWithNoHeader) {
  for (const std::string_view content :
       {"1.5,2\n3,4.5\n", "1,5;2\n3;4,5\n", "1.5 2\n3 4.5\n", "1.5,2,setosa\n3,4.5,virginica\n"}) {
    EXPECT_FALSE(table_of(content).has_header());
    EXPECT_THAT(numbers_in(content, {"1", "2"}), ElementsAre(1.5, 2, 3, 4.5)) << content;
  }
  EXPECT_THAT(numbers_in("7\n8\n", {"1"}), ElementsAre(7, 8));
  EXPECT_THAT(numbers_in("True,false", {"1", "2"}), ElementsAre(1, 0));
}

TEST(Table, GivesTextAndExactIntegers) {
  CsvReader table = table_of("name,id\n\"Bob \"\"B\"\", Jr\",9007199254740993\nZoë,12.0\n");
  EXPECT_THAT(table.names(), ElementsAre("name", "id"));
  EXPECT_FALSE(table.is_numeric(0));
  EXPECT_TRUE(table.is_numeric(1));
  ASSERT_TRUE(table.next());
  EXPECT_EQ(table.cell(0), "Bob \"B\", Jr");
  EXPECT_EQ(table.integer(1), 9007199254740993);
  ASSERT_TRUE(table.next());
  EXPECT_EQ(table.integer(1), 12);
  EXPECT_FALSE(table.next());
  EXPECT_EQ(table.progress(), 1);
}

TEST(Table, RefusesALongIntegerThatIsWrittenAsAFloat) {
  CsvReader table = table_of("id\n9007199254740993.0\n");
  ASSERT_TRUE(table.next());
  EXPECT_REFUSED(table.integer(0), "in plain digits");
}

TEST(Table, NamesTheRowAndColumnOfABadCell) {
  EXPECT_REFUSED(numbers_in("Title\n\nx,y\r\n1,2\r\n\r\n3,n/a\r\n", {"y"}),
                 "t.csv: row 6, column \"y\": \"n/a\" is not a number");
  EXPECT_REFUSED(numbers_in("1,\n3,4\n5,6\n", {"2"}), "row 1, column 2: the cell is empty");
  EXPECT_REFUSED(numbers_in("x,y\n1,NaN\n", {"y"}), "\"NaN\" is not a number");
  for (const std::string cell : {"1-2", "--1", "1e", "0x10", "1 23", "1,2,3", "5%", "1e999"}) {
    EXPECT_REFUSED(numbers_in("x;y\n1;" + cell, {"y"}), "is not a number");
  }
  EXPECT_REFUSED(numbers_in("x,y\n1,2\n3\n", {"x"}), "row 3 has 1 cell but the header has 2");
  EXPECT_REFUSED(numbers_in("1\n2,3\n4,5\n", {"1"}), "row 1 has 1 cell but most rows have 2");
  EXPECT_REFUSED(numbers_in("x,y\n1,2\n3,\"4\n5,6\n", {"x"}), "row 3 opens a quote");
  EXPECT_REFUSED(numbers_in("n,x\na,2\nb,3\nTotal,5\n", {"x"}), "row 4 looks like the totals");
}

TEST(Table, RefusesToGuessAndTakesTheAnswer) {
  EXPECT_REFUSED(table_of("n/a,2\n3,4\n"), "row 1 may be a header or data");
  EXPECT_REFUSED(table_of("0,1,2\n3,4,5\n"), "say options.header = yes or options.header = no");
  EXPECT_THAT(numbers_in("0,1,2\n3,4,5\n", {"1"}, {.has_header = false}), ElementsAre(0, 3));
  EXPECT_THAT(numbers_in("0,1,2\n3,4,5\n", {"1"}, {.has_header = true}), ElementsAre(4));
  EXPECT_THAT(numbers_in(",0,1\n0,4,5\n", {"1"}), ElementsAre(5));

  EXPECT_REFUSED(numbers_in("x;y\n1;1,234\n", {"y"}), "\"1,234\" may be 1234 or 1.234");
  EXPECT_REFUSED(numbers_in("x;y\n1;1.234\n", {"y"}), "\"1.234\" may be 1.234 or 1234");
  EXPECT_THAT(numbers_in("x;y\n1;1,234\n", {"y"}, {.decimal_mark = ','}), ElementsAre(1.234));
  EXPECT_THAT(numbers_in("x;y\n0,5;1,234\n", {"y"}), ElementsAre(1.234));
  EXPECT_THAT(numbers_in("x,y\n1,1.234\n", {"y"}), ElementsAre(1.234));
  EXPECT_THAT(numbers_in("x\n1,5\n", {"x"}, {.separator = ';'}), ElementsAre(1.5));
}

TEST(Table, NeverScoresAHeaderOfNumbers) {
  EXPECT_REFUSED(table_of("0,1\n5.1,3.5\n"), "row 1 may be a header or data");
  EXPECT_REFUSED(table_of("0\n5.1\n"), "row 1 may be a header or data");
  EXPECT_REFUSED(table_of("country,2019,2020\nFrance,5,3\n"), "years in a row");
  EXPECT_REFUSED(table_of(",0,1,2\n0,4,5,6\n").column("3"), "there is no column \"3\"");
  EXPECT_EQ(table_of("country,2019\nFrance,5\n", {.has_header = true}).column("1"), 0U);
  EXPECT_THAT(numbers_in("a,b,\n1,2,9\n3,4,8\n", {"a"}, {.has_header = true}), ElementsAre(1, 3));
  EXPECT_THAT(numbers_in("Sales,,\n7,8,9\n1,2,3\n", {"7"}, {.has_header = true}), ElementsAre(1));
}

TEST(Table, NeverScoresWavelengthsOrSensorsNumbers) {
  const auto above_five = [](std::string first, std::string_view row) {
    for (int count = 0; count < 5; ++count) first += row;
    return first;
  };
  EXPECT_REFUSED(table_of(above_five("400,450,500", "\n0.1,0.2,3")), "numbers in order");
  EXPECT_REFUSED(table_of(above_five("3;2;1", "\n0,1;0,2;0,3")), "numbers in order");
  EXPECT_REFUSED(table_of(above_five("1.5,2,2.5,3,3.5,4,4.5,5", "\n3,1,4,1,5,9,2,6")),
                 "numbers in order");
  EXPECT_FALSE(table_of(above_five("1,2,3", "\n4,5,6")).has_header());
  EXPECT_FALSE(table_of(above_five("1,3,2", "\n0.1,0.2,0.3")).has_header());
}

TEST(Table, NeverTakesFaultyNumbersForAHeader) {
  for (const char* content : {"$1.50,$2.00\n4,5\n", "5%,(6)\n1,2\n", "ann,NA,#DIV/0!\nbob,1,2\n"}) {
    EXPECT_REFUSED(table_of(content), "row 1 may be a header or data");
  }
  EXPECT_REFUSED(numbers_in("#DIV/0!,#REF!\n1,2\n", {"1"}), "row 1, column 1");
  EXPECT_THAT(numbers_in("Na,Mg,5%\n1,2,3\n", {"Mg"}), ElementsAre(2));
}

TEST(Table, NeverReadsWithBothDecimalMarks) {
  std::string points;
  std::string wholes;
  for (int row = 0; row < 1500; ++row) {
    points += "1.234\t2\n";
    wholes += "1\t2\n";
  }
  EXPECT_REFUSED(numbers_in(points + "1\t2,5\n", {"1", "2"}),
                 "row 1501, column 2: \"2,5\" has a decimal comma");
  EXPECT_REFUSED(numbers_in(wholes + "2,5\t1.234\n", {"1", "2"}), "may be 1.234 or 1234");
}

TEST(Table, NeverPassesOverAMissingOrFormattedNumber) {
  EXPECT_REFUSED(numbers_in("x\n1\n\"\"\n3\n", {"x"}), "row 3 holds a missing value");
  EXPECT_REFUSED(numbers_in("x\n1\n\"\"\n", {"x"}), "row 3 holds a missing value");
  EXPECT_REFUSED(numbers_in("NA,NA\n1,2\n", {"1"}), "row 1, column 1");
  const CsvReader table = table_of("a,b,c,d\nNA,5%,$5.00,NA\nNA,6%,-$1,EU\n5,7%,2 €,NA\n");
  for (const std::size_t column : {0, 1, 2}) EXPECT_TRUE(table.is_numeric(column)) << column;
  EXPECT_FALSE(table.is_numeric(3));
}

TEST(Table, NeverSplitsAtADecimalComma) {
  EXPECT_THAT(numbers_in("70,5\n65,25\n", {"1"}, {.decimal_mark = ','}), ElementsAre(70.5, 65.25));
  EXPECT_THAT(numbers_in("x,y\n\"1,5\",2\n", {"x"}, {.decimal_mark = ','}), ElementsAre(1.5));
  EXPECT_THAT(numbers_in("x,tags\n1,a;b\n2,c;d\n", {"x"}), ElementsAre(1, 2));
  EXPECT_REFUSED(numbers_in("A, B, May\n70,5;1,82\n65,2;1,75\n", {"1"}), "row 2 has 2 cells");
  EXPECT_REFUSED(numbers_in("weight\n1,5\n2,5\n", {"1"}), "see options.decimal");
}

TEST(Table, SaysWhatIsMissing) {
  EXPECT_REFUSED(table_of("height,weight\n1,2\n").column("wieght"), "did you mean \"weight\"?");
  EXPECT_REFUSED(table_of("1,2\n").column("x"), "with no header, the columns are 1 to 2");
  EXPECT_REFUSED(table_of("x,x\n1,2\n").column("x"), "several columns are named");
  EXPECT_REFUSED(table_of("\n\n"), "the file is empty");
  EXPECT_REFUSED(table_of("x,y\n").next(), "a header but no rows");
  EXPECT_REFUSED(table_of(std::string("\xFF\xFEx\0", 4)), "UTF-16");
}

TEST(Table, IsReadInTheEncodingThatIsNamed) {
  using namespace std::string_view_literals;
  for (const auto& [content, encoding] :
       {std::pair{"\xFF\xFE\xE4\0\t\0y\0\r\0\n\0001\0\t\0002\0"sv, "utf-16"},
        {"\xFE\xFF\0\xE4\0,\0y\0\n\0001\0,\0002"sv, "UTF-16BE"},
        {"\xE4;y\n1;2"sv, "windows-1252"}}) {
    EXPECT_THAT(numbers_in(content, {"ä", "y"}, {.encoding = encoding}), ElementsAre(1, 2));
  }
  for (const std::string_view content : {"\xFE\xFF\0x"sv, "\xE4\n1"sv,
                                         "ä\n1\xA0"
                                         "000"sv}) {
    EXPECT_REFUSED(numbers_in(content, {"ä"}), "options.encoding");
  }
  EXPECT_REFUSED(table_of("x\n1", {.encoding = "utf-17"}), "no encoding named \"utf-17\"");
  EXPECT_REFUSED(table_of("x\n1", {.encoding = "utf-16"}), "not utf-16 at byte 2");
}

TEST(TextDecoder, JoinsACharacterThatTwoBlocksShare) {
  TextDecoder decoder("shift_jis");
  EXPECT_EQ(decoder.decode("a\x82", false), "a");
  EXPECT_EQ(decoder.decode("\xA0", true), "あ");
}

TEST(Table, ReadsAcrossItsBlocks) {
  const std::string note(1000, 'n');
  std::string content = "note,x\r\n";
  for (int row = 0; row < 5000; ++row) content += '"' + note + "\"," + std::to_string(row) + "\r\n";
  CsvReader table = table_of(content);
  int row = 0;
  for (; table.next(); ++row) ASSERT_TRUE(table.cell(0) == note && table.integer(1) == row) << row;
  EXPECT_EQ(row, 5000);
}

}  // namespace
}  // namespace netlift::io
