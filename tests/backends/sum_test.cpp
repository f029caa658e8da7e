// Fourier inversion, and the channels of models, on every back end.
#include "host/cpu/cpu_backend.hpp"
#include "tests/backends/fixture.hpp"
#include "tests/support/models.hpp"

namespace pirp::testing {
namespace {

/// Adds one draw after another, on the periodic lattice.
std::vector<double> plain_sum_law(const SumProgram& program, const double* masses) {
  std::vector<double> law(program.cells());
  law[0] = 1;
  for (std::size_t part = 0; part < program.counts.size(); ++part) {
    for (int draw = 0; draw < program.counts[part]; ++draw) {
      std::vector<double> next(law.size());
      for (Index move = 0; move < program.cells() * program.nodes; ++move) {
        const Index cell = move / program.nodes, node = move % program.nodes;
        Index target = 0, stride = program.cells();
        for (int axis = 0; axis < SumProgram::kMaxComponents; ++axis) {
          const int size = program.sizes[axis];
          const auto step =
              std::lround(program.steps[(part * program.nodes + node) * SumProgram::kMaxComponents + axis]);
          target = target * size + (cell / (stride /= size) + step + 4 * size) % size;
        }
        next[target] += law[cell] * masses[node];
      }
      law = next;
    }
  }
  return law;
}

TEST_P(EachBackend, ConvolvesAsRepeatedAdditionDoes) {
  std::mt19937 random(seed());
  for (SumProgram program : {SumProgram{{1, 1, 20}}, SumProgram{{1, 12, 8}}, SumProgram{{4, 8, 12}}}) {
    program.nodes = 7;
    program.counts = {3, 2};
    for (int i = 0; i < 2 * 7 * SumProgram::kMaxComponents; ++i)
      program.steps.push_back(std::uniform_int_distribution(-3, 3)(random));
    const Dense masses = dirichlet(3, program.nodes, 1, seed());
    std::vector<double> found(masses.rows * program.cells()), expected;
    backend_->convolve(program, masses.values, found);
    for (Index i = 0; i < masses.rows; ++i)
      std::ranges::copy(plain_sum_law(program, &masses.values[i * program.nodes]),
                        std::back_inserter(expected));
    EXPECT_TRUE(all_near(found, expected, 1e-14));
  }
}

// Here the characteristic function differs at +1/2 and -1/2 a turn, which one entry of the transform holds.
TEST_P(EachBackend, ConvolvesStepsThatAreNotWhole) {
  for (SumProgram program : {SumProgram{{1, 1, 8}}, SumProgram{{1, 4, 8}}, SumProgram{{4, 4, 4}}}) {
    program.nodes = 3;
    program.counts = {2};
    for (int i = 0; i < 3 * SumProgram::kMaxComponents; ++i) program.steps.push_back(0.37 * i - 1);
    const Dense masses = dirichlet(2, program.nodes, 1, seed());
    std::vector<double> found(2 * program.cells()), expected(found.size());
    backend_->convolve(program, masses.values, found);
    cpu::make_backend(1)->convolve(program, masses.values, expected);
    EXPECT_TRUE(all_near(found, expected, 1e-15));
  }
}

TEST_P(EachBackend, BuildsTheSameRowsOfAModel) {
  const auto sampled = [](const std::string& maximize, const std::string& statistics,
                          const std::string& top = "") {
    return model_text(
        maximize, "a = { range = [1, 2] }\n[observations]\nx = 'normal(a, 1)'\n[statistics]\n" + statistics,
        "n = 12\n" + top);
  };
  const std::string kModels[] = {
      law_model("multinomial(6, x / 4, 0.5 - x / 4, 0.5)", "[1, 2]"),
      law_model("uniform(0, x)", "[1, 2]"),
      law_model("poisson(x + b)", "[1, 2] }\nb = { range = [0, 3], prior = 'gamma(2, 1)'"),
      sampled("I(a; t)", "t = 'mean(abs(x))'"),
      sampled("I(a; t)", "t = 'max(x)'"),
      sampled("I(a; t | s)", "t = 'mean(x)'\ns = 'mean(x^3)'", "approximation = 'normal'")};
  const Table points{1, {1, 1.37, 2}};
  for (const std::string& text : kModels) {
    const Built built(text, 1e-3);
    EXPECT_TRUE(all_near(built.rows(*backend_, points).values,
                         built.rows(*cpu::make_backend(1), points).values, 1e-13))
        << text;
  }
}

}  // namespace
}  // namespace pirp::testing
