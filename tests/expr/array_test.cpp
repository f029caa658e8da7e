#include <gmock/gmock.h>

#include <random>

#include "host/expr/array_function.hpp"
#include "host/expr/function.hpp"
#include "host/expr/gradient.hpp"
#include "host/expr/scope.hpp"
#include "pirp/error.hpp"

namespace pirp::expr {
namespace {

using testing::DoubleNear;
using testing::ElementsAre;
using testing::HasSubstr;
using testing::Pointwise;

/// Longer than one block, and no multiple of a vector's lanes.
constexpr Index kRows = 523, kColumns = 3;

/// X is data, g numbers a group in each row, and b is three inputs.
class Arrays : public testing::Test {
 protected:
  Arrays() {
    std::mt19937 random(1);
    for (double& entry : x_->values) entry = std::normal_distribution<>()(random);
    for (double& group : groups_->values) group = static_cast<double>(1 + random() % kColumns);
    scope_.set("X", Array::of_data(x_, {}));
    scope_.set("g", Array::of_data(groups_, {}));
    scope_.set("b", Array::of_input(0, {kColumns}, kInterestInput, {}));
  }

  [[nodiscard]] Array read(const std::string& text) const {
    const Formula formula(text, "here");
    return scope_.array(formula.tree, formula);
  }
  [[nodiscard]] std::vector<double> values(const std::string& text) const {
    return values_of(read(text), b_);
  }
  [[nodiscard]] double x(Index i, Index j) const { return x_->values[i + j * kRows]; }
  [[nodiscard]] double predictor(Index i) const {
    return x(i, 0) * b_[0] + x(i, 1) * b_[1] + x(i, 2) * b_[2];
  }

  [[nodiscard]] std::string error_of(const std::string& text) const {
    try {
      std::ignore = read(text);
    } catch (const InputError& error) {
      return error.what();
    }
    return "no error";
  }

