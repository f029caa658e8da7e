#include "host/evaluate/simulation.hpp"

#include <omp.h>

#include <algorithm>
#include <numeric>

namespace pirp::evaluation {
namespace {

/// Draws with one seed. It is enough of them to repay preparing a source.
constexpr Index kBlock = 500;
/// Between two looks at the deadline. Several even out the threads' loads.
constexpr Index kBlocksPerThread = 4;

}  // namespace

void Simulator::run_block(const Simulation& simulation, const SourceOfDraw& source_of, Index first,
                          std::span<double> values) const {
  std::seed_seq sequence{seed, seed >> 32, static_cast<std::uint64_t>(first / kBlock)};
  Random random(sequence);
  Trial trial;
  for (Index i = 0, prepared = -1; i < std::ssize(values); ++i) {
    const Index source = source_of(first + i);
    if (source != prepared) trial = simulation.trial(source);
    prepared = source;
    values[i] = trial(random);
  }
}

Estimate Simulator::average(const Simulation& simulation, const SourceOfDraw& source_of) const {
  const int team = context.threads > 0 ? context.threads : omp_get_max_threads();
  const Index at_once = kBlocksPerThread * team * kBlock;
  double total = 0, squares = 0;
  for (Index first = 0; first < draws; first += at_once) {
    context.throw_if_stopped();
    std::vector<double> values(std::min(at_once, draws - first));
    std::exception_ptr failure;
#pragma omp parallel for num_threads(team) schedule(dynamic)
    for (Index begin = 0; begin < std::ssize(values); begin += kBlock) {
      try {
        const Index count = std::min(kBlock, std::ssize(values) - begin);
        run_block(simulation, source_of, first + begin, std::span(values).subspan(begin, count));
      } catch (const std::exception&) {
#pragma omp critical
        failure = std::current_exception();
      }
    }
    if (failure) std::rethrow_exception(failure);
    for (const double value : values) {
      total += value;
      squares += value * value;
    }
  }
  if (std::isnan(total)) throw NotComputable("the likelihood is undefined for some samples");
  const auto count = static_cast<double>(draws);
  return {total / count, std::sqrt(std::fmax(0, squares - total * total / count) / (count - 1) / count)};
}

Estimate Simulator::information(const Simulation& simulation) const {
  // Each source gets its share of the draws, in order, so that a trial serves many of them.
  std::vector<double> sums(simulation.weights.size());
  std::partial_sum(simulation.weights.begin(), simulation.weights.end(), sums.begin());
  return average(simulation, [&](Index draw) {
    const double share = (static_cast<double>(draw) + 0.5) / static_cast<double>(draws);
    return std::upper_bound(sums.begin(), sums.end() - 1, share * sums.back()) - sums.begin();
  });
}

Estimate Simulator::score(const Simulation& simulation, Index point) const {
  return average(simulation, [&](Index) { return std::ssize(simulation.weights) + point; });
}

}  // namespace pirp::evaluation
