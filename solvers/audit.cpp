#include "solvers/audit.hpp"

#include <fmt/format.h>

#include <algorithm>
#include <bit>
#include <numeric>
#include <random>

#include "pirp/error.hpp"

namespace pirp {
namespace {

/// Making a row is about half of what a CPU solve spends on it, so this share costs under 1% of one.
constexpr Index kOneRowIn = 128;
/// A millisecond or two. A channel of up to this size is checked in full.
constexpr Index kLeastCells = 1 << 19;
constexpr Index kLeastRows = 64;

/// The rows with the highest scores, and as many others at random. Ascending.
std::vector<Index> rows_to_check(const Shape& shape, std::span<const double> scores, std::uint64_t seed) {
  const Index wanted = std::max({kLeastRows, shape.rows / kOneRowIn, kLeastCells * shape.rows / shape.cells});
  std::vector<Index> rows(shape.rows);
  std::iota(rows.begin(), rows.end(), 0);
  if (wanted >= shape.rows) return rows;

  std::nth_element(rows.begin(), rows.begin() + wanted / 2, rows.end(),
                   [&](Index a, Index b) { return scores[a] > scores[b]; });
  rows.resize(wanted / 2);
  std::ranges::copy(stratified_sample(shape.rows, wanted / 2, seed), std::back_inserter(rows));
  std::ranges::sort(rows);
  rows.erase(std::unique(rows.begin(), rows.end()), rows.end());
  return rows;
}

}  // namespace

void require_agreement(const char* what, double card, double host) {
  if (card == host || std::abs(card - host) <= kAgreement * larger(1.0, std::abs(host))) return;
  throw BackendError(fmt::format("it gave {:.10g} for {}, and the CPU gives {:.10g}", card, what, host));
}

void require_possible_entropy(double largest_entropy, Index outputs) {
  if (largest_entropy <= std::log(static_cast<double>(outputs)) + kAgreement) return;
  throw BackendError(fmt::format("it gave a row of {} cells an entropy of {}", outputs, largest_entropy));
}

std::vector<Index> stratified_sample(Index count, Index wanted, std::uint64_t seed) {
  const Index stretch = larger<Index>(1, count / larger<Index>(wanted, 1));
  std::mt19937_64 random(seed);
  std::vector<Index> sample;
  for (Index first = 0; first < count; first += stretch)
    sample.push_back(first + static_cast<Index>(random() % smaller(stretch, count - first)));
  return sample;
}

void audit_scores(Channel& channel, const Mixture& mixture, std::span<const double> prices,
                  std::span<double> scores) {
  // Each mixture gets another sample, and a run still repeats.
  const auto seed = std::bit_cast<std::uint64_t>(mixture.mass[mixture.mass.size() / 2]);
  const std::vector<Index> rows = rows_to_check(channel.shape(), scores, seed);
  std::vector<double> checked(rows.size());
  channel.select_on_host(rows)->score(mixture, checked);

  double shortfall = 0;
  for (std::size_t k = 0; k < rows.size(); ++k) {
    if (!prices.empty()) checked[k] -= prices[rows[k]];
    require_agreement("a row's score", scores[rows[k]], checked[k]);
    if (checked[k] > scores[rows[k]]) shortfall = larger(shortfall, checked[k] - scores[rows[k]]);
  }
  for (double& score : scores) score += shortfall;
  for (std::size_t k = 0; k < rows.size(); ++k) scores[rows[k]] = checked[k];
}

Bounds audit_prior(Channel& channel, const Solution& prior, std::span<const double> prices) {
  Mixture mixture;
  std::vector<double> on_support(prior.rows.size());
  const std::unique_ptr<Channel> support = channel.select_on_host(prior.rows);
  support->mix(prior.weights, mixture);
  support->score(mixture, on_support);

  std::vector<double> scores(channel.shape().rows);
  channel.score(mixture, scores);
  for (std::size_t k = 0; k < on_support.size(); ++k)
    require_agreement("an atom's score", scores[prior.rows[k]], on_support[k]);
  for (std::size_t i = 0; i < prices.size(); ++i) scores[i] -= prices[i];
  audit_scores(channel, mixture, prices, scores);
  for (std::size_t k = 0; k < on_support.size(); ++k)
    scores[prior.rows[k]] = on_support[k] - (prices.empty() ? 0 : prices[prior.rows[k]]);

  const long double lower =
      std::inner_product(on_support.begin(), on_support.end(), prior.weights.begin(), 0.0L);
  return {static_cast<double>(lower), std::ranges::max(scores)};
}

}  // namespace pirp