  std::shared_ptr<DataArray> x_ =
      std::make_shared<DataArray>(DataArray{kRows, kColumns, std::vector<double>(kRows* kColumns)});
  std::shared_ptr<DataArray> groups_ =
      std::make_shared<DataArray>(DataArray{kRows, 0, std::vector<double>(kRows)});
  Scope scope_{.keeps_sums = true};
  std::vector<double> b_ = {0.5, -0.25, 2};
};

TEST_F(Arrays, FollowPlainLoops) {
  std::vector<double> softmax(kRows), picked(kRows), gram(kColumns * kColumns);
  double total = 0;
  for (Index i = 0; i < kRows; ++i) total += std::exp(predictor(i));
  for (Index i = 0; i < kRows; ++i) {
    softmax[i] = std::exp(predictor(i)) / total;
    picked[i] = b_[static_cast<Index>(groups_->values[i]) - 1] * x(i, 1);
    for (Index k = 0; k < kColumns * kColumns; ++k) gram[k] += x(i, k % kColumns) * x(i, k / kColumns);
  }
  EXPECT_THAT(values("exp(X @ b) / sum(exp(X @ b))"), Pointwise(DoubleNear(1e-14), softmax));
  EXPECT_THAT(values("softmax(X @ b)"), Pointwise(DoubleNear(1e-14), softmax));
  EXPECT_THAT(values("softmax([row @ b for row in X])"), Pointwise(DoubleNear(1e-14), softmax));
  EXPECT_THAT(values("b[g] * X[, 2]"), Pointwise(DoubleNear(1e-15), picked));
  EXPECT_THAT(values("[b[g[i]] * X[i, 2] for i in 1:size(g)]"), Pointwise(DoubleNear(1e-15), picked));
  EXPECT_THAT(values("transpose(X) @ X"), Pointwise(DoubleNear(1e-10), gram));
}

TEST_F(Arrays, CountFromOneAndIncludeBothEnds) {
  EXPECT_THAT(values("[10 * i for i in 2:4]"), ElementsAre(20, 30, 40));
  EXPECT_THAT(values("[[i + 10 * j for j in 1:3] for i in 1:2]"), ElementsAre(11, 12, 21, 22, 31, 32));
  EXPECT_THAT(values("[[1, 2, 3], b][2]"), ElementsAre(0.5, -0.25, 2));
  EXPECT_THAT(values("[1, 10] @ [[1, 2, 3], [4, 5, 6]]"), ElementsAre(41, 52, 63));
  EXPECT_THAT(values("[prod(b), mean(b), min(b), max(b), sum(i^2 for i in 1:3), var([1, 2, 6])]"),
              ElementsAre(-0.25, 0.75, -0.25, 2, 14, 7));
  EXPECT_THAT(values("prod([-1 - 1 / i for i in 1:301])"), ElementsAre(DoubleNear(-302, 1e-9)));
  EXPECT_THAT(values("[if_else(i > 1, b[i - 1], 7) for i in 1:3]"), ElementsAre(7, 0.5, -0.25));
}

TEST_F(Arrays, TakeNoMoreCodeForMoreRows) {
  EXPECT_EQ(read("sum([exp(b[1] * i) for i in 1:100])").element.size(),
            read("sum([exp(b[1] * i) for i in 1:1000000])").element.size());
}

TEST_F(Arrays, GiveTheSameOnePointAtATime) {
  for (const char* text :
       {"sum(exp(X @ b) / sum(exp(X @ b))^2)", "mean([sum(b * u)^2 * mean(X @ b) for u in g])"}) {
    const double expected = values(text)[0];
    EXPECT_NEAR(Function(read(text).element)(b_), expected, 1e-12 * std::abs(expected)) << text;
  }
}

TEST_F(Arrays, HaveTheGradientsThatDifferencesShow) {
  for (const char* text : {"inv_logit(X @ b)", "b[g] * b[1] + b[g]^2", "[mean(abs(b)^u) for u in g]",
                           "softmax(b[g])", "[sum(b[j + 1] * b[j] * u for j in 1:2) for u in g]"}) {
    const Array array = read(text);
    for (Index k = 0; k < kColumns; ++k) {
      Expr slope = 0;
      for (const Slope& term : gradient(array.element, kInterestInput, column_index()))
        slope += term.factor * (term.component ? equal(*term.component, column_index()) : term.across);
      constexpr double kStep = 1e-6;
      std::vector<double> above = b_, below = b_, expected(kRows);
      above[k] += kStep;
      below[k] -= kStep;
      std::ranges::transform(values_of(array, above), values_of(array, below), expected.begin(),
                             [](double high, double low) { return (high - low) / (2 * kStep); });
      const Array column{substitute(slope, {{column_index(), static_cast<double>(k)}}), array.shape};
      EXPECT_THAT(values_of(column, b_), Pointwise(DoubleNear(1e-7), expected)) << text;
    }
  }
}

TEST_F(Arrays, AreEnclosedThroughLoopsAndIndices) {
  Scope scalars = scope_;
  scalars.names["k"] = Expr::variable(0);
  const Function function(scalars.expression(Formula("X[k, 1] + mean(sin(k * X[, 2]))", "here")));
  const numerics::Interval range{3, 9};
  numerics::Interval found;
  function.evaluate<numerics::Interval>({&range, 1}, {&found, 1});
  for (int k = 3; k <= 9; ++k) EXPECT_TRUE(found.contains(function(std::vector<double>{1.0 * k})));
  EXPECT_LT(found.width(), 8);
}

TEST_F(Arrays, NameWhatDoesNotFit) {
  EXPECT_THAT(error_of("b + g"), HasSubstr("b has 3 elements, but g has 523 elements"));
  EXPECT_THAT(error_of("X * b"), HasSubstr("written with @"));
  EXPECT_THAT(error_of("X @ g"), HasSubstr("X has 523 rows and 3 columns, but g has 523 elements"));
  EXPECT_THAT(error_of("b[0]"), HasSubstr("from 1 to 3, but it is 0"));
  EXPECT_THAT(error_of("b[g + 1]"), HasSubstr("from 1 to 3, but it is 4"));
  EXPECT_THAT(error_of("[[b[i + j] for j in 0:1] for i in 1:3]"), HasSubstr("but it is 4"));
  EXPECT_THAT(error_of("b[1.5]"), HasSubstr("whole number"));
  EXPECT_THAT(error_of("b[1, 1]"), HasSubstr("takes one index"));
  EXPECT_THAT(error_of("b[1:2]"), HasSubstr("[v[i] for i in 2:5]"));
  EXPECT_THAT(error_of("[i for i in 3:1]"), HasSubstr("must ascend"));
  EXPECT_THAT(error_of("[b, g]"), HasSubstr("vectors of one length"));
  EXPECT_THAT(error_of("sum(sum(i * j for i in 1:9000000) for j in 1:9000000)"), HasSubstr("terms in all"));
}

}  // namespace
}  // namespace pirp::expr
