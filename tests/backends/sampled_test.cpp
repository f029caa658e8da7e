// Simulated data sets on every back end, against the definitions of their sums.
#include <numeric>

#include "host/cpu/cpu_backend.hpp"
#include "host/numerics/sobol.hpp"
#include "host/sampled/simulated_model.hpp"
#include "solvers/search/pilot.hpp"
#include "tests/backends/fixture.hpp"
#include "tests/support/models.hpp"

namespace pirp::testing {
namespace {

constexpr int kDraws = 32;

/// A product of matrices alone, with and without a projection; remainders; a table; and nodes.
std::vector<std::string> models() {
  const auto of_vector = [](const std::string& law, const std::string& more = "") {
    return model_text("I(a, b; y)", "a = { range = [1, 2] }\nb = { range = [1, 2] }\n" + more +
                                        "[define]\nx = '[i / 5 for i in 1:5]'\n[statistics]\ny = '" + law +
                                        "'");
  };
  return {of_vector("normal(a + b * x, 1)"), of_vector("bernoulli(1 / (a + b^x))"),
          of_vector("logistic(a * x, b)"), of_vector("binomial(3, a * x / (2 + b))"),
          of_vector("normal(a + b * x, s)", "s = { values = [1, 1.5, 2] }\n")};
}

/// Three points, each the source of its own data sets, with one pair left out.
struct Simulated {
  Model model;
  model::Instance instance{model.spec(), model::batch(model.spec())[0]};
  std::unique_ptr<search::SampledModel> sampled = sampled::simulated_model(instance);
  Table points{2, {1, 1.2, 1.5, 1.9, 2, 1.1}};
  std::unique_ptr<search::Simulator> simulator = std::move(sampled->simulators(points, 1e-9, 0)[0]);
  Table sources{0}, slopes, coefficients = simulator->coefficients(points, &slopes);
  Pattern pattern{{0, 2, 5, 8}, {0, 1, 0, 1, 2, 0, 1, 2}};
  std::vector<double> weights{0.5, 0.2, 0.3};

  explicit Simulated(const std::string& text) : model(Model::from_text(text)) {
    const search::Sources all = simulator->sources_on_nodes(points, 1);
    sources.width = all.coefficients.width;
    for (Index i = 0; i < points.size(); ++i) sources.push_back(all.coefficients[i * all.each]);
  }

  [[nodiscard]] std::unique_ptr<DataSets> draw(Backend& backend, bool is_kept) const {
    return backend.draw({simulator->simulation, sources, kDraws, 7, numerics::sobol_directions(), is_kept});
  }
  [[nodiscard]] SampledRows rows() const { return {coefficients, simulator->terms, pattern}; }
  [[nodiscard]] std::vector<double> logs(DataSets& data, const Table& of) const {
    std::vector<double> cells(pattern.rows.size() * kDraws);
    data.read({of, simulator->terms, pattern}, 0, pattern.sources(), cells);
    return cells;
  }
  /// Of each column.
  [[nodiscard]] std::vector<double> mixture(const std::vector<double>& logs) const {
    std::vector<double> masses(pattern.sources() * kDraws);
    for_cells(
        [&](Index cell, Index row, Index column) { masses[column] += weights[row] * std::exp(logs[cell]); });
    return masses;
  }
  void for_cells(const std::function<void(Index cell, Index row, Index column)>& visit) const {
    for (Index source = 0; source < pattern.sources(); ++source) {
      for (Index cell = pattern.starts[source] * kDraws; cell < pattern.starts[source + 1] * kDraws; ++cell)
        visit(cell, pattern.rows[cell / kDraws], source * kDraws + cell % kDraws);
    }
  }
};

TEST_P(EachBackend, DrawsTheSameDataSetsWhetherOrNotItKeepsThem) {
  for (const std::string& text : models()) {
    const Simulated of(text);
    const std::unique_ptr<Backend> host = cpu::make_backend(1);
    const std::vector<double> expected = of.logs(*of.draw(*host, true), of.coefficients);
    EXPECT_TRUE(all_near(of.logs(*of.draw(*backend_, seed() % 2 == 0), of.coefficients), expected, 1e-7))
        << text;
  }
}

TEST_P(EachBackend, ProposesTheMixtureOfTheRows) {
  for (const std::string& text : models()) {
    const Simulated of(text);
    const std::unique_ptr<DataSets> data = of.draw(*backend_, true);
    const std::vector<double> logs = of.logs(*data, of.coefficients), masses = of.mixture(logs);
    std::vector<double> divergence(3), own(3);
    of.for_cells([&](Index cell, Index row, Index column) {
      const double log_ratio = logs[cell] - std::log(masses[column]);
      divergence[column / kDraws] += of.weights[row] * std::exp(log_ratio) * log_ratio / kDraws;
      if (row == column / kDraws) own[row] += log_ratio / kDraws;
    });
    const SourceMeans found = data->propose(of.rows(), of.weights, std::array{0, 1, 2});
    EXPECT_TRUE(all_near(found.divergence, divergence, 1e-7)) << text;
    EXPECT_TRUE(all_near(found.own, own, 1e-7)) << text;
  }
}

TEST_P(EachBackend, SumsRatiosSurprisesAndTheirSlopes) {
  constexpr double kStep = 1e-3;
  for (const std::string& text : models()) {
    const Simulated of(text);
    const std::unique_ptr<DataSets> data = of.draw(*backend_, seed() % 2 == 1);
    data->propose(of.rows(), std::array{0.2, 0.5, 0.3}, {});
    const std::vector<double> logs = of.logs(*data, of.coefficients), masses = of.mixture(logs);
    std::array<Table, 2> beside{of.points, of.points};
    for (Index i = 0; i < of.points.size(); ++i) {
      beside[0][i][1] -= kStep;
      beside[1][i][1] += kStep;
    }
    const std::vector<double> below = of.logs(*data, of.simulator->coefficients(beside[0], nullptr)),
                              above = of.logs(*data, of.simulator->coefficients(beside[1], nullptr));
    // For each row: its ratios and its surprises, and then the same times the slope in b.
    std::vector<double> expected(12), found(12);
    of.for_cells([&](Index cell, Index row, Index column) {
      const double ratio = std::exp(logs[cell]), surprise = ratio * (logs[cell] - std::log(masses[column]));
      const double slope = (above[cell] - below[cell]) / (2 * kStep);
      for (int k = 0; k < 4; ++k)
        expected[4 * row + k] += (k % 2 == 0 ? ratio : surprise) * (k < 2 ? 1 : slope);
    });
    const RowSums sums = data->score(of.rows(), of.weights, true);
    for (Index list = 0; list < of.coefficients.size(); ++list) {
      double* const own = &found[4 * (list / of.simulator->terms)];
      own[0] += sums.of_ratio(list)[0];
      own[1] += sums.of_surprise(list)[0];
      for (int k = 0; k < sums.width(); ++k) {
        own[2] += sums.of_ratio(list)[k] * of.slopes[list][2 * k + 1];
        own[3] += sums.of_surprise(list)[k] * of.slopes[list][2 * k + 1];
      }
    }
    EXPECT_TRUE(all_near(found, expected, 2e-3)) << text;
    EXPECT_NEAR(data->score(of.rows(), {}, false).of_surprise(0)[0], sums.of_surprise(0)[0], 1e-9) << text;
  }
}

}  // namespace
}  // namespace pirp::testing
