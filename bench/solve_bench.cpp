// Whole solves, to a certified gap. The first argument is the gap's exponent, and the second the threads.
#include <benchmark/benchmark.h>
#include <sys/resource.h>

#include <bit>
#include <functional>

#include "host/cpu/cpu_backend.hpp"
#include "pirp/pirp.hpp"
#include "solvers/audit.hpp"
#include "solvers/discrete.hpp"
#include "solvers/offloaded.hpp"
#include "tests/support/reference.hpp"

namespace pirp {
namespace {

using testing::Dense;

Options options_of(const benchmark::State& state) {
  return {.tolerance = std::pow(10.0, -static_cast<double>(state.range(0))),
          .threads = static_cast<int>(state.range(1))};
}

void time_solve(benchmark::State& state, const std::function<Report()>& solve) {
  Report report;
  for ([[maybe_unused]] auto iteration : state) report = solve();
  const Result& last = report.results.back();
  if (!last.converged()) state.SkipWithError("not converged");
  rusage usage{};
  getrusage(RUSAGE_SELF, &usage);
  state.counters = {{"nats", last.lower},
                    {"sweeps", static_cast<double>(last.sweeps)},
                    {"newton", static_cast<double>(last.newton_steps)},
                    {"atoms", static_cast<double>(last.prior.weights.size())},
                    {"process_peak_MB", static_cast<double>(usage.ru_maxrss) / 1024}};
}

Dense gaussian() {
  Dense p{1001, 1000};
  const auto below = [](Index edge, double x) {
    return edge == 0 ? 0 : edge == 1000 ? 1 : std::erfc((x + 18 - 0.036 * edge) / std::sqrt(2)) / 2;
  };
  for (Index k = 0; k < p.rows * p.columns; ++k) {
    const double x = 0.02 * std::floor(k / 1000.0) - 10;
    p.values[k] = below(k % 1000 + 1, x) - below(k % 1000, x);
  }
  return p;
}

Dense deletion(unsigned sent, int received) {
  Dense p{Index{1} << sent, Index{1} << received};
  for (unsigned kept = 0; kept < p.rows; ++kept) {
    for (unsigned word = 0; word < p.rows && std::popcount(kept) == received; ++word) {
      unsigned output = 0;
      for (unsigned bit = 0; bit < sent; ++bit)
        output = (kept >> bit & 1) != 0 ? output << 1 | (word >> bit & 1) : output;
      ++p(word, output);
    }
  }
  return p.normalize();
}

void matrix(benchmark::State& state, const std::function<Dense()>& make) {
  const Dense p = make();
  time_solve(state, [&] { return capacity(p.matrix(), {options_of(state)}); });
}

void batch(benchmark::State& state) {
  std::vector<Dense> channels(10'000);
  std::vector<Matrix> matrices(channels.size());
  for (unsigned k = 0; k < channels.size(); ++k)
    matrices[k] = (channels[k] = testing::dirichlet(64, 64, 0.1, k)).matrix();
  time_solve(state, [&] { return capacity(matrices, {options_of(state)}); });
}

void cost_curve(benchmark::State& state) {
  const Dense p = testing::dirichlet(20'000, 500, 0.5, 0);
  CapacityOptions options{options_of(state), {}, {{testing::dirichlet(1, p.rows, 4, 1).values}}};
  for (int k = 0; k < 32; ++k)
    options.costs[0].budgets.push_back((0.2 + 0.025 * k) / static_cast<double>(p.rows));
  time_solve(state, [&] { return capacity(p.matrix(), options); });
}

/// The host's check of a solution, as a share of the CPU's solve. A CPU plays the card, and its sweep is
/// taken off.
void audit(benchmark::State& state, const std::function<Dense()>& make) {
  const Dense p = make();
  const auto backend = cpu::make_backend(1);
  const RowLoader load = [&](std::span<const Index> rows) { return backend->upload(p.matrix(), {}, rows); };
  const Stopwatch solving;
  const Solution found = solve_rows(*load({}), {}, {}, {});
  const double solve_seconds = solving.seconds();
  const auto channel = offloaded(load({}), load, {});
  Mixture mixture;
  channel->select_on_host(found.rows)->mix(found.weights, mixture);
  std::vector<double> scores(p.rows);
  double share = 0;
  for ([[maybe_unused]] auto iteration : state) {
    const Stopwatch auditing;
    audit_prior(*channel, found, {});
    const Stopwatch sweeping;
    channel->score(mixture, scores);
    share += (auditing.seconds() - 2 * sweeping.seconds()) / solve_seconds;
  }
  state.counters["share_of_solve"] = share / static_cast<double>(state.iterations());
}

void model(benchmark::State& state, const std::string& text, Index memory_limit = 0) {
  const Model parsed = Model::from_text(text);
  Options options = options_of(state);
  options.memory_limit_bytes = memory_limit;
  time_solve(state, [&] { return solve(parsed, options); });
}

std::string binomial(const std::string& n, const std::string& points, const std::string& given = "") {
  return "maximize = 'I(p; t" + given + ")'\nn = " + n + "\nparameters.p = {range = [0, 1]" + points +
         "}\nstatistics.t = 'binomial(n, p)'\n" + (given.empty() ? "" : "statistics.s = 'binomial(5, p)'");
}

const char* const kTrinomial = R"toml(
maximize = "I(a, b; t)"
where = "a + b <= 1"
parameters = {a = {range = [0, 1], points = 101}, b = {range = [0, 1], points = 101}}
statistics.t = "multinomial(30, a, b, 1 - a - b)")toml";

void quick(benchmark::internal::Benchmark* run) {
  run->ArgsProduct({{6, 9}, {1}})->Unit(benchmark::kMillisecond)->UseRealTime();
}
void threaded(benchmark::internal::Benchmark* run) {
  run->ArgsProduct({{6}, {1, 2}})->Unit(benchmark::kMillisecond)->UseRealTime();
}

BENCHMARK_CAPTURE(model, ten_billion_cells, binomial("10000", ", points = 1000000"), Index{2} << 30)
    ->Apply(threaded);
BENCHMARK_CAPTURE(matrix, binomial_100, [] { return testing::binomial(100, 1001); })->Apply(quick);
BENCHMARK_CAPTURE(matrix, binomial_1000, [] { return testing::binomial(1000, 4001); })->Apply(quick);
BENCHMARK_CAPTURE(matrix, binomial_10000, [] { return testing::binomial(10'000, 2001); })->Apply(quick);
BENCHMARK_CAPTURE(matrix, dirichlet, [] { return testing::dirichlet(1000, 1000, 0.1, 0); })->Apply(quick);
BENCHMARK_CAPTURE(matrix, gaussian, gaussian)->Apply(quick);
BENCHMARK_CAPTURE(matrix, deletion, [] { return deletion(12, 9); })->Apply(quick);
BENCHMARK_CAPTURE(model, trinomial, kTrinomial)->Apply(quick);
BENCHMARK_CAPTURE(model, side_information, binomial("200", ", points = 2001", " | s"))->Apply(quick);
BENCHMARK_CAPTURE(model, large_grid, binomial("10000", ", points = 100000"))->Apply(threaded);
BENCHMARK_CAPTURE(model, continuum, binomial("[10, 100, 1000, 10000, 100000]", ""))->Apply(threaded);
BENCHMARK_CAPTURE(audit, banded, [] { return testing::binomial(1000, 200'001); });
BENCHMARK_CAPTURE(audit, dense, [] { return testing::dirichlet(50'000, 2000, 0.1, 0); });
BENCHMARK(batch)->Apply(threaded);
BENCHMARK(cost_curve)->Apply(threaded);

}  // namespace
}  // namespace pirp
