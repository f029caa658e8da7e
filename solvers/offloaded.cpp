#include "solvers/offloaded.hpp"

#include <algorithm>
#include <numeric>

#include "pirp/error.hpp"
#include "solvers/audit.hpp"

namespace pirp {
namespace {

/// A pair takes two rows, so the host makes under 1% of what the card made.
constexpr Index kOnePairIn = 256, kLeastPairs = 4;

void require(bool possible, const char* what) {
  if (!possible) throw BackendError(std::string("it gave ") + what);
}

bool all_finite(std::span<const double> values) {
  return std::ranges::all_of(values, [](double value) { return std::isfinite(value); });
}

double total(std::span<const double> values) { return std::accumulate(values.begin(), values.end(), 0.0); }

/// These checks cost nothing beside the transfers. They keep nonsense from steering the solver, whose indices
/// come from these numbers. Whether the numbers are right is the audit's question.
class OffloadedChannel final : public Channel {
 public:
  OffloadedChannel(std::unique_ptr<Channel> on_card, RowLoader on_host, NewtonOnCard newton_on_card)
      : card_(std::move(on_card)), on_host_(std::move(on_host)), newton_on_card_(std::move(newton_on_card)) {
    require(shape().cells > 0 && shape().band > 0, "a channel without cells");
    require_possible_entropy(shape().largest_entropy, shape().outputs);
  }

  [[nodiscard]] const Shape& shape() const override { return card_->shape(); }
  [[nodiscard]] bool needs_audit() const override { return true; }

  void mix(std::span<const double> weights, Mixture& into) override {
    card_->mix(weights, into);
    require(all_finite(into.log) && std::ranges::min(into.mass) > 0, "a mixture that is not positive");
    require_agreement("a mixture's mass", total(std::span(into.mass).first(shape().outputs)), total(weights));
  }

  void score(const Mixture& mixture, std::span<double> into) override {
    card_->score(mixture, into);
    require(all_finite(into.first(shape().rows)), "a score that is not finite");
  }

  void score_each(std::span<const Mixture* const> mixtures, std::span<double> into) override {
    card_->score_each(mixtures, into);
    require(all_finite(into.first(mixtures.size() * shape().rows)), "a score that is not finite");
  }

  Scan scan(const Mixture& mixture, std::span<const double> prices, double level) override {
    Scan found = card_->scan(mixture, prices, level);
    require(std::isfinite(found.upper), "an upper bound that is not finite");
    double highest = level;
    Index previous = -1;
    for (const Peak& peak : found.peaks) {
      require(previous < peak.row && peak.row < shape().rows && peak.score > level, "a peak that is none");
      previous = peak.row;
      highest = larger(highest, peak.score);
    }
    require(highest == larger(level, found.upper), "an upper bound that is not its highest score");
    return found;
  }

  void ascend(std::span<double> weights, Ascent& ascent, const std::function<bool()>& go_on) override {
    const auto require_bounds = [&] {
      require(std::isfinite(ascent.upper - ascent.lower), "bounds that are not finite");
    };
    card_->ascend(weights, ascent, [&] {
      require_bounds();
      return go_on();
    });
    require_bounds();
    require(std::ranges::min(weights) >= 0, "a negative weight");
    require_agreement("the sum of a prior's weights", total(weights), 1);
  }

  std::unique_ptr<Channel> select(std::span<const Index> rows) override {
    return offloaded(card_->select(rows), loader_of(rows, on_host_), newton_on_card_);
  }

  std::unique_ptr<Channel> select_on_host(std::span<const Index> rows) override { return on_host_(rows); }

  std::unique_ptr<Channel> select_for_newton(std::span<const Index> rows) override {
    if (newton_on_card_(shape(), std::ssize(rows))) {
      std::unique_ptr<Channel> some = select(rows);
      if (some->shape().in_one_piece) return some;
    }
    return on_host_(rows);
  }

  std::unique_ptr<Hessian> hessian(const Mixture& mixture) override { return card_->hessian(mixture); }
  std::unique_ptr<HessianOperator> hessian_operator(const Mixture& mixture) override {
    return card_->hessian_operator(mixture);
  }

  std::vector<double> affinities(std::span<const std::pair<Index, Index>> pairs) override {
    std::vector<double> found = card_->affinities(pairs);
    require(all_finite(found), "an affinity that is not finite");
    const Index count = std::ssize(pairs);
    const std::vector<Index> sample = stratified_sample(count, kLeastPairs + count / kOnePairIn, count);
    std::vector<Index> rows;
    std::vector<std::pair<Index, Index>> local;
    for (const Index k : sample) {
      local.emplace_back(rows.size(), rows.size() + 1);
      rows.insert(rows.end(), {pairs[k].first, pairs[k].second});
    }
    if (rows.empty()) return found;
    const std::vector<double> checked = on_host_(rows)->affinities(local);
    for (std::size_t k = 0; k < sample.size(); ++k)
      require_agreement("the affinity of two rows", found[sample[k]], checked[k]);
    return found;
  }

  void read(Index first, Index count, std::span<double> into) override {
    on_host_(row_range(first, first + count))->read(0, count, into);
  }

 private:
  std::unique_ptr<Channel> card_;
  RowLoader on_host_;
  NewtonOnCard newton_on_card_;
};

}  // namespace

std::unique_ptr<Channel> offloaded(std::unique_ptr<Channel> on_card, RowLoader on_host,
                                   NewtonOnCard newton_on_card) {
  return std::make_unique<OffloadedChannel>(std::move(on_card), std::move(on_host),
                                            std::move(newton_on_card));
}

}  // namespace pirp
