#include "host/evaluate/simulation.hpp"

#include <omp.h>

#include <algorithm>
#include <numeric>

namespace pirp::limits {

double log_sum(std::span<const double> logs) {
  const double top = logs.empty() ? -kInfinity : std::ranges::max(logs);
  double total = 0;
  for (const double value : logs) total += value > top - 30 ? std::exp(value - top) : 0;
  return top + std::log(total);
}

Estimate Simulator::average(const Simulation& simulation,
                            const std::function<Index(Index)>& source_of) const {
  constexpr Index kBlock = 500;
  const int team = context.threads > 0 ? context.threads : omp_get_max_threads();
  double total = 0, squares = 0;
  for (Index first = 0; first < draws; first += 4 * team * kBlock) {
    context.throw_if_stopped();
    std::vector<double> values(std::min(4 * team * kBlock, draws - first));
    std::exception_ptr failure;
#pragma omp parallel for num_threads(team) schedule(dynamic)
    for (Index begin = 0; begin < std::ssize(values); begin += kBlock) {
      std::seed_seq sequence{seed, seed >> 32, static_cast<std::uint64_t>((first + begin) / kBlock)};
      Random random(sequence);
      Trial trial;
      try {
        for (Index i = begin, source = -1; i < std::min(begin + kBlock, std::ssize(values)); ++i) {
          if (source_of(first + i) != source) trial = simulation.trial(source = source_of(first + i));
          values[i] = trial(random);
        }
      } catch (const std::exception&) {
#pragma omp critical
        failure = std::current_exception();
      }
    }
    if (failure) std::rethrow_exception(failure);
    for (const double value : values) total += value, squares += value * value;
  }
  if (std::isnan(total)) throw NoAnswer("the likelihood is undefined for some samples");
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

}  // namespace pirp::limits
