#include "symbolic/dim.h"

#include "support/testing.h"
#include "symbolic/constraint.h"

namespace tercel::test {
namespace {

using testing::ElementsAre;

Dim dim(std::string_view text) { return parse_dim(text).value(); }

std::string simplified(std::string_view text) { return dim(text).to_string(); }

TEST(Dim, HasOneFormForEachWayOfWritingIt) {
  EXPECT_EQ(simplified("(((H - 1)//2 + 1 - 1)//2 + 1 - 1)//2 + 1"), "(H + 7)//8");
  EXPECT_EQ(simplified("(32*k + 2 - 3)//2 + 1"), "16*k");
  EXPECT_EQ(simplified("(6*x)//4"), simplified("x + x//2"));
  EXPECT_EQ(simplified("-((-x)//4)"), "(x + 3)//4");
  EXPECT_EQ(simplified("x - 7*(x//7)"), "x % 7");
  EXPECT_EQ(simplified("x + (7 - x % 7) % 7"), "7*((x + 6)//7)");
  EXPECT_EQ(simplified("(a*b + a*c)//(b + c)"), "a");
  EXPECT_EQ(simplified("max(a, min(a, b), 0, b, a)"), "max(a, b)");
  EXPECT_EQ(simplified("min(x//2, x)"), "x//2");
  EXPECT_EQ(simplified("4 - x"), "4 - x");
}

TEST(Dim, ReadsSympy) {
  EXPECT_EQ(simplified("floor(floor(floor(H/2 - 1/2)/2)/2) + 1"), "(H + 7)//8");
  EXPECT_EQ(simplified("ceiling(H/3 - 1/3) + 1"), "(H + 1)//3 + 1");
  EXPECT_EQ(simplified("floor(1.0*N) + floor(0.5*N)"), "N + N//2");
  EXPECT_EQ(simplified("Min(512, seq) + Mod(N**2, 1)"), "min(seq, 512)");
  for (const char* text : {"", "a b", "1 +", "f(x)", "(a", "a[0]", "2**n"}) EXPECT_FALSE(parse_dim(text)) << text;
  EXPECT_FALSE(parse_dim(std::string(9000, '(')));
}

TEST(Dim, ComparesInThreeValues) {
  EXPECT_EQ(is_at_least(dim("32*((x + 31)//32)"), dim("x")), Truth::yes);
  EXPECT_EQ(is_at_least(dim("x % 7"), 7), Truth::no);
  EXPECT_EQ(is_at_least(dim("x"), dim("y")), Truth::unknown);
  EXPECT_EQ(is_equal(dim("2*x"), dim("2*y + 1")), Truth::no);
  EXPECT_EQ(is_equal(dim("max(x - 3, 0) + 3"), dim("max(x, 3)")), Truth::yes);
  EXPECT_EQ(is_multiple(dim("8*x + 4"), 4), Truth::yes);
  EXPECT_EQ(is_multiple(dim("8*x + 2"), 4), Truth::no);
  EXPECT_EQ(is_at_least(dim("3*n"), Dim::symbol("found", {0}, dim("3*n"))), Truth::yes);
}

TEST(Dim, OverflowAndGrowthGiveUnknown) {
  EXPECT_TRUE((Dim(INT64_MAX) + 1).is_unknown());
  EXPECT_TRUE((dim("x") * INT64_MAX * 2).is_unknown());
  EXPECT_TRUE(floor_div(INT64_MIN, -1).is_unknown());
  EXPECT_TRUE(floor_div(dim("x"), 0).is_unknown());
  Dim growing = dim("x");
  for (int i = 0; i < 100; ++i) growing = floor_div(growing * growing + dim("y"), dim("z") + i);
  EXPECT_TRUE(growing.is_unknown());
  EXPECT_EQ(is_equal(growing, growing), Truth::unknown);
}

TEST(Dim, BroadcastIsExactForZero) {
  const Dim both = broadcast(dim("a"), dim("b"));
  EXPECT_EQ(both.evaluate({{"a", 1}, {"b", 0}}), 0);
  EXPECT_EQ(both.evaluate({{"a", 1}, {"b", 5}}), 5);
  EXPECT_EQ(dim(both.to_string()).evaluate({{"a", 0}, {"b", 1}}), 0);
  EXPECT_EQ(broadcast(both, dim("a")), both);
  EXPECT_EQ(broadcast(dim("a"), dim("2*b")), dim("2*b"));
}

/// An expression, with its value from plain integer arithmetic.
std::pair<Dim, std::int64_t> random_expression(Random& random, const SymbolValues& values, int depth) {
  if (depth == 0 || random.integer(0, 5) == 0) {
    const int number = random.integer(-9, 9);
    const auto& [name, value] = *std::next(values.begin(), random.integer(0, 2));
    return random.integer(0, 2) == 0 ? std::pair<Dim, std::int64_t>(number, number)
                                     : std::pair(Dim::symbol(name), value);
  }
  const auto [a, x] = random_expression(random, values, depth - 1);
  const auto [b, y] = random_expression(random, values, depth - 1);
  const int by = random.integer(1, 12);
  switch (random.integer(0, 10)) {
    case 0: return {a - b, x - y};
    case 1: return depth < 3 ? std::pair(a * b, x * y) : std::pair(a * by, x * by);
    case 2:
    case 3: return {floor_div(a, by), floor_quotient(x, by)};
    case 4: return {mod(a, -by), x + by * floor_quotient(x, -by)};
    case 5: return y == 0 ? std::pair(trunc_div(a, by), x / by) : std::pair(floor_div(a, b), floor_quotient(x, y));
    case 6: return {min(a, b), std::min(x, y)};
    case 7: return {max(a, b), std::max(x, y)};
    case 8: return {when_less(a, b) + when_equal(a, b), x <= y ? 1 : 0};
    default: return {a + b, x + y};
  }
}

TEST(DimProperty, SimplifyingPrintingAndBoundingKeepTheValue) {
  int unknown = 0;
  for_seeds(4000, [&](Random& random) {
    const SymbolValues values{{"a", random.integer(0, 3)}, {"b", random.integer(0, 40)}, {"c", random.integer(0, 999)}};
    const auto [expression, value] = random_expression(random, values, 4);
    unknown += expression.is_unknown() ? 1 : 0;
    if (expression.is_unknown()) return;
    SCOPED_TRACE(expression.to_string());
    EXPECT_EQ(expression.evaluate(values), value);
    EXPECT_EQ(dim(expression.to_string()).evaluate(values), value);
    EXPECT_LE(expression.bounds().lowest, value);
    EXPECT_GE(expression.bounds().highest, value);
    EXPECT_NE(is_equal(expression, value), Truth::no);
    EXPECT_EQ(expression.divisor() == 0 ? value : value % expression.divisor(), 0);
  });
  EXPECT_LT(unknown, 40);
}

TEST(Constraint, ThoseThatRepeatAreSolvedTogether) {
  using enum Constraint::Kind;
  const std::vector<Constraint> constraints{{equal, dim("H"), dim("2*(H//2)")},
                                            {equal, dim("H//2"), dim("16*(H//32)")},
                                            {equal, dim("(W + 7)//8"), dim("4*((W + 31)//32)")},
                                            {multiple, dim("n + 1"), 3},
                                            {broadcast, dim("b"), dim("a")}};
  EXPECT_THAT(summarise(constraints),
              ElementsAre("H must be a multiple of 32", "W must be a multiple of 32, or up to 7 less",
                          "a and b must be equal, or one of them 1", "n % 3 must be 2"));
}

}  // namespace
}  // namespace tercel::test
